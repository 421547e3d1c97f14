"""Chapter 12: what an eval runs, and the records that it makes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from looplab.given.agents import Json, Wallet

__all__ = ["Agent", "Difference", "Summary", "Trial"]

# agent(task, folder, wallet) works in the folder, charges the wallet, and returns its messages.
Agent: TypeAlias = Callable[[str, Path, Wallet], list[Json]]


@dataclass(frozen=True)
class Trial:
    """One run of an agent on one project."""

    project: str  # The project's name.
    verdict: Literal["passed", "failed", "error"]
    tokens: int = 0
    transcript: list[Json] = field(default_factory=list)
    note: str = ""  # What was raised, if anything.


@dataclass(frozen=True)
class Summary:
    """What a list of trials comes to."""

    passed: int
    failed: int
    errors: int
    rate: float | None
    low: float
    high: float
    tokens: int
    tokens_per_pass: float | None


@dataclass(frozen=True)
class Difference:
    """How one agent did against another, counted in projects."""

    wins: int
    losses: int
    ties: int
    p: float
    is_noise: bool
