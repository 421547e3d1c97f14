"""Read a CSV file however a spreadsheet saved it, and write one that a spreadsheet reads safely."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from looplab.catalog import CourseError
from looplab.text import printable

DELIMITERS = ",;\t|"
# The spaces and full-width digits that pasting and input methods bring in.
LOOKALIKES = str.maketrans("\xa0\u202f０１２３４５６７８９．", "  0123456789.", "\u200b")
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d\d?)?")


@dataclass(frozen=True)
class TableRow:
    """The cells of one row, as many as the header has, and its line in the file."""

    line: int
    cells: list[str]
    raw: list[str] = field(default_factory=list)  # As they came, with nothing tidied.


@dataclass(frozen=True)
class Table:
    """A header and the rows under it that hold anything."""

    file: Path
    delimiter: str
    header: list[str]
    rows: list[TableRow]

    def column(self, *titles: str) -> int | None:
        """The column with the first of these titles that there is, however it is spelled."""
        keys = [key_of(title) for title in self.header]
        for title in titles:
            if keys.count(key_of(title)) > 1:
                raise CourseError(f"{self.file} has two columns named {title}. Remove one.")
            if key_of(title) in keys:
                return keys.index(key_of(title))
        return None

    def cell(self, row: TableRow, *titles: str) -> str:
        """What the row has in that column. Nothing, if there is no such column."""
        return "" if (index := self.column(*titles)) is None else row.cells[index]

    def where(self, row: TableRow) -> str:
        return f"{self.file}, line {row.line}"

    def error(self, row: TableRow, problem: str) -> CourseError:
        return CourseError(f"{self.where(row)}: {problem}")


def has_columns(row: TableRow, *choices: Sequence[str]) -> bool:
    """Whether the row has one title from each of the choices."""
    keys = set(map(key_of, row.cells))
    return all(not keys.isdisjoint(map(key_of, titles)) for titles in choices)


def key_of(title: str) -> str:
    """`Student ID`, `student_id` and `STUDENT-ID` have one key."""
    return re.sub(r"[\W_]", "", title.casefold())


def number_in(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def read_table(file: Path, is_header: Callable[[Sequence[TableRow]], bool]) -> Table | None:
    """The table from the first row on that `is_header`, given that row and the rest, accepts."""
    text = _text_of(file)
    found = []
    for delimiter in DELIMITERS:
        rows = _rows(text, delimiter)
        start = next((n for n in range(min(len(rows), 20)) if is_header(rows[n:])), None)
        if start is not None:
            found.append((delimiter, rows[start:]))
    if not found:
        return None
    delimiter, (header, *rows) = max(found, key=lambda each: len(each[1][0].cells))
    blank = min(next(n for n, cell in enumerate(row.cells) if cell) for row in (header, *rows))
    width = len(header.cells)
    table = Table(file, delimiter, header.cells[blank:], [])
    for row in rows:
        if len(row.cells) > width:
            problem = f"there are more cells than headings. Put quotes round any {delimiter!r}."
            raise table.error(row, problem)
        if row.cells != header.cells:
            cells, raw = ((each + [""] * width)[blank:width] for each in (row.cells, row.raw))
            table.rows.append(TableRow(row.line, cells, raw))
    return table


def encode_table(rows: Iterable[Sequence[object]]) -> bytes:
    """For a spreadsheet to open."""
    return encode_as_is([_inert(cell) for cell in row] for row in rows)


def encode_as_is(rows: Iterable[Sequence[str]], delimiter: str = ",") -> bytes:
    """With a byte-order mark, without which Excel garbles accents."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    text = printable(str(cell))
    runs = text.lstrip().startswith(tuple("=+-@")) and text != "-" and not NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def _text_of(file: Path) -> str:
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise CourseError(f"Cannot read {file}: {error.strerror}.") from error
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{file} is a spreadsheet's own format. Save it as CSV.")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    if b"\0" in raw:
        raise CourseError(f"{file} is not text that can be read. Save it as CSV UTF-8.")
    try:
        return raw.decode("utf-8").replace("\ufeff", "").rstrip("\x1a")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _rows(text: str, delimiter: str) -> list[TableRow]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # Moodle includes online text.
    lines = io.StringIO(unicodedata.normalize("NFC", text), newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    exact = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    untouched = dict((exact.line_num, cells) for cells in exact)  # noqa: C402
    rows = []
    for read in reader:
        raw = untouched.get(reader.line_num, [])
        cells = [cell.translate(LOOKALIKES).strip() for cell in read]
        while cells and not cells[-1]:
            cells.pop()
        if any(map(key_of, cells)):  # Not an empty row, nor one of dashes.
            rows.append(TableRow(reader.line_num, cells, raw if len(raw) == len(read) else read))
    return rows
