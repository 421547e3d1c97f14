"""One spelling for requests that mean the same to the API."""

from collections.abc import Iterator
from typing import Any

from looplab.scripted.replies import Json, text

# These change how a reply is delivered or billed, and not what the model reads.
DELIVERY = ("stream", "cache_control")
DEFAULTS: Json = {"tools": [], "system": [], "output_config": {}, "tool_choice": {"type": "auto"}}
BLOCK_DEFAULTS: Json = {"is_error": False, "citations": [], "caller": {"type": "direct"}}


def normal_request(body: Json) -> Json:
    """The request with all content as blocks, and with no nulls, defaults or cache marks."""
    request = _said(body)
    request["messages"] = [normal_message(message) for message in body["messages"]]
    request["system"] = _blocks(body.get("system") or [])
    request["tools"] = [_said(tool, {"type": "custom"}) for tool in body.get("tools") or []]
    request["output_config"] = _said(body.get("output_config") or {})
    return _said(request, DEFAULTS)


def normal_message(message: Json) -> Json:
    """The message with its content as a list of blocks."""
    return {**_said(message), "content": _blocks(message.get("content", ""))}


def merged(messages: list[Json]) -> list[Json]:
    """Normal messages with each run of one role joined into one turn, as the API joins them."""
    turns: list[Json] = []
    for message in messages:
        if turns and turns[-1]["role"] == message["role"]:
            turns[-1]["content"] = turns[-1]["content"] + message["content"]
        else:
            turns.append(dict(message))
    return turns


def blocks_in(messages: list[Json], kind: str) -> Iterator[Json]:
    """Every block of one type in normal messages."""
    return (block for message in messages for block in message["content"] if block["type"] == kind)


def words_in(blocks: list[Json]) -> str:
    """The text blocks, joined."""
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def _blocks(content: str | list[Json]) -> list[Json]:
    if isinstance(content, str):
        return [text(content)] if content else []
    return [_block(block) for block in content]


def _block(block: Json) -> Json:
    normal = _said(block, BLOCK_DEFAULTS)
    if block["type"] == "tool_result":
        normal["content"] = _blocks(block.get("content") or [])
    return normal


def _said(fields: Json, defaults: dict[str, Any] | None = None) -> Json:
    """The fields that say something. Shallow, since a null inside a tool's input is data."""
    return {
        key: value
        for key, value in fields.items()
        if value is not None and key not in DELIVERY and value != (defaults or {}).get(key)
    }
