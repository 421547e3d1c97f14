"""Chapters 9 and 10: the loop of chapter 2, ready made, since their work is in the tools."""

from collections.abc import Sequence
from typing import Any

from anthropic import Anthropic
from anthropic.types import MessageParam

from looplab.given.basics import MAX_TOKENS, MODEL, Tool
from looplab.given.helpers import answer_tool_calls, text_of

__all__ = ["work"]

MAX_CALLS = 20


def work(client: Anthropic, system: str, tools: Sequence[Tool], prompt: str) -> str:
    """Run the model's tool calls until it stops or has been called 20 times. Give its last text."""
    history: list[MessageParam] = [{"role": "user", "content": prompt}]
    definitions: list[Any] = [tool.to_dict() for tool in tools]
    for _ in range(MAX_CALLS):
        reply = client.messages.create(
            model=MODEL, max_tokens=MAX_TOKENS, system=system, tools=definitions, messages=history
        )
        if reply.stop_reason != "tool_use":
            break
        history.append({"role": "assistant", "content": reply.content})
        history.append(answer_tool_calls(reply, tools))
    return text_of(reply)
