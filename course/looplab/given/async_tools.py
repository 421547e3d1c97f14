"""For chapter 8: `answer_tool_calls` again, for tools that have to be awaited."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from anthropic.lib.tools import BetaAsyncFunctionTool
from anthropic.types import Message, MessageParam, ToolResultBlockParam, ToolUseBlock

from looplab.given.helpers import _complaint, _content_of

__all__ = ["AsyncTool", "answer_tool_calls_async"]

# What the SDK's `@beta_async_tool` makes of an `async def`.
AsyncTool: TypeAlias = BetaAsyncFunctionTool[Any]


async def answer_tool_calls_async(reply: Message, tools: Sequence[AsyncTool]) -> MessageParam:
    """Run every tool that a reply asks for, in order, and return the user message of results."""
    calls = [block for block in reply.content if block.type == "tool_use"]
    return {"role": "user", "content": [await _result(call, tools) for call in calls]}


async def _result(call: ToolUseBlock, tools: Sequence[AsyncTool]) -> ToolResultBlockParam:
    result: ToolResultBlockParam = {"type": "tool_result", "tool_use_id": call.id}
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        return {**result, "content": f"There is no tool named {call.name}.", "is_error": True}
    try:
        return {**result, "content": _content_of(await tool.call(call.input))}
    except Exception as error:
        return {**result, "content": _content_of(_complaint(error)), "is_error": True}
