"""The scenarios of Track A. The twin does not compact, so the requests are stated."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from looplab.given.journals import SUMMARISE, Ending, reopening
from looplab.proof import Draw, Run, Scenario, Stage
from looplab.scripted import Call, Reply, reply, say, thinking, truncated

from .plays import invoices, job_for, pays, session, with_lost_calls, without_kills
from .scripts import total

THINKING = ("thinking", "redacted_thinking")


@dataclass(frozen=True)
class Holds:
    """What one request must hold. Each reply makes one payment, and goes by its number."""

    opening: str
    replies: Sequence[int]
    stripped: Collection[int] = ()  # Those that have lost their thinking.
    summarise: bool = False


def sized(draw: Draw, tokens: int) -> dict[str, int]:
    """Four token counts that add up to `tokens`, most of them read from the cache."""
    counts = draw.usage()
    counts["cache_read_input_tokens"] += tokens - sum(counts.values())
    return counts


def blocks_of(messages: Sequence[Any], *kinds: str) -> list[Any]:
    return [block for each in messages for block in each["content"] if block["type"] in kinds]


def check_request(stage: Stage, stated: Sequence[Holds], call: Call) -> None:
    """Stop the run if this request is not the next of those stated."""
    answered = [each for each in stage.model.calls[:-1] if not each.fault]
    if len(answered) >= len(stated) or (call.refusal and call.refusal.rule == "malformed"):
        return
    holds, messages = stated[len(answered)], call.request["messages"]
    said = [
        block["text"] for block in blocks_of([x for x in messages if x["role"] == "user"], "text")
    ]
    at = f"At call {len(stage.model.calls)}, your"
    if holds.summarise and SUMMARISE not in said:
        stage.stop(
            "not-compacted",
            f"{at} code should send SUMMARISE: the last reply's four counts add up to more than "
            "`compact_at`. Cached tokens fill the context like any others.",
        )
    if SUMMARISE in said and not holds.summarise:
        stage.stop(
            "compacts-early",
            f"{at} code asks for a summary that is not due. The last reply must be over "
            "`compact_at`, and the history must have more than KEEP_REPLIES replies.",
        )
    if call.refusal and call.refusal.rule in ("stray-result", "unanswered-call"):
        why = f"The API would refuse this request: {call.refusal.why}"
        stage.stop("split-pair", f"{at} compaction splits a call from its result. {why}")
    if said != [holds.opening, *[SUMMARISE] * holds.summarise]:
        stage.stop(
            "wrong-opening",
            f"{at} history does not open as it should. Its one user text is the job, or "
            "`reopening(job, summary)` with the journal's own job and the latest summary, which a "
            "kill must not lose.",
        )
    replies = [
        each.reply for each in answered if each.reply and blocks_of([each.reply], "tool_use")
    ]
    ids = [block["id"] for block in blocks_of(replies, "tool_use")]
    held = [n for n, id in enumerate(ids, 1) if id in json.dumps(messages)]
    if held != list(holds.replies):
        message = f"{at} request holds replies {held}, and should hold {list(holds.replies)}."
        stage.stop("wrong-cut", message)
    thoughts = blocks_of([replies[n - 1] for n in held if n not in holds.stripped], *THINKING)
    if any(block not in thoughts for block in blocks_of(messages, *THINKING)):
        stage.stop(
            "kept-thinking",
            f"{at} request has a kept reply's thinking or redacted_thinking block. What came "
            "before it has changed, so the API would refuse it.",
        )
    if blocks_of(messages, *THINKING) != thoughts:
        message = f"{at} request lacks thinking that is still valid. Strip only the kept replies."
        stage.stop("dropped-thinking", message)
    spoken = [x for x in messages if x["role"] == "assistant"]
    wanted = blocks_of([replies[n - 1] for n in held], "text", "tool_use")
    receipts = [ran.output for n, ran in enumerate(stage.run.tools, 1) if n in held]
    results = [x["text"] for x in blocks_of(blocks_of(messages, "tool_result"), "text")]
    if blocks_of(spoken, "text", "tool_use") != wanted or results != receipts:
        stage.stop("changed-reply", f"{at} request changes a reply's text, calls or results.")
    if answered and {**call.request, "messages": []} != {**answered[0].request, "messages": []}:
        stage.stop("wrong-setting", f"{at} request's settings are not those of the first call.")


def first_calls(count: int) -> Callable[[Run], Run]:
    """The runner is a guide to the calls before the first summary, and to every tool run."""

    def align(run: Run) -> Run:
        calls = without_kills(run).calls[:count]
        ordinary = takewhile(lambda call: SUMMARISE not in json.dumps(call.body), calls)
        return replace(run, steps=[*ordinary, *run.tools])

    return align


def compacts_twice(draw: Draw, kills: Collection[str] = ()) -> Scenario:
    """Past `compact_at` tokens, a summary replaces all but the last KEEP_REPLIES = 2 replies."""
    due, done, limit = invoices(draw, 6), draw.sentence(), draw.randrange(50_000, 90_000)
    sizes = [limit + 500, limit + 900, limit, limit + 1, 4_000, limit + 700]
    work = [pays(each, usage=sized(draw, n)) for each, n in zip(due, sizes, strict=True)]
    hidden = {"type": "redacted_thinking", "data": draw.word()}
    work[3] = replace(work[3], blocks=(hidden, *work[3].blocks))
    first, second = (draw.sentence() for _ in range(2))
    summaries = [say(each, usage=sized(draw, limit + 300)) for each in (first, second)]
    last = say(done, usage=sized(draw, limit + 200))
    replies = [*work[:4], summaries[0], *work[4:], summaries[1], last]
    job = job_for(due)
    stated = [
        *(Holds(job, range(1, number)) for number in (1, 2, 3, 4)),
        Holds(job, [1, 2], summarise=True),
        Holds(reopening(job, first), [3, 4], stripped=[3, 4]),
        Holds(reopening(job, first), [3, 4, 5], stripped=[3, 4]),
        Holds(reopening(job, first), [3, 4], stripped=[3, 4], summarise=True),
        Holds(reopening(job, second), [5, 6], stripped=[5, 6]),
    ]

    def play(stage: Stage) -> object:
        if stage.by_hand:
            stage.before_call(partial(check_request, stage, stated))
        return session(stage, [job, "Carry on."], kills, max_calls=7, compact_at=limit)

    return Scenario(
        play=play,
        replies=with_lost_calls(replies, kills),
        runner_replies=[*work, last],
        expect=Ending("end_turn", done, total(replies)),
        compare="prefix",
        align=first_calls(4),
        advice={
            "wrong-result": "A summary adds to the usage.",
            "too-few-calls": "A summary does not count towards `max_calls`.",
        },
    )


def killed_while_compacting(draw: Draw) -> Scenario:
    """A summary is saved, as one record, before anything is dropped. It is asked for only once."""
    kills = ["during call 5", "after reply 5", "after tool 5", "during call 8", "during call 9"]
    return compacts_twice(draw, kills)


def a_bad_summary(draw: Draw, bad: Reply, advice: str) -> Scenario:
    due, limit, done = invoices(draw, 3), draw.randrange(50_000, 90_000), draw.sentence()
    work = [pays(each, usage=sized(draw, limit + 1)) for each in due]
    job, summary = job_for(due), draw.sentence()
    stated = [
        *(Holds(job, range(1, number)) for number in (1, 2, 3)),
        *[Holds(job, [1], summarise=True)] * 2,
        Holds(reopening(job, summary), [2, 3], stripped=[2, 3]),
    ]

    def play(stage: Stage) -> object:
        def check(call: Call) -> None:
            if len(stage.model.calls) == 5 and not stage.run.shown:
                stage.stop("bad-summary", f"Your code does not raise NoSummary. {advice}")
            check_request(stage, stated, call)

        if stage.by_hand:
            stage.before_call(check)
        return session(stage, [job], compact_at=limit).text

    return Scenario(
        play=play,
        replies=[*work, bad, say(summary), say(done)],
        runner_replies=[*work, say(done)],
        expect=done,
        compare="prefix",
        align=first_calls(3),
        advice={"not-compacted": "The last process raised NoSummary, so nothing has changed."},
    )


def a_summary_cut_short(draw: Draw) -> Scenario:
    """A summary that does not stop with `end_turn` replaces nothing: raise NoSummary."""
    advice = "This summary stopped with 'max_tokens'."
    return a_bad_summary(draw, truncated(say(draw.sentence())), advice)


def an_empty_summary(draw: Draw) -> Scenario:
    """A summary with no text replaces nothing: raise NoSummary."""
    advice = "This summary has no text."
    return a_bad_summary(draw, reply(thinking(draw.sentence())), advice)
