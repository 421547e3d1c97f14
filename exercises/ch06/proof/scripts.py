"""The scenarios of chapter 6's core. Each docstring is the rule that its scenario tests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from looplab.given import Usage
from looplab.given.budgets import Budget, Prices, Stats
from looplab.proof import Draw, Scenario
from looplab.scripted import Reply, reply, say, text, tool_use

from .plays import billed, checks, on_call, rounded, spent, summary

ENDINGS = {
    "end_turn": "done",
    "stop_sequence": "done",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "failed",
    "server_timeout": "failed",
}
PAUSES = ("pause_turn", "compaction")


def a_price_for_each_kind(draw: Draw) -> Scenario:
    """Each of the four kinds of token has its own price, in dollars for a million."""
    kinds = ("input", "output", "cache_read", "cache_write")
    whole = draw.sample(range(2, 30), 4)
    rates = {kind: dollars + 0.125 for kind, dollars in zip(kinds, whole, strict=True)}
    bills = {kind: Usage(**{kind: 2_000_000}) for kind in kinds} | {
        "one_of_each": Usage(1, 1, 1, 1)
    }
    return Scenario(
        play=lambda stage: {
            name: rounded(stage.student.cost(usage, Prices(**rates)))
            for name, usage in bills.items()
        },
        replies=[],
        expect={kind: 2 * rates[kind] for kind in kinds}
        | {"one_of_each": rounded(sum(rates.values()) / 1e6)},
        advice={"wrong-result": "The bills are 2,000,000 tokens of each kind, then one of each."},
    )


def judged(budget: Budget, stats: Stats, limit: str | None, why: str) -> Scenario:
    """A scenario for `limit_reached` alone."""
    used = f"{stats.calls} calls, {stats.dollars} dollars, {stats.seconds} seconds and"
    return Scenario(
        play=lambda stage: stage.student.limit_reached(budget, stats),
        replies=[],
        expect=limit,
        advice={"wrong-result": f"{why}\n    {budget}\n    Spent: {used}\n    {stats.usage}"},
    )


def spending(draw: Draw) -> tuple[Stats, dict[str, Any]]:
    """Some statistics, and how much they come to under each limit."""
    counts = draw.usage().values()
    stats = Stats(
        draw.randint(2, 9), Usage(*counts), draw.randint(41, 79) / 4, draw.randint(60, 99)
    )
    amounts = (stats.calls, sum(counts), stats.dollars, stats.seconds)
    return stats, dict(zip(("calls", "tokens", "dollars", "seconds"), amounts, strict=True))


def just_within_every_limit(draw: Draw) -> Scenario:
    """While some of every limit is left, no limit is reached."""
    stats, amounts = spending(draw)
    budget = Budget(**{name: amount + 1 for name, amount in amounts.items()})
    return judged(budget, stats, None, "A little of every limit is left.")


def exactly_used_up(draw: Draw, limit: str = "tokens") -> Scenario:
    """A limit is reached when that much or more is spent. Cached tokens count as tokens."""
    stats, amounts = spending(draw)
    counting = ", counting cached tokens" if limit == "tokens" else ""
    why = f"Exactly this limit has been spent{counting}."
    return judged(Budget(**{limit: amounts[limit]}), stats, limit, why)


def several_limits_at_once(draw: Draw, first: str = "calls") -> Scenario:
    """Of several limits that are reached, name the first: calls, tokens, dollars, seconds."""
    stats, amounts = spending(draw)
    names = list(amounts)
    budget = Budget(**dict.fromkeys(names[names.index(first) :], 0))
    return judged(budget, stats, first, "A limit of 0 is a limit, and the order is fixed.")


def on_budget(
    replies: Sequence[Reply],
    expect: object,
    *budgets: Budget,
    calls: int | None = None,
    why: str = "",
) -> Scenario:
    """A scenario whose requests must be the first of those that the runner sends."""
    causes = ("too-many-calls", "too-few-calls", "wrong-result", "lost-history") if why else ()
    return Scenario(
        play=on_call(*budgets),
        replies=[billed(each) for each in replies],
        calls=calls,
        expect=expect,
        compare="prefix",
        advice=dict.fromkeys(causes, why),
    )


def finds_the_fault(draw: Draw) -> Scenario:
    """Run the tools until the turn ends. Report the calls, usage, dollars and seconds of it all."""
    last = f"The {draw.word()} service was waiting for the database."
    both = reply(*(tool_use(name, {"service": draw.word()}) for name in ("read_log", "restart")))
    return on_budget([checks(draw), both, say(last)], summary("done", spent(3, 3), last))


def checks_for_ever(draw: Draw, limit: str = "dollars") -> Scenario:
    """Check the budget before each call. The report names the limit, and has no reply."""
    budget, calls = {
        "calls": (Budget(calls=2), 2),
        "tokens": (Budget(tokens=25_000), 3),
        "dollars": (Budget(calls=10, dollars=0.03), 3),
        "seconds": (Budget(seconds=10), 2),
    }[limit]
    why = f"All {getattr(budget, limit)} {limit} are spent once call {calls}'s tools have run."
    script = [*(checks(draw) for _ in range(4)), say("I give up.")]
    return on_budget(script, summary(limit, spent(calls, calls)), budget, calls=calls, why=why)


def nothing_to_spend(draw: Draw) -> Scenario:
    """The first call is checked too. With nothing to spend, make none."""
    why = "The budget was used up before the first call."
    expect = summary("dollars", Stats())
    return on_budget([say(draw.sentence())], expect, Budget(dollars=0), calls=0, why=why)


def done_on_the_last_cent(draw: Draw) -> Scenario:
    """A reply that ends the turn has been paid for. It counts, even if it went over the budget."""
    last = draw.sentence()
    why = "The last reply finished the job. A limit stops only the next call."
    expect = summary("done", spent(2, 1), last)
    return on_budget([checks(draw), say(last)], expect, Budget(calls=2, dollars=0.02), why=why)


def a_second_budget(draw: Draw) -> Scenario:
    """A limit leaves `history` fit to carry on from. The next run counts from nothing."""
    last = draw.sentence()
    why = "A limit ended one run, and a second was given the same `history` list."
    script, budgets = [checks(draw), checks(draw), say(last)], (Budget(calls=1), Budget(calls=2))
    return on_budget(script, summary("done", spent(2, 1), last), *budgets, why=why)


def stops_with(draw: Draw, reason: str = "refusal") -> Scenario:
    """A reply that ends the turn runs no tool. Its stop reason gives the ending, by the table."""
    words, ending = draw.sentence(), ENDINGS.get(reason, "failed")
    calls = [] if ending == "done" else [tool_use("restart", {"service": draw.word()})]
    script = [reply(text(words), *calls, stop_reason=reason), say("Done.")]
    why = f"The stop reason {reason!r} ends the run as {ending!r}."
    return on_budget(script, summary(ending, spent(1, 0), words), calls=1, why=why)


def a_reason_from_the_future(draw: Draw) -> Scenario:
    """A stop reason that you do not know is no success. It ends the run as "failed"."""
    scenario = stops_with(draw, f"{draw.word()}_limit")
    return replace(scenario, advice={**scenario.advice, "crash": "The API can add stop reasons."})


def tool_use_without_a_call(draw: Draw) -> Scenario:
    """A `tool_use` stop with no tool call leaves nothing to send. It ends the run as "failed"."""
    words = draw.sentence()
    script = [say(words, stop_reason="tool_use"), say("Done.")]
    return on_budget(script, summary("failed", spent(1, 0), words), calls=1)


def paused(draw: Draw, reason: str = "pause_turn") -> Reply:
    """A reply that the server hands back before the turn is over."""
    if reason == "compaction":
        return reply({"type": "compaction", "content": draw.sentence()}, stop_reason=reason)
    search = {"type": "server_tool_use", "name": "web_search", "input": {"query": draw.word()}}
    search["id"] = f"srvtoolu_{draw.randrange(10**6):06}"
    return reply(text("I will search for this."), search, stop_reason=reason)


def a_paused_turn(draw: Draw, reason: str = "pause_turn") -> Scenario:
    """After `pause_turn` or `compaction`, add the reply and nothing else, and call again."""
    last = draw.sentence()
    why = f"{reason!r} is not the end of the turn. Send the reply back, and the model carries on."
    script = [paused(draw, reason), checks(draw), say(last)]
    scenario = on_budget(script, summary("done", spent(3, 1), last), why=why)
    alone = "A paused reply goes back alone, with no message after it."
    counts = "A paused call counts like any other, and the turn ends only with the last reply."
    advice = {"extra-content": alone, "empty-message": alone, "wrong-result": counts}
    return replace(scenario, advice={**scenario.advice, **advice})


def paused_for_ever(draw: Draw) -> Scenario:
    """A paused call is a call. It is paid for, and the budget is checked before the next."""
    script = [*(paused(draw) for _ in range(4)), say("Done.")]
    why = "Paused calls count against the budget like any other."
    return on_budget(script, summary("calls", spent(2, 0)), Budget(calls=2), calls=2, why=why)


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever the model does, the run ends at its last reply, or sooner at the budget."""
    steps = [draw.choice([checks, paused])(draw) for _ in range(size)]
    words, reason = draw.sentence(), draw.choice(list(ENDINGS))
    affordable = draw.randint(1, size + 2)
    calls = min(affordable, size + 1)
    stats = spent(calls, sum(step.stop_reason == "tool_use" for step in steps[:calls]))
    expect = summary(ENDINGS[reason], stats, words) if calls > size else summary("tokens", stats)
    budget = Budget(tokens=affordable * 10_000 - draw.randrange(10_000))
    return on_budget([*steps, say(words, stop_reason=reason)], expect, budget, calls=calls)
