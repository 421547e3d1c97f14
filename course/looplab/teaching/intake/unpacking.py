"""List the files of one submission that could be the student's own, within the stated limits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from looplab.teaching.intake.entries import (
    MAX_FILES,
    MAX_UNPACKED,
    MAX_ZIPS,
    MB,
    Entry,
    Parts,
    Unreadable,
)
from looplab.teaching.intake.zips import in_zip

NOBODYS = re.compile(r"\..*|__MACOSX|__pycache__|site-packages|node_modules")
OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".gz", ".bz2", ".xz")
ENVIRONMENT = ("bin", "lib", "lib64", "Lib", "Scripts", "include", "share", "etc")


@dataclass
class Contents:
    """The files worth a look, and why each archive that could not be opened could not."""

    files: list[Entry] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    count: int = 0
    size: int = 0

    def weigh(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        self.count += len(entries)
        self.size += sum(each.size for each in entries)
        if self.count > MAX_FILES:
            raise Unreadable(f"It holds more than the limit of {MAX_FILES:,} files.")
        if self.size > MAX_UNPACKED:
            raise Unreadable(f"It unpacks to more than the limit of {MAX_UNPACKED // MB} MB.")
        return entries


def unpack(entries: Sequence[Entry], keep: ExitStack) -> Contents:
    """Look into every folder and zip. The entries can be read as long as `keep` is open."""
    contents, opened = Contents(), 0
    waiting = [contents.weigh(entries)]
    while waiting:
        for entry in _students_own(waiting.pop()):
            if entry.leads_out():
                raise Unreadable(f"{entry.path} is a link that leaves the submission.")
            if entry.folder:
                waiting.append(contents.weigh(entry.inside()))
            elif entry.is_zip:
                if (opened := opened + 1) > MAX_ZIPS:
                    raise Unreadable(f"It holds more than the limit of {MAX_ZIPS} zips.")
                try:
                    inside = in_zip(entry, keep)
                except Unreadable as error:
                    contents.closed.append(str(error))
                else:
                    waiting.append(contents.weigh(inside))
            elif entry.path.lower().endswith(OTHER_ARCHIVES):
                contents.closed.append(f"{entry.path} is not a zip. Unpack it and grade again.")
            elif not entry.is_link:
                contents.files.append(entry)
    return contents


def _students_own(entries: Sequence[Entry]) -> Iterator[Entry]:
    """All but litter, virtual environments under any name, and copies of the kit."""
    if outside := next((each for each in entries if ".." in each.parts), None):
        raise Unreadable(f"{outside.path} is a path that leaves the archive.")
    foreign = set(_foreign(each.parts for each in entries))
    for entry in entries:
        parts = entry.parts
        if not any(map(NOBODYS.fullmatch, parts)) and foreign.isdisjoint(
            parts[:length] for length in range(min(len(parts), 20) + 1)
        ):
            yield entry


def _foreign(paths: Iterable[Parts]) -> Iterator[Parts]:
    for parts in paths:
        if parts[-1] == "pyvenv.cfg":
            yield from ((*parts[:-1], name) for name in ENVIRONMENT)
        elif "conda-meta" in parts:
            yield parts[: parts.index("conda-meta")]
        elif parts[-2:] == ("looplab", "catalog.py"):
            yield parts[:-1]
