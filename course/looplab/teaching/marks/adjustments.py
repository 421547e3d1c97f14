"""`--adjustments`: overrides, partial credit, rubric marks and comments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from looplab.catalog import CourseError, chapters
from looplab.teaching.assignment import Choices
from looplab.teaching.marks.cells import check_headings, place_in, points_in
from looplab.teaching.marks.totals import Weights
from looplab.teaching.results import RUBRIC, Adjustment, figure
from looplab.teaching.rosters.records import id_in
from looplab.teaching.rosters.tables import Table, TableRow, has_columns, key_of, read_table
from looplab.text import printable

STUDENT = ("student", "student id", "id", "sid", "username", "login", "email", "name", "group")
REASON = ("reason", "comment", "comments", "feedback", "note")
SET, ADD = ("set", "set points", "set to"), ("add", "add points")
ACTION = ("action", "mode")

# The ids of the student or the group's members whom a cell names. Raises LookupError with why not.
Finder = Callable[[str], Sequence[str]]


class Decision(BaseModel):
    """One row's adjustment for one student."""

    student: str
    adjustment: Adjustment
    where: str  # The file and the line.
    for_group: bool = False


Decisions = dict[str, list[Decision]]  # By the name of the file.


def read_adjustments(files: Sequence[Path], choices: Choices, find: Finder) -> Decisions:
    """Each marker may have a file of their own."""
    found: Decisions = {}
    for file in dict.fromkeys(files):
        name = str(file) if file.name in found else file.name
        found[name] = list(_decisions(_table(file), choices, find))
    seen: dict[tuple[object, ...], Decision] = {}
    for each in (each for own in found.values() for each in own):
        is_set = each.adjustment.set is not None
        what = (each.adjustment.place, each.for_group) if is_set else each.adjustment
        if (first := seen.setdefault((each.student, what), each)) is not each:
            does = "sets the same points" if is_set else "says the same"
            raise CourseError(f"{each.where}: {first.where} {does} for {each.student}. Keep one.")
    return found


def merged(kept: Decisions, given: Decisions) -> Decisions:
    """A file replaces the one of its name. Other files stay, but for what it decides anew."""
    anew = {_subject(each) for own in given.values() for each in own}
    others = {name: [d for d in own if _subject(d) not in anew] for name, own in kept.items()}
    return {name: own for name, own in (others | given).items() if own}


def by_student(decisions: Decisions, weights: Weights) -> Mapping[str, list[Adjustment]]:
    """A student's own row comes after their group's, and so has the last word."""
    found: dict[str, list[Adjustment]] = {}
    everything = (each for own in decisions.values() for each in own)
    for each in sorted(everything, key=lambda each: not each.for_group):
        _check(each, weights)
        own = found.setdefault(each.student, [])
        if each.adjustment.set is not None:
            own[:] = [a for a in own if a.set is None or a.place != each.adjustment.place]
        own.append(each.adjustment)
    return found


def _subject(decision: Decision) -> tuple[object, ...]:
    about = decision.adjustment
    return decision.student, about.place, about.set is not None or key_of(about.reason)


def _check(decision: Decision, weights: Weights) -> None:
    about, where = decision.adjustment, decision.where
    if about.task == RUBRIC and not weights.rubric:
        raise CourseError(f"{where}: the rubric has no points. Give it a row in --weights.")
    if about.chapter and about.chapter not in weights.tasks:
        graded = ", ".join(weights.tasks)
        raise CourseError(f"{where}: this run grades {graded}, and not {about.chapter}.")
    if about.chapter and about.task and about.task not in weights.tasks[about.chapter]:
        raise CourseError(f"{where}: track {about.task} does not count in this run.")
    if about.set is not None and not 0 <= about.set <= weights.of(*about.place) + 0.005:
        limits = f"from 0 to {figure(weights.of(*about.place))}, and not {figure(about.set)}"
        raise CourseError(f"{where}: `set` takes {limits}. Use `add` for extra credit.")


def _table(file: Path) -> Table:
    table = read_table(file, lambda rows: has_columns(rows[0], STUDENT, REASON))
    if not table:
        raise CourseError(
            f"{file} must begin with the headings: student,chapter,task,set,add,reason"
        )
    check_headings(table, "chapter", "task")
    if table.column("points") is not None and table.column(*ACTION) is None:
        raise CourseError(f"{file}: head the column `set` or `add`, to say what its points do.")
    if table.column(*SET, *ADD, "points") is None:  # Comments alone, unless a heading is misspelt.
        known = set(map(key_of, (*STUDENT, *REASON, "chapter", "task", "chapter or task", "")))
        if odd := [title for title in table.header if key_of(title) not in known]:
            raise CourseError(f"{file} has a column {odd[0]!r}, and none headed `set` or `add`.")
    return table


def _decisions(table: Table, choices: Choices, find: Finder) -> Iterator[Decision]:
    course = chapters(choices.chapters[0].root)
    for row in table.rows:
        who = id_in(table, row, table.cell(row, *STUDENT) or table.cell(row, "group"))
        try:
            students = find(who)
        except LookupError as error:
            raise table.error(row, error.args[0] if who else "name the student.") from None
        chapter, task = place_in(table, row, choices.chapters, course)
        to_set, to_add = _points(table, row)
        if not (reason := table.cell(row, *REASON)):
            if to_set is None and to_add is None:
                continue  # A row of a class list that needed nothing.
            raise table.error(row, "give a reason. The student sees it.")
        if any(
            line.count(table.delimiter) >= len(table.header) - 1 > 1
            for line in reason.split("\n")[1:]
        ):
            raise table.error(row, "a reason has run on over other rows. Look for a stray quote.")
        reason = printable(reason)
        about = Adjustment(chapter=chapter, task=task, set=to_set, add=to_add, reason=reason)
        for student in students:
            yield Decision(
                student=student,
                adjustment=about,
                where=table.where(row),
                for_group=len(students) > 1,
            )


def _points(table: Table, row: TableRow) -> tuple[float | None, float | None]:
    to_set, to_add = (points_in(table, row, table.cell(row, *each)) for each in (SET, ADD))
    if (points := points_in(table, row, table.cell(row, "points"))) is not None:
        if (action := key_of(table.cell(row, *ACTION))) not in ("set", "add"):
            raise table.error(row, "the action must be `set` or `add`.")
        return (points, None) if action == "set" else (None, points)
    if to_set is not None and to_add is not None:
        raise table.error(row, "fill in `set` or `add`, and not both.")
    return to_set, to_add
