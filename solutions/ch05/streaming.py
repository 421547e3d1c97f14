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

from looplab.given import MAX_TOKENS, MODEL, Tool, tool_result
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
    inputs: dict[int, str] = defaultdict(str)  # Each tool call's JSON so far, by block.
    for event in events:
        match event.type:
            case "message_start":
                reply = event.message
            case "content_block_start":
                reply.content.append(event.content_block)
                if event.content_block.type == "tool_use":
                    show(Calling(event.content_block.name))
            case "content_block_delta" if event.delta.type == "input_json_delta":
                inputs[event.index] += event.delta.partial_json
            case "content_block_delta":
                _extend(reply.content[event.index], event.delta, show)
            case "message_delta":
                reply.stop_reason = event.delta.stop_reason
                totals = {name: count for name, count in event.usage if count is not None}
                reply.usage = reply.usage.model_copy(update=totals)
            case "message_stop":
                return _with_inputs(reply, inputs)
    raise StreamCut("The stream ended before the reply did.")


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
        client = client.with_options(max_retries=0)  # Or each try here would be three.

    def ask() -> Message:
        with client.messages.create(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=SYSTEM,
            tools=[tool.to_dict() for tool in tools],
            messages=history,
            stream=True,
        ) as events:
            return assemble(events, show)

    try:
        while True:
            reply = _with_retries(ask, show, sleep) if sleep else ask()
            calls = [block for block in reply.content if block.type == "tool_use"]
            if reply.stop_reason != "tool_use" or not calls:
                return reply
            # Every call has an answer before any runs, so the history is valid at every moment.
            results = [_interrupted(call.id) for call in calls]
            history += [
                {"role": "assistant", "content": without_blanks(reply)},
                {"role": "user", "content": results},
            ]
            for place, call in enumerate(calls):
                results[place] = tool_result(call.id, call.name, call.input, tools)
    except KeyboardInterrupt:
        if interruptible:
            return None
        raise


def _extend(block: Any, delta: Any, show: Show) -> None:
    """Add a delta to its text or thinking block."""
    match delta.type:
        case "text_delta":
            block.text += delta.text
            show(Text(delta.text))
        case "thinking_delta":
            block.thinking += delta.thinking
            show(Thought(delta.thinking))
        case "signature_delta":
            block.signature = delta.signature
        case "citations_delta":
            block.citations = [*(block.citations or []), delta.citation]


def _with_inputs(reply: Message, inputs: dict[int, str]) -> Message:
    """Parse the JSON of each call, whether it is to one of our tools or one of the server's."""
    for index, written in inputs.items():
        call: Any = reply.content[index]
        try:
            call.input = json.loads(written or "{}")
        except json.JSONDecodeError:
            if reply.stop_reason == "tool_use":  # Any other reply may end in half a call.
                raise
    return reply


def _with_retries(ask: Callable[[], Message], show: Show, sleep: Sleep) -> Message:
    """The first reply that arrives whole. The last try's error is the caller's."""
    for backoff in WAITS:
        try:
            return ask()
        except (APIError, StreamCut) as error:
            if not _is_temporary(error):
                raise
            seconds = retry_after(error) or backoff
        show(Retrying(seconds))
        sleep(seconds)
    return ask()


def _is_temporary(error: Exception) -> bool:
    """Whether the same call may well succeed in a moment."""
    if not isinstance(error, APIStatusError):
        return isinstance(error, StreamCut | APIConnectionError)
    if error.status_code == 200:  # An error event. The status was sent before it went wrong.
        return error.type in ("overloaded_error", "api_error", "timeout_error")
    out_of_money = error.error_code == "enforced_spend_limit_reached"
    if out_of_money or error.response.headers.get("x-should-retry") == "false":
        return False
    return isinstance(error, RateLimitError | InternalServerError)


def _interrupted(id: str) -> ToolResultBlockParam:
    return {"type": "tool_result", "tool_use_id": id, "content": INTERRUPTED, "is_error": True}
