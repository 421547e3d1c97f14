"""Chapter 10: the rules that say which tool calls may run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from anthropic.lib.tools import BetaFunctionTool, ToolError
from anthropic.types.beta import BetaToolParam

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
    """A new tool that looks like `tool` to the model, and runs `call(input)` in its place."""
    return _Wrapped(tool.to_dict(), call)


class _Wrapped(BetaFunctionTool[Any]):
    """It skips the SDK's own setting up, which would work out a schema that we already have."""

    def __init__(self, definition: BetaToolParam, call: Callable[[dict[str, Any]], Any]) -> None:
        self.name, self.input_schema = definition["name"], definition["input_schema"]
        self.description = definition.get("description", "")
        self.func = lambda **input: call(input)  # What `tool(...)` runs.
        self._definition, self._call = definition, call

    def to_dict(self) -> BetaToolParam:
        return self._definition.copy()

    def call(self, input: Any) -> Any:
        return self._call(input)
