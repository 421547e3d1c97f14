"""How the scenarios of chapter 6 play a run, on a clock that only calls and tools can move."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from anthropic.types import Message

from looplab.given import Tool, Usage, text_of
from looplab.given.budgets import Budget, Prices, Report, Stats
from looplab.given.on_call import TOOLS
from looplab.proof import Draw, Stage
from looplab.scripted import Reply, reply, thinking, tool_use

Play = Callable[[Stage], object]

PRICES = Prices(input=2, output=10, cache_read=0.25, cache_write=2.5)  # Made up.
CALL_SECONDS, TOOL_SECONDS = 2, 5
# So that sums are easy to follow: each call is 10,000 tokens and 1.4 cents.
BILL = {
    "input_tokens": 1000,
    "output_tokens": 400,
    "cache_read_input_tokens": 6000,
    "cache_creation_input_tokens": 2600,
}


def checks(draw: Draw) -> Reply:
    """A reply that reads one more log."""
    call = tool_use("read_log", {"service": draw.word()})
    return reply(thinking("I will look at another log."), call, usage=BILL)


def billed(last: Reply) -> Reply:
    return replace(last, usage=BILL)


def spent(calls: int, tool_runs: int) -> Stats:
    """The statistics of a run whose every reply has the standard bill."""
    usage = Usage(*(calls * count for count in BILL.values()))
    return Stats(
        calls, usage, round(calls * 0.014, 9), calls * CALL_SECONDS + tool_runs * TOOL_SECONDS
    )


def run_on(
    stage: Stage, history: list[Any], tools: Sequence[Tool], budget: Budget, **flags: Any
) -> Report:
    """The student's `run`, with a report that has been checked for its shape."""

    def clock() -> float:
        return 500 + len(stage.run.calls) * CALL_SECONDS + len(stage.run.tools) * TOOL_SECONDS

    report = stage.code.run(stage.client, history, tools, budget, PRICES, clock, **flags)
    stats = stage.returned(stage.returned(report, Report).stats, Stats)
    if report.reply is not None:
        stage.returned(report.reply, Message)
    return Report(report.ending, replace(stats, dollars=rounded(stats.dollars)), report.reply)


def rounded(dollars: Any) -> Any:
    """Floats that were added up in another order differ in their last digits."""
    return round(dollars, 9) if isinstance(dollars, float) else dollars


def summary(ending: str, stats: Stats, text: str | None = None) -> dict[str, object]:
    """A report as the scenarios state it, with the reply's text for the reply."""
    return {"ending": ending, "stats": stats, "reply": text}


def opening() -> list[Any]:
    return [{"role": "user", "content": "The shop is down. Find out why."}]


def on_call(*budgets: Budget) -> Play:
    """Play one history under each budget in turn, and sum up the last report. The twin has none."""

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)
        if not stage.by_hand:
            return stage.code.run(stage.client, history, tools).stop_reason
        for budget in budgets or [Budget()]:
            report = run_on(stage, history, tools, budget)
        last = stage.model.requests[-1:]
        if report.reply and any(len(history) > len(sent["messages"]) for sent in last):
            message = "Your code adds the reply that ends the turn to `history`. Leave it out."
            stage.stop("kept-last-reply", message)
        words = text_of(report.reply) if report.reply else None
        return summary(report.ending, report.stats, words)

    return play
