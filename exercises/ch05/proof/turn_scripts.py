"""The edges of `run_turn`. Each docstring is the rule that its scenario tests."""

from dataclasses import replace
from typing import Any

import httpx2
from anthropic import APIConnectionError, APIStatusError, beta_tool

from looplab.given.mailroom import TOOLS
from looplab.given.streams import Show
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import (
    HttpError,
    Reply,
    interrupted,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
)

from .plays import (
    EARLY_STOPS,
    all_sent,
    check_opening,
    ending,
    flags_for,
    mail,
    notice,
    opening,
    whole_turn,
    without_failed_calls,
    without_the_screen,
)
from .watchers import Tapped


@beta_tool
def address_book() -> str:
    """List everyone who can be written to."""
    return "".join(f" Room {number}: Zoë\n" for number in range(4000))


def a_busy_turn(draw: Draw) -> Scenario:
    """Send the whole history and every result as they are, and run every call, even a repeat."""
    once, last = mail(draw), all_sent(draw)
    earlier = [
        {"role": role, "content": f"{words} {number}."}
        for number in range(30)
        for role, words in (("user", "Write to room"), ("assistant", "I have written to room"))
    ]

    def play(stage: Stage) -> object:
        history: list[Any] = [*earlier, *opening()]
        endings = []
        for tools in ([*TOOLS, address_book], []):  # The second turn has no tools.
            got = stage.code.run_turn(stage.client, history, stage.watch(tools), stage.show)
            if getattr(got, "stop_reason", None) == "tool_use":
                message = "Your code returns a reply that stops with tool_use and holds calls."
                why = "A text may follow them: look at every block."
                why = why if tools else "Go on even if `tools` is empty, or every call fails."
                stage.stop("tool-not-run", f"{message} {why}")
            endings.append(ending(stage, got, history))
            history = opening()
        return endings

    wrong = [tool_use("send_fax", {}), tool_use("send_mail", {"to": "sales"})]
    return Scenario(
        play=play,
        replies=[
            reply(thinking(), once, once, tool_use("address_book", {}), text(" And then: ")),
            reply(redacted_thinking(), *wrong, once, *[tool_use("list_teams", {})] * 9),
            reply(text(last), text(" Goodbye.")),
            reply(wrong[0]),
            reply(stop_reason="refusal"),
        ],
        expect=[[f"{last} Goodbye.", "end_turn"], ["", "refusal"]],
    )


def a_long_turn(draw: Draw) -> Scenario:
    """This loop has no cap. It goes on for as long as the model asks for tools."""
    last = all_sent(draw)
    return Scenario(
        play=whole_turn(),
        replies=[*[reply(tool_use("list_teams", {}))] * 26, reply(text(last))],
        # Only the count is in question, so the runner goes round once.
        runner_replies=[reply(tool_use("list_teams", {})), reply(text(last))],
        align=lambda run: replace(run, steps=list(run.calls[:2])),
        compare="prefix",
        expect=[last, "end_turn"],
        advice=dict.fromkeys(
            ["too-few-calls", "crash", "wrong-type", "kept-last-reply"],
            "The model asks for the same tool 26 times here, and your loop must go on each time.",
        ),
    )


def a_call_that_fails(draw: Draw, how: str = "status 529") -> Scenario:
    """Without `sleep`, an error rises at once. `history` keeps all that came before that call."""
    first, last = reply(mail(draw)), all_sent(draw)
    lost = interrupted(reply(mail(draw)), httpx2.ReadError("The connection was reset."))
    failure, kind = (HttpError(529), APIStatusError) if "529" in how else (lost, APIConnectionError)
    at_once = [failure] if "529" in how else []  # The turn's very first call fails too.

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)

        def turn() -> Any:
            return stage.code.run_turn(stage.client, history, tools, stage.show)

        for _ in range(len(at_once) + 1 if stage.by_hand else 0):
            if stage.attempt(turn, kind) != stage.raised(kind):
                message = (
                    f"A call failed ({how}), and without `sleep`, `run_turn` must let that rise."
                )
                stage.stop("hidden-error", message)
            check_opening(stage, history, "A call failed")
        return ending(stage, turn(), history)

    script: list[Reply | HttpError] = [*at_once, first, failure, reply(text(last))]
    return Scenario(
        play=play,
        replies=script,
        runner_replies=[first, reply(text(last))],
        align=without_failed_calls,
        expect=[last, "end_turn"],
        advice={"lost-history": "A call failed, and the caller tried again with `history`."},
    )


