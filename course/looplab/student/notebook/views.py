"""What a lab's cells display: HTML in Jupyter, and plain text anywhere else."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from looplab.student.notebook.tables import Line, LinePair
from looplab.text import count, one_line, printable

COLUMN = 48
MOST_ROWS, ROWS_AFTER_A_MISTAKE = 100, 20

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
)


@dataclass(frozen=True)
class Banner:
    """A verdict, above whatever it is about."""

    mood: str  # "good", "bad" or "plain".
    title: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class View:
    """Shows itself when it is the last line of a cell, or is passed to `display` or `print`."""

    banner: Banner | None = None
    lines: Sequence[Line] = ()
    pairs: Sequence[LinePair] = ()  # The runner's run beside the student's.
    body: object = None  # A request as it was sent.
    printed: str = ""  # The end of what the student's module printed.

    def _repr_html_(self) -> str:
        sent = self.body and json.dumps(self.body, indent=2, ensure_ascii=False)
        template = _TEMPLATES.get_template("notebook.html.jinja")
        return template.render(vars(self), sent=sent, unfolded=self._unfolded)

    def __repr__(self) -> str:
        lines = [self.banner.title, *self.banner.lines] if self.banner else []
        lines += [one_line(_text(line), 100) for line in self.lines]
        lines += [f"{'The runner':{COLUMN}}   Your code"] * bool(self.pairs)
        for pair in self.pairs[: self._unfolded]:
            left, right = (one_line(_text(line), COLUMN) for line in (pair.left, pair.right))
            lines.append(f"{left:{COLUMN}} {'≠' if pair.marked else ' '} {right}")
        if more := len(self.pairs[self._unfolded :]):
            lines.append(f"... and {count(more, 'more row')}")
        return printable("\n".join(lines))

    @property
    def _unfolded(self) -> int:
        """How many pairs are in sight. What comes long after a mistake only follows from it."""
        first = next((n for n, pair in enumerate(self.pairs) if pair.marked), None)
        enough = MOST_ROWS if first is None else first + ROWS_AFTER_A_MISTAKE
        return len(self.pairs) if len(self.pairs) < enough + 5 else enough


def _text(line: Line | None) -> str:
    if line is None:
        return "  (nothing)"
    if line.who == "call":
        return ". ".join(filter(None, [line.kind, line.text]))
    return f"  {line.who} {line.kind}: {line.text}"
