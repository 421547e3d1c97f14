"""What the scenarios of chapter 4 share: a session on each path's loop, two tools and a type."""

import json
from collections.abc import Callable
from typing import Any, Protocol

from anthropic import beta_tool
from pydantic import BaseModel

from looplab.given.frames import CURRENT, Frame, session, tool_loop
from looplab.given.results import Cancel
from looplab.proof import Stage
from looplab.scripted import Reply, reply, say, tool_use

from ..with_runner import runner_loop


class Student(Protocol):
    """The student's module, as far as a type checker needs to know it."""

    def subagent(self, **named: Any) -> Callable[[Callable[..., object]], Callable[..., Any]]: ...

    def __getattr__(self, name: str) -> Any: ...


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


def back_in(frame: Frame, stage: Stage) -> None:
    if CURRENT.get() is not frame:
        message = "A call has ended, but its frame is still current. Reset CURRENT in `finally`."
        stage.stop("frame-not-restored", message)


def in_session(
    program: Callable[[Student, Stage], object], **settings: Any
) -> Callable[[Stage], object]:
    """Play `program(student's module, stage)` in a session on this path's inner loop."""

    def play(stage: Stage) -> object:
        loop = tool_loop if stage.by_hand else runner_loop
        tools = stage.watch(settings.get("tools", ()))
        with session(stage.client, loop, **{**settings, "tools": tools}) as outermost:
            result = program(stage.student, stage)
            back_in(outermost, stage)
        if not stage.by_hand and not all(call.by_runner for call in stage.model.calls):
            stage.stop("own-loop", "Your code must call the model through `frame.loop`.")
        return result

    return play
