"""Read a zip one folder at a time.

`zipfile` builds a record of every file on opening, which is a gigabyte for twenty students with a
`.venv` each. Here a folder is only the stretches of the table of contents that describe it, so one
that nobody looks into costs nothing. The layout is that of PKWARE's APPNOTE, section 4.3.
"""

import calendar
import io
import os
import shutil
import stat
import struct
import tempfile
import zipfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import IO, Any, NamedTuple, cast

from looplab.teaching.intake import entries
from looplab.teaching.intake.entries import MB, Entry, Unreadable, clean, explaining, leaves

END = struct.Struct("<4s8xLL2x")
END_64 = struct.Struct("<4s36xQQ")
LOCATOR_SIZE = 20
RECORD = struct.Struct("<4s4x4H3L3H4x2L")
LOCAL = struct.Struct("<4s22x2H")
TOO_BIG = 0xFFFFFFFF  # Stands for a number that is in the record's Zip64 field.
DEEPEST = 40  # Folders. The rest of a longer path counts as a file's name.


class Record(NamedTuple):
    """The fixed part of a file's line in the table of contents."""

    signature: bytes
    flags: int
    method: int
    time: int
    date: int
    crc: int
    packed: int
    size: int
    name_size: int
    extra_size: int
    comment_size: int
    attributes: int
    offset: int


def in_zip(archive: Entry, keep: ExitStack) -> list[Entry]:
    """The top of a student's zip, which stays open as long as `keep`."""
    if archive.depth >= (most := entries.MAX_NESTING):
        raise Unreadable(f"{archive.path} is past the limit of {most} zips in one another.")
    if archive.size > (most := entries.MAX_ZIP):
        raise Unreadable(f"{archive.path} is larger than the limit of {most // MB} MB.")
    as_folder = replace(archive, depth=archive.depth + 1, top=len(archive.parts))
    return [as_folder.holding(each) for each in top_of_zip(archive, keep, entries.MAX_FILES)]


def top_of_zip(archive: Entry, keep: ExitStack, most_files: int | None = None) -> list[Entry]:
    """The files and folders at the top of any zip, by their own names."""
    with explaining(archive.path):
        file = keep.enter_context(archive.open())
        if not isinstance(file, io.BufferedReader):  # It is in another zip.
            copy = keep.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, copy)
            copy.flush()
            file = copy
        opened = _Zip(file.fileno(), archive.path, most_files)
        return opened.listing(opened.contents, 0)


class _Stretch(io.RawIOBase):
    """A file from some place on. It has a position of its own, so threads can share the file."""

    def __init__(self, descriptor: int, place: int) -> None:
        self.descriptor, self.place = descriptor, place

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = os.pread(self.descriptor, len(buffer), self.place)
        buffer[: len(data)] = data
        self.place += len(data)
        return len(data)


