"""A Moodle offline grading worksheet, whose headings are in the site's language."""

import re
from collections.abc import Sequence

from looplab.catalog import CourseError
from looplab.teaching.rosters.records import Member, Roster, Slots
from looplab.teaching.rosters.tables import Table, TableRow, key_of, number_in

PARTICIPANT = re.compile(r"([^\W\d]\D*?)\s*(\d+)")
GROUP = ("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep", "Grupa", "Grupp", "Группа")
NARROWEST = 8  # Columns. Every worksheet has at least these.


def is_header(rows: Sequence[TableRow]) -> bool:
    header = rows[0].cells
    keys = set(map(key_of, header))
    if {"identifier", "grade"} <= keys and keys & {"maximumgrade", "scale"}:
        return True
    ids = [PARTICIPANT.fullmatch(row.cells[0]) for row in rows[1:]]
    words = {found and found[1] for found in ids}
    is_like = len(header) >= NARROWEST and len(words) == 1 and None not in words
    return is_like and not PARTICIPANT.fullmatch(header[0]) and bool(_maximum_by_place(rows))


def read(table: Table) -> Roster:
    id, grade, maximum, comment = _columns(table)
    name = table.column("Full name")
    if name is None and table.column("Maximum Grade") is None and maximum > 4:
        name = 1  # A worksheet for anonymous marking has no names, and so fewer columns.
    members, rows = [], []
    for row in table.rows:
        if not (found := PARTICIPANT.fullmatch(row.cells[id])):
            if row.cells[maximum]:
                raise table.error(row, f"{row.cells[id]!r} is not like 'Participant 12'.")
            continue
        emails = [cell for cell in row.cells[:grade] if re.fullmatch(r"\S+@\S+", cell)]
        words = re.findall(r"\w+", table.cell(row, "Status").lower())
        called = "" if name is None else row.cells[name]
        state = "late" in words, "draft" in words, table.cell(row, *GROUP)
        members.append(Member(found[2], called, row.line, emails, *state))
        rows.append(row)
    out_of = number_in(rows[0].cells[maximum]) if rows else None
    for row in rows:
        if not out_of or out_of < 0 or number_in(row.cells[maximum]) != out_of:
            problem = f"{table.header[maximum]} must be one number throughout. Download it again."
            raise table.error(row, problem)
    slots = Slots(grade, out_of or 0, comment, table.column("Grade can be changed"), True)
    return Roster(table, members, slots, "moodle")


def _columns(table: Table) -> tuple[int, int, int, int | None]:
    """Identifier, Grade, Maximum Grade and Feedback comments."""
    id, grade, maximum = (table.column(each) for each in ("Identifier", "Grade", "Maximum Grade"))
    if id is not None and grade is not None:
        if maximum is None:
            raise CourseError(f"{table.file} is graded on a scale. Give the assignment points.")
        return id, grade, maximum, table.column("Feedback comments")
    maximum = _maximum_by_place([TableRow(0, table.header), *table.rows])
    # Without comments, the last column is the one like "Last modified (grade)".
    has_comments = not table.header[-1].endswith((")", "）"))
    return 0, maximum - 1, maximum, len(table.header) - 1 if has_comments else None


def _maximum_by_place(rows: Sequence[TableRow]) -> int:
    """The last column to hold one number throughout, with three or more after it. Else 0."""
    for index in reversed(range(3, len(rows[0].cells) - 3)):
        values = {number_in("".join(row.cells[index : index + 1])) for row in rows[1:]}
        before = ["".join(row.cells[index - 1 : index]) for row in rows[1:]]
        if (
            len(values) == 1
            and values.pop()
            and all(not c or number_in(c) is not None for c in before)
        ):
            return index
    return 0
