"""The scenarios of chapter 6's core. Each docstring is the rule that its scenario tests."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import product
from typing import Any, cast

from looplab.given import Usage
from looplab.given.budgets import Budget, Prices, Stats
from looplab.proof import Draw, Finding, Run, Scenario, Stage, contrast, error_names
from looplab.scripted import (
    Reply,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    web_search,
)

from .histories import PAUSES
from .plays import (
    ENDINGS,
    SERVICES,
    Shift,
    billed,
    checks,
    on_call,
    rounded,
    spent,
    summary,
    verdict,
)
from .services import (
    LOCKED,
    UNKNOWN_TOOL,
    any_calls,
    any_usage,
    asks,
    awkward_tools,
    earlier_work,
    tool_runs,
)

LIMITS = ("calls", "tokens", "dollars", "seconds")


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


def any_bill(draw: Draw) -> Scenario:
    """The cost is the same sum for a bill of any size, at any prices. It is never rounded."""
    usage = Usage(*draw.usage().values())
    bills = [
        (Usage(), Prices(2, 10, 0.25, 2.5), 0),
        (Usage(cache_read=1), Prices(2, 10, 0.0001234, 2.5), 1.234e-10),
        (Usage(*[3_000_000_000] * 4), Prices(2, 10, 0.25, 2.5), 44_250),
        (usage, Prices(1e6, 0, 0, 0), usage.input),
        (usage, Prices(0, 1e6, 0, 0), usage.output),
    ]

    def play(stage: Stage) -> None:
        for used, prices, dollars in bills:
            if (got := rounded(stage.student.cost(used, prices))) != dollars:
                given = f"\nIt was given:\n    {used}\n    {prices}"
                stage.stop("wrong-result", contrast(dollars, got, "The cost") + given)

    return Scenario(play=play, replies=[], expect=None)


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


def any_spending(draw: Draw) -> Scenario:
    """Name the first limit that is reached, by however little or much. Round nothing."""
    stats, amounts = spending(draw)
    vast = Stats(10**6, Usage(*[10**12] * 4), 1e9, 1e9)
    cases: list[tuple[Budget, Stats, str | None]] = [(Budget(), vast, None)]
    cases += [(Budget(**{name: 0}), Stats(), name) for name in LIMITS]
    for part in (1 / 3, 2 / 3):  # One rounds down, and the other up.
        uneven = Stats(dollars=part, seconds=part)
        cases += [(Budget(**{name: part}), uneven, name) for name in ("dollars", "seconds")]
        cases.append((Budget(dollars=part + 1e-7, seconds=part + 1e-7), uneven, None))
    for reached in product([False, True], repeat=4):
        # Each limit that is reached is passed by more than the one before it.
        limits = [
            amount / 2**n - 1e-7 if over else amount + 1e-7
            for n, (amount, over) in enumerate(zip(amounts.values(), reached, strict=True))
        ]
        first = LIMITS[reached.index(True)] if any(reached) else None
        cases.append((Budget(*limits), stats, first))

    def play(stage: Stage) -> None:
        for budget, used, limit in cases:
            if (got := stage.student.limit_reached(budget, used)) != limit:
                given = f"\nIt was given:\n    {budget}\n    {used}"
                stage.stop("wrong-result", contrast(limit, got, "The limit") + given)

    return Scenario(play=play, replies=[], expect=None)


def on_budget(
    replies: Sequence[Reply],
    expect: object,
    *budgets: Budget,
    calls: int | None = None,
    why: str = "",
) -> Scenario:
    """A scenario in which every reply has the standard bill. `why` is why it ends as it does."""
    script = [billed(each) for each in replies]
    return ends_so(script, expect, budgets, Shift(), calls=calls, why=why)


def ends_so(
    replies: Sequence[Reply],
    expect: Any,
    budgets: Sequence[Budget],
    shift: Shift,
    *,
    calls: int | None = None,
    why: str = "",
) -> Scenario:
    """If no limit comes into it, the runs are equal. If one does, the runner's goes on."""

    def wrong_ending(run: Run, finding: Finding) -> Finding | None:
        ends_otherwise = finding.cause == "wrong-result" and "at `ending`" in finding.message
        if why and (ends_otherwise or finding.cause in ("too-many-calls", "too-few-calls")):
            return replace(finding, message=f"{finding.message}\n{why}")
        return None

    return Scenario(
        play=on_call(*budgets, shift=shift),
        replies=replies,
        calls=calls,
        expect=expect,
        compare="prefix" if len(budgets) > 1 or expect["ending"] in LIMITS else "equal",
        diagnoses=[wrong_ending],
    )


