"""For chapter 8: many invoices, each audited by a worker of its own, and how a job can end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeAlias

from anthropic import beta_async_tool

from looplab.given.async_tools import AsyncTool

__all__ = [
    "LEAD_SYSTEM",
    "SYSTEM",
    "Answer",
    "Budget",
    "Failed",
    "OverBudget",
    "Result",
    "WorkFailed",
    "delegate_tool",
    "invoice_of",
    "notice",
    "read_invoice",
]

SYSTEM = "You audit one invoice. Read it, and say in one sentence whether its total is right."
LEAD_SYSTEM = (
    "You lead a team of auditors. Delegate each invoice as a job of its own, and do not wait for "
    "it: its result will come as a later message."
)


def invoice_of(supplier: str) -> tuple[int, int, int]:
    """A made-up count, price and total, which are always the same for one supplier."""
    random = Random(supplier)
    count, price = random.randint(2, 9), random.randint(10, 60)
    return count, price, count * price + random.choice([0, 0, 10])


@beta_async_tool
async def read_invoice(supplier: str) -> str:
    """Read a supplier's latest invoice."""
    count, price, total = invoice_of(supplier)
    return f"{supplier}: {count} crates at {price} each. Total: {total}."


class WorkFailed(Exception):
    """A worker's conversation ended without an answer."""


@dataclass(frozen=True)
class Answer:
    """The worker ended its turn with this text."""

    text: str


@dataclass(frozen=True)
class Failed:
    """The worker raised an exception. `reason` holds its message, in any wording."""

    reason: str = field(default="", compare=False)


@dataclass(frozen=True)
class OverBudget:
    """The worker needed another call, and the budget had none to give."""


Result: TypeAlias = Answer | Failed | OverBudget


@dataclass
class Budget:
    """What is left to spend. Every worker changes the same one."""

    calls: int
    tokens: int


def delegate_tool(start: Callable[[str], object]) -> AsyncTool:
    """The lead's one tool. It calls `start(job)`, which must not wait for the job."""

    async def delegate(job: str) -> str:
        """Hand one job to a worker in the background."""
        start(job)
        return "Started. Its result will come as a later message."

    return beta_async_tool(delegate)


def notice(job: str, result: Result) -> str:
    """The message that tells the lead how a background job ended."""
    ending = f"Its answer: {result.text}" if isinstance(result, Answer) else "It has no answer."
    return f"A background job has ended: {job}\n{ending}"
