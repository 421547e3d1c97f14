"""For chapter 6: what a run may spend, what it has spent, and how it ended."""

from dataclasses import dataclass
from math import inf
from typing import Literal, TypeAlias

from anthropic.types import Message

from looplab.given.basics import Usage

__all__ = ["DENIED", "Budget", "Ending", "Limit", "Prices", "Report", "Stats", "left_out"]

DENIED = "The user denied permission for this call, so it did not run. Do not ask for it again."

Limit: TypeAlias = Literal["calls", "tokens", "dollars", "seconds"]
Ending: TypeAlias = Limit | Literal["done", "truncated", "refused", "failed"]


# --8<-- [start:records]
@dataclass(frozen=True)
class Budget:
    """The most that a run may spend. A limit that is left out is never reached."""

    calls: float = inf
    tokens: float = inf
    dollars: float = inf
    seconds: float = inf


@dataclass(frozen=True)
class Stats:
    """What a run has spent."""

    calls: int = 0
    usage: Usage = Usage()
    dollars: float = 0
    seconds: float = 0


@dataclass(frozen=True)
class Report:
    """How a run ended. `reply` is the reply that ended it, or None if a limit did."""

    ending: Ending
    stats: Stats
    reply: Message | None = None
    # --8<-- [end:records]


@dataclass(frozen=True)
class Prices:
    """Dollars for a million tokens of each kind."""

    input: float
    output: float
    cache_read: float
    cache_write: float


def left_out(characters: int) -> str:
    """The note that stands in for the middle of a long output."""
    return f"\n[{characters} characters left out]\n"
