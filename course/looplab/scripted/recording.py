"""Write what a real server answered as a script file. No header is kept, and so no key."""

import contextlib
import json
import threading
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import from_json

from looplab.files import write_whole
from looplab.scripted.files import FORMAT, REPLY
from looplab.scripted.forms import words_in
from looplab.scripted.replies import Json

# What comes of reading JSON that is not shaped as the API's is.
MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError)
SHORTEST_SECRET = 16  # A key such as "local" is no secret, and may be a word of the conversation.


class Recorder:
    """Keeps `file` whole after every answer, so that a run which is killed loses none."""

    def __init__(self, file: Path, secret: str = "") -> None:
        self.file = file
        self._secret = secret if len(secret) >= SHORTEST_SECRET else ""
        self._asked: dict[int, Json] = {}
        self._answers: dict[int, Json] = {}
        self._overlapped = False
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._answers)

    def asked(self, call: int, messages: list[Json]) -> None:
        """Note a request, whose messages are in normal form."""
        opening = "".join(words_in(message["content"]) for message in messages[:1])
        with self._lock:
            self._asked[call] = {"when": opening, "asked": messages[-1] if messages else None}

    def in_any_order(self) -> None:
        """Say that calls may overlap, so that a replay must tell conversations apart."""
        self._overlapped = True

    def answered(self, call: int, answer: Json) -> None:
        """Note an entry of the file. It replaces an error that the SDK has retried."""
        with self._lock:
            self._overlapped |= call < len(self._asked)
            self._answers[call] = answer
            keyed = self._overlapped and len({each["when"] for each in self._asked.values()}) > 1
            entries = [self._asked[n] | self._answers[n] for n in sorted(self._answers)]
            if not keyed:
                entries = [{k: v for k, v in each.items() if k != "when"} for each in entries]
            whole = json.dumps({"format": FORMAT, "replies": entries}, indent=1, ensure_ascii=False)
            if self._secret:
                whole = whole.replace(json.dumps(self._secret)[1:-1], "[key]")
            write_whole(self.file, f"{whole}\n".encode(errors="backslashreplace"))


def error_entry(status: int, body: bytes) -> Json:
    entry: Json = {"status": status}
    with contextlib.suppress(*MISSHAPEN):
        error = json.loads(body)["error"]
        entry |= {k: error[k] for k in ("type", "message") if isinstance(error.get(k), str)}
        entry |= {"details": dict(error["details"])}
    return entry


def reply_entry(body: bytes, *, streamed: bool) -> Json:
    """The reply in a response's body, as far as it got."""
    message: Json = {"content": [], "fault": "cut", "after": 0}
    if streamed:
        message = _assembled(body)
    else:
        with contextlib.suppress(*MISSHAPEN):
            message = {"content": [], **json.loads(body)}
    return {name: message[name] for name in REPLY if message.get(name) is not None}


def _assembled(stream: bytes) -> Json:
    """`after` counts back from the end, since a replay splits the same blocks in its own way."""
    message: Json = {"usage": {}, "fault": "cut", "after": 0}
    blocks: dict[int, Json] = {}
    inputs: dict[int, str] = {}
    for event in _events(stream):
        with contextlib.suppress(*MISSHAPEN):
            counts = event.get("message", event).get("usage") or {}
            message["usage"] |= {name: n for name, n in counts.items() if n is not None}
            match event["type"]:
                case "message_start" | "content_block_stop":
                    message["after"] = -2
                case "content_block_start":
                    blocks[event["index"]] = dict(event["content_block"])
                    message["after"] = -3
                case "content_block_delta" if event["delta"]["type"] == "input_json_delta":
                    so_far = inputs.get(event["index"], "")
                    inputs[event["index"]] = so_far + event["delta"]["partial_json"]
                case "content_block_delta":
                    _extend(blocks[event["index"]], event["delta"])
                case "message_delta":
                    message |= {**event["delta"], "after": -1}
                case "message_stop":
                    message |= {"fault": None, "after": None}
                case "error":
                    kind = str(event["error"].get("type"))
                    message["fault"] = kind if kind.endswith("_error") else "api_error"
    for index, block in blocks.items():
        if block.get("type") == "tool_use":
            block.setdefault("input", {})
        with contextlib.suppress(*MISSHAPEN):
            block["input"] = dict(from_json(inputs[index], allow_partial=True))
    return {**message, "content": [blocks[index] for index in sorted(blocks)]}


def _events(stream: bytes) -> Iterator[Json]:
    for line in stream.splitlines():
        if line.startswith(b"data:"):
            with contextlib.suppress(ValueError):  # The last line may be cut short.
                yield json.loads(line.removeprefix(b"data:"))


def _extend(block: Json, delta: Json) -> None:
    if delta["type"] == "citations_delta":
        block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        return
    for name, piece in delta.items():
        if name != "type":
            block[name] = (block.get(name) or "") + piece if isinstance(piece, str) else piece
