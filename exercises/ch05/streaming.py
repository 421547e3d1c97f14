"""Chapter 5: streaming and retries.

Lesson: course/docs/chapters/05-streaming-and-retries.md
Proof:  pytest exercises/ch05
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from anthropic import (
    Anthropic,
    APIConnectionError,
    APIError,
    APIStatusError,
    InternalServerError,
    RateLimitError,
)
from anthropic.types import Message, MessageParam, RawMessageStreamEvent, ToolResultBlockParam

from looplab.given import MAX_TOKENS, MODEL, NotStarted, Tool, answer_tool_calls, tool_result
from looplab.given.mailroom import SYSTEM
from looplab.given.replies import without_blanks
from looplab.given.streams import (
    INTERRUPTED,
    Calling,
    Retrying,
    Show,
    StreamCut,
    Text,
    Thought,
    retry_after,
)

WAITS = (0.5, 1, 2, 4)  # Track A: the seconds to wait before each retry of one call.

Sleep = Callable[[float], None]


def assemble(events: Iterable[RawMessageStreamEvent], show: Show) -> Message:
    """Build one reply, with its content, stop reason and usage, from a stream's raw events.

    Before reading the next event, show Text(piece) for a text delta, Thought(piece) for a thinking
    delta, and Calling(name) for the start of a tool call. Pass over events of an unknown type.

    Raises StreamCut if the events end before `message_stop`.
    """
    raise NotStarted("Replace this line with the body of `assemble`.")


def run_turn(
    client: Anthropic,
    history: list[MessageParam],
    tools: Sequence[Tool],
    show: Show,
    *,
    sleep: Sleep | None = None,
    interruptible: bool = False,
) -> Message | None:
    """Stream replies and run their tools. Return the first reply that leaves no tool to run.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions and `history`. Each reply
    whose tools run is added to `history` itself, with its results. Nothing else is, so even after
    a failed call the caller has a history that can be sent again.

    Track A: with `sleep`, retry a call whose failure is temporary, once for each of WAITS.
    Track B: with `interruptible`, Ctrl-C returns None, and `history` keeps the results so far.
    """
    if sleep:
        raise NotStarted("Track A: make `sleep` work.")
    if interruptible:
        raise NotStarted("Track B: make `interruptible` work.")
    raise NotStarted("Replace this line with the body of `run_turn`.")