def to_the_end(replies: Sequence[Reply], shift: Shift) -> Scenario:
    """A scenario with no limit, whose last reply ends the turn."""
    replies = [each if each.usage else billed(each) for each in replies]
    stats = shift.stats([each.usage for each in replies], tool_runs(*replies))
    words = "".join(block["text"] for block in replies[-1].blocks if block["type"] == "text")
    why = "The budget has no limit. The last reply stops with 'end_turn', which is always 'done'."
    why += "" if words else " That holds even though this reply has no text."
    return ends_so(replies, summary("done", stats, words), [], shift, why=why)


def finds_the_fault(draw: Draw) -> Scenario:
    """Run the tools until the turn ends. Report the calls, usage, dollars and seconds of it all."""
    service = draw.choice(SERVICES)
    last = f"The {service} service was waiting for the database, so I restarted it."
    both = asks(f"read_log {service}", f"restart {service}")
    return to_the_end([checks(draw), both, say(last)], Shift())


def awkward_logs(draw: Draw) -> Scenario:
    """Every call is run and answered in full: a huge log, an empty one, an error, a repeat."""
    last = asks("restart shop", "clear_queue", "read_log archive")
    searched = (redacted_thinking(), *web_search("shop outage", "No outage is reported."))
    script = [
        asks("read_log idle", "read_log vault", "read_log café", f"{UNKNOWN_TOOL} shop"),
        asks(*["restart shop"] * 2, *(f"read_log {name}" for name in SERVICES), "restart shop"),
        replace(last, blocks=(*searched, *last.blocks, text("That should show it."))),
        reply(redacted_thinking(), text("The archive is damaged. "), text(verdict(draw))),
    ]
    scenario = to_the_end(script, Shift(tools=awkward_tools()))
    return replace(scenario, facts=[error_names("security team", UNKNOWN_TOOL)])


def other_prices_and_another_clock(draw: Draw) -> Scenario:
    """The statistics are exact, for any prices and clock. A cache count may be absent."""
    prices = Prices(*(draw.randrange(1, 200) / 8 + 1 / 64 for _ in range(4)))
    bills = [draw.usage(), {"input_tokens": 7, "output_tokens": 3}, draw.usage()]
    replies = [checks(draw), checks(draw), say(verdict(draw))]
    script = [replace(each, usage=bill) for each, bill in zip(replies, bills, strict=True)]
    return to_the_end(script, Shift(prices=prices, clock_starts=0, slowness=1 + 2**-20))


def a_long_history(draw: Draw) -> Scenario:
    """Each request holds all of `history`. The statistics cover this run, and no earlier one."""
    script = [checks(draw), reply(thinking(verdict(draw)))]
    return to_the_end(script, Shift(history=earlier_work(52)))


def no_tools_and_no_words(draw: Draw) -> Scenario:
    """The tools are those that you are given, even none. An empty `end_turn` is still done."""
    return to_the_end([reply(usage=draw.usage())], Shift(tools=[]))


def a_long_night(draw: Draw) -> Scenario:
    """Only the budget limits a run. With no limit, a call may come, or fail, many times over."""
    again = reply(tool_use("read_log", {"service": draw.choice(SERVICES)}))
    failing = reply(tool_use("read_log", {"service": LOCKED}))
    script = [*[again] * 90, *[failing] * 11, say(verdict(draw))]
    return replace(  # Such a run is slow, so the twin plays only its opening.
        to_the_end(script, Shift(tools=awkward_tools(), slowness=100)),
        runner_replies=script[:2] + script[-1:],
        compare="prefix",
        align=lambda run: replace(run, steps=[*run.calls[:3]]),
    )


def checks_for_ever(draw: Draw, limit: str = "dollars") -> Scenario:
    """Check the budget before each call. The report names the limit, and has no reply."""
    budget, calls = {
        "calls": (Budget(calls=2, tokens=20_000, seconds=14), 2),  # The first of three is named.
        "tokens": (Budget(tokens=25_000, seconds=21), 3),
        "dollars": (Budget(calls=10, dollars=0.03), 3),
        "seconds": (Budget(seconds=14), 2),
    }[limit]
    why = f"All {getattr(budget, limit)} {limit} are spent once call {calls}'s tools have run."
    script = [*(checks(draw) for _ in range(4)), say("I give up.")]
    return on_budget(script, summary(limit, spent(calls, calls)), budget, calls=calls, why=why)


def nothing_to_spend(draw: Draw, limit: str = "dollars") -> Scenario:
    """The first call is checked too. With nothing to spend, make none."""
    why = "The budget was used up before the first call."
    expect = summary(limit, Stats())
    return on_budget([say(verdict(draw))], expect, Budget(**{limit: 0}), calls=0, why=why)


