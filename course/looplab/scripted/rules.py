"""The requests that the Messages API refuses with a 400. No rule here is the course's own."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

from looplab.scripted.forms import blocks_in, merged
from looplab.scripted.generations import has
from looplab.scripted.replies import Json
from looplab.scripted.shapes import Refusal, blocks_as_sent
from looplab.scripted.signatures import Signed, ends_paused

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
MOST_BREAKPOINTS = 4
DEFAULT_SAMPLING = {"temperature": (1,), "top_p": (0.99, 1), "top_k": ()}


def refusal(body: Json, request: Json, signed: Signed, *, may_resume: bool) -> Refusal | None:
    """The first rule that a well-formed request breaks. `may_resume` follows a paused turn."""
    broken = chain(
        _tool_names(request.get("tools", [])),
        _empty(request),
        _pairing(merged(request["messages"])),
        _prefill(request, may_resume),
        _settings(request),
        _breakpoints(body),
        _thinking(request, signed),
    )
    return next(broken, None)


def drops_thinking(request: Json) -> bool:
    """Whether the request asks that thinking with a changed prefix be dropped, and not refused."""
    binding = request.get("thinking", {}).get("block_binding")
    return isinstance(binding, dict) and binding.get("prefix_mismatch_behavior") == "drop_block"


def _tool_names(tools: list[Json]) -> Iterator[Refusal]:
    names = [str(tool["name"]) for tool in tools if "name" in tool]
    for name in names:
        if not TOOL_NAME.fullmatch(name):
            yield Refusal("tool-name", f"the tool name {name!r} must match {TOOL_NAME.pattern}.")
    for name in _repeated(names):
        yield Refusal("tool-name", f"two tools are named {name!r}.")


def _empty(request: Json) -> Iterator[Refusal]:
    messages = request["messages"]
    if any(b["type"] == "text" and not b["text"].strip() for b in request.get("system", [])):
        yield Refusal("empty-message", "the system prompt holds text that is blank.")
    for number, message in enumerate(messages, 1):
        final_assistant = number == len(messages) and message["role"] == "assistant"
        if not (message["content"] or final_assistant or message.get("output_config")):
            yield Refusal("empty-message", f"message {number} ({message['role']}) is empty.")
        for block in message["content"]:
            if block["type"] == "text" and not block["text"].strip():
                what = "text that is only white space" if block["text"] else "an empty text block"
                yield Refusal("empty-message", f"message {number} holds {what}.")
            if block["type"] == "tool_result" and block.get("is_error") and _is_empty(block):
                yield Refusal(
                    "empty-error",
                    f"the result for {block['tool_use_id']} is an error with no content. "
                    "`str(error)` can be empty, and `repr(error)` never is.",
                )


def _is_empty(result: Json) -> bool:
    return all(block.get("text") == "" for block in result["content"])


def _pairing(turns: list[Json]) -> Iterator[Refusal]:
    for repeated in _repeated([block["id"] for block in blocks_in(turns, "tool_use")]):
        yield Refusal("repeated-call", f"the tool call {repeated} is in the history twice.")
    nothing: Json = {"role": "user", "content": []}
    for before, turn in pairwise([nothing, *turns, nothing]):
        asked = [block["id"] for block in before["content"] if block["type"] == "tool_use"]
        answered = [b["tool_use_id"] for b in turn["content"] if b["type"] == "tool_result"]
        if not asked and not answered:
            continue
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


def _prefill(request: Json, may_resume: bool) -> Iterator[Refusal]:
    last = request["messages"][-1]
    if last["role"] != "assistant" or may_resume or ends_paused(last):
        return
    if has(request["model"], "no prefill"):
        yield Refusal("prefill", "the conversation ends with the model's turn, not the user's.")


def _settings(request: Json) -> Iterator[Refusal]:
    model, thinking = request["model"], request.get("thinking", {}).get("type")
    forced = request.get("tool_choice", {}).get("type") in ("any", "tool")
    if forced and has(model, "no forced tool"):
        yield Refusal("forced-tool", "this model always thinks, so a tool cannot be forced.")
    for name, allowed in DEFAULT_SAMPLING.items():
        if name in request and request[name] not in allowed and has(model, "no sampling"):
            yield Refusal("setting", f"this model takes no `{name}`. Leave it out.")
    if (thinking == "enabled" and has(model, "no thinking budget")) or (
        thinking in ("disabled", "between_tools") and has(model, "always thinks")
    ):
        yield Refusal("setting", f"this model's `thinking` is 'adaptive', and never {thinking!r}.")


def _breakpoints(body: Json) -> Iterator[Refusal]:
    contents = [body.get("system"), *(message.get("content") for message in body["messages"])]
    blocks = [*(body.get("tools") or []), *chain.from_iterable(map(blocks_as_sent, contents))]
    marks = sum(bool(block.get("cache_control")) for block in blocks)
    end = contents[-1][-1] if contents[-1] and isinstance(contents[-1], list) else {}
    marks += bool(body.get("cache_control") and not end.get("cache_control"))  # It marks the end.
    if marks > MOST_BREAKPOINTS:
        why = f"it has {marks} cache breakpoints, and the API takes four."
        yield Refusal("breakpoints", why)


def _thinking(request: Json, signed: Signed) -> Iterator[Refusal]:
    bound = has(request["model"], "fixed prefix") and not drops_thinking(request)
    if signed.forged or (bound and signed.moved):
        yield Refusal(
            "changed-prefix",
            "a thinking block no longer fits its signature. The block, the system prompt, the "
            "tools and every earlier message must be as they were when the model wrote it.",
        )


def _repeated(names: list[str]) -> list[str]:
    if len(set(names)) == len(names):
        return []
    return [name for name, count in Counter(names).items() if count > 1]
