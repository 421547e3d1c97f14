"""The scenarios of chapter 8's core. Each docstring is the rule that its scenario tests."""

import copy
import re
from asyncio import CancelledError
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from anthropic import AnthropicError, APIError

from looplab.given.async_tools import AsyncTool
from looplab.given.audits import Answer, Budget, Failed, WorkFailed, read_invoice
from looplab.proof import Draw, Finding, Run, Scenario, Stage, error_names
from looplab.scripted import (
    HttpError,
    interrupted,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
    web_search,
)

from . import event_loop
from .diagnoses import ALONE, BOUND, FAILURE, OVERLAP, begin_in_order, wrong_ending
from .gates import Beat, Gatekeeper
from .plays import (
    Job,
    Line,
    Round,
    about,
    audits,
    beats_for,
    broken_tool,
    connection_lost,
    failing,
    fanned_out,
    in_rounds,
    reads,
    timed_out,
    untidy,
)

ESCAPES = {"crash": ALONE, "ended-early": ALONE}
OUT_OF_ROOM = ("max_tokens", "model_context_window_exceeded")
BUGS = (RuntimeError, ValueError, TimeoutError, AssertionError, KeyError, TypeError)


def workers(
    jobs: Sequence[str],
    replies: Sequence[Line],
    expect: list[object],
    tools: Sequence[AsyncTool] = (read_invoice,),
) -> Scenario:
    """Play `work` alone, once for each job."""

    def play(stage: Stage) -> object:
        client, watched = stage.model.async_client, stage.watch(tools)

        def work(job: str) -> object:
            return event_loop.run(stage.code.work(client, watched, job))

        return [stage.attempt(partial(work, job), WorkFailed, APIError) for job in jobs]

    return Scenario(play=play, replies=replies, expect=expect, diagnoses=[wrong_ending(expect)])


def job_about(draw: Draw) -> str:
    return f"Audit the invoice from {about(draw)}."


def two_workers(draw: Draw) -> Scenario:
    """Each call of `work` is an async tool loop on a new conversation that holds only its job."""
    jobs = audits(draw, 3, 1)
    answers: list[object] = [job.result.text for job in jobs if isinstance(job.result, Answer)]
    return workers([job.text for job in jobs], [*jobs[0].script, *jobs[1].script], answers)


def awkward_invoices(draw: Draw) -> Scenario:
    """Every call is run and answered in full, even a repeat. No block or answer is changed."""
    readings: Counter[str] = Counter()

    async def read(input: Any) -> str:
        readings[supplier := input["supplier"]] += 1
        if supplier == "Lost Ltd":
            raise LookupError("Lost Ltd has sent no invoice.")
        lines = {"Müller & Søn": 3000, "Idle Ltd": 0}.get(supplier, 1)
        return f"{supplier}, reading {readings[supplier]}: 1 crate at £9\n" * lines

    tool: Any = copy.copy(read_invoice)
    tool.call = read
    names = ["Müller & Søn", "Lost Ltd", "Idle Ltd", again := about(draw), again]
    calls = [tool_use("read_invoice", {"supplier": name}) for name in names]
    search = web_search("price of a crate", "A crate costs about £9.")
    replies = [
        reply({"type": "redacted_thinking", "data": "c2VhbGVk"}, thinking(), *calls),
        reply(thinking(), *search, tool_use("phone_supplier", {}), calls[-1]),
        reply(text(" Lost Ltd has no invoice. "), text("Every other total is right.\n" * 200)),
        reply(thinking("There is nothing to add.")),
    ]
    job = f"  Audit the invoices from:\n{', '.join(names)}\n"
    answer = " Lost Ltd has no invoice. " + "Every other total is right.\n" * 200
    scenario = workers([job, job], replies, [answer, ""], [tool])
    names_errors = error_names("sent no invoice", "phone_supplier")
    return replace(scenario, facts=[lambda run: names_errors(replace(run, steps=[*run.calls[:3]]))])


def a_worker_with_no_tools(draw: Draw) -> Scenario:
    """A worker has the tools that it is given, even none."""
    said = "I have no way to read that invoice."
    return workers([job_about(draw)], [say(said)], [said], [])