def done_on_the_last_cent(draw: Draw) -> Scenario:
    """A reply that ends the turn has been paid for. It counts, even if it went over the budget."""
    last, budget = verdict(draw), Budget(calls=2, tokens=10_001, dollars=0.0141, seconds=7.5)
    why = "A little of every limit was left for call 2. A limit stops only the next call."
    return on_budget([checks(draw), say(last)], summary("done", spent(2, 1), last), budget, why=why)


def time_runs_out_between_tools(draw: Draw) -> Scenario:
    """The budget is checked before a call, and nowhere else. All of a reply's tools run."""
    script = [asks(*(f"read_log {name}" for name in draw.sample(SERVICES, 3))), say("I give up.")]
    why = "The 3 seconds are spent during the first tool, and are checked after the last."
    return on_budget(script, summary("seconds", spent(1, 3)), Budget(seconds=3), calls=1, why=why)


def a_second_budget(draw: Draw) -> Scenario:
    """A limit leaves `history` fit to carry on from. The next run counts from nothing."""
    last = verdict(draw)
    why = "A limit ended one run, and a second was given the same `history` list."
    script, budgets = [checks(draw), checks(draw), say(last)], (Budget(calls=1), Budget(calls=2))
    return on_budget(script, summary("done", spent(2, 1), last), *budgets, why=why)


def ends_the_run(reason: str) -> str:
    """The row of the table for a last reply that stops with this reason."""
    if reason == "tool_use":
        return "This reply stops with 'tool_use' and holds no `tool_use` block, so it is 'failed'."
    return f"The stop reason {reason!r} ends the run as {ENDINGS.get(reason, 'failed')!r}."


def stops_with(draw: Draw, reason: str = "refusal") -> Scenario:
    """A reply that ends the turn runs no tool. Its stop reason gives the ending, by the table."""
    service, ending = draw.choice(SERVICES), ENDINGS.get(reason, "failed")
    words = f"I am sorry, I cannot help with that. I will restart {service}"
    call = tool_use("restart", {"service": service})
    script = [reply(text(words), call, stop_reason=reason), say("Done.")]
    why = ends_the_run(reason)
    return on_budget(script, summary(ending, spent(1, 0), words), calls=1, why=why)


def stops_late_with(draw: Draw, reason: str = "refusal", with_text: bool = False) -> Scenario:
    """The table holds for any reply: a later one, one with no words, one that ends the budget."""
    ending, words = ENDINGS.get(reason, "failed"), verdict(draw) if with_text else ""
    last = say(words, stop_reason=reason) if words else reply(stop_reason=reason)
    script = [checks(draw), last, say("Done.")]
    empty = "" if words else " That holds for an empty reply too."
    why = f"{ends_the_run(reason)}{empty} The table comes before any limit is checked."
    return on_budget(script, summary(ending, spent(2, 1), words), Budget(calls=2), calls=2, why=why)


def a_reason_from_the_future(draw: Draw) -> Scenario:
    """A stop reason that you do not know is no success. It ends the run as "failed"."""
    return stops_with(draw, f"{draw.choice(['region', 'quota', 'policy', 'memory'])}_limit")


def no_reason_at_all(draw: Draw) -> Scenario:
    """List the good reasons, and let the rest fail. A stop reason of None is not a good one."""
    words, null = verdict(draw), cast(str, None)
    unfinished = reply(text(words), tool_use("restart", {"service": "shop"}))
    script = [replace(unfinished, stop_reason=null), say("Done.")]
    why = "This reply's stop reason is None. Nothing says that it is whole, so it is 'failed'."
    return on_budget(script, summary("failed", spent(1, 0), words), calls=1, why=why)


def tool_use_without_a_call(draw: Draw) -> Scenario:
    """A `tool_use` stop with no tool call leaves nothing to send. It ends the run as "failed"."""
    words = f"I will read the log of {draw.choice(SERVICES)}."
    script = [reply(*web_search("shop outage", words), stop_reason="tool_use"), say("Done.")]
    why = ends_the_run("tool_use")
    return on_budget(script, summary("failed", spent(1, 0), words), calls=1, why=why)


def paused(draw: Draw, reason: str = "pause_turn") -> Reply:
    """A reply that the server hands back before the turn is over."""
    if reason == "compaction":
        so_far = f"The shop is down. {verdict(draw)}"
        return reply({"type": "compaction", "content": so_far}, stop_reason=reason)
    query = f"database error {draw.randrange(1000, 9999)}"
    search = {"type": "server_tool_use", "name": "web_search", "input": {"query": query}}
    search["id"] = f"srvtoolu_{draw.randrange(10**6):06}"
    return reply(thinking(), text("I will search for this."), search, stop_reason=reason)


