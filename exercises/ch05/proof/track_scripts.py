"""The scenarios of chapter 5's tracks. The twin has a run in which nothing goes wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import anthropic
import httpx2
from anthropic import APIStatusError

from looplab.given.mailroom import TOOLS, send_mail
from looplab.given.streams import INTERRUPTED, Retrying, StreamCut
from looplab.proof import Draw, Fact, Finding, Run, Scenario, Stage, contrast, error_names, plain
from looplab.scripted import (
    HttpError,
    Reply,
    blocks_in,
    cut,
    error_event,
    interrupted,
    reply,
    text,
    words_in,
)

from .plays import (
    Play,
    all_sent,
    check_history,
    check_opening,
    ending,
    mail,
    notice,
    opening,
    without_failed_calls,
    without_the_screen,
)
from .watchers import Tapped

AGAIN = "Send the failed call again as it was. Starting the turn again would repeat its tools."


@dataclass(frozen=True)
class Slept:
    """Stands on the screen for a call of `sleep`, which takes no time here."""

    seconds: float


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C. A real one still stops the proof."""


def with_retries(*raises: type[Exception], sdk_retries: int = 0, own: bool = True) -> Play:
    """Play `run_turn` with a `sleep` if `own`, and give back its ending, or what it raised."""

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)
        client = stage.client.with_options(max_retries=sdk_retries)
        flags = {"sleep": lambda time: stage.show(Slept(time))} if own and stage.by_hand else {}

        def turn() -> object:
            last = stage.code.run_turn(client, history, tools, stage.show, **flags)
            if client.max_retries != sdk_retries:
                message = "Your code changes the caller's client. `with_options` makes a copy."
                stage.stop("changed-client", message)
            return ending(stage, last, history)

        ended = stage.attempt(turn, *raises)
        if stage.by_hand:
            check_history(stage, history)
        return ended

    return play


def waits(*seconds: float) -> Fact:
    """The loop waits just so long, and says so before each wait."""

    def fact(run: Run) -> Finding | None:
        told = [each.value for each in run.shown if each.kind in ("Retrying", "Slept")]
        slept = [each.value["seconds"] for each in run.shown if each.kind == "Slept"]
        if slept != list(seconds):
            return Finding("wrong-waits", contrast(list(seconds), slept, "The list of waits"))
        if told != plain([kind(each) for each in seconds for kind in (Retrying, Slept)]):
            return Finding("silent-wait", "Show Retrying(seconds) once before each wait.")
        return None

    return fact


def not_retried(run: Run, finding: Finding) -> Finding | None:
    """Names the mistake, if the code ended on a failure that it should have retried."""
    ended = finding.cause in ("crash", "wrong-waits", "too-few-calls", "wrong-type")
    if not (ended and run.calls and (fault := run.calls[-1].fault)):
        return None
    rose = re.search(r"raised (\w*Error|StreamCut)", finding.message)
    if finding.cause == "crash" and not (rose and rose[1] in (*dir(anthropic), "StreamCut")):
        return None
    failures = {"cut": "a cut stream", "error": "an overloaded_error event"}
    failure = (
        f"status {fault}"
        if fault.isdigit()
        else failures.get(fault, "a connection that broke or timed out")
    )
    tries = len(list(takewhile(lambda call: call.fault, reversed(run.calls))))
    return Finding(
        "not-retried",
        f"Your code gives up at {failure}, on try {tries} of that call. The failure is temporary, "
        "and every call has five tries of its own.",
        len(run.calls),
    )


def recovers(script: Sequence[Reply | HttpError], seconds: Sequence[float], why: str) -> Scenario:
    """A scenario that must end as it would have with no failure, after these waits."""
    last = reply(text("All sent."))
    return Scenario(
        play=with_retries(),
        replies=[*script, last],
        runner_replies=[*(x for x in script if isinstance(x, Reply) and not x.fault), last],
        align=without_failed_calls,
        expect=["All sent.", "end_turn"],
        facts=[waits(*seconds)],
        advice={"lost-history": AGAIN, "wrong-waits": why},
        diagnoses=[not_retried],
    )


def a_busy_server(draw: Draw) -> Scenario:
    """Retry a 429 or a status from 500 up. Wait as `retry-after` says, or else by WAITS."""
    asked = draw.randint(5, 30)
    script = [HttpError(529), HttpError(429, retry_after=asked), HttpError(500)]
    why = "Retry number n waits for the nth of WAITS, unless `retry-after` names a time."
    return recovers(script, [0.5, asked, 2], why)


def a_bad_line(draw: Draw) -> Scenario:
    """Retry a cut stream, a lost connection and an overloaded_error event. No tool runs twice."""
    lost = reply(text(notice(draw)))
    dropped = interrupted(lost, httpx2.ReadError("The connection was reset."))
    script = [error_event(lost), dropped, reply(mail(draw)), cut(lost)]
    return recovers(script, [0.5, 1, 0.5], "Each new call starts again at the first of WAITS.")


