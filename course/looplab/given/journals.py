"""For chapter 7: the file that a long session lives in, and how a session can end."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from looplab.given._locks import locked
from looplab.given.basics import Usage

__all__ = ["SUMMARISE", "CacheRates", "Ending", "Journal", "NoSummary", "reopening"]

SUMMARISE = (
    "Stop here, and use no tool. Write a summary for someone who will carry on without this "
    "conversation: what has been done, what is in doubt, and what is left."
)


class Journal:
    """Chapter 1's JSON Lines file. A record is in it whole or not at all.

    Several threads or processes may read and append at once, and no record is lost. It outlives
    the process. To outlive a power cut as well, `append` would need `os.fsync`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[Any]:
        """Every whole record, oldest first. There are none if the file does not exist."""
        try:
            with self.path.open("rb") as file, locked(file):
                lines = file.read().split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        return [self._record(line, number) for number, line in enumerate(lines, 1)]

    def append(self, record: Any) -> None:
        """Add anything that `json` can write, in place of a line that a kill left half written."""
        line = json.dumps(record).encode() + b"\n"
        # Without the lock, a line that someone else is still writing would look half written.
        with self.path.open("a+b", buffering=0) as file, locked(file):
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read() not in (b"", b"\n"):
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
            while line:  # The system may take only a part at a time.
                line = line[file.write(line) :]

    def _record(self, line: bytes, number: int) -> Any:
        """A damaged line is never skipped: it may have said that a payment had begun."""
        try:
            return json.loads(line)
        except ValueError as error:
            error.add_note(f"Line {number} of {self.path} is damaged. Mend it or remove it.")
            raise


@dataclass(frozen=True)
class Ending:
    """How a session ended, and what all of it cost."""

    reason: str  # The last reply's stop_reason, or "cap".
    text: str
    usage: Usage = Usage()
    saved: float = 0  # By the prompt cache, in tokens of ordinary input.


@dataclass(frozen=True)
class CacheRates:
    """What a token costs to read from the prompt cache, or to write to it. Ordinary input is 1."""

    read: float
    write: float


class NoSummary(Exception):
    """The model was asked for a summary, and did not give a whole one."""


def reopening(job: str, summary: str) -> str:
    """The first message of a compacted history."""
    return f"{job}\n\nYou have already begun. This is your summary of the earlier work:\n{summary}"
