"""A chapter's answers. Each row of its `WRONG` table is a set of edits to the solution."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from maintain.edits import edited, solution_of
from tests.support import Wrong


@dataclass(frozen=True)
class Blamed(Wrong):
    """A mistake whose message must also show the right line, and leave some words out."""

    at: str = ""  # The start of the source line that the message must show.
    never: str = ""  # Words that would mislead.


@dataclass(frozen=True)
class Noted(Wrong):
    """A gap beyond the contract: every test passes, and one of this task's notes `says` so."""


@dataclass(frozen=True)
class Right:
    """Another way to be correct: every test passes. The table's name is `RIGHT`."""

    name: str
    edits: dict[str, str]


def table(chapter, name):
    found = (Path(__file__).parent / chapter.id / "wrong.py").exists()
    return getattr(import_module(f"tests.chapters.{chapter.id}.wrong"), name, []) if found else []


def source_of(chapter, case):
    source = solution_of(chapter)
    for old, new in case.edits.items():
        source = edited(source, old, new)
    return source


def correct_in(chapter):
    return sorted((Path(__file__).parent / chapter.id).glob("correct_*.py"))
