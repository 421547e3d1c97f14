"""The scenarios of Track B. Breakpoints change no content, so the twin needs none."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from looplab.given.journals import CacheRates, Ending
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import say

from .plays import invoices, job_for, pays, session, without_kills
from .scripts import total


def has_breakpoints(run: Run) -> Finding | None:
    """Each request marks its system prompt and its end, and has no more than four marks."""

    def is_marked(content: Any) -> bool:
        mark = content[-1].get("cache_control") if isinstance(content, list) else None
        return bool(mark and mark.get("type") == "ephemeral")

    for number, call in enumerate(run.calls, 1):
        body, problem = call.body, ""
        if not is_marked(body["system"]):
            problem = "has no breakpoint on its system prompt, which must be a list of blocks"
        elif not (is_marked([body]) or is_marked(body["messages"][-1]["content"])):
            problem = "has no breakpoint at its end, so the history is paid for in full each time"
        elif (marks := json.dumps(body).count('"ephemeral"')) > 4:
            problem = f"has {marks} breakpoints, and the API takes four. Leave none in the history"
        if problem:
            return Finding("breakpoints", f"Your request {problem}.", number, run.line_of(call))
    return None


def has_no_breakpoints(run: Run) -> Finding | None:
    marked = any('"ephemeral"' in json.dumps(call.body) for call in run.calls)
    message = "Your code sets a breakpoint without `cache`. Writing to the cache costs extra."
    return Finding("breakpoints", message) if marked else None


def cached(draw: Draw, size: int = 4, cap: int = 20) -> Scenario:
    """With `cache`, mark the system prompt and the end of each request, and report the saving."""
    due, done = invoices(draw, size), draw.sentence()
    replies = [*(pays(each, usage=draw.usage()) for each in due), say(done, usage=draw.usage())]
    if cap == 1:  # One call can only write to the cache, which makes it a loss.
        replies[0] = pays(due[0], usage={**draw.usage(), "cache_read_input_tokens": 0})
    used, rates = total(replies[:cap]), CacheRates(draw.choice([0.05, 0.1]), draw.choice([1.25, 2]))
    billed = used.cache_read * rates.read + used.cache_write * rates.write
    saved = round(used.cache_read + used.cache_write - billed, 3)
    reason, said = ("cap", "") if cap <= size else ("end_turn", done)

    def play(stage: Stage) -> object:
        ending = session(stage, [job_for(due)], ["after tool 1"], cap, cache=rates)
        return replace(ending, saved=round(ending.saved, 3))

    return Scenario(
        play=play,
        replies=replies[:cap],
        expect=Ending(reason, said, used, saved),
        facts=[has_breakpoints],
        compare="prefix",
        align=without_kills,
        advice={"wrong-result": f"At {rates}, reads save something and writes cost extra."},
    )


def not_cached(draw: Draw) -> Scenario:
    """Without `cache`, a request has no breakpoint, and nothing is saved."""
    done = say(said := draw.sentence(), usage=draw.usage())
    return Scenario(
        play=partial(session, jobs=[draw.sentence()]),
        replies=[done],
        expect=Ending("end_turn", said, total([done])),
        facts=[has_no_breakpoints],
    )
