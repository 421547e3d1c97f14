"""The edges of both tracks, alone and together. Each docstring is its scenario's rule."""

from dataclasses import replace
from typing import Any

import httpx2
from anthropic import APIConnectionError, APIStatusError

from looplab.given.mailroom import TOOLS
from looplab.given.streams import Retrying, StreamCut
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import (
    HttpError,
    Reply,
    cut,
    error_event,
    interrupted,
    redacted_thinking,
    reply,
    text,
    thinking,
    tool_use,
    truncated,
)

from .plays import all_sent, ending, mail, notice, opening, shown_at_once, without_failed_calls
from .scripts import any_reply
from .track_scripts import (
    CtrlC,
    ctrl_c_in_a_tool,
    gives_up,
    not_retried,
    recovers,
    stopped_in_a_tool,
    told_interrupted,
    waits,
    with_ctrl_c,
    with_retries,
)

Line = Reply | HttpError
REAL_SERVER = 'See "On a real server" in the lesson.'


def _failures(draw: Draw) -> list[Line]:
    """One temporary failure of each kind, at any point of its stream."""
    lost = reply(text("Sending."), mail(draw))
    return [
        HttpError(draw.choice([429, 500, 503, 529])),
        cut(lost, after=draw.randrange(15)),
        error_event(lost, after=draw.randrange(15)),
        interrupted(lost, httpx2.ReadError("The connection was reset."), after=draw.randrange(15)),
        interrupted(lost, httpx2.ReadTimeout("Nothing came."), after=0),
    ]


def the_server_names_its_time(draw: Draw) -> Scenario:
    """Wait for just as long as `retry_after` says, whatever the status or the try."""
    long = draw.randint(4000, 9000)
    timeout = interrupted(reply(text("Sending.")), httpx2.ReadTimeout("Nothing came."), after=0)
    script: list[Line] = [
        HttpError(503, retry_after=long),
        timeout,
        HttpError(529, retry_after=1.5),
    ]
    why = f"Try 1 is told to wait {long}, try 2 times out, and try 3 is told to wait 1.5."
    return recovers(script, [long, 1, 1.5], why)


def a_page_from_a_proxy(draw: Draw) -> Scenario:
    """Retry a 429 or a status from 500 up, whatever the body of the response holds."""
    fact = (
        "Here a proxy answers with a web page, and not with the API's JSON. So `error.type` is "
        "None, and `error.body` is no dict. Go by `error.status_code`, or by the error's class."
    )

    def went_by_the_body(run: Run, finding: Finding) -> Finding | None:
        found = not_retried(run, finding) or finding
        at_fault = found.cause in ("not-retried", "crash")
        return replace(found, message=f"{found.message}\n{fact}") if at_fault else None

    script = [HttpError(status, body=f"<h1>Error {status}</h1>") for status in (502, 429)]
    return replace(recovers(script, [0.5, 1], fact), diagnoses=[went_by_the_body])


def a_date_for_a_time(draw: Draw) -> Scenario:
    """`retry-after` may be a date. One that has gone by leaves the backoff in place."""
    return replace(
        recovers([HttpError(429, retry_after="Thu, 01 Jan 2015 00:00:00 GMT")], [0.5], ""),
        beyond_contract="A real `retry-after` header can hold a date, which your code trips over. "
        f"`retry_after(error)` reads both forms. {REAL_SERVER}",
    )


def a_different_failure_each_time(draw: Draw, last: str = "lost connection") -> Scenario:
    """Failures of every kind share one call's five tries. The error that rises is the last one."""
    status, cut_short, overloaded, lost, _ = _failures(draw)
    script, kind, seconds = {
        "lost connection": ([status, cut_short, overloaded, status, lost], APIConnectionError, 4),
        "status 400": ([cut_short, HttpError(400)], APIStatusError, 1),
    }[last]
    why = f"Try {seconds + 1} ends in a {last}, which must rise as it is, with no further wait."
    first = reply(mail(draw))
    return replace(
        gives_up(status, [0.5, 1, 2, 4][:seconds], why),
        play=with_retries(kind),
        replies=[first, *script, *[status] * 9],
        runner_replies=[first, reply(text("All sent."))],
        calls=seconds + 2,
        expect=Stage.raised(kind),
        advice={
            **dict.fromkeys(["wrong-waits", "too-many-calls", "crash", "wrong-type"], why),
            "lost-history": "A mail went, and then an error rose. The history must keep that mail.",
        },
    )


def a_whole_reply_is_no_failure(draw: Draw) -> Scenario:
    """Only a failed call is retried. A tool's error, or a reply that stops early, is not one."""
    words, why = notice(draw), "No call failed here, so there is nothing to retry."
    return Scenario(
        play=with_retries(),
        replies=[reply(tool_use("send_fax", {})), truncated(reply(text(words), mail(draw)))],
        expect=[words, "max_tokens"],
        facts=[waits(), shown_at_once],
        advice={"too-many-calls": why, "wrong-waits": why},
    )


