"""What the scenarios of chapter 8 share: jobs, their scripts, and a fan-out at the gates."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from httpx2 import ReadTimeout

from looplab.given.async_tools import AsyncTool
from looplab.given.audits import Answer, Failed, OverBudget, Result, invoice_of, read_invoice
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import HttpError, Reply, interrupted, reply, say, text, thinking, tool_use

from . import event_loop
from .budgets import books_of
from .diagnoses import tools_ran_once, traffic, wrong_results
from .gates import Beat, Gatekeeper

Line = Reply | HttpError


@dataclass(frozen=True)
class Job:
    """A job, the replies to it, and what must come of it."""

    text: str
    script: Sequence[Line]
    result: Result
    calls: int  # How many of those replies it gets to ask for.


def reads(supplier: str) -> Reply:
    call = tool_use("read_invoice", {"supplier": supplier})
    return reply(thinking("I need to see the invoice."), call)


def audit(draw: Draw, supplier: str, calls: int = 2) -> Job:
    """A job that goes well: it reads the invoice `calls - 1` times, and answers."""
    count, price, total = invoice_of(supplier)
    verdict = "right" if total == count * price else f"wrong, and should be {count * price}"
    said = f"{supplier}'s total is {verdict}. (Ref. {draw.randrange(1000, 9999)})"
    script = [*[reads(supplier)] * (calls - 1), say(said)]
    return Job(f"Audit the invoice from {supplier}.", script, Answer(said), calls)


def audits(draw: Draw, *calls: int) -> list[Job]:
    """A job for each number, which is how many calls it takes."""
    words = draw.words(len(calls))
    return [audit(draw, f"{word.title()} Ltd", n) for word, n in zip(words, calls, strict=True)]


def about(draw: Draw) -> str:
    """A supplier."""
    return f"{draw.word().title()} Ltd"


def failing(job: Job, ending: Line, reason: str = "") -> Job:
    """The job with another last line. Its result's reason must hold `reason`."""
    return replace(job, script=[*job.script[:-1], ending], result=Failed(reason))


def untidy(job: Job) -> Job:
    """A job of one call, whose text and long answer have white space at both ends."""
    halves = " I have checked each line.\n", "This line is right.\n" * 300
    return Job(f" {job.text}\n", [reply(*map(text, halves))], Answer("".join(halves)), 1)


def connection_lost() -> Reply:
    """A call that fails with APIConnectionError, which has no status."""
    return interrupted(say("Lost."), ConnectionResetError("The connection was lost."))


def timed_out() -> Reply:
    """A call that fails with APITimeoutError."""
    return interrupted(say("Late."), ReadTimeout("No reply came."))


def broken_tool(error: Exception) -> AsyncTool:
    """A worker with this tool raises the error before its first call."""

    def to_dict() -> None:
        raise copy.copy(error)

    tool: Any = copy.copy(read_invoice)
    tool.to_dict = to_dict
    return tool  # type: ignore[no-any-return]


def script_for(jobs: Sequence[Job]) -> dict[str, list[Line]]:
    """A spare reply ends each conversation, so that a call too many reaches the gate."""
    lines: dict[str, list[Line]] = {"": []}
    for job in jobs:
        lines.setdefault(job.text, []).extend(job.script)
    return {key: [*script, say("Nobody should ask for this.")] for key, script in lines.items()}


def beats_for(
    jobs: Sequence[Job], limit: int, pick: Callable[[list[int]], int], *, slow: bool = False
) -> list[Beat]:
    """Answer every call. The first `limit` jobs that are unfinished must always be under way."""
    steps = [_steps_of(job, slow) for job in jobs]

    def running() -> list[int]:
        return [number for number, left in enumerate(steps) if left][:limit]

    def then(step: Beat) -> Beat:
        due = [steps[number][0] for number in running()]
        waiting = [each.what for each in due if each.does == "answer"]
        return replace(step, waiting=waiting, reading=[x.what for x in due if x.does == "finish"])

    beats = [then(Beat("start", "", []))]
    while running():
        beats.append(then(steps[pick(running())].pop(0)))
    return beats


def _steps_of(job: Job, slow: bool) -> list[Beat]:
    steps = []
    for line in job.script[: job.calls]:
        steps.append(Beat("answer", job.text, []))
        if slow and isinstance(line, Reply) and line.stop_reason == "tool_use":
            steps.append(Beat("finish", line.blocks[-1]["input"]["supplier"], []))
    return steps


def calls_in(beats: Sequence[Beat]) -> int:
    """Those that are answered, and those that are waiting when a cancellation comes."""
    cut_off = len(beats[-2].waiting) if beats[-1].does == "cancel" else 0
    return cut_off + sum(beat.does == "answer" for beat in beats)


