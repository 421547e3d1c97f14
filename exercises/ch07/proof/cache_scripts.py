"""The scenarios of Track B. Breakpoints change no content, so the twin needs none."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from looplab.given import Usage
from looplab.given.journals import CacheRates, Ending
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import say

from .compaction_scripts import any_session
from .diagnoses import Diagnosis, runs_every_tool, wrong_at
from .plays import Session, all_paid, invoices, job_for, pays, session, without_kills
from .scripts import total


def has_breakpoints(run: Run) -> Finding | None:
    """Each request marks its system prompt and its end, and has no more than four marks."""

    def is_marked(content: Any) -> bool:
        mark = content[-1].get("cache_control") if isinstance(content, list) else None
        return bool(mark and {"ttl": "5m", **mark} == {"type": "ephemeral", "ttl": "5m"})

    for number, call in enumerate(run.calls, 1):
        body, problem = call.body, ""
        if not is_marked(body.get("system")):
            problem = "has no BREAKPOINT on its system prompt, which must be a list of blocks"
        elif not (is_marked([body]) or is_marked(body["messages"][-1]["content"])):
            problem = "has no BREAKPOINT at its end, so the history is paid for in full each time"
        elif (marks := json.dumps(body).count('"ephemeral"')) > 4:
            problem = f"has {marks} breakpoints, and the API takes four. Leave none in the history"
        if problem:
            return Finding("breakpoints", f"Your request {problem}.", number, run.line_of(call))
    return None


def has_no_breakpoints(run: Run) -> Finding | None:
    marked = any('"ephemeral"' in json.dumps(call.body) for call in run.calls)
    message = "Your code sets a breakpoint without `cache`. Writing to the cache costs extra."
    return Finding("breakpoints", message) if marked else None


def _wrong_saving(used: Usage, rates: CacheRates) -> Diagnosis:
    whole = "over the whole session, reads save something and writes cost extra"
    counts = f"This one read {used.cache_read} tokens from the cache, and wrote {used.cache_write}."
    zero = (
        "" if used.cache_read and used.cache_write else " The formula holds when a count is 0 too."
    )
    return wrong_at({"saved": f"At {rates}, and {whole}. {counts}{zero}"})


def _saving(used: Usage, rates: CacheRates) -> float:
    billed = used.cache_read * rates.read + used.cache_write * rates.write
    return round(used.cache_read + used.cache_write - billed, 3)


def cached(draw: Draw, size: int = 4, cap: int = 20, writes: bool = True) -> Scenario:
    """With `cache`, mark the system prompt and the end of each request, and report the saving."""
    due, done = invoices(draw, 2 * size), all_paid(draw)
    replies = [pays(*due[n : n + 2], usage=draw.usage()) for n in range(0, 2 * size, 2)]
    replies.append(say(done, usage=draw.usage()))
    if cap == 1:  # One call can only write to the cache, which makes it a loss.
        replies[0] = pays(due[0], usage={**draw.usage(), "cache_read_input_tokens": 0})
    if not writes:  # An earlier session has filled the cache.
        unwritten = {"cache_creation_input_tokens": 0}
        replies = [replace(each, usage=draw.usage() | unwritten) for each in replies]
    used, rates = (
        total(replies[:cap]),
        CacheRates(draw.choice([0.051, 0.101]), draw.choice([1.25, 2])),
    )
    reason, said = ("cap", "") if cap <= size else ("end_turn", done)

    def play(stage: Stage) -> object:
        ending = session(stage, [job_for(due)], ["after tool 1"], cap, cache=rates)
        return replace(ending, saved=round(ending.saved, 3))

    return Scenario(
        play=play,
        replies=replies[:cap],
        expect=Ending(reason, said, used, _saving(used, rates)),
        facts=[has_breakpoints, *[runs_every_tool] * (reason == "cap")],
        compare="prefix",
        align=without_kills,
        diagnoses=[_wrong_saving(used, rates)],
    )


def not_cached(draw: Draw) -> Scenario:
    """Without `cache`, a request has no breakpoint, and nothing is saved."""
    done = say(said := all_paid(draw), usage=draw.usage())
    return Scenario(
        play=partial(session, jobs=[job_for(invoices(draw, 2))]),
        replies=[done],
        expect=Ending("end_turn", said, total([done])),
        facts=[has_no_breakpoints],
    )


def cached_for_a_while(draw: Draw) -> Scenario:
    """The marks and the saving follow this process's `cache`, and not an earlier process's."""
    due, said, rates = invoices(draw, 2), "I cannot pay any more.", CacheRates(read=0, write=1)
    replies = [pays(each, usage=draw.usage()) for each in due]
    replies.append(say(said, stop_reason="refusal", usage=draw.usage()))

    def play(stage: Stage) -> object:
        work, job = Session(stage), [job_for(due)]
        if not stage.by_hand:
            return work.run(job)
        work.run(job, 2, cache=rates)
        work.process.restart("Returned")
        return {"without cache": work.run(job), "again with cache": work.run(job, cache=rates)}

    def unmarked_at_last(run: Run) -> Finding | None:
        return has_no_breakpoints(replace(run, steps=[*run.calls[2:]]))

    ending = Ending("refusal", said, total(replies))
    saving = replace(ending, saved=ending.usage.cache_read)
    return Scenario(
        play=play,
        replies=replies,
        expect={"without cache": ending, "again with cache": saving},
        facts=[unmarked_at_last],
        compare="prefix",
        align=without_kills,
    )


def cached_and_compacted(draw: Draw, size: int) -> Scenario:
    """With both tracks, a request for a summary has its breakpoints, and adds to the saving."""
    rates = CacheRates(read=0.125, write=1.25)
    scenario = any_session(draw, size, cache=rates)
    assert isinstance(ending := scenario.expect, Ending)
    return replace(
        scenario,
        expect=replace(ending, saved=_saving(ending.usage, rates)),
        facts=[has_breakpoints],
        diagnoses=[*scenario.diagnoses, _wrong_saving(ending.usage, rates)],
        together_with="A",
    )
