"""The scenarios of chapter 8's core. Each docstring is the rule that its scenario tests."""

from asyncio import CancelledError
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from anthropic import AnthropicError, APIError

from looplab.given.audits import Answer, WorkFailed, read_invoice
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import HttpError, interrupted, say, truncated

from . import event_loop
from .gates import Beat, Gatekeeper
from .plays import Line, audits, beats_for, failing, fanned_out, reads

OVERLAP = {
    "missing-call": "Your jobs run one after another. Start them all before you await any.",
    "wrong-result": "These jobs end in reverse order. Each gives an Answer, in its own place.",
}
BOUND = {
    "extra-call": "Too many jobs have begun. Each holds its place from its first call to its last.",
    "missing-call": "A place is free. The next job begins at once, and not with the next batch.",
}
ALONE = "One job's failure must stay in its own place, while the others go on."
FAILURE = {
    **dict.fromkeys(["crash", "ended-early", "wrong-result", "deadlock"], ALONE),
    "missing-call": f"{ALONE} A job that fails must free its place too.",
    "extra-call": "A job that has failed is not tried again.",
}


def workers(jobs: Sequence[str], replies: Sequence[Line], expect: list[object]) -> Scenario:
    """Play `work` alone, once for each job."""

    def play(stage: Stage) -> object:
        client, tools = stage.model.async_client, stage.watch([read_invoice])

        def work(job: str) -> object:
            return event_loop.run(stage.code.work(client, tools, job))

        return [stage.attempt(partial(work, job), WorkFailed, APIError) for job in jobs]

    return Scenario(play=play, replies=replies, expect=expect)


def two_workers(draw: Draw) -> Scenario:
    """Each call of `work` is an async tool loop on a new conversation that holds only its job."""
    jobs = audits(draw, 3, 1)
    answers: list[object] = [job.result.text for job in jobs if isinstance(job.result, Answer)]
    return workers([job.text for job in jobs], [*jobs[0].script, *jobs[1].script], answers)


def workers_with_no_answer(draw: Draw) -> Scenario:
    """A truncation or a refusal raises WorkFailed, and runs no tool. An API error rises."""
    replies: list[Line] = [truncated(reads(draw.word())), say("No.", stop_reason="refusal")]
    expect: list[object] = [*[Stage.raised(WorkFailed)] * 2, Stage.raised(APIError)]
    return workers([draw.sentence() for _ in expect], [*replies, HttpError(529)], expect)


def a_worker_that_never_answers(draw: Draw) -> Scenario:
    """A worker makes at most MAX_CALLS = 10 calls, and raises WorkFailed if it needs more."""
    endless = workers([draw.sentence()], [reads(draw.word())] * 12, [Stage.raised(WorkFailed)])
    return replace(endless, calls=10)


def three_at_once(draw: Draw) -> Scenario:
    """The jobs' calls are in flight together, and the results are in the order of the jobs."""
    return fanned_out(audits(draw, 2, 2, 2), 3, OVERLAP)


def the_same_job_twice(draw: Draw) -> Scenario:
    """There is one result for each job, even for a job that is in the list twice."""
    first, other, again = audits(draw, 1, 1, 1)
    advice = dict.fromkeys(["missing-call", "wrong-result"], "Go by a job's place, not its text.")
    return fanned_out([first, other, replace(again, text=first.text)], 3, advice)


def no_jobs(draw: Draw) -> Scenario:
    """No jobs give no results."""
    return fanned_out([], 3, {})


def more_jobs_than_room(draw: Draw) -> Scenario:
    """By default MAX_WORKERS = 3 jobs run at a time. The next begins as soon as one ends."""
    return fanned_out(audits(draw, 1, 1, 2, 1, 1), None, BOUND)


def another_limit(draw: Draw, limit: int = 4) -> Scenario:
    """`limit` jobs run at a time."""
    return fanned_out(audits(draw, *[1] * (limit + 1)), limit, BOUND)


def no_room_at_all(draw: Draw) -> Scenario:
    """A `limit` under 1 would let nothing run. Raise ValueError, and make no call."""
    keeper, jobs = Gatekeeper([Beat("start", "", [])]), [draw.sentence()]

    def play(stage: Stage) -> object:
        client, fan_out = stage.model.async_client, stage.student.fan_out
        return stage.attempt(
            lambda: keeper.play(stage, lambda _: fan_out(client, [], jobs, 0)), ValueError
        )

    return Scenario(play=play, replies=[], expect=Stage.raised(ValueError), compare="prefix")


def some_jobs_fail(draw: Draw) -> Scenario:
    """A worker that raises any Exception gives Failed in its own place. The others go on."""
    jobs, why, bug = audits(draw, 2, 2, 1, 1, 1), draw.sentence(), draw.sentence()
    jobs[1] = failing(jobs[1], HttpError(529, message=why), why)
    jobs[2] = failing(jobs[2], say("No.", stop_reason="refusal"))
    jobs[3] = failing(jobs[3], interrupted(say("Lost."), AnthropicError(bug)), bug)
    return fanned_out(jobs, 2, FAILURE)


def cancelled(draw: Draw, after: int = 2) -> Scenario:
    """Cancellation stops every worker, begins no other job, and rises as CancelledError."""
    jobs = audits(draw, 2, 2, 1, 2, 1, 1)
    beats = [*beats_for(jobs, 3, max)[: 1 + after], Beat("cancel", "", [])]
    advice = {
        **dict.fromkeys(
            ["left-running", "too-many-calls"],
            "The cancellation has not reached every worker, or one has swallowed it.",
        ),
        "deadlock": "Something has swallowed the cancellation.",
        "wrong-result": "Your code swallows the cancellation. Its caller must see CancelledError.",
    }
    scenario = fanned_out(jobs, 3, advice, beats)
    return replace(scenario, expect=Stage.raised(CancelledError), compare="prefix")


def generated(draw: Draw, size: int) -> Scenario:
    """In whatever order the replies come, the fan-out follows the rules of tasks 1 to 5."""
    jobs = [
        failing(job, HttpError(draw.choice([429, 529]))) if draw.random() < 0.3 else job
        for job in audits(draw, *(draw.randint(1, 3) for _ in range(size)))
    ]
    limit = draw.randint(2, 4)
    return fanned_out(jobs, limit, BOUND, beats_for(jobs, limit, draw.choice))
