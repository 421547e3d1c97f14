"""All that the agent draws. Text from a model, a tool or a file is never taken for markup."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.status import Status
from rich.table import Table
from rich.text import Text

from looplab.given.streams import DisplayEvent
from looplab.given.streams import Text as Streamed
from looplab.proof import count
from looplab.student.live.programs import one_line, printable

with suppress(ImportError):
    import readline  # It gives `input` arrow keys and a history.

LAST_LINES = 8
DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}


class Screen:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        self.console.width = min(self.console.width, 100)
        self.margin = 2  # A subagent's lines are set further in.
        self._dot = "●" if self.console.encoding.startswith("utf") else "*"
        self._spinner: Status | None = None
        self._column, self._word = 0, ""

    def banner(self, credits: Sequence[tuple[str, str, str | None]], owner: str) -> None:
        table = Table.grid(padding=(0, 2))
        for what, chapter, stand_in in credits:
            whose = Text(f"stand-in: {stand_in}", "yellow") if stand_in else Text(owner, "green")
            table.add_row(what, Text(chapter, "dim"), whose)
        self._draw(Panel(table, title="Your coding agent", border_style="cyan", expand=False))

    def line(self, words: str = "", style: str = "") -> None:
        self._draw(Text(printable(words), style))

    def path(self, label: str, path: object) -> None:
        """On one line however long, so that it can be copied."""
        self.console.print(printable(f"  {label} {path}"), style="dim", soft_wrap=True)

    def read(self, prompt: str) -> str:
        """A line from the user. Raises EOFError if there are no more."""
        self._end_text()
        try:
            typed = input(prompt)
        except (EOFError, KeyboardInterrupt):
            print()
            raise
        if not sys.stdin.isatty():
            print(printable(typed))
        return typed.strip()

    def agrees(self, question: str) -> bool:
        """Anything but yes is no, and so is nobody."""
        try:
            return self.read(f"{' ' * self.margin}{question} [y/N] ").lower() in ("y", "yes")
        except EOFError:
            return False

    @contextmanager
    def waiting(self, words: str) -> Iterator[None]:
        """A spinner, until something is drawn."""
        self._end_text()
        if self.console.is_terminal:
            self._spinner = self.console.status(Text(f"{words} (Ctrl-C stops it)", "dim"))
            self._spinner.start()
        try:
            yield
        finally:
            self._end_text()

    def show(self, event: DisplayEvent) -> None:
        """Streamed text appears a word at a time, so that no word is split between lines."""
        if isinstance(event, Streamed):
            *whole, self._word = re.split(r"(?<=\s)", self._word + printable(event.piece))
            for word in whole:
                self._put(word)

    def tool(self, name: str, subject: str, cost: str) -> None:
        room = self.console.width - self.margin - len(cost) - 1
        row = Text.assemble((f"{self._dot} {one_line(name, 20)} ", "bold cyan"))
        row.append(one_line(subject, max(4, room - len(row))))
        row.align("left", room)
        self._draw(row.append(f" {cost}", "dim"))

    def output(self, words: str, *, failed: bool = False) -> None:
        lines = [line for line in words.splitlines() if line.strip()]
        if len(lines) > LAST_LINES:
            lines[:-LAST_LINES] = [f"({count(len(lines) - LAST_LINES, 'line')} before these)"]
        for line in lines:
            self.line(f"  {one_line(line, 300)}", "red" if failed else "dim")

    def box(self, title: str, *rows: Text) -> None:
        """Something to be agreed to, so none of it is left out."""
        heading = Text(one_line(title, 60), "bold")
        self._draw(Panel(Group(*rows), title=heading, title_align="left", border_style="yellow"))

    def command(self, title: str, words: str) -> None:
        self.box(title, Text(printable(words), overflow="fold"))

    def diff(self, path: str, before: str, after: str) -> None:
        rows: list[Text] = []
        number = 0
        for line in list(difflib.unified_diff(before.split("\n"), after.split("\n")))[2:]:
            if hunk := re.match(r"@@ \S+ \+(\d+)", line):
                number = int(hunk[1])
                rows += [Text("   ...", "dim")] * bool(rows)
                continue
            label = "" if line[0] == "-" else number
            words = printable(f"{label:>4} {line[0]} {line[1:]}")
            rows.append(Text(words, DIFF_STYLES[line[0]], overflow="fold"))
            number += line[0] != "-"
        self.box(path, *rows or [Text("No change.", "dim")])

    def _draw(self, what: RenderableType) -> None:
        self._end_text()
        self.console.print(Padding(what, (0, 0, 0, self.margin), expand=False))

    def _put(self, word: str) -> None:
        self._stop_spinner()
        if self._column and self._column + len(word) > self.console.width:
            self._write("\n")
        self._write(word if self._column else " " * self.margin + word)

    def _write(self, piece: str) -> None:
        print(piece, end="", flush=True)
        self._column = 0 if piece.endswith("\n") else self._column + len(piece)

    def _end_text(self) -> None:
        self._stop_spinner()
        word, self._word = self._word, ""
        if word:
            self._put(word)
        if self._column:
            self._write("\n")

    def _stop_spinner(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