def workers_with_no_answer(draw: Draw) -> Scenario:
    """A truncation or a refusal raises WorkFailed, and runs no tool. An API error rises."""
    replies: list[Line] = [truncated(reads(about(draw))), say("No.", stop_reason="refusal")]
    replies += [say("The total is", stop_reason=reason) for reason in OUT_OF_ROOM]
    replies += [HttpError(529), reads(about(draw)), HttpError(429), HttpError(400)]
    replies += [connection_lost(), timed_out()]
    expect: list[object] = [*[Stage.raised(WorkFailed)] * 4, *[Stage.raised(APIError)] * 5]
    return workers([job_about(draw) for _ in expect], replies, expect)


def a_worker_stops_with(draw: Draw, reason: str = "stop_sequence") -> Scenario:
    """Only `end_turn` gives an answer, and only `tool_use` runs tools. Others raise WorkFailed."""
    first, said = reads(about(draw)), "The total is right."
    last = reply(text(said), *first.blocks[-1:] * (reason != "pause_turn"), stop_reason=reason)
    first = replace(first, blocks=(*first.blocks, text("That should show it.")))
    ending = said if reason == "end_turn" else Stage.raised(WorkFailed)
    scenario = workers([job_about(draw)], [first, last, say("Done.")], [ending])
    advice = {"too-few-calls": "The first reply has a text after its call. Look at every block."}
    scenario = replace(scenario, advice=advice)
    # The runner resumes a paused turn.
    return replace(scenario, calls=2, compare="prefix" if reason == "pause_turn" else "equal")


def a_worker_that_never_answers(draw: Draw) -> Scenario:
    """A worker makes at most MAX_CALLS = 10 calls, and raises WorkFailed if it needs more."""
    once = reads(about(draw))
    twice = replace(once, blocks=(*once.blocks, once.blocks[-1]))
    endless = workers([job_about(draw)], [twice, *[once] * 11], [Stage.raised(WorkFailed)])
    return replace(endless, calls=10)


def an_answer_at_the_last_call(draw: Draw) -> Scenario:
    """The tenth call may give the answer. The next worker has ten calls of its own."""
    jobs = audits(draw, 10, 2)
    answers: list[object] = [job.result.text for job in jobs if isinstance(job.result, Answer)]
    return workers([job.text for job in jobs], [*jobs[0].script, *jobs[1].script], answers)


def three_at_once(draw: Draw) -> Scenario:
    """The jobs' calls are in flight together, and the results are in the order of the jobs."""
    return fanned_out(audits(draw, 2, 2, 2), 3, {})


def slow_replies_and_slow_tools(draw: Draw) -> Scenario:
    """No worker waits for another's tool, and none is given up on for being slow."""
    jobs = audits(draw, 2, 2, 1)
    jobs[2] = replace(jobs[2], script=[reply(thinking())], result=Answer(""))
    order = iter([0, 1, 2, 1, 1, 0, 0])
    beats = beats_for(jobs, 3, lambda _: next(order), slow=True)
    beats.insert(
        2, replace(beats[1], does="wait", why="A slow reply is no failure. Set no time limit.")
    )
    return fanned_out(jobs, 3, {}, beats)


def the_same_job_twice(draw: Draw) -> Scenario:
    """Each job gives its own result, word for word, even a job that is in the list twice."""
    first, other, again = audits(draw, 1, 1, 1)
    jobs = [first, untidy(other), replace(again, text=first.text)]
    advice = {"crash": "`jobs` may be any sequence, and here it is a tuple."}
    return in_rounds([Round(jobs, 3, given_as=tuple)], advice=advice)


def no_jobs(draw: Draw) -> Scenario:
    """No jobs give no results."""
    return fanned_out([], 3, {})


def in_order(scenario: Scenario, jobs: Sequence[Job]) -> Scenario:
    return replace(scenario, facts=[*scenario.facts, begin_in_order([job.text for job in jobs])])


def more_jobs_than_room(draw: Draw) -> Scenario:
    """By default MAX_WORKERS = 3 jobs run at a time. The next begins as soon as one ends."""
    jobs = audits(draw, 1, 1, 2, 1, 1)
    return in_order(fanned_out(jobs, None, {}), jobs)