def whatever_ends_a_turn(draw: Draw, tracks: str = "") -> Scenario:
    """Go on only when the stop reason is `tool_use` and there is a call. Return any other reply."""
    words, call = text(notice(draw)), tool_use("list_teams", {})
    endings = [
        reply(text(" "), words),
        reply(),
        *(reply(stop_reason=reason) for reason in ("tool_use", "pause_turn")),
        *(reply(call, stop_reason=reason) for reason in ("end_turn", *EARLY_STOPS)),
    ]
    earlier = [{"role": role, "content": "Good morning."} for role in ("user", "assistant")]

    def play(stage: Stage) -> object:
        history, tools, streams = [*earlier, *opening()], stage.watch(TOOLS[:1]), list[Any]()
        if not stage.by_hand:
            return bool(stage.code.run_turn(stage.client, history, tools, stage.show))

        def check(calls: int) -> None:
            if stage.run.tools or len(stage.model.calls) > calls:
                last = endings[calls - 1]
                holds = "a call" if call in last.blocks else "no call"
                does = "runs its tool" if stage.run.tools else "calls the model again"
                message = f"A reply stopped with {last.stop_reason} and holds {holds}. Your code"
                stage.stop("too-many-calls", f"{message} {does}. It must return that reply.")

        client, flags, number = Tapped(stage.client, streams.append), flags_for(stage, tracks), 0
        stage.before_call(lambda _: check(number))
        for number in range(1, len(endings) + 1):
            got = stage.code.run_turn(client, history, tools, stage.show, **flags)
            check(number)
            ending(stage, got, history)
        _check_closed(stage, streams, "after its reply has been read")
        return True

    return Scenario(
        play=play,
        replies=[*endings, reply(words)],
        runner_replies=endings[:1],
        calls=len(endings),
        align=lambda run: replace(run, steps=list(run.calls[:1])),
        expect=True,
    )


def _check_closed(stage: Stage, streams: list[Any], when: str) -> None:
    if any(not stream.response.is_closed for stream in streams if hasattr(stream, "response")):
        stage.stop(
            "stream-left-open",
            f"Your code leaves a stream open {when}. Write "
            "`with client.messages.create(...) as events:`, which always closes it.",
        )


def _all_closed(stage: Stage, show: Show, when: str) -> object:
    streams: list[Any] = []  # Python would close a stream that was simply dropped.
    client = Tapped(stage.client, streams.append) if stage.by_hand else stage.client
    history, turn = opening(), stage.code.run_turn
    got = stage.attempt(lambda: turn(client, history, TOOLS, show), BrokenPipeError)
    _check_closed(stage, streams, when)
    return got if got == stage.raised(BrokenPipeError) else ending(stage, got, history)


def every_stream_is_closed(draw: Draw) -> Scenario:
    """Use each stream in a `with`, so that its connection is closed."""
    last = all_sent(draw)
    return Scenario(
        play=lambda stage: _all_closed(stage, stage.show, "after its reply has been read"),
        replies=[reply(tool_use("list_teams", {})), reply(text(last))],
        expect=[last, "end_turn"],
    )


def closed_after_an_error(draw: Draw) -> Scenario:
    """A stream is closed even if an error stops the reading of it."""

    def broken_screen(event: object) -> None:
        raise BrokenPipeError("The terminal has gone.")

    return Scenario(
        play=lambda stage: _all_closed(stage, broken_screen, "when `show` raises"),
        replies=[reply(text(notice(draw)))],
        expect=Stage.raised(BrokenPipeError),
        beyond_contract="When `show` raises in the middle of a reply, your `run_turn` leaves the "
        "stream open, and a real server goes on writing to it. A `with` would close it. See "
        '"On a real server" in the lesson.',
    )


def blank_text_beside_a_call(draw: Draw) -> Scenario:
    """The API refuses blank text, even its own. Leave such a block out of the history."""
    call, last = mail(draw), all_sent(draw)
    return Scenario(
        play=whole_turn(),
        replies=[reply(thinking(), text("\n\n"), call), say(last)],
        runner_replies=[reply(thinking(), call), say(last)],
        align=without_the_screen,
        expect=[last, "end_turn"],
        beyond_contract="A real reply can hold a text block that is only white space. Your "
        '`run_turn` sends it back, which the API refuses. See "On a real server" in the lesson.',
    )
