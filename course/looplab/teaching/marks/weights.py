"""`--weights`: what each chapter and task is worth."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from looplab.catalog import CourseError, chapters
from looplab.teaching.assignment import Choices
from looplab.teaching.marks.cells import check_headings, place_in, points_in
from looplab.teaching.marks.totals import Weights
from looplab.teaching.results import RUBRIC, figure
from looplab.teaching.rosters.tables import TableRow, has_columns, read_table

POINTS = ("points", "weight", "marks")


class Weight(BaseModel):
    """One row."""

    chapter: str
    task: str
    points: float
    where: str  # The file and the line.


def read_weights(file: Path, choices: Choices) -> list[Weight]:
    """One file can serve a whole term, so it may name chapters that this run does not grade."""

    def is_header(rows: Sequence[TableRow]) -> bool:
        return has_columns(rows[0], POINTS, ("chapter", "task", "chapter or task"))

    if not (table := read_table(file, is_header)):
        raise CourseError(f"{file} must begin with the headings: chapter,task,points")
    check_headings(table, "chapter", "task")
    course = chapters(choices.chapters[0].root)
    found: dict[tuple[str, str], Weight] = {}
    for row in table.rows:
        chapter, task = place = place_in(table, row, choices.chapters, course)
        points = points_in(table, row, table.cell(row, *POINTS))
        if not chapter and not task:
            raise table.error(row, "name a chapter. The total is the sum of the chapters.")
        if points is None or points < 0:
            raise table.error(row, "give the points, as 0 or more.")
        if place in found and found[place].points != points:
            raise table.error(row, f"{' '.join(place).strip()} has points at {found[place].where}.")
        found[place] = Weight(chapter=chapter, task=task, points=points, where=table.where(row))
    if not found:
        raise CourseError(f"{file} has no rows under its headings.")
    return list(found.values())


def weigh(choices: Choices, rows: Sequence[Weight] = ()) -> Weights:
    """The course's own points, but for the rows. A chapter's other tasks share what is left."""
    given = {(row.chapter, row.task): row for row in rows}
    tasks = {}
    for chapter in choices.chapters:
        own: dict[str, float] = {task.id: task.points for task in choices.tasks(chapter)}
        if not all(isinstance(points, int | float) and points >= 0 for points in own.values()):
            file = chapter.folder / "chapter.toml"
            raise CourseError(f"{file}: each task's points must be a number, such as 10 or 7.5.")
        fixed = {id: given[chapter.id, id].points for id in own if (chapter.id, id) in given}
        if whole := given.get((chapter.id, "")):
            left = round(whole.points - sum(fixed.values()), 6)
            shares = sum(points for id, points in own.items() if id not in fixed)
            if left < 0 or (left and not shares):
                taken = f"its tasks' rows come to {figure(sum(fixed.values()))}"
                worth = f"{chapter.id} is worth {figure(whole.points)}"
                raise CourseError(f"{whole.where}: {worth}, but {taken}.")
            own = {id: points * left / (shares or 1) for id, points in own.items()}
        tasks[chapter.id] = {id: round(points, 6) for id, points in (own | fixed).items()}
    weights = Weights(tasks=tasks, rubric=sum(row.points for row in rows if row.task == RUBRIC))
    if not weights.of():
        raise CourseError("The weights leave the assignment with no points.")
    return weights
