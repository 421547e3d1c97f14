"""Thinking signatures that tie a block to all that came before it, with no state kept.

A signature seals the block's words and its prefix, less any earlier thinking. It also names the
thinking block before it. So thinking may be dropped from the start of a history or from its end,
but not from between two blocks that stay. Last come a mark for a paused turn, and a checksum.
"""

import hashlib
import json
import re

from looplab.scripted.forms import normal_message
from looplab.scripted.replies import Json

SIGNED_IN = {"thinking": "signature", "redacted_thinking": "data"}
OURS = re.compile(r"sig_(?P<seal>\w{12})(?P<previous>\w{4})(?P<paused>[01])\w{3}", re.ASCII)
THE_APIS = re.compile(r"[A-Za-z0-9+/]{32,}={0,2}")  # Only the API can check these, so they pass.
FIRST = "0000"


class Signed:
    """Checks the thinking of a normal request, and can then sign the reply to it."""

    def __init__(self, request: Json) -> None:
        self.forged = False  # Whether any signature is one that nobody wrote.
        self.moved: list[str] = []  # The path of each block whose words or prefix have changed.
        loaded = [tool for tool in request.get("tools", []) if not tool.get("defer_loading")]
        self._prefix = hashlib.sha256()
        self._since: list[object] = [[request.get("system"), loaded]]  # Not yet in the prefix.
        self._previous: str | None = None
        for number, message in enumerate(request["messages"]):
            for index, block in enumerate(message["content"]):
                if block["type"] not in SIGNED_IN:
                    self._since.append([message["role"], block])
                elif not self._fits(block):
                    self.moved.append(f"messages.{number}.content.{index}")

    def sign(self, content: list[Json], *, paused: bool) -> None:
        """Sign the thinking blocks of the reply. Scripted `data` stays as it is."""
        turn = normal_message({"role": "assistant", "content": content})
        for block, normal in zip(content, turn["content"], strict=True):
            if block["type"] == "text" and not block["text"].strip():
                continue  # It cannot be sent back, so no signature may depend on it.
            if block["type"] not in SIGNED_IN:
                self._since.append(["assistant", normal])
            elif "data" not in block or str(block["data"]).startswith("sig_"):
                seal = self._seal(block)
                signature = _signature(seal, self._previous or FIRST, str(int(paused)))
                block[SIGNED_IN[block["type"]]], self._previous = signature, seal[:4]

    def _fits(self, block: Json) -> bool:
        signature = _signature_of(block)
        ours = OURS.fullmatch(signature)
        if not ours or signature != _signature(*ours.groups()):
            the_apis = block["type"] == "redacted_thinking" or THE_APIS.fullmatch(signature)
            self.forged |= signature.startswith("sig_") or not the_apis
            return True
        # The oldest block that is left may still name one before it.
        follows = self._previous in (None, ours["previous"])
        self._previous = ours["seal"][:4]
        return follows and ours["seal"] == self._seal(block)

    def _seal(self, block: Json) -> str:
        self._prefix.update(b"".join(map(_bytes, self._since)))
        self._since.clear()
        signed = self._prefix.copy()
        signed.update(_bytes(block.get("thinking")))
        return signed.hexdigest()[:12]


def ends_paused(message: Json) -> bool:
    """Whether an assistant message shows, by itself, that the model stopped to carry on later."""
    last = message["content"][-1]["type"] if message["content"] else ""
    if last in ("server_tool_use", "mcp_tool_use", "compaction") or last.endswith("_tool_result"):
        return True
    thoughts = [block for block in message["content"] if block["type"] in SIGNED_IN]
    ours = OURS.fullmatch(_signature_of(thoughts[-1])) if thoughts else None
    return bool(ours and ours["paused"] == "1")


def _signature(seal: str, previous: str, paused: str) -> str:
    fields = f"sig_{seal}{previous}{paused}"
    return fields + hashlib.sha256(fields.encode()).hexdigest()[:3]


def _signature_of(block: Json) -> str:
    return str(block.get(SIGNED_IN[block["type"]], ""))


_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def _bytes(value: object) -> bytes:
    return _sorted_json(value).encode("ascii")