def another_limit(draw: Draw, limit: int = 4) -> Scenario:
    """`limit` jobs run at a time, and they begin in the order given."""
    jobs = audits(draw, *[1] * (limit + 2))
    return in_order(fanned_out(jobs, limit, {}), jobs)


def a_place_is_kept_through_a_tool(draw: Draw) -> Scenario:
    """A job holds its place from its first call to its last, and so while its tools run."""
    jobs = audits(draw, 2, 1, 2, 1)
    return fanned_out(jobs, 2, {}, beats_for(jobs, 2, min, slow=True))


def one_fan_out_after_another(draw: Draw) -> Scenario:
    """Each call of `fan_out` has its own limit and its own results, even for the same job."""
    a, b, c, d = audits(draw, 1, 1, 1, 1)
    return in_rounds([Round([a, b], 1), Round([replace(c, text=a.text), d], 9)])


def no_room_at_all(draw: Draw, limit: int = 0, jobs: int = 1, budget: bool = False) -> Scenario:
    """A `limit` under 1 would let nothing run. Raise ValueError, and make no call."""
    keeper, texts = Gatekeeper([Beat("start", "", [])]), [job_about(draw)] * jobs
    flags = {"budget": Budget(0, 0)} if budget else {}

    def play(stage: Stage) -> object:
        if not stage.by_hand:
            return None  # The twin has no limit.
        client, fan_out = stage.model.async_client, partial(stage.student.fan_out, **flags)
        return stage.attempt(
            lambda: keeper.play(stage, lambda _: fan_out(client, [], texts, limit)), ValueError
        )

    return Scenario(play=play, replies=[], expect=Stage.raised(ValueError), compare="prefix")


def some_jobs_fail(draw: Draw) -> Scenario:
    """A worker that raises any Exception gives Failed in its own place. The others go on."""
    jobs, why = audits(draw, 2, 2, 1, 1, 1), f"Overloaded (request {draw.randrange(10**6)})"
    bug = f"The reply broke off at byte {draw.randrange(100, 999)}.\nThe rest is lost."
    jobs[1] = failing(jobs[1], HttpError(529, message=why), why)
    jobs[2] = failing(jobs[2], say("No.", stop_reason="refusal"))
    jobs[3] = failing(jobs[3], interrupted(say("Lost."), AnthropicError(bug)), bug)
    return fanned_out(jobs, 2, ESCAPES)


def nearly_every_job_fails(draw: Draw) -> Scenario:
    """Each failure has its own reason, whole. No kind or number of failures stops the rest."""
    statuses = [401, 429, 500, 400, 403, 408, 503, 429, 529, 404]
    *jobs, lost, late, endless, last = audits(draw, *[1] * len(statuses), 1, 1, 11, 1)
    for number, status in enumerate(statuses):
        why = f"Request {number} has failed. " + "Ask support about it. " * 60 + f"Code {status}."
        jobs[number] = failing(jobs[number], HttpError(status, message=why), why)
    jobs.append(failing(lost, connection_lost(), "Connection error"))
    jobs.append(failing(late, timed_out(), "timed out"))
    jobs += [replace(endless, calls=10, result=Failed()), last]
    return fanned_out(jobs, 1, ESCAPES)


def a_worker_says_why(draw: Draw) -> Scenario:
    """The reason in a Failed holds the exception's message, even if that is your own WorkFailed."""
    job, refusal = job_about(draw), say("No.", stop_reason="refusal")

    async def twice(stage: Stage) -> None:
        client, message = stage.model.async_client, ""
        try:
            await stage.code.work(client, [], job)
        except WorkFailed as error:
            message = str(error)
        fan_out = stage.code.fan_out if stage.by_hand else stage.code.one_after_another
        results = stage.returned(await fan_out(client, [], [job]), list)
        reason = str(getattr(results[0], "reason", "")) if results else ""
        # Word by word, since `repr` changes quotes, and a message may hold the reply's id.
        if not all(word in reason for word in re.findall("[A-Za-z]+", message)):
            lost = (
                f"Your `work` raises WorkFailed({message!r}), but the result is {results!r:.200}."
            )
            stage.stop("vague-failure", lost)

    def play(stage: Stage) -> object:
        beats = [Beat("start", "", [job]), Beat("answer", job, [job]), Beat("answer", job, [])]
        return Gatekeeper(beats).play(stage, lambda _: twice(stage))

    return Scenario(play=play, replies={job: [refusal, refusal]}, expect=None, advice=ESCAPES)


