"""What a lab's cells display: HTML in Jupyter, and plain text anywhere else."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from looplab.student.notebook.rows import Row, paired
from looplab.text import one_line, printable

COLUMN = 48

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
    rows: list[Row] | None = None
    beside: list[Row] | None = None  # The student's run. With it, `rows` is the runner's.
    body: object = None  # A request as it was sent.

    def _repr_html_(self) -> str:
        values: dict[str, Any] = {
            "pairs": paired(self.rows or [], self.beside) if self.beside else None,
            "sent": self.body and json.dumps(self.body, indent=2, ensure_ascii=False),
        }
        return _TEMPLATES.get_template("notebook.html.jinja").render(vars(self) | values)

    def __repr__(self) -> str:
        lines = [self.banner.title, *self.banner.lines] if self.banner else []
        if self.beside:
            lines.append(f"{'The runner':{COLUMN}}  Your code")
            for pair in paired(self.rows or [], self.beside):
                left, right = (one_line(_line(row), COLUMN) for row in pair)
                lines.append(f"{left:{COLUMN}}  {right}")
        else:
            lines += [one_line(_line(row), 2 * COLUMN) for row in self.rows or []]
        return printable("\n".join(lines))


def _line(row: Row | None) -> str:
    if row is None:
        return "  (nothing)"
    if row.who == "call":
        return f"{row.kind} {row.text}".strip()
    return f"  {row.who} {row.kind}: {row.text}"
