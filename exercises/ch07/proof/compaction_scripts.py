"""The scenarios of Track A. The twin does not compact, so the requests are stated."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from pydantic import ValidationError

from looplab.given.journals import SUMMARISE, Ending, reopening
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import Call, Reply, reply, say, text, thinking, tool_use, truncated

from .compactions import THINKING, Holds, blocks_of, check_request
from .diagnoses import advised, runs_every_tool, wrong_at
from .plays import (
    SEALED,
    Session,
    all_paid,
    any_calls,
    invoices,
    job_for,
    moments,
    pays,
    session,
    with_lost_calls,
    without_kills,
)
from .scripts import A_LONG_YEAR, PAUSES, STABLE_REASONS, total


def sized(draw: Draw, tokens: int) -> dict[str, int]:
    """Four token counts that add up to `tokens`, most of them read from the cache."""
    counts = draw.usage()
    counts["cache_read_input_tokens"] += tokens - sum(counts.values())
    return counts


def first_calls(count: int) -> Callable[[Run], Run]:
    """The runner is a guide to the calls before the first summary, and to every tool run."""

    def align(run: Run) -> Run:
        calls = without_kills(run).calls[:count]
        ordinary = takewhile(lambda call: SUMMARISE not in json.dumps(call.body), calls)
        return replace(run, steps=[*ordinary, *run.tools])

    return align


def so_far(draw: Draw, lines: int = 1) -> str:
    """A summary, of any length."""
    batches = (draw.randrange(1000, 9999) for _ in range(lines))
    return "\n".join(f"Batch {batch} is paid, and nothing in it is in doubt." for batch in batches)


def planned(
    draw: Draw, job: str, work: Sequence[Reply], limit: int
) -> tuple[list[Reply], list[Holds]]:
    """The script with a summary wherever one is due, and what each request must hold."""
    script: list[Reply] = []
    stated, holds = [], Holds(job, [])
    for number, each in enumerate(work, 1):
        if len(holds.replies) > 2 and sum((script[-1].usage or {}).values()) > limit:
            summary, kept = so_far(draw, draw.choice([1, 100])), holds.replies[-2:]
            halves = text(summary[:20]), text(summary[20:])
            script.append(reply(thinking(), *halves, usage=sized(draw, limit + 3000)))
            stated.append(replace(holds, replies=holds.replies[:-2], summarise=True))
            holds = Holds(reopening(job, summary), kept, stripped=kept)
        script.append(each)
        stated.append(holds)
        holds = replace(holds, replies=[*holds.replies, number])
    return script, stated


def compacting(
    draw: Draw,
    job: str,
    work: Sequence[Reply],
    limit: int,
    kills: Collection[str] | float = (),
    before: tuple[int, int | None] | None = None,
    **flags: object,
) -> Scenario:
    """A session with just the calls for `work`. `kills` may be the chance of one at each moment.

    `before` is the `max_calls` and `compact_at` of an earlier process, which stops at its cap.
    """
    replies, stated = planned(draw, job, work, limit)
    if isinstance(kills, int | float):
        kills = [moment for moment in moments(replies) if draw.random() < kills]
    deaths, last = kills, work[-1]
    reason = str(last.stop_reason)
    ends = ("cap", "") if reason == "tool_use" else (reason, last.blocks[-1]["text"])

    def play(stage: Stage) -> object:
        if stage.by_hand:
            stage.before_call(partial(check_request, stage, stated, kills=deaths))
        books = Session(stage, deaths, A_LONG_YEAR)
        if before and stage.by_hand:
            books.run([job], before[0], compact_at=before[1])
            books.process.restart("Returned")
        ending = books.run([job, "Carry on."], len(work), **{"compact_at": limit, **flags})
        return replace(ending, saved=round(ending.saved, 3))

    def miscounts(run: Run, finding: Finding) -> Finding | None:
        cap = f"`max_calls` is {len(work)}."
        if finding.cause == "too-few-calls":
            return advised(finding, f"{cap} A summary does not count towards it.")
        if finding.cause != "too-many-calls":
            return None
        if ends[0] != "cap":
            return advised(finding, "That reply ended the session. No summary is due after it.")
        advice = (
            f"{cap} The session has that many replies, counting those that a summary has "
            "replaced. No further call is due, not even for a summary."
        )
        return advised(finding, advice)

    ordinary = len(list(takewhile(lambda holds: not holds.summarise, stated)))
    return Scenario(
        play=play,
        replies=with_lost_calls(replies, deaths),
        runner_replies=work,
        expect=Ending(ends[0], ends[1], total(replies)),
        compare="prefix",
        facts=[runs_every_tool] if ends[0] == "cap" else [],
        align=first_calls(ordinary),
        diagnoses=[
            miscounts,
            wrong_at({"usage": "Each reply and each summary adds to the usage."}),
        ],
    )


def compacts_twice(draw: Draw, kills: Collection[str] = ()) -> Scenario:
    """Past `compact_at` tokens, a summary replaces all but the last KEEP_REPLIES = 2 replies."""
    due, limit = invoices(draw, 6), draw.randrange(50_000, 90_000)
    sizes = [limit + 500, limit + 900, limit, limit + 1, 4_000, limit + 700]
    work = [pays(each, usage=sized(draw, n)) for each, n in zip(due, sizes, strict=True)]
    work[3] = replace(work[3], blocks=(SEALED, *work[3].blocks))
    last = say(all_paid(draw), usage=sized(draw, limit + 200))
    return compacting(draw, job_for(due), [*work, last], limit, kills)


def killed_while_compacting(draw: Draw) -> Scenario:
    """A summary is saved, as one record, before anything is dropped. It is asked for only once."""
    kills = ["during call 5", "after reply 5", "after tool 5", "during call 8", "during call 9"]
    return compacts_twice(draw, ["inside tool 3", *kills, "after reply 9"])


def long_at_the_third(draw: Draw, size: int, limit: int) -> tuple[str, list[Reply]]:
    """A job, and `size` replies before one that is cut short. Only the third is over `limit`."""
    due = invoices(draw, size)
    work = [pays(each, usage=sized(draw, limit + (n == 3))) for n, each in enumerate(due, 1)]
    return job_for(due), [*work, say(all_paid(draw), stop_reason="max_tokens", usage=draw.usage())]


def resumed_with_a_threshold(draw: Draw) -> Scenario:
    """Go by this process's `compact_at`. A reply that is no summary ends a session as ever."""
    limit = draw.randrange(50_000, 90_000)
    scenario = compacting(draw, *long_at_the_third(draw, 3, limit), limit, before=(3, None))
    why = "An earlier process, which had no `compact_at`, saved these replies. This one has it."

    def goes_by_the_first(_: Run, finding: Finding) -> Finding | None:
        return advised(finding, why if finding.cause in ("not-compacted", "crash") else None)

    return replace(scenario, diagnoses=[goes_by_the_first, *scenario.diagnoses])


