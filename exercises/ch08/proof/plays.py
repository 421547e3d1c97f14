"""What the scenarios of chapter 8 share: jobs, their scripts, and a fan-out at the gates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from looplab.given.audits import Answer, Failed, Result, invoice_of, read_invoice
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import HttpError, Reply, reply, say, thinking, tool_use

from . import event_loop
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


def failing(job: Job, ending: Line, reason: str = "") -> Job:
    """The job with another last line. Its result's reason must hold `reason`."""
    return replace(job, script=[*job.script[:-1], ending], result=Failed(reason))


def script_for(jobs: Sequence[Job]) -> dict[str, list[Line]]:
    """A spare reply ends each conversation, so that a call too many reaches the gate."""
    lines: dict[str, list[Line]] = {"": []}
    for job in jobs:
        lines.setdefault(job.text, []).extend(job.script)
    return {text: [*script, say("Nobody should ask for this.")] for text, script in lines.items()}


def beats_for(jobs: Sequence[Job], limit: int, pick: Callable[[list[int]], int]) -> list[Beat]:
    """Answer every call. The first `limit` jobs that are unfinished must always be waiting."""
    left = [job.calls for job in jobs]

    def running() -> list[int]:
        return [number for number, calls in enumerate(left) if calls][:limit]

    beats = [Beat("start", "", [jobs[n].text for n in running()])]
    while running():
        chosen = pick(running())
        left[chosen] -= 1
        beats.append(Beat("answer", jobs[chosen].text, [jobs[n].text for n in running()]))
    return beats


def calls_in(beats: Sequence[Beat]) -> int:
    """Those that are answered, and those that are waiting when a cancellation comes."""
    cut_off = len(beats[-2].waiting) if beats[-1].does == "cancel" else 0
    return cut_off + sum(beat.does == "answer" for beat in beats)


def fanned_out(
    jobs: Sequence[Job],
    limit: int | None,
    advice: Mapping[str, str],
    beats: Sequence[Beat] = (),
    **flags: object,
) -> Scenario:
    """Without `beats`, the latest job is answered first. With no limit, the default applies."""
    keeper = Gatekeeper(beats or beats_for(jobs, limit or 3, max))
    texts, limits = [job.text for job in jobs], [limit] if limit else []

    def play(stage: Stage) -> object:
        client, tools = stage.model.async_client, stage.watch([read_invoice])
        if not stage.by_hand:
            return event_loop.run(stage.code.one_after_another(client, tools, texts))
        fan_out = stage.student.fan_out
        results = keeper.play(stage, lambda _: fan_out(client, tools, texts, *limits, **flags))
        for job, result in zip(jobs, results if isinstance(results, list) else [], strict=False):
            _check_reason(stage, job.result, result)
        return results

    return Scenario(
        play=play,
        replies=script_for(jobs),
        calls=calls_in(keeper.beats),
        expect=[job.result for job in jobs],
        align=keeper.in_order_of_arrival,
        advice={"too-many-calls": advice.get("extra-call", ""), **advice},
    )


def _check_reason(stage: Stage, stated: Result, result: object) -> None:
    if not isinstance(result, Failed):
        return
    if not isinstance(reason := result.reason, str):
        stage.stop("vague-failure", "The reason in a Failed is a string, not the exception itself.")
    if not isinstance(stated, Failed):
        message = f"A job should give {type(stated).__name__}, but gives Failed({reason[:100]!r})."
        stage.stop("wrong-result", message)
    if stated.reason not in reason:
        message = f"Your Failed says {reason[:60]!r}, and not what the exception said."
        stage.stop("vague-failure", message)
