"""More kinds of row for a chapter's `WRONG` table. Each is a set of edits to the solution."""

from dataclasses import dataclass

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