def compacts_up_to_the_cap(draw: Draw) -> Scenario:
    """Every compaction follows the same rules, even if one is due before every call.

    The cap counts all the replies, and no summary.
    """
    due, limit = invoices(draw, 2), draw.randrange(3000, 4000)
    look = reply(thinking(), tool_use("statement", {}), *pays(*due).blocks)
    fails = pays((due[0][0], 0), due[1])
    steps = [look, fails, look, *(any_calls(draw, due) for _ in range(3))]
    work = [replace(each, usage=sized(draw, limit + 1)) for each in steps]
    return compacting(draw, f" {job_for(due)}\n", work, limit, ["after reply 7"])


def any_session(draw: Draw, size: int, **flags: object) -> Scenario:
    due, limit = invoices(draw, 2), draw.randrange(5_000, 200_000)
    steps = [*(any_calls(draw, due) for _ in range(size)), say(all_paid(draw))]
    overs = [1 if n == size else draw.choice([-900, 0, 1]) for n in range(1, size + 2)]
    work = [replace(x, usage=sized(draw, limit + n)) for x, n in zip(steps, overs, strict=True)]
    return compacting(draw, job_for(due), work, limit, 0.25, None, **flags)


def generated_compactions(draw: Draw, size: int) -> Scenario:
    """Whatever the replies hold, and wherever a kill comes, compaction follows the same rules."""
    return any_session(draw, size)