def after_a_pause(run: Run, finding: Finding) -> Finding | None:
    """Names what a loop did with a paused reply, where the run shows it."""
    reasons = [call.reply["stop_reason"] if call.reply else None for call in run.calls]
    advice = ""
    if finding.call and finding.call > 1 and reasons[finding.call - 2] in PAUSES:
        if reasons[finding.call - 2] == "compaction" and run.calls[0].body.get("stream"):
            advice = "Do not stream here: `messages.stream` loses a compaction block's content."
        elif [each["role"] for each in run.calls[finding.call - 1].body["messages"]][-2:] == [
            "assistant",
            "user",
        ]:
            advice = "A paused reply goes back alone, with no message after it."
        elif finding.cause in ("dropped-reply", "lost-history", "changed-prefix"):
            advice = "Add each paused reply to the history, and take nothing out."
    elif finding.cause == "too-few-calls" and reasons[-1] in PAUSES:
        advice = f"{reasons[-1]!r} is not the end of the turn. Send the reply back."
    elif finding.cause == "wrong-result" and "at `stats." in finding.message:
        pauses = sum(reason in PAUSES for reason in reasons)
        advice = (
            f"{pauses} of the {len(reasons)} calls paused. A paused call counts like any other."
        )
    return replace(finding, message=f"{finding.message}\n{advice}") if advice else None


def with_pauses(scenario: Scenario) -> Scenario:
    return replace(scenario, diagnoses=[after_a_pause, *scenario.diagnoses])


def a_paused_turn(draw: Draw, reason: str = "pause_turn") -> Scenario:
    """After `pause_turn` or `compaction`, add the reply and nothing else, and call again."""
    script = [paused(draw, reason), checks(draw), paused(draw, reason), say(verdict(draw))]
    return with_pauses(to_the_end(script, Shift()))


def many_pauses_in_a_row(draw: Draw) -> Scenario:
    """Each paused reply is added after the one before, however many, and whatever they hold."""
    script = [*(paused(draw) for _ in range(10)), say("Still looking.", stop_reason="pause_turn")]
    script += [paused(draw, "compaction") for _ in range(2)]
    return with_pauses(to_the_end([*script, say(verdict(draw))], Shift()))


def paused_for_ever(draw: Draw, limit: str = "calls", reason: str = "pause_turn") -> Scenario:
    """A paused call is a call. It is paid for, and the budget is checked before the next."""
    script = [paused(draw), paused(draw, reason), say("Done.")]
    most = {"calls": 2, "tokens": 20_000, "dollars": 0.02, "seconds": 4}[limit]
    why = (
        f"Call 2 stops with {reason!r}, and by then the limit of {most} {limit} is reached. "
        "Paused calls count against the budget like any other, so check every limit after one."
    )
    budget = Budget(**{limit: most})
    return on_budget(script, summary(limit, spent(2, 0)), budget, calls=2, why=why)


def a_second_budget_after_a_pause(draw: Draw) -> Scenario:
    """A limit leaves a paused reply at the end of `history`. The next run sends it as it is."""
    last, budgets = verdict(draw), (Budget(tokens=1), Budget())
    why = "A limit ended one run at a pause, and a second was given the same `history` list."
    script = [paused(draw, "compaction"), say(last)]
    return with_pauses(on_budget(script, summary("done", spent(1, 0), last), *budgets, why=why))


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever the model does, the run ends at its last reply, or sooner at the budget."""
    shift = Shift(earlier_work(draw.randrange(3)), awkward_tools(), slowness=draw.choice([1, 0.25]))
    words, reason = verdict(draw), draw.choice(list(ENDINGS))
    steps = [draw.choice([any_calls(draw), paused(draw, draw.choice(PAUSES))]) for _ in range(size)]
    script = [replace(x, usage=any_usage(draw)) for x in [*steps, say(words, stop_reason=reason)]]

    def after(calls: int) -> Stats:
        return shift.stats([each.usage for each in script[:calls]], tool_runs(*script[:calls]))

    # The limit falls between what has been spent before one of the calls, and after it.
    calls, limit = draw.randint(size // 2 + 1, size + 1), draw.choice(LIMITS)
    low, high = (
        sum(astuple(stats.usage)) if limit == "tokens" else getattr(stats, limit)
        for stats in (after(calls - 1), after(calls))
    )
    budget = Budget(**{limit: calls if limit == "calls" else (low + high) / 2})
    ending, said = (ENDINGS[reason], words) if calls > size else (limit, None)
    why = f"With {budget}, this run ends as {ending!r} after call {calls}."
    return ends_so(
        script, summary(ending, after(calls), said), [budget], shift, calls=calls, why=why
    )