def a_bug_is_not_retried(draw: Draw, kind: str = "ValueError") -> Scenario:
    """What is not in the table rises at once: a bug in `show`, and without the flag, Ctrl-C."""
    error = {"ValueError": ValueError, "OSError": BrokenPipeError, "KeyboardInterrupt": CtrlC}[kind]

    def broken_screen(event: object) -> None:
        if type(event).__name__ == "Text":
            raise error

    def play(stage: Stage) -> object:
        flags = {"sleep": lambda time: None} if stage.by_hand else {}
        turn = stage.code.run_turn
        return stage.attempt(
            lambda: turn(stage.client, opening(), TOOLS, broken_screen, **flags), error
        )

    name = kind if error is CtrlC else error.__name__
    why = f"`show` raised {name}, which is not a failure to retry. Let it rise."
    return Scenario(
        play=play,
        replies=[reply(text(notice(draw)))],
        expect=Stage.raised(error),
        together_with="A" if error is CtrlC else "",
        advice={"too-many-calls": why, "wrong-result": why},
    )


def generated_failures(draw: Draw, size: int) -> Scenario:
    """Whichever calls fail, and wherever, the turn ends as if none had. No tool runs twice."""
    script: list[Line] = []
    seconds: list[float] = []
    for number in range(size + 1):
        failures = draw.sample(_failures(draw), draw.randint(1, size))
        script += [*failures, any_reply(draw, 2)] if number < size else failures
        seconds += [0.5, 1, 2, 4][: len(failures)]
    # The tool calls of a lost reply take no id away from those that the runner gets too.
    script = [_with_ids(each, number) for number, each in enumerate(script)]
    scenario = recovers(script, seconds, "Each new call starts again at the first of WAITS.")
    return replace(scenario, play=with_retries(sdk_retries=2))


def _with_ids(line: Line, number: int) -> Line:
    if isinstance(line, HttpError):
        return line
    blocks = [
        {**block, "id": f"toolu_{number}_{place}"} if block["type"] == "tool_use" else block
        for place, block in enumerate(line.blocks)
    ]
    return replace(line, blocks=tuple(blocks))


def more_that_is_temporary(draw: Draw) -> Scenario:
    """An `error` event of the type `api_error` or `timeout_error` is temporary too."""
    lost = reply(text(notice(draw)))
    script = [error_event(lost, type=each) for each in ("api_error", "timeout_error")]
    return replace(
        recovers(script, [0.5, 1], ""),
        beyond_contract="A real stream can break off with an `api_error` or a `timeout_error` "
        f"event. Both are temporary, and your code does not retry them. {REAL_SERVER}",
    )


def no_use_waiting(draw: Draw, sign: str = "error_code") -> Scenario:
    """A 429 for a spending cap, or any status with `x-should-retry: false`, is not temporary."""
    capped = HttpError(429, details={"error_code": "enforced_spend_limit_reached"})
    told = HttpError(500, headers={"x-should-retry": "false"})
    return replace(
        gives_up(capped if sign == "error_code" else told, [], ""),
        beyond_contract="A real server can say that waiting will not help, with a 429 for a "
        "spending cap or the header `x-should-retry: false`. Your code retries all the same. "
        f"{REAL_SERVER}",
    )


def ctrl_c_in_a_later_reply(draw: Draw) -> Scenario:
    """After Ctrl-C, every call that finished keeps its own result, even an error or a repeat."""
    same, teams, last = mail(draw), tool_use("list_teams", {}), all_sent(draw)
    calls = tool_use("send_fax", {}), tool_use("list_teams", {"all": 1}), teams, same, same, same
    later = reply(thinking(), redacted_thinking(), text("And again."), *calls, text("There."))

    def play(stage: Stage) -> object:
        ended = with_ctrl_c(in_mail=3)(stage)
        results = stage.model.calls[-1].request["messages"][-1]["content"]
        if "interrupted" in str(results[0]):
            message = "A call had failed before Ctrl-C came. It keeps its own error result."
            stage.stop("false-error", message)
        return ended

    return replace(
        ctrl_c_in_a_tool(draw),
        play=play,
        replies=[reply(same), later, reply(text(last))],
        facts=[told_interrupted],
        expect=[last, "end_turn"],
    )


