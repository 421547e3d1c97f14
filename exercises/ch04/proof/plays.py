"""What the scenarios of chapter 4 share: a session on each path's loop, two tools and a type."""

import json
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from anthropic import beta_tool
from pydantic import BaseModel

from looplab.given.frames import CURRENT, Frame, session, tool_loop
from looplab.given.results import Cancel
from looplab.proof import Scenario, Stage, contrast, plain
from looplab.scripted import Reply, reply, say, tool_use

from ..with_runner import runner_loop
from .mistakes import IN_A_FN


class Student(Protocol):
    """The student's module, as far as a type checker needs to know it."""

    def subagent(self, **named: Any) -> Callable[[Callable[..., object]], Callable[..., Any]]: ...

    def __getattr__(self, name: str) -> Any: ...


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C. A real one still stops the proof."""


class Count(BaseModel):
    """How many there are."""

    count: int


@beta_tool
def look(place: str) -> str:
    """Look in a place."""
    return f"There is something in the {place}."


@beta_tool
def ask_user() -> str:
    """Ask the user whether to go on."""
    raise Cancel


def looks(place: str) -> Reply:
    return reply(tool_use("look", {"place": place}))


def answer(**fields: object) -> Reply:
    return say(json.dumps(fields))


def back_in(frame: Frame, stage: Stage, ended: str = "has ended") -> None:
    if CURRENT.get() is not frame:
        stage.stop(
            "frame-not-restored",
            f"A call {ended}, but its caller's frame is not the current one again. Reset CURRENT "
            "in `finally`, with the token from this call's `set`.",
        )


class Unmet(BaseException):
    """Carries a finding out of a subagent call, whose line would only mislead."""


def fail(cause: str, message: str) -> NoReturn:
    """End the run with a finding. For a program that `in_session` or `judged` plays."""
    raise Unmet(cause, message)


def require(cause: str, what: str, want: object, got: object) -> None:
    """Fail unless a value is as wanted. `what` says where it came from."""
    if json.dumps(plain(want), sort_keys=True) != json.dumps(plain(got), sort_keys=True):
        fail(cause, contrast(plain(want), plain(got), what))


def judged(play: Callable[[Stage], object]) -> Callable[[Stage], object]:
    """The play, with `fail` and `require` in working order."""

    def judging(stage: Stage) -> object:
        try:
            return play(stage)
        except Unmet as unmet:
            stage.stop(*unmet.args)

    return judging


def decorated(student: Student, stage: Stage, function: Callable[..., object]) -> Any:
    """The function under `@subagent()`, with a word for each layer that lacks its `return`."""
    if not callable(decorate := student.subagent()):
        stage.stop(
            "no-return",
            f"`subagent()` gave {decorate!r}, and must give a decorator. Does `subagent` end by "
            "returning the function that is defined inside it?",
        )
    if not callable(call := decorate(function)):
        stage.stop(
            "no-return",
            f"Your decorator gave {call!r} in place of the function. Its middle layer must end "
            "with a `return` of the innermost function, as in `return call`.",
        )
    return call


def loop_of(stage: Stage) -> Callable[[Frame, Any], str]:
    return tool_loop if stage.by_hand else runner_loop


def in_session(
    program: Callable[[Student, Stage], object], **settings: Any
) -> Callable[[Stage], object]:
    """Play `program(student's module, stage)` in a session on this path's inner loop."""

    def play(stage: Stage) -> object:
        tools = stage.watch(settings.get("tools", ()))
        with session(stage.client, loop_of(stage), **{**settings, "tools": tools}) as outermost:
            result = program(stage.student, stage)
            back_in(outermost, stage)
        if not stage.by_hand and not all(call.by_runner for call in stage.model.calls):
            stage.stop("own-loop", "Your code must call the model through `frame.loop`.")
        return result

    return judged(play)


def without_the_model(
    program: Callable[[Student, Stage], object], expect: object = None, **settings: Any
) -> Scenario:
    """A scenario that makes no call. The runner has no part in it, so it is played only by hand."""
    play = in_session(program, **settings)
    return Scenario(
        lambda stage: play(stage) if stage.by_hand else expect, [], expect, diagnoses=IN_A_FN
    )