def a_bug_in_every_worker(draw: Draw, error: str = "RuntimeError") -> Scenario:
    """Any Exception gives Failed, and not only the API's errors and WorkFailed."""
    why = f"The tool has no definition for version {draw.randrange(2, 99)}"
    kind = {each.__name__: each for each in BUGS}[error]
    why = "" if kind is AssertionError else why  # A bare `assert` gives no message.
    number = [110] if kind is TimeoutError else []  # The system's errors begin with a number.
    tool = broken_tool(kind(*number, why) if why else kind())
    jobs = [replace(job, calls=0, result=Failed(why)) for job in audits(draw, 1, 1, 1)]
    return in_rounds([Round(jobs, 2)], advice=ESCAPES, tool=tool)


def cut_short(jobs: Sequence[Job], limit: int, beats: Sequence[Beat], **flags: object) -> Scenario:
    """A fan-out that is cancelled after these beats."""

    def swallowed(run: Run, finding: Finding) -> Finding | None:
        if finding.cause == "wrong-result" and not run.stopped:
            message = "Your code swallows the cancellation. Its caller must see CancelledError."
            return Finding("swallows-cancellation", message)
        return None

    advice = {
        "deadlock": "Something has swallowed the cancellation, or waits for a cancelled job.",
        "too-many-calls": "No call may be sent after the cancellation. Cancel all your tasks at "
        "once: if one stops first, a job that is waiting takes its place.",
    }
    scenario = fanned_out(jobs, limit, advice, [*beats, Beat("cancel", "", [])], **flags)
    return replace(
        scenario,
        expect=Stage.raised(CancelledError),
        compare="prefix",
        diagnoses=[swallowed, *scenario.diagnoses],
    )


def cancelled(draw: Draw, after: int = 2) -> Scenario:
    """Cancellation stops every worker, begins no other job, and rises as CancelledError."""
    jobs = audits(draw, 2, 2, 1, 2, 1, 1)
    return cut_short(jobs, 3, beats_for(jobs, 3, max)[: 1 + after])


def cancelled_inside_the_tools(draw: Draw) -> Scenario:
    """Cancellation stops a worker's tool too, and `fan_out` ends only when its workers have."""
    # No job waits for room. It would stop at once, and `gather` raises as soon as one task has.
    jobs, order = audits(draw, 2, 2), iter([0, 1])
    beats = beats_for(jobs, 2, lambda running: next(order, running[0]), slow=True)
    return cut_short(jobs, 2, beats[:3])


def cancelled_near_the_end(draw: Draw) -> Scenario:
    """Cancellation rises even when all but one of the jobs have their results."""
    jobs = audits(draw, 1, 1, 1)
    return cut_short(jobs, 2, beats_for(jobs, 2, min)[:-1])


def any_jobs(draw: Draw, size: int) -> list[Job]:
    """Jobs of one to three calls. Some fail, each in its own way."""
    endings: list[Line] = [HttpError(429), HttpError(529), say("No.", stop_reason="refusal")]
    endings.append(truncated(reads(about(draw))))
    return [
        failing(job, draw.choice(endings)) if draw.random() < 0.3 else job
        for job in audits(draw, *(draw.randint(1, 3) for _ in range(size)))
    ]


def generated(draw: Draw, size: int) -> Scenario:
    """In whatever order replies come and tools end, the fan-out follows tasks 1 to 5."""
    jobs, limit = any_jobs(draw, size), draw.randint(2, 4)
    return in_order(
        fanned_out(jobs, limit, {}, beats_for(jobs, limit, draw.choice, slow=True)), jobs
    )


def generated_cancellation(draw: Draw, size: int) -> Scenario:
    """At whatever step it comes, a cancellation stops everything and rises."""
    jobs, limit = any_jobs(draw, size), draw.randint(1, 5)
    beats = beats_for(jobs, limit, draw.choice)
    return cut_short(jobs, limit, beats[: draw.randrange(1, len(beats))])