def lucky_the_last_time(draw: Draw) -> Scenario:
    """Four waits make five tries, and the fifth counts like any other."""
    first, second = (
        [*map(HttpError, each)] for each in ([501, 502, 503, 504], [599, 429, 429, 520])
    )
    script: list[Reply | HttpError] = [*first, reply(mail(draw)), *second]
    return recovers(script, [0.5, 1, 2, 4] * 2, "Each call waits once for each of WAITS.")


def gives_up(failure: Reply | HttpError, seconds: Sequence[float], why: str) -> Scenario:
    """A scenario in which every call fails alike, and the error must rise after these waits."""
    is_cut = isinstance(failure, Reply) and failure.fault and failure.fault.how == "cut"
    raises = StreamCut if is_cut else APIStatusError
    return Scenario(
        play=with_retries(raises),
        replies=[failure] * 20,
        runner_replies=[reply(text("All sent."))],
        calls=len(seconds) + 1,
        align=without_failed_calls,
        compare="prefix",
        expect=Stage.raised(raises),
        facts=[waits(*seconds)],
        advice={"wrong-waits": why, "too-many-calls": why},
    )


def a_bad_request(draw: Draw, status: int = 400) -> Scenario:
    """A 400, or any other 4xx but 429, would only fail again. Let it rise at once."""
    failure = HttpError(status, retry_after=1, message="The list is overloaded: 529 tools of 500.")
    why = f"Never retry a {status}, whatever its message or its headers say: it will fail again."
    return gives_up(failure, [], why)


def an_error_event_that_will_not_pass(draw: Draw, type: str = "invalid_request_error") -> Scenario:
    """An `error` event that is no overload is not in the table of retries. Let it rise."""
    failure = error_event(reply(text(notice(draw))), type=type)
    return gives_up(failure, [], f"This error event ({type}) is no overload, so let it rise.")


def a_short_retry_after(draw: Draw) -> Scenario:
    """The time that `retry-after` names replaces the backoff, even if it is shorter."""
    return recovers([HttpError(429, retry_after=0.25)], [0.25], "The server asked for 0.25.")


def cut_every_time(draw: Draw) -> Scenario:
    """When the fifth try fails too, let its error rise, with no further wait."""
    failure = cut(reply(text(notice(draw))), after=1)
    return gives_up(failure, [0.5, 1, 2, 4], "Try five times, and wait only between tries.")


def a_client_that_retries_too(draw: Draw) -> Scenario:
    """A real client retries twice by itself. Turn that off, so that five tries are five calls."""
    why = "Your retries multiply the SDK's own. Use client.with_options(max_retries=0)."
    scenario = gives_up(HttpError(429, retry_after=0.001), [0.001] * 4, why)
    return replace(scenario, play=with_retries(APIStatusError, sdk_retries=2))


def the_sdk_retries_alone(draw: Draw) -> Scenario:
    """Without `sleep` you make no retries, so leave the client's own as they are."""
    last = all_sent(draw)
    return Scenario(
        play=with_retries(sdk_retries=2, own=False),
        replies=[HttpError(429, retry_after=0.001), reply(text(last))],
        expect=[last, "end_turn"],
        advice={"crash": "Without `sleep`, leave the client's own retries on."},
    )


def with_ctrl_c(*, in_mail: int | None = None, retrying: bool = False) -> Play:
    """Play a turn that is interrupted, and then carry on from the history that it leaves.

    Ctrl-C comes from the script, or while a mail is being sent. On the twin's path there is none,
    and the mails from that one on fail in the ordinary way.
    """

    def play(stage: Stage) -> object:
        history, mails = opening(), []
        client = stage.client.with_options(max_retries=2) if retrying else stage.client
        more = {"sleep": lambda time: stage.show(Slept(time))} if retrying else {}

        def send(input: object) -> object:
            mails.append(input)
            if in_mail and len(mails) >= in_mail:
                raise CtrlC if stage.by_hand else InterruptedError
            return send_mail.call(input)

        tools: list[Any] = stage.watch(TOOLS)
        tools[TOOLS.index(send_mail)].call = send

        def turn(**flags: object) -> Any:
            return stage.code.run_turn(client, history, tools, stage.show, **flags)

        if (
            stage.by_hand
            and stage.attempt(lambda: turn(interruptible=True, **more), CtrlC) is not None
        ):
            stage.stop("not-interrupted", "With `interruptible`, Ctrl-C must return None at once.")
        check_opening(stage, history, "Ctrl-C came")
        if in_mail and stage.by_hand and len(mails) > in_mail:
            stage.stop("not-interrupted", "Your code went on running tools after Ctrl-C.")
        return ending(stage, stage.attempt(turn, CtrlC), history)

    return play


