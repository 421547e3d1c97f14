"""What a subagent call runs in: its settings, its frame and the inner tool loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from anthropic import Anthropic, APIError, omit

from looplab.given.basics import MAX_TOKENS, MODEL, Tool, Usage
from looplab.given.helpers import answer_tool_calls, text_of, usage_of
from looplab.given.replies import without_blanks
from looplab.given.results import CallFailed

__all__ = ["CURRENT", "Frame", "Settings", "session", "take_reply", "tool_loop"]

# Takes a frame and an `output_config`, or None for a text answer. See `tool_loop`.
Loop = Callable[["Frame", Any], str]


# --8<-- [start:frame]
@dataclass(frozen=True)
class Settings:
    """The five things that a subagent fn can set or inherit."""

    system: str = ""
    model: str = MODEL
    tools: Sequence[Tool] = ()
    max_calls: int = 25  # For one run of the inner loop.
    repairs: int = 3  # For one typed query.


@dataclass
class Frame:
    """One call of a subagent fn, while it runs."""

    client: Anthropic
    loop: Loop
    settings: Settings
    chain: tuple[Callable[..., Any], ...] = ()  # The calls that it is in, itself last.
    history: list[Any] = field(default_factory=list)
    usage: Usage = Usage()


CURRENT: ContextVar[Frame] = ContextVar("CURRENT")
# --8<-- [end:frame]


def tool_loop(frame: Frame, output_config: Any) -> str:
    """Take the frame's conversation to the end of a turn, and return the last reply's text.

    It adds to the frame's history and usage, and leaves a history that can be sent again. An API
    error, the cap, a refusal or a reply cut short raises CallFailed("query"). A typed answer that
    the API itself finds invalid comes back as "", so that `query` asks for a repair.
    """
    settings = frame.settings
    for _ in range(settings.max_calls):
        try:
            reply = frame.client.messages.create(
                model=settings.model,
                max_tokens=MAX_TOKENS,
                system=settings.system or omit,
                tools=[tool.to_dict() for tool in settings.tools] or omit,
                output_config=output_config or omit,
                messages=frame.history,
            )
        except APIError as error:
            raise CallFailed("query", str(error)) from error
        if (answer := take_reply(frame, reply, typed=bool(output_config))) is not None:
            return answer
        try:
            frame.history.append(answer_tool_calls(reply, settings.tools))
        except BaseException:  # Cancel, or Ctrl-C. Leave no call without its result.
            frame.history.pop()
            raise
    raise CallFailed("query", f"The model still wanted tools after {settings.max_calls} calls.")


def take_reply(frame: Frame, reply: Any, *, typed: bool) -> str | None:
    """Bill a reply, and keep it if it is whole. Return its answer, or None if it asks for tools."""
    frame.usage += usage_of(reply)
    if typed and reply.stop_reason == "schema_enforcement_failed":
        return ""
    calls = [block for block in reply.content if block.type == "tool_use"]
    if reply.stop_reason != "end_turn" and not (reply.stop_reason == "tool_use" and calls):
        raise CallFailed("query", f"The model stopped with {reply.stop_reason}, and no answer.")
    if content := without_blanks(reply):
        frame.history.append({"role": "assistant", "content": content})
    return text_of(reply) if reply.stop_reason == "end_turn" else None


@contextmanager
def session(client: Anthropic, loop: Loop = tool_loop, **settings: Any) -> Iterator[Frame]:
    """Make the outermost frame current. Its `usage` ends up as the cost of all that ran in it."""
    frame = Frame(client, loop, Settings(**settings))
    token = CURRENT.set(frame)
    try:
        yield frame
    finally:
        CURRENT.reset(token)
