"""The twin: one streamed turn on the SDK's tool runner, with the conversation in memory."""

from collections.abc import Callable
from typing import Any

from anthropic import Anthropic
from anthropic.types.beta import BetaMessage

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.given.chats import SYSTEM


# --8<-- [start:turn]
def turn(client: Anthropic, history: list[Any], text: str, show: Callable[[str], None]) -> str:
    history.append({"role": "user", "content": text})
    runner = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=SYSTEM,
        messages=history,
        tools=[],
        stream=True,
        thread=False,
        run_tools_eagerly=False,
    )
    for stream in runner:  # With no tools to run, there is one pass.
        for piece in stream.text_stream:
            show(piece)
        reply = stream.get_final_message()
    history += _worth_keeping(reply)
    return text_of(reply)
    # --8<-- [end:turn]


def _worth_keeping(reply: BetaMessage) -> list[Any]:
    """The reply as a message, or nothing if it would spoil the requests that follow."""
    if reply.stop_reason in (None, "refusal") or not text_of(reply).strip():
        return []
    blocks = [block for block in reply.content if block.type != "text" or block.text.strip()]
    return [{"role": "assistant", "content": blocks}]