class _Zip:
    def __init__(self, descriptor: int, name: str, most_files: int | None) -> None:
        self.descriptor, self.name, self.most_files = descriptor, name, most_files
        length = os.fstat(descriptor).st_size
        tail = os.pread(descriptor, 2**17, start := max(0, length - 2**17))
        end = tail.rfind(b"PK\5\6", 0, max(0, len(tail) - END.size + 4))
        if end < 0:
            raise zipfile.BadZipFile("File is not a zip file")
        _, size, offset = END.unpack_from(tail, end)
        if (wide := end - LOCATOR_SIZE - END_64.size) >= 0 and tail.startswith(b"PK\6\6", wide):
            end, (_, size, offset) = wide, END_64.unpack_from(tail, wide)
        self.contents = (start + end - size, start + end)
        self.shift = self.contents[0] - offset  # Not 0 if something stands before the zip.
        if self.shift < 0:
            raise zipfile.BadZipFile("its beginning is missing")

    def listing(self, stretches: Sequence[int], level: int) -> list[Entry]:
        """One folder's entries. `stretches` is where each run of its records starts and ends."""
        files: list[Entry] = []
        folders: dict[str, array[int]] = {}
        for number, (start, end, record, name, extra) in enumerate(self._records(stretches), 1):
            if self.most_files and number > self.most_files:
                limit = f"the limit of {self.most_files:,} files"
                raise Unreadable(f"{self.name} holds more than {limit}.")
            parts, is_file = _parts_of(name)[level:], not name.endswith("/")
            if parts and level < DEEPEST and (len(parts) > 1 or not is_file):
                own = folders.get(parts[0]) or folders.setdefault(parts[0], array("q"))
                if own and own[-1] == start:
                    own[-1] = end
                else:
                    own.extend((start, end))
            elif parts and is_file:
                files.append(self._file(clean("/".join(parts)), _widened(record, extra)))
        files += (
            Entry((clean(name),), folder=partial(self.listing, own, level + 1))
            for name, own in folders.items()
        )
        return files

    def _records(self, stretches: Sequence[int]) -> Iterator[tuple[int, int, Record, str, bytes]]:
        for start, stop in zip(stretches[::2], stretches[1::2], strict=True):
            read = io.BufferedReader(_Stretch(self.descriptor, start)).read
            while start < stop:
                fixed = read(RECORD.size)
                if len(fixed) < RECORD.size or not fixed.startswith(b"PK\1\2"):
                    raise zipfile.BadZipFile("its table of contents is broken")
                record = Record._make(RECORD.unpack(fixed))
                name, extra = read(record.name_size), read(record.extra_size)
                end = start + RECORD.size + len(name) + len(extra) + len(read(record.comment_size))
                yield start, end, record, _decoded(name), extra
                start = end

    def _file(self, name: str, record: Record) -> Entry:
        is_link = stat.S_ISLNK(record.attributes >> 16)
        read = partial(self._open, name, record)
        return Entry((name,), record.size, read, is_link, changed=_seconds(record))

    def _open(self, name: str, record: Record) -> IO[bytes]:
        if record.flags & 1:
            raise Unreadable(f"{name} is locked with a password.")
        if record.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # Python puts no bound on what the others unpack to.
            raise Unreadable(f"{name} is packed by a method other than deflate.")
        start = record.offset + self.shift
        header = os.pread(self.descriptor, LOCAL.size, min(start, self.contents[0]))
        if len(header) < LOCAL.size or not header.startswith(b"PK\3\4"):
            raise zipfile.BadZipFile("it is not where the table of contents says")
        info = zipfile.ZipInfo(name)
        info.compress_type, info.CRC = record.method, record.crc
        info.compress_size, info.file_size = record.packed, record.size
        data = _Stretch(self.descriptor, start + LOCAL.size + sum(LOCAL.unpack(header)[1:]))
        return cast(IO[bytes], zipfile.ZipExtFile(data, "r", info))


def _decoded(name: bytes) -> str:
    """Many programs write UTF-8 names and do not say so."""
    try:
        return name.decode().replace("\\", "/")
    except UnicodeError:
        return name.decode("cp437").replace("\\", "/")


def _parts_of(name: str) -> list[str]:
    """A path that leaves the zip has a `..` in it."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    is_absolute = (name[:1] == "/" or name[1:2] == ":") and leaves(name)
    return ["..", *parts] if is_absolute and parts else parts


def _widened(record: Record, extra: bytes) -> Record:
    """With the sizes and the place that did not fit in four bytes."""
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<2H", extra)
        if kind == 1:
            numbers = (int.from_bytes(extra[n : n + 8], "little") for n in range(4, size + 4, 8))
            size, packed, offset = (
                next(numbers, each) if each == TOO_BIG else each
                for each in (record.size, record.packed, record.offset)
            )
            return record._replace(size=size, packed=packed, offset=offset)
        extra = extra[4 + size :]
    return record


def _seconds(record: Record) -> int:
    """0 for 1980, which is what a program writes that keeps no dates."""
    year, month, day = record.date >> 9, record.date >> 5 & 15, record.date & 31
    clock = (record.time >> 11, record.time >> 5 & 63, record.time % 32 * 2)
    return calendar.timegm((1980 + year, month, day, *clock)) if year and 1 <= month <= 12 else 0
