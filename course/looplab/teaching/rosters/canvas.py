"""A gradebook exported from Canvas."""

import re
from collections.abc import Sequence

from looplab.catalog import CourseError
from looplab.teaching.rosters.records import Member, Roster, Slots, id_in
from looplab.teaching.rosters.tables import Table, TableRow, key_of, number_in

OTHER_IDS = ("SIS User ID", "SIS Login ID", "Integration ID")
NAMES = ("Student", "LastName", "FirstName")  # The first, or the other two.
FIXED = (*NAMES, "ID", *OTHER_IDS, "Root Account", "Section")
ASSIGNMENT = re.compile(r"(.+?)[ _]*[(（](\d+)[)）]")


def is_header(rows: Sequence[TableRow]) -> bool:
    keys = set(map(key_of, rows[0].cells))
    is_export = "sisloginid" in keys or any(map(ASSIGNMENT.fullmatch, rows[0].cells))
    return "id" in keys and ("student" in keys or {"lastname", "firstname"} <= keys) and is_export


def read(table: Table, column: str | None, fill_in: bool) -> Roster:
    """`column` is the assignment's title or number. It is needed if the gradebook has several."""
    for title in FIXED:  # Canvas imports these in one spelling only.
        if (index := table.column(title)) is not None:
            table.header[index] = title
    id = table.header.index("ID")
    names = [table.header.index(title) for title in NAMES if title in table.header]
    others = [table.header.index(title) for title in OTHER_IDS if title in table.header]
    grade = _assignment(table, column) if fill_in else id
    members, out_of = [], None
    for row in table.rows:
        name = ", ".join(filter(None, (row.cells[index] for index in names)))
        if student := id_in(table, row, row.cells[id]):
            aliases = [row.cells[index] for index in others]
            members.append(Member(student, name, row.line, aliases))
        elif any(row.cells[index] for index in others):
            raise table.error(row, "this student has no ID. Export the gradebook again.")
        elif not members or key_of(name) == "pointspossible":
            # The row of Points Possible comes first, whatever the language calls it.
            out_of = out_of or number_in(row.cells[grade])
    if not fill_in:
        return Roster(table, members, None, "canvas")
    if not out_of or out_of < 0:
        raise CourseError(
            f"{table.file} gives no Points Possible for {table.header[grade]}. "
            "Set the assignment's points in Canvas, and export the gradebook again."
        )
    return Roster(table, members, Slots(grade, out_of), "canvas")


def _assignment(table: Table, column: str | None) -> int:
    named = {
        n: found for n, title in enumerate(table.header) if (found := ASSIGNMENT.fullmatch(title))
    }
    if not named:
        raise CourseError(
            f"{table.file} has no assignment's column. Publish the assignment in Canvas, and "
            "export the gradebook again."
        )
    fits = [
        index
        for index, found in named.items()
        if column is None or key_of(column) in map(key_of, (found[0], found[1], found[2]))
    ]
    if len(fits) != 1:
        titles = ", ".join(found[0] for found in named.values())
        raise CourseError(
            f"Say which assignment to fill in, with --column and its title or number: {titles}."
        )
    return fits[0]