def only_ctrl_c_is_caught(draw: Draw) -> Scenario:
    """With `interruptible` and no Ctrl-C, a turn is as it always was: it ends, or raises."""
    last = all_sent(draw)

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)

        def turn() -> Any:
            flags = {"interruptible": True} if stage.by_hand else {}
            return stage.code.run_turn(stage.client, history, tools, stage.show, **flags)

        for kind in (StreamCut, SystemExit) if stage.by_hand else ():
            if stage.attempt(turn, kind) != stage.raised(kind):
                message = f"Your code swallows {kind.__name__}. Catch only KeyboardInterrupt."
                stage.stop("hidden-error", message)
        return ending(stage, turn(), history)

    lost, same = reply(text("Sending.")), mail(draw)
    first = reply(thinking(), same, tool_use("send_fax", {}), same, text("There."))
    answer = reply(text(last), mail(draw), stop_reason="max_tokens")
    return Scenario(
        play=play,
        replies=[first, cut(lost), interrupted(lost, SystemExit()), answer],
        runner_replies=[first, answer],
        facts=[shown_at_once],
        advice={
            "lost-history": "An error rose, and the caller tried again with `history`.",
            "too-many-calls": "A reply that stops with max_tokens ends a turn.",
        },
        align=without_failed_calls,
        expect=[last, "max_tokens"],
    )


def a_tool_that_exits(draw: Draw) -> Scenario:
    """In a tool, too, `interruptible` catches KeyboardInterrupt and nothing else."""
    why = "A tool raised SystemExit, and your code swallows it. Catch only KeyboardInterrupt."
    return Scenario(
        play=lambda stage: stopped_in_a_tool(stage, opening(), SystemExit, interruptible=True),
        replies=[reply(mail(draw))],
        expect=Stage.raised(SystemExit),
        advice={"wrong-result": why, "too-many-calls": why},
    )


def the_history_after_ctrl_c_rises(draw: Draw) -> Scenario:
    """Even when Ctrl-C rises from a tool, `history` holds no call that lacks its result."""

    def play(stage: Stage) -> object:
        stopped_in_a_tool(stage, history := opening(), CtrlC)
        return not stage.by_hand or history[-1]["role"] == "user"

    return Scenario(
        play=play,
        replies=[reply(mail(draw))],
        expect=True,
        beyond_contract="When Ctrl-C rises from a tool, your `history` ends with a reply whose "
        "calls have no results, and the API refuses that. Add a reply and its results in one "
        f"step. {REAL_SERVER}",
    )


def ctrl_c_while_retrying(draw: Draw, during: str = "a wait") -> Scenario:
    """With `sleep` and `interruptible`, Ctrl-C ends the turn at once, wherever it comes."""
    first, last = reply(mail(draw)), all_sent(draw)
    broken: list[Line] = [HttpError(529)] * (4 if during == "the fifth try" else 1)
    if during in ("a stream", "the fifth try"):
        broken.append(interrupted(reply(text("Sending.")), CtrlC()))

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)

        def sleep(seconds: float) -> None:
            if during == "a wait":
                raise CtrlC

        def show(event: object) -> None:
            if during == "the showing of Retrying" and isinstance(event, Retrying):
                raise CtrlC
            stage.show(event)

        def turn() -> Any:
            flags = {"sleep": sleep, "interruptible": True} if stage.by_hand else {}
            return stage.code.run_turn(stage.client, history, tools, show, **flags)

        if stage.by_hand and (got := stage.attempt(turn, CtrlC)) is not None:
            did = "lets it rise" if got == stage.raised(CtrlC) else "goes on with the turn"
            message = f"Ctrl-C came during {during}, and your code {did}. It must return None."
            stage.stop("not-interrupted", message)
        return ending(stage, turn(), history)

    return Scenario(
        play=play,
        replies=[first, *broken, reply(text(last))],
        runner_replies=[first, reply(text(last))],
        align=without_failed_calls,
        expect=[last, "end_turn"],
        together_with="A",
    )


def ctrl_c_in_a_tool_after_a_retry(draw: Draw) -> Scenario:
    """With `sleep` and `interruptible`, a call is retried, and Ctrl-C in a tool is answered."""
    scenario = ctrl_c_in_a_tool(draw)
    assert isinstance(scenario.replies, list)
    why = "With `interruptible`, too, turn the SDK's own retries off, and wait as Track A says."
    return replace(
        scenario,
        play=with_ctrl_c(in_mail=2, retrying=True),
        replies=[HttpError(529, retry_after=0.001), *scenario.replies],
        facts=[*scenario.facts, waits(0.001)],
        advice={**scenario.advice, "wrong-waits": why},
        runner_replies=scenario.replies,
        align=without_failed_calls,
        together_with="A",
    )


def ctrl_c_in_a_wait_without_the_flag(draw: Draw) -> Scenario:
    """Without `interruptible`, Ctrl-C during a wait rises, and the call is not made again."""

    def sleep(seconds: float) -> None:
        raise CtrlC

    def play(stage: Stage) -> object:
        flags = {"sleep": sleep} if stage.by_hand else {}
        turn = stage.code.run_turn
        return stage.attempt(
            lambda: turn(stage.client, opening(), TOOLS, stage.show, **flags), CtrlC
        )

    why = "Ctrl-C came during the wait, and your code swallows it."
    return replace(
        gives_up(HttpError(529), [], why),
        play=play,
        facts=[],
        together_with="A",
        expect=Stage.raised(CtrlC),
        advice={"too-many-calls": why, "wrong-result": why},
    )