def a_bad_summary(draw: Draw, bad: Reply, advice: str) -> Scenario:
    return _bad_summaries(draw, {advice: bad})


def _bad_summaries(draw: Draw, bad: Mapping[str, Reply]) -> Scenario:
    """Each process gets the next bad summary, until a good one comes. A key says what is bad."""
    due, limit, done = invoices(draw, 3), draw.randrange(50_000, 90_000), all_paid(draw)
    work = [pays(each, usage=sized(draw, limit + 1)) for each in due]
    job, summary = job_for(due), so_far(draw)
    stated = [
        *(Holds(job, range(1, number)) for number in (1, 2, 3)),
        *[Holds(job, [1], summarise=True)] * (len(bad) + 1),
        Holds(reopening(job, summary), [2, 3], stripped=[2, 3]),
    ]

    sessions: list[Session] = []

    def play(stage: Stage) -> object:
        def check(call: Call) -> None:
            if len(sessions[0].process.deaths) < min(len(stage.model.calls) - 4, len(bad)):
                stage.stop("bad-summary", "Your code goes on after a bad summary.")
            check_request(stage, stated, call)

        if stage.by_hand:
            stage.before_call(check)
        sessions.append(Session(stage))
        sessions[0].bad_summaries = len(bad)
        if any(each.stop_reason not in STABLE_REASONS for each in bad.values()):
            sessions[0].rejections += (ValidationError,)
        return sessions[0].run([job], compact_at=limit).text

    def trusts_it(run: Run, finding: Finding) -> Finding | None:
        if len(run.calls) < 4 or SUMMARISE not in json.dumps(run.calls[3].body):
            return None
        raised = len(sessions[0].process.deaths)
        asked = sum(SUMMARISE in json.dumps(call.body) for call in run.calls)
        if raised < min(asked, len(bad)) and finding.cause != "crash":
            return Finding("bad-summary", f"Your code does not raise NoSummary. {[*bad][raised]}")
        nothing = "The last process raised NoSummary, so the history is as it was before."
        return advised(finding, nothing if finding.cause == "not-compacted" else None)

    return Scenario(
        play=play,
        replies=[*work, *bad.values(), say(summary), say(done)],
        runner_replies=[*work, say(done)],
        expect=done,
        compare="prefix",
        align=first_calls(3),
        diagnoses=[trusts_it],
    )


def a_summary_cut_short(draw: Draw) -> Scenario:
    """A summary that does not stop with `end_turn` replaces nothing: raise NoSummary."""
    advice = "This summary stopped with 'max_tokens'."
    return a_bad_summary(draw, truncated(say(so_far(draw))), advice)


def an_empty_summary(draw: Draw) -> Scenario:
    """A summary with no text replaces nothing: raise NoSummary."""
    advice = "This summary has no text."
    return a_bad_summary(draw, reply(thinking("There is little to say.")), advice)


def a_summary_that_stops_with(draw: Draw, reason: str = "tool_use") -> Scenario:
    """Only `end_turn` gives a summary. Any other stop reason raises NoSummary, and runs no tool."""
    calls = [tool_use("statement", {})] if reason == "tool_use" else []
    bad = reply(text("Let me look at the statement first."), *calls, stop_reason=reason)
    return a_bad_summary(draw, bad, f"This summary stopped with {reason!r}.")


def one_bad_summary_after_another(draw: Draw) -> Scenario:
    """Only `end_turn` gives a summary. Any other stop reason raises NoSummary, every time."""
    reasons = ("refusal", "stop_sequence", *PAUSES, "model_context_window_exceeded", "region_limit")
    bad = {f"This summary stopped with {x!r}.": say(so_far(draw), stop_reason=x) for x in reasons}
    return _bad_summaries(draw, bad)
