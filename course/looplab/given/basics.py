"""The settings and types that every chapter shares."""

import os
from dataclasses import dataclass
from typing import Any, TypeAlias

from anthropic.lib.tools import BetaFunctionTool

MODEL = os.environ.get("LOOPLAB_MODEL") or "claude-sonnet-5-6"
MAX_TOKENS = 4096

# What the SDK's `@beta_tool` makes of a function: it has `.name`, `.to_dict()` and `.call(input)`.
Tool: TypeAlias = BetaFunctionTool[Any]


class NotStarted(NotImplementedError):
    """Marks a gap in a starter. Replace the line that raises it with your code."""


@dataclass(frozen=True)
class Usage:
    """Token counts. Add two with `+`."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )
