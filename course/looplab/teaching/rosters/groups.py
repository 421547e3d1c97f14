"""`--groups`: who works with whom. Canvas's group export, or a plain list."""

import re
from collections.abc import Iterator
from pathlib import Path

from looplab.catalog import CourseError
from looplab.teaching.rosters.people import People
from looplab.teaching.rosters.records import Member, id_in
from looplab.teaching.rosters.tables import Table, TableRow, has_columns, key_of, read_table
from looplab.text import printable

GROUP = ("group name", "group", "team", "team name", "pair")
# In Canvas's export, `user_id` is the SIS's, so Canvas's own comes first.
IDS = (
    *("canvas user id", "student", "student id", "id", "sid", "user id", "login id", "username"),
    *("login", "netid", "identifier", "email", "email address", "member", "name", "full name"),
)
SEVERAL = re.compile(r"(?:member|student|partner)(?:\d+|s)")  # A row is then a whole group.

Groups = dict[str, str]  # Each student's group, by id.


def read_groups(file: Path, people: People, *, is_closed: bool) -> Groups:
    """If the class `is_closed`, everyone must be in it. Otherwise they are added to it."""
    table = read_table(file, lambda rows: _is_header(rows[0]))
    if not table:
        raise CourseError(f"{file} must be Canvas's group export, or begin with: student,group")
    groups: Groups = {}
    lines: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for row in table.rows:
        if not (group := table.cell(row, *GROUP)):
            continue  # Canvas lists those who are in no group too.
        if "\n" in group:
            raise table.error(row, "a cell runs over several lines. Look for a stray quote.")
        group = printable(" ".join(group.split()))
        group = spellings.setdefault(group.casefold(), group)
        for cells in _people_in(table, row):
            student = _student(table, row, cells, people, is_closed)
            if groups.setdefault(student, group) != group:
                where = f"in {groups[student]} on line {lines[student]}"
                raise table.error(row, f"{cells[0]} is {where}. Nobody can be in two groups.")
            lines[student] = row.line
    if not groups:
        raise CourseError(f"{file} puts nobody in a group.")
    return groups


def _is_header(row: TableRow) -> bool:
    is_wide = any(SEVERAL.fullmatch(key_of(cell)) for cell in row.cells)
    return has_columns(row, GROUP) and (is_wide or has_columns(row, IDS))


def _people_in(table: Table, row: TableRow) -> Iterator[list[str]]:
    """For each person in the row, all that it calls them, the surest first."""
    wide = [n for n, title in enumerate(table.header) if SEVERAL.fullmatch(key_of(title))]
    if not wide:
        cells = [id_in(table, row, cell) for title in IDS if (cell := table.cell(row, title))]
        if not cells and table.column("canvas user id") is None:  # Canvas lists empty groups.
            raise table.error(row, "name the student.")
        yield from [cells] if cells else []
    for cell in (row.cells[n] for n in wide):
        yield from ([id_in(table, row, each)] for each in re.split(r" *[,;] *", cell) if each)


def _student(table: Table, row: TableRow, cells: list[str], people: People, is_closed: bool) -> str:
    own_id, *others = cells
    fits = people.called(own_id)
    for cell in others if is_closed else ():  # As an id last, since it may be another system's.
        fits = fits or people.with_alias(cell) or people.with_name(cell) or people.with_id(cell)
    if len(fits) > 1:
        raise table.error(row, f"{own_id} fits {' and '.join(m.student for m in fits)}. Use an id.")
    if not fits and is_closed:
        raise table.error(row, f"{own_id} is not on the roster.")
    if not fits:
        people.add(Member(own_id, table.cell(row, "name", "full name"), aliases=others))
    return fits[0].student if fits else own_id