def told_interrupted(run: Run) -> Finding | None:
    """Each error result for a mail says just INTERRUPTED."""
    messages = run.calls[-1].request["messages"] if run.calls else []
    mails = [call["id"] for call in blocks_in(messages, "tool_use") if call["name"] == "send_mail"]
    for result in blocks_in(messages, "tool_result"):
        said = words_in(result["content"])
        if result["tool_use_id"] in mails and result.get("is_error") and said != INTERRUPTED:
            what = "The content of an interrupted call's result must be INTERRUPTED. It"
            return Finding("vague-error", contrast(INTERRUPTED, said, what))
    return None


def ctrl_c_in_a_tool(draw: Draw, mail_number: int = 2) -> Scenario:
    """After Ctrl-C, finished calls keep their results, and the rest are answered as INTERRUPTED."""
    last = all_sent(draw)
    return Scenario(
        play=with_ctrl_c(in_mail=mail_number),
        replies=[reply(mail(draw), mail(draw), mail(draw)), reply(text(last))],
        expect=[last, "end_turn"],
        facts=[told_interrupted, error_names("interrupted")],
        advice={
            "unanswered-call": "Ctrl-C came while tools were running. Every call needs a result.",
            "lost-history": "Ctrl-C came while tools were running. The model must hear what ran.",
            "false-error": "That call had finished before Ctrl-C, so it keeps its result.",
        },
    )


def ctrl_c_in_a_stream(draw: Draw, after: int | None = None) -> Scenario:
    """A reply that Ctrl-C breaks off stays out of the history, and none of its tools run."""
    earlier, last = [reply(mail(draw))] if after != 0 else [], all_sent(draw)
    return Scenario(
        play=with_ctrl_c(),
        replies=[*earlier, interrupted(reply(mail(draw)), CtrlC(), after=after), reply(text(last))],
        runner_replies=[*earlier, reply(text(last))],
        align=without_failed_calls,
        expect=[last, "end_turn"],
    )


def ctrl_c_before_the_stream_opens(draw: Draw) -> Scenario:
    """Ctrl-C can come on any line, such as while `create` waits for the server to answer."""

    def press(stream: Any) -> None:
        stream.close()
        raise CtrlC

    def play(stage: Stage) -> object:
        client, turn, show = Tapped(stage.client, press), stage.code.run_turn, stage.show
        history = opening()
        if not stage.by_hand:
            turn(stage.client, history, TOOLS, show)
        elif stage.attempt(lambda: turn(client, history, TOOLS, show, interruptible=True), CtrlC):
            message = "Ctrl-C came inside `client.messages.create`, before there was a stream. "
            stage.stop("not-interrupted", f"{message}`run_turn` must return None then too.")
        check_opening(stage, history, "Ctrl-C came during the turn's first call")
        return None

    return Scenario(play, [reply(text(notice(draw)))], expect=None, align=without_the_screen)


def stopped_in_a_tool(
    stage: Stage, history: list[Any], error: type[BaseException], **flags: bool
) -> object:
    """Play a turn whose mail raises this error, and give back what comes of it."""

    def stopped(input: object) -> object:
        raise error

    tools: list[Any] = stage.watch(TOOLS)
    tools[TOOLS.index(send_mail)].call = stopped
    turn, flags = stage.code.run_turn, flags if stage.by_hand else {}
    return stage.attempt(lambda: turn(stage.client, history, tools, stage.show, **flags), error)


def ctrl_c_in_a_tool_without_the_flag(draw: Draw) -> Scenario:
    """Without `interruptible`, Ctrl-C rises from a tool, as it does from a stream."""
    why = "Your code swallows Ctrl-C though `interruptible` is off."
    return Scenario(
        play=lambda stage: stopped_in_a_tool(stage, opening(), CtrlC),
        replies=[reply(mail(draw))],
        expect=Stage.raised(CtrlC),
        advice={"wrong-result": why, "too-many-calls": why},
    )


def ctrl_c_is_not_always_caught(draw: Draw) -> Scenario:
    """`interruptible` catches KeyboardInterrupt and nothing else. Without it, that rises too."""

    def play(stage: Stage) -> object:
        def turn(**flags: bool) -> object:
            flags = flags if stage.by_hand else {}
            return stage.code.run_turn(stage.client, opening(), TOOLS, stage.show, **flags)

        return [
            stage.attempt(lambda: turn(interruptible=True), APIStatusError),
            stage.attempt(turn, CtrlC),
        ]

    return Scenario(
        play=play,
        replies=[HttpError(529), interrupted(reply(text(notice(draw))), CtrlC())],
        expect=[Stage.raised(APIStatusError), Stage.raised(CtrlC)],
        advice={"wrong-result": "Catch Ctrl-C only when `interruptible`, and no other error."},
    )
