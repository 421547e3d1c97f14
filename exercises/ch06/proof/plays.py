"""How the scenarios of chapter 6 play a run, on a clock that only the scenario can move."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field, replace
from math import inf
from typing import Any

from anthropic.types import Message
from anthropic.types.beta import BetaMessage

from looplab.given import Tool, Usage, text_of
from looplab.given.budgets import Budget, Prices, Report, Stats
from looplab.given.on_call import TOOLS
from looplab.proof import Draw, Stage, count
from looplab.scripted import Reply, reply, thinking, tool_use

from .histories import check_history

Play = Callable[[Stage], object]

ENDINGS = {
    "end_turn": "done",
    "stop_sequence": "done",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "failed",
    "server_timeout": "failed",
}
SERVICES = ("shop", "search", "basket", "checkout", "accounts", "reviews", "stock", "mail")
PRICES = Prices(input=2, output=10, cache_read=0.25, cache_write=2.5)  # Made up.
CALL_SECONDS, TOOL_SECONDS = 2, 5
# So that sums are easy to follow: each call is 10,000 tokens and 1.4 cents.
BILL = {
    "input_tokens": 1000,
    "output_tokens": 400,
    "cache_read_input_tokens": 6000,
    "cache_creation_input_tokens": 2600,
}


def opening() -> list[Any]:
    return [{"role": "user", "content": "The shop is down. Find out why."}]


@dataclass(frozen=True)
class Shift:
    """All that a run is given, but for its budget."""

    history: list[Any] = field(default_factory=opening)
    tools: Sequence[Tool] = TOOLS
    prices: Prices = PRICES
    clock_starts: float = 500
    slowness: float = 1  # How many times longer than usual each call and tool takes.

    def seconds(self, calls: int, tool_runs: int) -> float:
        return (calls * CALL_SECONDS + tool_runs * TOOL_SECONDS) * self.slowness

    def stats(self, bills: Sequence[Any], tool_runs: int) -> Stats:
        """What a run has spent, given the `usage` of each of its replies."""
        counts = [sum(bill.get(kind) or 0 for bill in bills) for kind in BILL]
        millionths = sum(n * price for n, price in zip(counts, astuple(self.prices), strict=True))
        seconds = self.seconds(len(bills), tool_runs)
        return Stats(len(bills), Usage(*counts), rounded(millionths / 1e6), seconds)


def checks(draw: Draw) -> Reply:
    """A reply that reads one more log."""
    service = draw.choice(SERVICES)
    call = tool_use("read_log", {"service": service})
    return reply(thinking(f"The fault may be in {service}. I will read its log."), call, usage=BILL)


def verdict(draw: Draw) -> str:
    """What the model has found out."""
    service, minutes = draw.choice(SERVICES), draw.randrange(5, 90)
    return f"The {service} service has been waiting for the database for {minutes} minutes."


def billed(last: Reply) -> Reply:
    return replace(last, usage=BILL)


def spent(calls: int, tool_runs: int) -> Stats:
    """The statistics of a run whose every reply has the standard bill."""
    return Shift().stats([BILL] * calls, tool_runs)


def stand_in(tool: Tool, call: Callable[[Any], object]) -> Any:
    """A tool with the same definition, which does something else."""
    other: Any = copy.copy(tool)
    other.call, other.func = call, lambda **input: call(input)
    return other


def run_on(
    stage: Stage,
    history: list[Any],
    tools: Sequence[Tool],
    budget: Budget,
    *,
    shift: Shift | None = None,
    waited: Callable[[], float] = lambda: 0,
    **flags: Any,
) -> Report:
    """The student's `run`, with a report that has been checked for its shape.

    `waited()` gives the seconds that have gone on anything but calls and tools.
    """
    given = shift or Shift()

    def clock() -> float:
        working = given.seconds(len(stage.run.calls), len(stage.run.tools))
        return given.clock_starts + working + waited()

    report = stage.code.run(stage.client, history, tools, budget, given.prices, clock, **flags)
    stats = stage.returned(stage.returned(report, Report).stats, Stats)
    if report.reply is not None and not isinstance(report.reply, BetaMessage):
        stage.returned(report.reply, Message)
    return Report(report.ending, replace(stats, dollars=rounded(stats.dollars)), report.reply)


def rounded(dollars: Any) -> Any:
    """Floats that were added up in another order differ in their last digits."""
    return float(f"{dollars:.12g}") if isinstance(dollars, float) else dollars


def summary(ending: str, stats: Stats, text: str | None = None) -> dict[str, object]:
    """A report as the scenarios state it, with the reply's text for the reply."""
    return {"ending": ending, "stats": stats, "reply": text}


def on_call(*budgets: Budget, shift: Shift | None = None, **flags: Any) -> Play:
    """Play one history under each budget in turn, and sum up the last report."""
    given = shift or Shift()

    def play(stage: Stage) -> object:
        history, tools = copy.deepcopy(given.history), stage.watch(given.tools)
        if not stage.by_hand:
            return _report_on_the_twin(stage, stage.code.run(stage.client, history, tools), given)
        for budget in budgets or [Budget()]:
            meter = _Meter(stage, given, budget)
            metered = [meter.before(tool) for tool in tools]
            report = run_on(stage, history, metered, budget, shift=given, **flags)
            meter.tell()
            check_history(stage, history, report)
        words = text_of(report.reply) if report.reply else None
        return summary(report.ending, report.stats, words)

    return play


class _Meter:
    """Tells whoever watches a run what it may spend, and what it has spent so far."""

    def __init__(self, stage: Stage, shift: Shift, budget: Budget) -> None:
        self._stage, self._shift = stage, shift
        self._earlier = self._told = len(stage.run.calls)
        self._limits = [f"{most:,} {name}" for name, most in vars(budget).items() if most < inf]
        if self._limits:
            stage.remark("budget", f"The run may spend {' and '.join(self._limits)}.")

    def before(self, tool: Tool) -> Any:
        def run(input: Any) -> object:
            self.tell()
            return tool.call(input)

        return stand_in(tool, run)

    def tell(self) -> None:
        calls = self._stage.run.calls
        if self._limits and len(calls) > self._told:
            self._told = len(calls)
            bills = [call.reply["usage"] for call in calls[self._earlier :] if call.reply]
            stats = self._shift.stats(bills, 0)
            tokens, made = sum(astuple(stats.usage)), count(stats.calls, "call")
            self._stage.remark("spent", f"{stats.dollars:g} dollars, {tokens:,} tokens, {made}.")


def _report_on_the_twin(stage: Stage, last: BetaMessage, shift: Shift) -> object:
    """The runner keeps no accounts, so the proof adds up what it saw the runner spend."""
    bills = [call.reply["usage"] for call in stage.run.calls if call.reply]
    ending = ENDINGS.get(str(last.stop_reason), "failed")
    return summary(ending, shift.stats(bills, len(stage.run.tools)), text_of(last))