@dataclass(frozen=True)
class Round:
    """One call of `fan_out`. With no limit, the default applies."""

    jobs: Sequence[Job]
    limit: int | None
    flags: Mapping[str, Any] = field(default_factory=dict)
    given_as: Callable[[list[str]], Sequence[str]] = list


def fanned_out(
    jobs: Sequence[Job],
    limit: int | None,
    advice: Mapping[str, str],
    beats: Sequence[Beat] = (),
    **flags: object,
) -> Scenario:
    """Without `beats`, the latest job is answered first."""
    return in_rounds([Round(jobs, limit, flags)], beats, advice)


def in_rounds(
    rounds: Sequence[Round],
    beats: Sequence[Beat] = (),
    advice: Mapping[str, str] | None = None,
    tool: AsyncTool = read_invoice,
) -> Scenario:
    """One fan-out after another, in one process. Their results come in one list."""
    keeper = Gatekeeper(beats or _one_after_another(rounds))
    jobs = [job for each in rounds for job in each.jobs]
    budget = rounds[0].flags.get("budget") if len(rounds) == 1 else None
    if budget:
        keeper.also_check = books_of(budget, keeper)

    async def by_hand(stage: Stage, tools: list[AsyncTool]) -> object:
        client, results = stage.model.async_client, list[object]()
        for each in rounds:
            texts = each.given_as([job.text for job in each.jobs])
            limits = [each.limit] if each.limit else []
            returned = await stage.student.fan_out(client, tools, texts, *limits, **each.flags)
            if list(texts) != [job.text for job in each.jobs]:
                stage.stop("changed-jobs", "Your code changes the caller's list of jobs.")
            if not isinstance(returned, list):
                return returned
            results += returned
        return results

    def play(stage: Stage) -> object:
        if not stage.by_hand:
            client, texts = stage.model.async_client, [job.text for job in jobs]
            return event_loop.run(stage.code.one_after_another(client, stage.watch([tool]), texts))
        slow = any(beat.reading for beat in keeper.beats)
        tools = stage.watch([keeper.slow(tool) if slow else tool])
        results = keeper.play(stage, lambda _: by_hand(stage, tools))
        for job, result in zip(jobs, results if isinstance(results, list) else [], strict=False):
            _check_budget(stage, job, result)
            _check_reason(stage, job.result, result)
        return results

    return Scenario(
        play=play,
        replies=script_for(jobs),
        calls=calls_in(keeper.beats),
        expect=[job.result for job in jobs],
        facts=[tools_ran_once(keeper)],
        align=keeper.in_order_of_arrival,
        diagnoses=[traffic(keeper, budget), wrong_results([job.result for job in jobs])],
        advice=advice or {},
    )


def _one_after_another(rounds: Sequence[Round]) -> list[Beat]:
    beats: list[Beat] = []
    for each in rounds:
        start, *rest = beats_for(each.jobs, each.limit or 3, max)
        beats += [replace(beats.pop(), waiting=start.waiting) if beats else start, *rest]
    return beats


def _check_budget(stage: Stage, job: Job, result: object) -> None:
    """A job is over budget if it needs a call that it may not make, and only then."""
    if isinstance(job.result, OverBudget) and isinstance(result, Failed):
        why = (
            "It needed a call when the budget was spent, which is no failure. If `work` raises an "
            "exception for that, catch it before `except Exception` does."
        )
    elif isinstance(result, OverBudget) and not isinstance(job.result, OverBudget):
        ended = "It has its answer" if isinstance(job.result, Answer) else "It has failed"
        if job.calls < len(job.script):
            ended = "It has made MAX_CALLS calls and still wants tools"
        why = f"{ended}, so it needs no further call. What is left of the budget does not matter."
    else:
        return
    due = "Failed(...)" if isinstance(job.result, Failed) else f"{job.result!r:.60}"
    stage.stop("wrong-result", f"{job.text!r} should give {due}, but gives {result!r:.80}.\n{why}")


def _check_reason(stage: Stage, stated: Result, result: object) -> None:
    if not isinstance(result, Failed):
        return
    if not isinstance(reason := result.reason, str):
        stage.stop("vague-failure", "The reason in a Failed is a string, not the exception itself.")
    if not isinstance(stated, Failed):
        message = f"A job should give {stated!r:.60}, but gives Failed({reason[:200]!r})."
        stage.stop("wrong-result", message)
    # Line by line, since `repr` spells a newline another way.
    if not all(line in reason for line in stated.reason.splitlines()):
        part = "only a part of" if stated.reason[:20] in reason else "and not"
        message = f"Your Failed says {reason[:60]!r}, {part} what the exception said."
        stage.stop("vague-failure", message)
