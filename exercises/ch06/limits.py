"""Chapter 6: limits and stop reasons.

Lesson: course/docs/chapters/06-limits-and-stop-reasons.md
Proof:  pytest exercises/ch06
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from anthropic import Anthropic
from anthropic.types import MessageParam, ToolResultBlockParam, ToolUseBlock

from looplab.given import (
    MAX_TOKENS,
    MODEL,
    NotStarted,
    Tool,
    Usage,
    answer_tool_calls,
    tool_result,
    usage_of,
)
from looplab.given.budgets import DENIED, Budget, Ending, Limit, Prices, Report, Stats, left_out
from looplab.given.on_call import SYSTEM

Clock = Callable[[], float]
Allow = Callable[[str, dict[str, object]], bool]


def cost(usage: Usage, prices: Prices) -> float:
    """What these tokens cost, in dollars and not rounded. A price is for a million tokens."""
    raise NotStarted("Replace this line with the body of `cost`.")


def limit_reached(budget: Budget, stats: Stats) -> Limit | None:
    """The first of "calls", "tokens", "dollars" and "seconds" that is used up, or None.

    A limit is used up when that much or more has been spent. Tokens of all four kinds count.
    """
    raise NotStarted("Replace this line with the body of `limit_reached`.")


def run(
    client: Anthropic,
    history: list[MessageParam],
    tools: Sequence[Tool],
    budget: Budget,
    prices: Prices,
    clock: Clock,
    *,
    max_output: int | None = None,
    allow: Allow | None = None,
) -> Report:
    """Call the model and run its tools, until a reply ends the turn or a limit is reached.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions and `history`. A reply
    that ends the turn goes in the report. Every other reply is added to the caller's `history`
    list, followed by its results if it has any.

    The budget is checked before each call, and nowhere else. `clock()` gives the time in seconds.
    The lesson has the table of stop reasons and endings.

    Track A: with `max_output`, keep only that many characters of a result, half from each end.
    Track B: with `allow`, run a tool call only if `allow(name, input)` is true.
    """
    if max_output is not None:
        raise NotStarted("Track A: make `max_output` work.")
    if allow:
        raise NotStarted("Track B: make `allow` work.")
    raise NotStarted("Replace this line with the body of `run`.")
