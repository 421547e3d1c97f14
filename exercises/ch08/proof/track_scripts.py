"""The scenarios of chapter 8's tracks. Each docstring is the rule that its scenario tests."""

from asyncio import CancelledError
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from looplab.given.audits import (
    LEAD_SYSTEM,
    Budget,
    OverBudget,
    delegate_tool,
    notice,
    read_invoice,
)
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import HttpError, Reply, reply, say, thinking, tool_use

from . import event_loop
from .gates import Beat, Gatekeeper
from .plays import Job, audits, calls_in, failing, fanned_out, script_for

PLENTY = 100_000
LEAD = "Please have this month's invoices audited."
GOES_ON = "`start` sets a worker going, and the lead goes on without waiting for it."
NEW_TURN = "A worker's notice goes into the inbox, and becomes a turn like any other."
STAYS = "The lead returns only when the user has left, no worker runs and the inbox is empty."


def priced(draw: Draw, job: Job) -> Job:
    script = [replace(x, usage=draw.usage()) if isinstance(x, Reply) else x for x in job.script]
    return replace(job, script=script)


def cut_off(job: Job, calls: int) -> Job:
    return replace(job, calls=calls, result=OverBudget())


def tokens_of(*jobs: Job) -> int:
    replies = [line for job in jobs for line in job.script[: job.calls] if isinstance(line, Reply)]
    return sum(sum((each.usage or {}).values()) for each in replies)


def on_a_budget(jobs: Sequence[Job], limit: int, budget: Budget, overspent: str) -> Scenario:
    left = Budget(budget.calls - sum(job.calls for job in jobs), budget.tokens - tokens_of(*jobs))
    advice = {
        "extra-call": overspent,
        "missing-call": "The budget allows this call, and no worker need wait for another's reply.",
        "wrong-result": "A worker that the budget stops gives OverBudget(). Each call takes 1, "
        "even if it fails, and each reply takes its four counts.",
    }
    scenario = fanned_out(jobs, limit, advice, budget=budget)
    return replace(
        scenario,
        play=lambda stage: {"results": scenario.play(stage), "budget": budget},
        expect={"results": scenario.expect, "budget": left},
        compare="prefix",
    )


def the_calls_run_out(draw: Draw) -> Scenario:
    """The workers share `budget.calls`. A call is taken from it before the request leaves."""
    a, b, c, d, e = (priced(draw, job) for job in audits(draw, 1, 2, 1, 2, 1))
    jobs = [a, cut_off(b, 1), failing(c, HttpError(529)), d, cut_off(e, 0)]
    advice = "The workers overspend. A call in flight has to be off the shared budget already."
    return on_a_budget(jobs, 3, Budget(5, PLENTY), advice)


def the_tokens_run_out(draw: Draw, spare: int = 0) -> Scenario:
    """A call needs `budget.tokens` above 0. A reply that was in flight is kept, and paid for."""
    a, b, c = (priced(draw, job) for job in audits(draw, 2, 2, 1))
    jobs = [cut_off(a, 1), b, c if spare else cut_off(c, 0)]
    advice = "The workers' replies have used up the tokens between them. Cached tokens count."
    return on_a_budget(jobs, 2, Budget(20, tokens_of(b) + spare), advice)


def delegates(*jobs: Job) -> Reply:
    calls = [tool_use("delegate", {"job": job.text}) for job in jobs]
    return reply(thinking("A worker can do each of these."), *calls)


def led(
    jobs: Sequence[Job], heard: Sequence[str], replies: Sequence[Reply], beats: Sequence[Beat]
) -> Scenario:
    """The twin is told the lead's inputs, `heard`, in advance, and does the jobs afterwards."""
    keeper = Gatekeeper(beats)

    async def on_the_runner(stage: Stage, tools: Sequence[Any]) -> list[str]:
        client, delegate = stage.model.async_client, delegate_tool(lambda job: None)
        history: list[Any] = []
        answers = []
        for text in heard:
            history.append({"role": "user", "content": text})
            answers.append(await stage.code.turn(client, LEAD_SYSTEM, [delegate], history))
        await stage.code.one_after_another(client, tools, [job.text for job in jobs])
        return answers

    def play(stage: Stage) -> object:
        client, tools = stage.model.async_client, stage.watch([read_invoice])
        if stage.by_hand:
            return keeper.play(stage, lambda inbox: stage.student.lead(client, tools, inbox))
        return event_loop.run(on_the_runner(stage, tools))

    return Scenario(
        play=play,
        replies={**script_for(jobs), LEAD: [*replies, say("Nobody should ask for this.")]},
        calls=calls_in(beats),
        expect=[each.blocks[-1]["text"] for each in replies if each.stop_reason == "end_turn"],
        align=keeper.in_order_of_arrival,
        advice=dict.fromkeys(["ended-early", "deadlock"], STAYS),
    )


def results_come_back_as_turns(draw: Draw) -> Scenario:
    """The lead talks on while its workers run. Each result waits in the inbox for its own turn."""
    slow, quick = audits(draw, 2, 1)
    question, a, b = draw.sentence("?"), slow.text, quick.text
    return led(
        [slow, quick],
        [LEAD, question, notice(b, quick.result), notice(a, slow.result)],
        [delegates(slow, quick), *(say(draw.sentence()) for _ in range(4))],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("answer", LEAD, [LEAD, a, b], GOES_ON),
            Beat("answer", LEAD, [a, b]),
            Beat("type", question, [LEAD, a, b], GOES_ON),
            Beat("answer", b, [LEAD, a], "The lead is in a turn, so the notice has to wait."),
            Beat("answer", LEAD, [LEAD, a], NEW_TURN),
            Beat("answer", LEAD, [a]),
            Beat("leave", "", [a]),
            Beat("answer", a, [a]),
            Beat("answer", a, [LEAD], NEW_TURN),
            Beat("answer", LEAD, []),
        ],
    )


def the_user_leaves_at_once(draw: Draw) -> Scenario:
    """A notice in the inbox gets its turn, even a failure's. That turn may delegate again."""
    first, second = audits(draw, 1, 1)
    first, a, b = failing(first, HttpError(529)), first.text, second.text
    said = [say(draw.sentence()) for _ in range(3)]
    return led(
        [first, second],
        [LEAD, notice(a, first.result), notice(b, second.result)],
        [delegates(first), said[0], delegates(second), *said[1:]],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("leave", "", [LEAD]),
            Beat("answer", LEAD, [LEAD, a], GOES_ON),
            Beat("answer", a, [LEAD], "A worker's failure is only news for the lead."),
            Beat("answer", LEAD, [LEAD], "A worker that fails sends a notice too."),
            Beat("answer", LEAD, [LEAD, b], GOES_ON),
            Beat("answer", LEAD, [b]),
            Beat("answer", b, [LEAD], NEW_TURN),
            Beat("answer", LEAD, []),
        ],
    )


def the_lead_is_cancelled(draw: Draw) -> Scenario:
    """An idle lead waits for the user. When it is cancelled, so are its workers."""
    [job], request = audits(draw, 1), draw.sentence()
    scenario = led(
        [job],
        [LEAD, request],
        [say(draw.sentence()), delegates(job), say(draw.sentence())],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("answer", LEAD, []),
            Beat("type", request, [LEAD]),
            Beat("answer", LEAD, [LEAD, job.text], GOES_ON),
            Beat("cancel", "", [], "The cancellation has not reached the background worker."),
        ],
    )
    return replace(scenario, expect=Stage.raised(CancelledError), compare="prefix")
