"""Turn a scripted reply into the message that the API would send for one request."""

import json

from pydantic_core import from_json

from looplab import quick_json
from looplab.scripted.forms import words_in
from looplab.scripted.replies import Json, Reply
from looplab.scripted.signatures import Signed

CHARACTERS_PER_TOKEN = 4
PAUSES = ("pause_turn", "compaction")


def message_for(reply: Reply, request: Json, number: int, signed: Signed) -> Json:
    """The reply as a message. `number` tells it from the script's other replies."""
    content = quick_json.loads(json.dumps(reply.blocks).encode())
    if reply.truncated and content:
        content[-1] = _halved(content[-1])
    signed.sign(content, paused=reply.stop_reason in PAUSES)
    estimate = {"input_tokens": tokens_in(request), "output_tokens": _tokens(content)}
    unexplained = {"type": "refusal", "category": None, "explanation": None}
    usual = unexplained if reply.stop_reason == "refusal" else {}
    return {
        "id": f"msg_{number:02}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": content,
        "stop_reason": reply.stop_reason,
        "stop_sequence": reply.stop_sequence,
        "stop_details": {**usual, **(reply.stop_details or {})} or None,
        "usage": {**estimate, **(reply.usage or {})},
    }


def stopped_early(reply: Reply, sequences: list[str]) -> Reply:
    """The reply as far as the first of a request's `stop_sequences` that its text holds."""
    for index, block in enumerate(reply.blocks):
        words = block["text"] if block["type"] == "text" else ""
        if found := [each for each in sequences if each and each in words]:
            first = min(found, key=words.index)
            blocks = (*reply.blocks[:index], {**block, "text": words[: words.index(first)]})
            return Reply(blocks, "stop_sequence", reply.usage, reply.fault, stop_sequence=first)
    return reply


def half_of_input(block: Json) -> str:
    """The first half of a tool call's input, as unfinished JSON."""
    whole = json.dumps(block["input"], ensure_ascii=False)
    return whole[: len(whole) // 2]


def _halved(block: Json) -> Json:
    if isinstance(block.get("input"), dict):
        return {**block, "input": from_json(half_of_input(block), allow_partial=True)}
    if block["type"] not in ("text", "thinking"):
        return block
    words = block[block["type"]]
    return {**block, block["type"]: words[: (len(words) + 1) // 2]}


def tokens_in(request: Json) -> int:
    """An estimate of the input tokens of a normal request."""
    blocks = [block for message in request["messages"] for block in message["content"]]
    tools = len(json.dumps(request.get("tools", []))) // CHARACTERS_PER_TOKEN
    return tools + _tokens(request.get("system", []) + blocks)


def _tokens(blocks: list[Json]) -> int:
    """A rough count. An error result counts as empty, so that its wording moves no figure."""
    characters = 0
    for block in blocks:
        if block["type"] != "tool_result":
            characters += len(str(block.get("input", block.get(block["type"], ""))))
        elif not block.get("is_error"):
            characters += len(words_in(block["content"]))
    return len(blocks) + characters // CHARACTERS_PER_TOKEN
