"""The LMS's own file with the grades filled in. A grade that a person gave there is kept."""

import re
from dataclasses import dataclass, field

from pydantic import BaseModel

from looplab.teaching.marks.totals import is_decided
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.results import StudentResult, figure
from looplab.teaching.rosters.records import Roster, Slots
from looplab.teaching.rosters.tables import TableRow, encode_as_is, number_in

UNTOUCHABLE = ("EX", "N/A")  # Canvas's words for excused, and for not assigned.
COMMENT = "Autograder: "
OUR_COMMENT = re.compile(rf" ?{COMMENT}((ch\d+|total) [-\d.]+ of \d+(\.\d+)?[,.] ?)+")


class Ledger(BaseModel):
    """What tells this folder's grades from a person's, in the LMS's next export."""

    written: dict[str, list[float]] = {}  # By student, as shares of full marks, the oldest first.
    by_hand: dict[str, dict[str, str]] = {}  # By column and student.


def gradebook(roster: Roster, summary: ClassSummary, ledger: Ledger, overwrite: bool) -> bytes:
    """Adds to the ledger, and to what the summary says of grades that were there already."""
    assert roster.slots
    table, slots = roster.table, roster.slots
    cells = (cell for row in table.rows for cell in row.cells[slots.grade : slots.grade + 2])
    mark = "," if any(re.fullmatch(r"\d+,\d\d?", cell) for cell in cells) else "."
    column = f"{table.header[slots.grade]} of {figure(slots.out_of)}"
    filler = _Filler(slots, mark, overwrite, ledger.written, ledger.by_hand.setdefault(column, {}))
    students = {member.line: member.student for member in roster.members}
    rows = [table.header]
    for row in table.rows:
        rows.append(filled := list(row.raw))
        if result := summary.results.get(students.get(row.line, "")):
            if roster.system == "canvas":  # A spreadsheet may have made 1001.0 of it.
                filled[table.header.index("ID")] = result.student
            filler.fill(row, filled, result)
    summary.in_lms |= filler.remarks
    return encode_as_is(rows, table.delimiter)


@dataclass
class _Filler:
    slots: Slots
    mark: str
    overwrite: bool
    written: dict[str, list[float]]
    by_hand: dict[str, str]
    remarks: dict[str, str] = field(default_factory=dict)

    def fill(self, row: TableRow, filled: list[str], result: StudentResult) -> None:
        slots, student = self.slots, result.student
        cell = row.cells[slots.grade]
        is_locked = slots.unlocked is not None and row.cells[slots.unlocked] == "No"
        if cell and not self._is_ours(student, cell):
            self.by_hand[student] = cell
        theirs = self.by_hand.get(student, "")
        if theirs and not cell and theirs.upper() not in UNTOUCHABLE:
            filled[slots.grade] = theirs
        elif theirs.upper() in UNTOUCHABLE and theirs != cell:
            del self.by_hand[student]
            theirs = ""
        if theirs.upper() in UNTOUCHABLE:
            return
        if not result.has_grade:
            self.remarks |= {student: f"kept {theirs}. There is no grade here."} if theirs else {}
            return
        ours = round((result.total or 0) * slots.out_of / result.possible, 2)
        if slots.is_capped:
            ours = min(ours, slots.out_of)
        here = f"The grade here is {figure(ours)}."
        if is_locked:
            self.remarks[student] = f"left alone, since Moodle has locked it. {here}"
        elif theirs and not self.overwrite:
            filled[slots.grade] = filled[slots.grade] if theirs == cell else theirs
            if number_in(theirs) != ours:
                source = (
                    "which this folder did not write"
                    if theirs == cell
                    else "from an earlier export"
                )
                self.remarks[student] = f"kept {theirs}, {source}. {here}"
        else:
            if self.by_hand.pop(student, None) and number_in(theirs) != ours:
                self.remarks[student] = f"overwrote {theirs} with {figure(ours)}."
            self._write(filled, result, ours)

    def _is_ours(self, student: str, cell: str) -> bool:
        """Once the LMS shows one of our grades, those before it can only come back by hand."""
        number, shares = number_in(cell), self.written.get(student, [])
        for place in reversed(range(len(shares))):
            if number is not None and abs(shares[place] * self.slots.out_of - number) < 0.0051:
                del shares[:place]
                return True
        return False

    def _write(self, filled: list[str], result: StudentResult, points: float) -> None:
        filled[self.slots.grade] = f"{points:.2f}".replace(".", self.mark)
        shares = self.written.setdefault(result.student, [])
        if shares[-1:] != [share := points / self.slots.out_of]:
            shares.append(share)
        if self.slots.comment is not None:
            filled[self.slots.comment] = _comment(filled[self.slots.comment], result)


def _comment(before: str, result: StudentResult) -> str:
    """The instructor's own words stay, and those of an earlier run go."""
    parts = [(c.id, c.points, c.possible) for c in result.chapters if is_decided(c, result)]
    if result.total != round(sum(points for _, points, _ in parts), 4) or not parts:
        parts.append(("total", result.total or 0, result.possible))
    words = ", ".join(f"{what} {figure(points)} of {figure(of)}" for what, points, of in parts)
    own = OUR_COMMENT.sub(" ", before).strip() if COMMENT in before else before
    return f"{own} {COMMENT}{words}." if own else f"{COMMENT}{words}."
