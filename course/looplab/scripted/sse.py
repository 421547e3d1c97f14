"""A message as server-sent events, in pieces that respect no word, token or character."""

import json
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from looplab import quick_json
from looplab.scripted.messages import half_of_input
from looplab.scripted.replies import Json, Reply

PIECES = 4
ENDING = ("stop_reason", "stop_sequence", "stop_details")


def events_for(reply: Reply, message: Json, random: Random) -> list[Json]:
    """The stream's events, as far as the reply's fault lets it get."""
    opening: Json = {"content": [], **dict.fromkeys(ENDING)}
    usage = message["usage"]
    events: list[Json] = [
        {
            "type": "message_start",
            "message": {**message, **opening, "usage": {**usage, "output_tokens": 1}},
        }
    ]
    for index, block in enumerate(message["content"]):
        cut_short = reply.truncated and index == len(reply.blocks) - 1
        start, deltas = _in_pieces(block, reply.blocks[index] if cut_short else None, random)
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append(
        {
            "type": "message_delta",
            "delta": {name: message[name] for name in ENDING},
            "usage": {"output_tokens": usage["output_tokens"]},
        }
    )
    events.append({"type": "message_stop"})
    if reply.fault is None:
        return events
    events = events[: _midway(events) if reply.fault.after is None else reply.fault.after]
    kind = reply.fault.error_type
    words = "Overloaded" if kind == "overloaded_error" else "The script breaks this stream."
    error = {"type": kind, "message": reply.fault.message or words}
    return [*events, {"type": "error", "error": error}] if reply.fault.how == "error" else events


def chunks_of(event: Json, random: Random) -> Iterator[bytes]:
    """One event's frame in two chunks, split anywhere, even inside a character."""
    frame = f"event: {event['type']}\ndata: ".encode() + quick_json.dumps(event) + b"\n\n"
    split = random.randrange(1, len(frame))
    yield frame[:split]
    yield frame[split:]


def _in_pieces(block: Json, uncut: Json | None, random: Random) -> tuple[Json, list[Json]]:
    def deltas(kind: str, field: str, whole: str) -> list[Json]:
        return [{"type": kind, field: piece} for piece in _split(whole, random)]

    match block["type"]:
        case "text":
            cited = [
                {"type": "citations_delta", "citation": c} for c in block.get("citations") or []
            ]
            start = {**block, "text": "", **({"citations": []} if cited else {})}
            return start, [*cited, *deltas("text_delta", "text", block["text"])]
        case "thinking":
            signature = {"type": "signature_delta", "signature": block["signature"]}
            thoughts = deltas("thinking_delta", "thinking", block["thinking"])
            return {**block, "thinking": "", "signature": ""}, [*thoughts, signature]
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            whole = json.dumps(block["input"], ensure_ascii=False) if block["input"] else ""
            sent = half_of_input(uncut) if uncut else whole
            empty = {"type": "input_json_delta", "partial_json": ""}
            pieces = deltas("input_json_delta", "partial_json", sent)
            return {**block, "input": {}}, [empty, *pieces]
        case "compaction":
            return {"type": "compaction", "content": None}, [{**block, "type": "compaction_delta"}]
    return block, []


def _split(whole: str, random: Random) -> list[str]:
    if not whole:
        return []
    cuts = sorted(random.sample(range(1, len(whole)), min(PIECES, len(whole)) - 1))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]


def _midway(events: list[Json]) -> int:
    """How many events come before the middle of the last block."""
    deltas = [n for n, event in enumerate(events) if event["type"] == "content_block_delta"]
    last = [n for n in deltas if events[n]["index"] == events[deltas[-1]]["index"]]
    return last[len(last) // 2] if last else 1
