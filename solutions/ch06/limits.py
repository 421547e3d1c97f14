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
    Tool,
    Usage,
    tool_result,
    usage_of,
)
from looplab.given.budgets import DENIED, Budget, Ending, Limit, Prices, Report, Stats, left_out
from looplab.given.on_call import SYSTEM

Clock = Callable[[], float]
Allow = Callable[[str, dict[str, object]], bool]


def cost(usage: Usage, prices: Prices) -> float:
    """What these tokens cost, in dollars and not rounded. A price is for a million tokens."""
    return (
        usage.input * prices.input
        + usage.output * prices.output
        + usage.cache_read * prices.cache_read
        + usage.cache_write * prices.cache_write
    ) / 1_000_000


def limit_reached(budget: Budget, stats: Stats) -> Limit | None:
    """The first of "calls", "tokens", "dollars" and "seconds" that is used up, or None.

    A limit is used up when that much or more has been spent. Tokens of all four kinds count.
    """
    limits: dict[Limit, tuple[float, float]] = {
        "calls": (stats.calls, budget.calls),
        "tokens": (sum(astuple(stats.usage)), budget.tokens),
        "dollars": (stats.dollars, budget.dollars),
        "seconds": (stats.seconds, budget.seconds),
    }
    return next((name for name, (spent, allowed) in limits.items() if spent >= allowed), None)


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
    started, calls, usage = clock(), 0, Usage()

    def stats() -> Stats:
        return Stats(calls, usage, cost(usage, prices), clock() - started)

    while not (limit := limit_reached(budget, stats())):
        reply = client.messages.create(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=SYSTEM,
            tools=[tool.to_dict() for tool in tools],
            messages=history,
        )
        calls += 1
        usage += usage_of(reply)
        # The API refuses a blank text block, even one that it wrote.
        blocks = [block for block in reply.content if block.type != "text" or block.text.strip()]
        turn: MessageParam = {"role": "assistant", "content": blocks}
        asked = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason == "tool_use" and asked:
            results = [_answer(call, tools, max_output, allow) for call in asked]
            history += [turn, {"role": "user", "content": results}]
        elif reply.stop_reason in ("pause_turn", "compaction"):
            history.append(turn)
        else:
            return Report(_ending(reply.stop_reason), stats(), reply)
    return Report(limit, stats())


def _ending(stop_reason: str | None) -> Ending:
    """Only a reason that is known to be good counts as done."""
    match stop_reason:
        case "end_turn" | "stop_sequence":
            return "done"
        case "max_tokens" | "model_context_window_exceeded":
            return "truncated"
        case "refusal":
            return "refused"
    return "failed"


def _answer(
    call: ToolUseBlock, tools: Sequence[Tool], max_output: int | None, allow: Allow | None
) -> ToolResultBlockParam:
    """The result of one tool call, if it may run, at a length that the history can bear."""
    if allow and not allow(call.name, call.input):
        return {"type": "tool_result", "tool_use_id": call.id, "content": DENIED, "is_error": True}
    result = tool_result(call.id, call.name, call.input, tools)
    if max_output is not None:
        result["content"] = _capped(result["content"], max_output)
    return result


def _capped(content: Any, keep: int) -> Any:
    """A result's content is a string, or a list of blocks of which some are text."""
    if isinstance(content, str):
        return _head_and_tail(content, keep)
    return [
        {**block, "text": _head_and_tail(block["text"], keep)} if "text" in block else block
        for block in content
    ]


def _head_and_tail(output: str, keep: int) -> str:
    excess, head = len(output) - keep, keep // 2
    if excess <= 0:
        return output
    return output[:head] + left_out(excess) + output[head + excess :]
