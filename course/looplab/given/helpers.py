"""What chapters 1 and 2 teach, ready made for the chapters that only need it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.types import Message, MessageParam, ToolResultBlockParam
from anthropic.types.beta import BetaMessage

from looplab.given.basics import Tool, Usage

_RESULT_BLOCKS = ("text", "image", "document", "search_result", "tool_reference")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # As in a file name that is not UTF-8.


def text_of(reply: Message | BetaMessage) -> str:
    """All of a reply's text, without its thinking and its tool calls."""
    return "".join(block.text for block in reply.content if block.type == "text")


def usage_of(reply: Message | BetaMessage) -> Usage:
    """The tokens that one reply cost."""
    used = reply.usage
    return Usage(
        input=used.input_tokens,
        output=used.output_tokens,
        cache_read=used.cache_read_input_tokens or 0,
        cache_write=used.cache_creation_input_tokens or 0,
    )


def answer_tool_calls(reply: Message | BetaMessage, tools: Sequence[Tool]) -> MessageParam:
    """Run every tool that a reply asks for, and return the user message of results."""
    results = [
        tool_result(block.id, block.name, block.input, tools)
        for block in reply.content
        if block.type == "tool_use"
    ]
    return {"role": "user", "content": results}


def tool_result(id: str, name: str, input: object, tools: Sequence[Tool]) -> ToolResultBlockParam:
    """Run one tool call. An unknown tool, or one that raises, gives an error result.

    The result's content is a string, or a list if the tool returned content blocks.
    """
    result: ToolResultBlockParam = {"type": "tool_result", "tool_use_id": id}
    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        return {**result, "content": f"There is no tool named {name}.", "is_error": True}
    try:
        return {**result, "content": _content_of(tool.call(input))}
    except Exception as error:
        return {**result, "content": _content_of(_complaint(error)), "is_error": True}


def _complaint(error: Exception) -> object:
    """What to tell the model of an exception. Never nothing: the API refuses an empty error."""
    if isinstance(error, ToolError) and error.content and not isinstance(error.content, str):
        return error.content
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _content_of(output: object) -> Any:
    """Content blocks as they are, and anything else as text that a request can hold."""
    if isinstance(output, Iterator):
        output = list(output)
    if isinstance(output, list | tuple) and all(
        isinstance(block, dict) and block.get("type") in _RESULT_BLOCKS for block in output
    ):
        return list(output)
    return _HALF_A_CHARACTER.sub("\ufffd", str(output))
