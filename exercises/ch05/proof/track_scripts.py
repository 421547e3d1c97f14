"""The scenarios of chapter 5's tracks. The twin has a run in which nothing goes wrong."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import anthropic
import httpx2
from anthropic import APIConnectionError, APIStatusError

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
    Slept,
    all_sent,
    check_history,
    check_opening,
    ending,
    flags_for,
    mail,
    notice,
    opening,
    without_failed_calls,
    without_the_screen,
)
from .watchers import Tapped

AGAIN = "Send the failed call again as it was. Starting the turn again would repeat its tools."


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C. A real one still stops the proof."""


def with_retries(
    *raises: type[Exception], sdk_retries: int = 0, own: bool = True, also: str = ""
) -> Play:
    """Play `run_turn` with a `sleep` if `own`, and give back its ending, or what it raised."""

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)
        client = stage.client.with_options(max_retries=sdk_retries)
        flags = flags_for(stage, "A" * own + also)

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
    failures = {"cut": "a cut stream", "error": "an overloaded_error event (go by `.type`)"}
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
    lost = reply(text("All sent."))  # The retry brings the same pieces, to be shown again.
    dropped = interrupted(lost, httpx2.ReadError("The connection was reset."))
    script = [error_event(lost, message="Try later."), dropped, reply(mail(draw)), cut(lost)]
    scenario = recovers(script, [0.5, 1, 0.5], "Each new call starts again at the first of WAITS.")
    again = "A retry's reply is shown whole, even the pieces that a failed try had shown."
    return replace(scenario, advice={**scenario.advice, "wrong-display": again})


def no_connection(draw: Draw) -> Scenario:
    """A connection can fail inside `create`, before there is a stream. Retry that too."""

    def play(stage: Stage) -> object:
        def drop(stream: Any) -> None:
            if stage.by_hand and len(stage.model.calls) == 1:
                stream.close()
                raise APIConnectionError(request=httpx2.Request("POST", "/v1/messages"))

        history, client = opening(), Tapped(stage.client, drop) if stage.by_hand else stage.client
        turn = partial(stage.code.run_turn, client, history, TOOLS, stage.show)
        got = stage.attempt(lambda: turn(**flags_for(stage, "A")), APIConnectionError)
        if got == stage.raised(APIConnectionError):
            message = "`client.messages.create` itself raised APIConnectionError, and your code"
            stage.stop("not-retried", f"{message} gives up. That failure is temporary.")
        return ending(stage, got, history)

    return replace(recovers([cut(reply(), after=0)], [0.5], "One try failed."), play=play)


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
    words = "The tool named Overloaded or overloaded_error is not valid."
    failure = error_event(reply(text(notice(draw))), type=type, message=words)
    why = f"This error event ({type}) is no overload, whatever its message says. Go by `.type`."
    return gives_up(failure, [], why)


def a_short_retry_after(draw: Draw) -> Scenario:
    """The time that `retry-after` names replaces the backoff, even if it is shorter."""
    script: list[Reply | HttpError] = [HttpError(429, retry_after=0.25), reply(mail(draw))]
    why = "The server asked for 0.25, for that one wait. The next call goes by WAITS again."
    return recovers([*script, HttpError(529)], [0.25, 0.5], why)


def cut_every_time(draw: Draw) -> Scenario:
    """When the fifth try fails too, let its error rise, with no further wait."""
    failure = cut(reply(text(notice(draw))), after=1)
    why = "Try five times, and wait only between tries. A second turn then has five of its own."

    def twice(stage: Stage) -> object:
        return [with_retries(StreamCut)(stage) for _ in range(1 + stage.by_hand)][-1]

    return replace(gives_up(failure, [0.5, 1, 2, 4] * 2, why), play=twice, calls=10)


def a_client_that_retries_too(draw: Draw) -> Scenario:
    """A real client retries twice by itself. Turn that off, so that five tries are five calls."""
    why = "Your retries multiply the SDK's own. Use client.with_options(max_retries=0)."
    busy, first = HttpError(429, retry_after=0.001), reply(mail(draw))
    return replace(
        gives_up(busy, [0.001] * 5, why),
        play=with_retries(APIStatusError, sdk_retries=2),
        replies=[busy, first, *[busy] * 20],
        runner_replies=[first, reply(text("All sent."))],
        calls=7,
    )


def the_sdk_retries_alone(draw: Draw, also: str = "") -> Scenario:
    """Without `sleep` you make no retries, so leave the client's own as they are."""
    last = all_sent(draw)
    return Scenario(
        play=with_retries(sdk_retries=2, own=False, also=also),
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
        flags = flags_for(stage, "AB" if retrying else "B")

        def send(input: object) -> object:
            mails.append(input)
            if in_mail and len(mails) >= in_mail:
                raise CtrlC if stage.by_hand else InterruptedError
            return send_mail.call(input)

        tools: list[Any] = stage.watch(TOOLS)
        tools[TOOLS.index(send_mail)].call = send

        def turn() -> Any:
            return stage.code.run_turn(client, history, tools, stage.show, **flags)

        if stage.by_hand and stage.attempt(turn, CtrlC) is not None:
            stage.stop("not-interrupted", "With `interruptible`, Ctrl-C must return None at once.")
        check_opening(stage, history, "Ctrl-C came")
        if stage.by_hand and not in_mail:
            check_history(stage, history)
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
        check_history(stage, history)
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
