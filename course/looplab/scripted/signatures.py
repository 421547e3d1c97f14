"""Thinking signatures that tie a block to all that came before it, with no state kept.

A signature seals the block's words and its prefix, less any earlier thinking. It also names the
thinking block before it. So thinking may be dropped from the start of a history or from its end,
but not from between two blocks that stay. Last come a mark for a paused turn, and a checksum.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from looplab.scripted.forms import normal_message
from looplab.scripted.replies import Json

SIGNED_IN = {"thinking": "signature", "redacted_thinking": "data"}
OURS = re.compile(r"sig_(?P<seal>\w{12})(?P<previous>\w{4})(?P<paused>[01])\w{3}")
THE_APIS = re.compile(r"[A-Za-z0-9+/]{32,}={0,2}")  # Only the API can check these, so they pass.
FIRST = "0000"


class Unfit(NamedTuple):
    """A thinking block that fails its check."""

    message: int
    block: int
    forged: bool  # Whether the signature itself is wrong, and not just out of place.


def sign(content: list[Json], request: Json, *, paused: bool) -> None:
    """Sign the thinking blocks of a reply to a normal request. Scripted `data` stays as it is."""
    if not any(block["type"] in SIGNED_IN for block in content):
        return
    turn = normal_message({"role": "assistant", "content": content})
    messages, previous = [*request["messages"], turn], FIRST
    for number, index, block, seal in _seals({**request, "messages": messages}):
        if number == len(messages) - 1 and "data" not in block:
            block = content[index]
            block[SIGNED_IN[block["type"]]] = _signature(seal, previous, str(int(paused)))
        if ours := OURS.fullmatch(_signature_of(block)):
            previous = ours["seal"][:4]


def unfit(request: Json) -> list[Unfit]:
    """The thinking blocks of a normal request that are not as and where they were written."""
    found, previous = [], None
    for number, index, block, seal in _seals(request):
        signature = _signature_of(block)
        ours = OURS.fullmatch(signature)
        if ours and signature == _signature(*ours.groups()):
            # The oldest block that is left may still name one before it.
            if ours["seal"] != seal or previous not in (None, ours["previous"]):
                found.append(Unfit(number, index, forged=False))
            previous = ours["seal"][:4]
        elif signature.startswith("sig_") or not ("data" in block or THE_APIS.fullmatch(signature)):
            found.append(Unfit(number, index, forged=True))
    return found


def ends_paused(message: Json) -> bool:
    """Whether an assistant message shows, by itself, that the model stopped to carry on later."""
    last = message["content"][-1]["type"] if message["content"] else ""
    if last in ("server_tool_use", "mcp_tool_use", "compaction") or last.endswith("_tool_result"):
        return True
    thoughts = [block for block in message["content"] if block["type"] in SIGNED_IN]
    ours = OURS.fullmatch(_signature_of(thoughts[-1])) if thoughts else None
    return bool(ours and ours["paused"] == "1")


def _seals(request: Json) -> Iterator[tuple[int, int, Json, str]]:
    """Each thinking block, after its place and before the seal that is right for that place."""
    loaded = [tool for tool in request.get("tools", []) if not tool.get("defer_loading")]
    prefix = hashlib.sha256(_bytes([request.get("system"), loaded]))
    for number, message in enumerate(request["messages"]):
        for index, block in enumerate(message["content"]):
            if block["type"] in SIGNED_IN:
                signed = prefix.copy()
                signed.update(_bytes(block.get("thinking")))
                yield number, index, block, signed.hexdigest()[:12]
            else:
                prefix.update(_bytes([message["role"], block]))


def _signature(seal: str, previous: str, paused: str) -> str:
    fields = f"sig_{seal}{previous}{paused}"
    return fields + hashlib.sha256(fields.encode()).hexdigest()[:3]


def _signature_of(block: Json) -> str:
    return str(block.get(SIGNED_IN[block["type"]], ""))


_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def _bytes(value: object) -> bytes:
    return _sorted_json(value).encode("ascii")
