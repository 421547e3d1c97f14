"""The requests that the Messages API refuses with a 400. No rule here is the course's own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from looplab.scripted.forms import blocks_in, merged
from looplab.scripted.replies import Json
from looplab.scripted.signatures import ends_paused, unfit

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
SETTINGS: dict[str, type] = {
    "tools": list,
    "tool_choice": dict,
    "output_config": dict,
    "stop_sequences": list,
}
REQUIRED: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str, "signature": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
    "redacted_thinking": {"data": str},
    "server_tool_use": {"id": str, "name": str, "input": dict},
    "mcp_tool_use": {"id": str, "name": str, "input": dict},
}


@dataclass(frozen=True)
class Refusal:
    """A broken rule: its name, and what was wrong in plain words."""

    rule: str
    why: str


def malformed(body: Any) -> Refusal | None:
    """Why the body is not a request at all, if it is not."""
    return next((Refusal("malformed", why) for why in _shape_problems(body)), None)


def refusal(request: Json, *, may_resume: bool = False) -> Refusal | None:
    """The first rule that a normal request breaks. `may_resume` follows a paused turn."""
    turns = merged(request["messages"])
    broken = chain(
        _tool_names(request.get("tools", [])),
        _empty(request["messages"]),
        _pairing(turns),
        _prefill(request["messages"][-1], may_resume),
        _thinking(request),
    )
    return next(broken, None)


def _shape_problems(body: Any) -> Iterator[str]:
    if not isinstance(body, dict):
        yield f"the body must be a JSON object, but is {body!r:.60}."
    if not isinstance(body.get("messages"), list) or not body["messages"]:
        yield "`messages` must be a list with at least one message."
    for name, kind in SETTINGS.items():
        if body.get(name) is not None and not isinstance(body[name], kind):
            yield f"`{name}` must be a {kind.__name__}, but is {body[name]!r:.60}."
    if not all(isinstance(tool, dict) for tool in body.get("tools") or []):
        yield "each entry of `tools` must be a tool's definition, as `tool.to_dict()` gives it."
    yield from _content_problems(body.get("system") or "", "`system`")
    for number, message in enumerate(body["messages"], 1):
        if not isinstance(message, dict):
            yield f"message {number} must have a `role` and `content`, but is {message!r:.60}."
        if (role := message.get("role")) not in ("user", "assistant", "system"):
            yield f"message {number} has the role {role!r}. Use 'user' or 'assistant'."
        yield from _content_problems(message.get("content"), f"the content of message {number}")


def _content_problems(content: Any, where: str) -> Iterator[str]:
    if isinstance(content, str):
        return
    if not isinstance(content, list):
        yield f"{where} must be a string or a list of blocks, but is {content!r:.60}."
    for block in content:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            yield f"{where} holds {block!r:.60}, which is not a block with a `type`."
        for field, kind in REQUIRED.get(block["type"], {}).items():
            if not isinstance(block.get(field), kind):
                yield f"a {block['type']} block in {where} needs `{field}` (a {kind.__name__})."
        if block["type"] == "tool_result" and block.get("content") is not None:
            yield from _content_problems(block["content"], "the content of a tool_result")


def _tool_names(tools: list[Json]) -> Iterator[Refusal]:
    names = [str(tool["name"]) for tool in tools if "name" in tool]
    for name in names:
        if not TOOL_NAME.fullmatch(name):
            yield Refusal("tool-name", f"the tool name {name!r} must match {TOOL_NAME.pattern}.")
    for name in _repeated(names):
        yield Refusal("tool-name", f"two tools are named {name!r}.")


def _empty(messages: list[Json]) -> Iterator[Refusal]:
    for number, message in enumerate(messages, 1):
        final_assistant = number == len(messages) and message["role"] == "assistant"
        if not message["content"] and not final_assistant:
            yield Refusal("empty-message", f"message {number} ({message['role']}) is empty.")
        if any(not block["text"] for block in blocks_in([message], "text")):
            yield Refusal("empty-message", f"message {number} holds an empty text block.")
        if any(block["text"].isspace() for block in blocks_in([message], "text")):
            yield Refusal("empty-message", f"message {number} holds text that is only white space.")


def _pairing(turns: list[Json]) -> Iterator[Refusal]:
    for repeated in _repeated(block["id"] for block in blocks_in(turns, "tool_use")):
        yield Refusal("repeated-call", f"the tool call {repeated} is in the history twice.")
    nothing: Json = {"role": "user", "content": []}
    for before, turn in pairwise([nothing, *turns, nothing]):
        asked = [block["id"] for block in blocks_in([before], "tool_use")]
        answered = [block["tool_use_id"] for block in blocks_in([turn], "tool_result")]
        if answered and turn["role"] != "user":
            yield Refusal("result-role", "tool results belong in a message with the role 'user'.")
        if strays := [name for name in answered if name not in asked]:
            yield Refusal(
                "stray-result",
                f"there is a result for {strays[0]}, but the message before it holds no tool call "
                "with that id. The model's reply goes into the history before its results.",
            )
        for repeated in _repeated(answered):
            yield Refusal("repeated-result", f"the tool call {repeated} has more than one result.")
        if missing := [name for name in asked if name not in answered]:
            yield Refusal(
                "unanswered-call",
                f"the model asked for {len(asked)} tool call(s) and got {len(answered)} "
                f"result(s). Nothing answers {', '.join(missing)}.",
            )
        if any(block["type"] != "tool_result" for block in turn["content"][: len(answered)]):
            yield Refusal("text-before-results", "text comes before the tool results.")


def _prefill(last: Json, may_resume: bool) -> Iterator[Refusal]:
    if last["role"] == "assistant" and not may_resume and not ends_paused(last):
        yield Refusal("prefill", "the conversation ends with the model's turn, not the user's.")


def _thinking(request: Json) -> Iterator[Refusal]:
    if (request.get("tool_choice") or {}).get("type") in ("any", "tool"):
        yield Refusal("forced-tool", "this model always thinks, so a tool cannot be forced.")
    if unfit(request):
        yield Refusal(
            "changed-prefix",
            "a thinking block no longer fits its signature. The block, the system prompt, the "
            "tools and every earlier message must be as they were when the model wrote it.",
        )


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
