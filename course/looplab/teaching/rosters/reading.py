"""Read any kind of roster."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from looplab.catalog import CourseError
from looplab.teaching.rosters import canvas, moodle
from looplab.teaching.rosters.records import Member, Roster, id_in, same_id
from looplab.teaching.rosters.tables import Table, TableRow, has_columns, read_table

# The first of these that a plain roster has is the id. Any of the others matches a submission too.
IDS = (
    *("student id", "id", "sid", "user id", "student number", "id number", "username", "login"),
    *("netid", "github username", "identifier", "student", "email", "email address"),
)
NAMES = ("name", "full name", "student name")


def read_roster(file: Path, column: str | None = None, *, fill_in: bool = True) -> Roster:
    """A Canvas gradebook, a Moodle worksheet, or a plain list with a column of ids."""
    if table := read_table(file, canvas.is_header):
        roster = canvas.read(table, column, fill_in)
    elif column:
        raise CourseError(f"--column is for a Canvas gradebook, and {file} is not one.")
    elif table := read_table(file, moodle.is_header):
        roster = moodle.read(table)
    elif table := read_table(file, _is_plain_header):
        roster = Roster(table, list(_plain_members(table)))
    else:
        raise CourseError(
            f"{file} has no column of ids. Begin it with a row of headings, such as: student,name"
        )
    members: dict[str, Member] = {}
    rows = {row.line: row for row in table.rows}
    for member in roster.members:
        first = members.setdefault(same_id(member.student), member)
        if rows[first.line].cells != rows[member.line].cells:
            problem = f"{member.student} is on line {first.line} too. Remove one."
            raise table.error(rows[member.line], problem)
    if not members:
        raise CourseError(f"{file} lists no students.")
    return replace(roster, members=list(members.values()))


def _is_plain_header(rows: Sequence[TableRow]) -> bool:
    return has_columns(rows[0], IDS)


def _plain_members(table: Table) -> Iterator[Member]:
    id, *others = [index for title in IDS if (index := table.column(title)) is not None]
    names = [table.column("first name", "given name"), table.column("last name", "surname")]
    if (whole := table.column(*NAMES)) is not None:
        names = [whole]
    elif names == [None, None] and table.column("student") != id:
        names = [table.column("student")]
    for row in table.rows:
        name = " ".join(row.cells[index] for index in names if index is not None).strip()
        if not (student := id_in(table, row, row.cells[id])):
            raise table.error(row, f"there is nothing under {table.header[id]}.")
        if "\n" in student + name:
            raise table.error(row, "a cell runs over several lines. Look for a stray quote.")
        yield Member(student, name, row.line, [row.cells[index] for index in others])
