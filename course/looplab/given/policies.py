"""Chapter 10: the rules that say which tool calls may run."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from anthropic.lib.tools import ToolError

from looplab.given.basics import Tool

__all__ = ["Ask", "Decision", "Flows", "Policy", "Refused", "Rule", "wrapped"]

Decision: TypeAlias = Literal["allow", "ask", "deny"]

# Puts a tool's name and input to a person. Only True is a yes.
Ask: TypeAlias = Callable[[str, dict[str, Any]], bool]


class Refused(ToolError):
    """The call was not run. The model hears this message as an error result."""


@dataclass(frozen=True)
class Rule:
    """Every call of a tool or, with `command`, the commands that begin with those words."""

    tool: str
    command: str = ""


@dataclass(frozen=True)
class Policy:
    """What an agent may do in the project at `root`."""

    root: Path
    allow: Sequence[Rule] = ()
    ask: Sequence[Rule] = ()
    deny: Sequence[Rule] = ()
    protected: Sequence[str] = ()  # Files and folders, relative to `root`.


@dataclass(frozen=True)
class Flows:
    """The names of the tools of each kind. A tool may be of several kinds, or of none."""

    untrusted: Sequence[str] = ()  # They give text that a stranger may have written.
    private: Sequence[str] = ()  # They give data that a stranger must not see.
    outbound: Sequence[str] = ()  # They can carry data to a stranger.


def wrapped(tool: Tool, call: Callable[[dict[str, Any]], Any]) -> Tool:
    """A tool that looks like `tool` to the model, and runs `call(input)` in its place."""
    twin: Any = copy.copy(tool)
    twin.call = call
    twin.func = lambda **input: call(input)  # What `tool(...)` runs.
    new: Tool = twin
    return new
