"""A roster, whichever kind of file it came from."""

import re
from dataclasses import dataclass, field

from looplab.teaching.rosters.tables import Table, TableRow


@dataclass(frozen=True)
class Member:
    """One student of the class."""

    student: str
    name: str = ""
    line: int = 0  # In the roster.
    aliases: list[str] = field(default_factory=list)  # Logins and other ids.
    late: bool = False
    draft: bool = False
    group: str = ""  # In Moodle's worksheet.


@dataclass(frozen=True)
class Slots:
    """Where in an LMS's own file the grades go."""

    grade: int
    out_of: float
    comment: int | None = None
    unlocked: int | None = None  # Moodle's "Grade can be changed".
    is_capped: bool = False  # Moodle refuses a grade above the maximum.


@dataclass(frozen=True)
class Roster:
    """The class. `slots` is None for a plain list, which is not filled in."""

    table: Table
    members: list[Member]
    slots: Slots | None = None
    system: str = ""  # canvas or moodle.


def id_in(table: Table, row: TableRow, cell: str) -> str:
    """An id as it was before a spreadsheet took it for a number."""
    if scientific := re.fullmatch(r"(\d)(?:[.,](\d+))?E\+(\d+)", cell, re.I):
        first, rest, power = scientific.groups("")
        if len(rest) == int(power):
            return first + rest
        advice = "Format the column as text, and save it again from the original."
        raise table.error(row, f"a spreadsheet has rounded the id to {cell}. {advice}")
    cell = re.sub(r'^="(.*)"$|^\'', r"\1", cell)
    if re.fullmatch(r"\d{1,3}([,.' ]\d{3})+([.,]0{1,2})?|\d+[.,]0{1,2}", cell):
        return re.sub(r"[.,]0{1,2}$|\D", "", cell)
    return cell


def same_id(id: str) -> str:
    """Ids are the same in any letter case, and spreadsheets drop leading zeros."""
    return (id.lstrip("0") or "0") if id.isdigit() else id.casefold()
