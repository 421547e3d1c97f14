"""Folders and zips as lists of entries. Nothing is unpacked under a name that a student chose."""

import contextlib
import errno
import io
import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from looplab.text import printable

MB = 2**20
# A whole course folder with Jupyter in its .venv fits, even zipped without compression.
MAX_ZIP = 2048 * MB
MAX_UNPACKED = 4096 * MB
MAX_FILES = 200_000
MAX_ZIPS = 50
MAX_NESTING = 4
MAX_MODULE = 1 * MB

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)
Parts = tuple[str, ...]


class Unreadable(Exception):
    """A submission cannot be graded as it stands. The message is the cause."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file, a link, or a folder that has not been looked into."""

    parts: Parts
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    is_link: bool = False  # If so, it reads as its target's name.
    folder: Callable[[], list["Entry"]] | None = None  # Lists it, by the entries' own names.
    changed: float = 0  # When it was written, or the student's zip that it is in.
    depth: int = 0  # How many of the student's zips it is in.
    top: int = 0  # How many of `parts` name the folder or zip that it must not leave.
    order: int = 0  # The LMS's number for the upload. A later upload has a higher one.
    series: str = ""  # The same for uploads of which the later replaces the earlier.

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip") and not self.is_link and not self.folder

    def read(self, limit: int = MAX_MODULE) -> bytes:
        if self.size > limit:
            raise Unreadable(f"{self.path} is larger than the limit of {limit // MB} MB.")
        with explaining(self.path), self.open() as file:
            return file.read(limit)

    def inside(self) -> list["Entry"]:
        """A folder's own entries."""
        with explaining(self.path):
            return [self.holding(each) for each in self.folder()] if self.folder else []

    def holding(self, other: "Entry") -> "Entry":
        """An entry of this folder or zip, with its place in the submission."""
        return replace(
            other,
            parts=(*self.parts, *other.parts),
            changed=self.changed if self.depth else other.changed,
            depth=self.depth,
            top=self.top,
            order=self.order,
            series=self.series,
        )

    def leads_out(self) -> bool:
        """Whether it is a link to somewhere outside the submission."""
        if not self.is_link:
            return False
        target = self.read().decode(errors="replace")
        return leaves(posixpath.join(*self.parts[self.top : -1], target))


def leaves(path: str) -> bool:
    return bool(re.match(r"/|\.\.(/|$)|[A-Za-z]:/", posixpath.normpath(path)))


@contextlib.contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turn whatever a damaged file raises into its cause."""
    try:
        yield
    except PermissionError as error:
        raise Unreadable(f"{name} cannot be read: {error.strerror}.") from error
    except DAMAGE as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE):
            raise  # The grader's machine is at fault.
        cause = getattr(error, "strerror", None) or error
        raise Unreadable(f"{name} is damaged or incomplete ({cause}).") from error


def entry_at(path: Path, *, follow: bool = False) -> Entry:
    """What is on disk at `path`. A pipe or a device counts as an empty file."""
    facts, parts = path.stat(follow_symlinks=follow and path.exists()), (clean(path.name),)
    if stat.S_ISLNK(facts.st_mode):
        return Entry(parts, 0, partial(io.BytesIO, os.fsencode(path.readlink())), is_link=True)
    if stat.S_ISREG(facts.st_mode):
        return Entry(parts, facts.st_size, lambda: path.open("rb"), changed=facts.st_mtime)
    return Entry(parts, folder=partial(in_folder, path) if stat.S_ISDIR(facts.st_mode) else None)


def in_folder(folder: Path, *, follow: bool = False) -> list[Entry]:
    """The folder's own entries, in order."""
    with explaining(folder.name):
        return [entry_at(path, follow=follow) for path in sorted(folder.iterdir())]


def clean(name: str) -> str:
    """macOS writes an accent as a letter of its own, and a name may hold anything at all."""
    return printable(unicodedata.normalize("NFC", name)).replace("\n", " ").replace("\t", " ")
