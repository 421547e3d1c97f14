"""Write to the terminal. Whatever the text holds, the only escape codes sent are the kit's own."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from looplab.files import seen_from
from looplab.runs.checklist import colour_of
from looplab.text import printable

STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def is_screen() -> bool:
    """Whether output goes to a terminal that understands escape codes."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str = "", style: str | None = None, end: str = "\n") -> None:
    text = printable(text)
    if style and is_screen() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{STYLES[style]}m{text}\x1b[0m"
    print(text, end=end, flush=True)


def say_all(lines: Iterable[str]) -> None:
    """Say each line, in the colour of its checklist mark if it has one."""
    for line in lines:
        say(line, colour_of(line))


def wrapped(text: str, label: str = "") -> list[str]:
    """The text as lines that fit the terminal, hanging from a label. Its own line breaks stay."""
    room = max(20, min(shutil.get_terminal_size((100, 24)).columns, 100) - len(label))
    parts = [
        part
        for line in printable(text).split("\n")
        for part in textwrap.wrap(line, room, break_on_hyphens=False) or [""]
    ]
    return [((" " * len(label) if n else label) + part).rstrip() for n, part in enumerate(parts)]


def shown(path: Path) -> str:
    """The path as it would be typed from the current folder."""
    return seen_from(Path.cwd(), path)
