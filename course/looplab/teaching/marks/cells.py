"""The cells that weights and adjustments have in common: a place in the course, and points."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fractions import Fraction

from looplab.catalog import Chapter, CourseError
from looplab.teaching.results import RUBRIC
from looplab.teaching.rosters.tables import Table, TableRow, key_of, number_in

WHOLE = ("", "all", "total", "assignment")
BOTH = re.compile(r"((?:ch(?:apter)?\.? *)?\d+)[ .:/_-]+(\w.*)", re.I)


def check_headings(table: Table, *titles: str) -> None:
    """Other columns are the instructor's own. A misspelt one would move points in silence."""
    for title in titles:
        keys = {key_of(each): each for each in table.header if key_of(each) not in titles}
        near = get_close_matches(title, keys, 1, 0.7)
        if near and table.column(title) is None and near[0] != "chapterortask":
            raise CourseError(f"{table.file} has a column {keys[near[0]]!r}. Head it `{title}`.")


def place_in(
    table: Table, row: TableRow, graded: Sequence[Chapter], course: Sequence[Chapter]
) -> tuple[str, str]:
    """The row's chapter and task, either of which may be empty."""
    named, task = table.cell(row, "chapter", "chapter or task"), table.cell(row, "task")
    named = re.sub(r"^(\d+)[.,]0+$", r"\1", named)
    if not named and task.lower().startswith("ch"):
        named, task = task, ""
    if not task and (both := BOTH.fullmatch(named)):
        named, task = both.groups()
    if RUBRIC in (key_of(named), key_of(task)):
        return "", RUBRIC
    task = re.sub(r"^(task|track)|^0+", "", key_of(re.sub(r"[.,]0+$", "", task))).upper()
    task = "" if task.lower() in WHOLE else task
    if key_of(named) in WHOLE:
        if task and len(graded) > 1:
            raise table.error(row, f"say which chapter's task {task} this is.")
        chapter = graded[0] if task else None
    else:
        number = re.fullmatch(r"(?:ch|chapter)?(\d+)", key_of(named))
        id = f"ch{int(number[1]):02}" if number else ""
        if not (chapter := next((each for each in course if each.id == id), None)):
            known = ", ".join(each.id for each in graded)
            raise table.error(row, f"there is no chapter {named!r}. This run grades {known}.")
    if chapter and task and task not in (ids := [each.id for each in chapter.tasks]):
        raise table.error(row, f"{chapter.id} has no task {task}. It has {', '.join(ids)}.")
    return chapter.id if chapter else "", task


def points_in(table: Table, row: TableRow, cell: str) -> float | None:
    """None for an empty cell. `7.5`, `7,5`, `15/2` and `7 1/2` are the same."""
    text = re.sub(r"^'|^=\"|\"$", "", cell).replace("−", "-").replace("–", "-")
    text = re.sub(r"^([-+]) +", r"\1", re.sub(r"^([-+]?)([.,]\d)", r"\g<1>0\2", text))
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)  # As accountants write it.
    if text in ("", "-"):
        return None
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise table.error(row, f"{cell} can be read in two ways. Write it without the comma.")
    if parts := re.fullmatch(r"([-+]?)(?:(\d+) +)?(\d+/[1-9])", text):
        return float(int(parts[2] or 0) + Fraction(parts[3])) * (-1 if parts[1] == "-" else 1)
    if (number := number_in(text)) is None:
        raise table.error(row, f"{cell!r} is not a number of points, such as 7 or 7.5.")
    return number
