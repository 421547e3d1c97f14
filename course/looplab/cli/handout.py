"""`looplab init`."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from looplab.catalog import CourseError
from looplab.files import seen_from
from looplab.text import count, printable

if TYPE_CHECKING:
    from looplab.teaching.handout import Delivery

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder, or a handout to update.")
    ],
    chapters: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST",
            help="Such as ch01,ch02. By default, all; an existing handout keeps its own.",
        ),
    ] = None,
) -> None:
    """Write a handout: a course folder with no solutions. Run it again to deliver a fix."""
    from looplab.teaching.handout import choose_chapters, write_handout

    names = " ".join(chapters or []).replace(",", " ").split()
    if chapters and not names:
        raise CourseError("--chapters names no chapter. Write it like --chapters ch01,ch02")
    folder = folder.expanduser()
    delivery = write_handout(folder, choose_chapters(folder, names))
    for line in _news(folder, delivery):
        print(printable(line))


def _setting_up(folder: Path) -> Iterator[str]:
    if sys.platform == "win32":  # For PowerShell.
        yield "cd '{}'".format(str(folder).replace("'", "''"))
        yield r"py -m venv .venv; .venv\Scripts\pip install -e .; .venv\Scripts\Activate.ps1"
    else:
        yield f"cd {shlex.quote(str(folder))}"
        yield "python3 -m venv .venv && . .venv/bin/activate && pip install -e ."


def _news(folder: Path, delivery: "Delivery") -> Iterator[str]:
    ids = ", ".join(chapter.id for chapter in delivery.chapters)
    if delivery.is_new:
        yield f"Wrote a handout of {ids} to {folder}. To begin:"
        yield ""
        yield from (f"    {command}" for command in _setting_up(folder))
        yield "    looplab read"
        return
    if not delivery.changed:
        yield f"The handout in {folder} ({ids}) is up to date."
        return
    yield f"Updated {count(len(delivery.changed), 'file')} in {folder} ({ids})."
    for name, copy in delivery.kept.items():
        yield f"You had changed {name}. Your copy is now {copy}"
    for chapter in delivery.outdated:
        yours, starter = chapter.student_path, seen_from(chapter.root, chapter.starter_file)
        yield f"{yours} was left as it is, but its starter has changed: compare it with {starter}"
    if "pyproject.toml" in delivery.changed:
        yield "pyproject.toml has changed, so run this in the handout again: pip install -e ."
