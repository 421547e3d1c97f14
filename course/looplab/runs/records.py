"""A run as plain data, and what can be found wrong with one."""

from dataclasses import dataclass, field
from typing import Any

from looplab.runs.values import TYPE
from looplab.scripted import Call


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, in a student's words."""

    cause: str  # A short name. `chapter.toml` maps it to the lesson section that explains it.
    message: str
    call: int | None = None  # The model call at which it showed, counted from 1.
    line: int | None = None  # In the student's module.
    rows: tuple[tuple[str, str], ...] = ()  # The runner's messages beside the student's.


class Stop(BaseException):
    """Ends a run at once, through any `except Exception`."""


@dataclass
class ToolRun:
    """One run of a tool, after `after` model calls."""

    name: str
    input: Any
    after: int
    output: str = ""
    error: str | None = None
    line: int | None = field(default=None, compare=False)  # In the student's module.


@dataclass(frozen=True)
class Shown:
    """Something shown to the user during call `after`, when `read` stream events had been read."""

    value: Any
    after: int
    read: int
    line: int | None = field(default=None, compare=False)

    @property
    def kind(self) -> str | None:
        """The name of the value's class, if what was shown is a record."""
        return self.value.get(TYPE) if isinstance(self.value, dict) else None


@dataclass(frozen=True)
class Remark:
    """What only the play saw, for whoever reads the run. No verdict depends on it."""

    label: str  # Such as "journal". `runs/timeline.py` names the few that it acts on.
    text: str
    at: int  # How many steps came before it.
    call: int  # The model call that it is about, counted from 1.


@dataclass
class Run:
    """All that one path did with one scenario."""

    steps: list[Call | ToolRun | Shown] = field(default_factory=list)  # In order of time.
    result: Any = None
    stopped: Finding | None = None  # Why it never came to a result.
    note: str = ""
    remarks: list[Remark] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @property
    def tools(self) -> list[ToolRun]:
        return [step for step in self.steps if isinstance(step, ToolRun)]

    @property
    def shown(self) -> list[Shown]:
        return [step for step in self.steps if isinstance(step, Shown)]

    def line_of(self, step: Call | ToolRun | Shown) -> int | None:
        """The line of the student's module that took a step."""
        return step.line
