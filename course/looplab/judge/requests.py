"""Compare two requests, and name the mistake behind a difference."""

import json
from collections.abc import Iterator
from itertools import pairwise

from looplab import quick_json
from looplab.judge.scenario import Sent
from looplab.judge.transcript import quotation
from looplab.runs.records import Finding
from looplab.runs.values import contrast, same
from looplab.scripted.forms import blocks_in, merged, words_in
from looplab.scripted.replies import Json
from looplab.text import count, one_line

Spoken = tuple[str, Json]  # A block, with the role of its message.

SETTINGS = {
    "system": "the system prompt",
    "tools": "the tools' definitions",
    "output_config": "the schema of the answer",
}


def comparable(request: Json) -> Json:
    """A normal request without what a correct program is free to choose.

    That is the order of tools and of results, and the wording of an error. Signatures go too, as
    they depend on that wording, and the scripted model has checked them already.
    """
    turns = [
        {**turn, "content": sorted(map(_loose, turn["content"]), key=_results_by_id)}
        for turn in merged(request["messages"])
    ]
    tools = sorted(request.get("tools", []), key=lambda tool: str(tool.get("name")))
    return {**request, "messages": turns, **({"tools": tools} if tools else {})}


def difference(runner: Json, by_hand: Json) -> Finding | None:
    """What is wrong with a hand-written request, given the runner's. Both are in normal form."""
    if _identical(runner, by_hand):
        return None
    want, got = comparable(runner), comparable(by_hand)
    if _identical(want, got):
        return _split_results(by_hand)
    found = _messages_difference(_spoken(want), _spoken(got), by_hand) or _split_results(by_hand)
    return found or next(_settings_differences(want, got), None)


def unlike_stated(sent: Sent, request: Json) -> Finding | None:
    """What a request holds that the scenario says it must not, or lacks that it must hold."""
    users = [message for message in request["messages"] if message["role"] == "user"]
    said = [block["text"] for block in blocks_in(users, "text")]
    if sent.said is not None and said != list(sent.said):
        if len(said) > len(sent.said) and (strays := [x for x in said if x not in sent.said]):
            return _carried_over(strays[0])
        if set(said) < set(sent.said):
            return _lost(next(words for words in sent.said if words not in said))
        if len(said) > len(sent.said):
            return _repeated(next(x for x in said if said.count(x) > sent.said.count(x)))
        return Finding("wrong-prompt", contrast(list(sent.said), said, "What the user says"))
    names = sorted(str(tool.get("name")) for tool in request.get("tools", []))
    settings = {
        "system": (sent.system, words_in(request.get("system", []))),
        "tools": (None if sent.tools is None else sorted(sent.tools), names),
        "model": (sent.model, request.get("model")),
    }
    for key, (want, got) in settings.items():
        if want is not None and want != got:
            return Finding("wrong-setting", contrast(want, got, f"The request's `{key}`"))
    return None


def _identical(a: Json, b: Json) -> bool:
    """The usual case, and quick to see. JSON tells `true` from 1, which `==` does not."""
    return a == b and (
        quick_json.dumps(a) == quick_json.dumps(b)
        or json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)
    )


def _loose(block: Json) -> Json:
    free = "content" if block.get("is_error") else "signature"
    if block["type"] == "redacted_thinking" and block["data"].startswith("sig_"):
        free = "data"
    if block["type"] == "tool_result":  # An empty answer may be no block, or one with no text.
        block = {**block, "content": [x for x in block["content"] if x.get("text") != ""]}
    return {key: value for key, value in block.items() if key != free}


def _results_by_id(block: Json) -> tuple[bool, str]:
    return block["type"] != "tool_result", block.get("tool_use_id", "")


def _spoken(request: Json) -> list[Spoken]:
    return [(turn["role"], block) for turn in request["messages"] for block in turn["content"]]


def _settings_differences(want: Json, got: Json) -> Iterator[Finding]:
    for key in sorted((want.keys() | got.keys()) - {"messages"}):
        if key not in got:
            what = f", {SETTINGS[key]}" if key in SETTINGS else ""
            message = f"Your request has no `{key}`{what}. Every call needs it: the API keeps none."
            yield Finding("wrong-setting", message)
        elif key not in want:
            yield Finding("wrong-setting", f"Your request sets `{key}`, and the runner's does not.")
        elif not same(want[key], got[key]):
            yield Finding("wrong-setting", contrast(want[key], got[key], f"Your `{key}`"))


def _split_results(request: Json) -> Finding | None:
    for pair in pairwise(request["messages"]):
        if all(any(blocks_in([message], "tool_result")) for message in pair):
            return Finding(
                "split-results",
                "Your code splits one reply's tool results over several messages. Send them in "
                "one. (This is the course's rule: the API would merge the messages.)",
            )
    return None


def _messages_difference(want: list[Spoken], got: list[Spoken], sent: Json) -> Finding | None:
    """`sent` is the hand-written request, with the wording of its errors still in it."""
    if same([list(each) for each in want], [list(each) for each in got]):
        return None
    missing, extra = _left_over(want, got), _left_over(got, want)
    if missing and not extra:
        return _explain_missing(missing)
    if extra and not missing:
        if all(each in want for each in extra):
            return _repeated(_gist(extra[0][1]))
        if got[-len(want) :] == want:
            return _carried_over(_gist(got[0][1]))
        message = f"Your request holds something that the runner's does not: {_quoted(extra[0])}."
        return Finding("extra-content", message)
    if missing:
        return _explain_changed(missing[0], extra, sent)
    return Finding("wrong-order", "Your history has the right blocks in the wrong order.")


def _left_over(blocks: list[Spoken], others: list[Spoken]) -> list[Spoken]:
    """The blocks that remain when each of the others has taken one that equals it."""
    left = list(blocks)
    for each in others:
        if each in left:
            left.remove(each)
    return left


def _explain_missing(missing: list[Spoken]) -> Finding:
    kinds = ", ".join(dict.fromkeys(block["type"] for _, block in missing))
    if all(block["type"].endswith("thinking") for _, block in missing):
        empty = all(block.get("thinking") == "" for _, block in missing)
        return Finding(
            "dropped-thinking",
            f"Your history drops the model's {kinds} blocks{' that have no words' * empty}. "
            "Keep each reply's whole `content`.",
        )
    if all(role == "assistant" for role, _ in missing):
        return Finding(
            "dropped-reply",
            f"Your history lacks {count(len(missing), 'block')} of the model's own replies "
            f"({kinds}). Keep each reply's whole `content`.",
        )
    return _lost(_gist(missing[0][1]))


def _explain_changed(wanted: Spoken, extra: list[Spoken], sent: Json) -> Finding:
    role, want = wanted
    if any(block == want for _, block in extra):
        return Finding("wrong-role", f"{_quoted(wanted)} belongs to the role {role!r}.")
    alike = [block for _, block in extra if block["type"] == want["type"]]
    paired = (x for x in alike if x.get("tool_use_id") == want.get("tool_use_id"))
    got = next(paired, alike[0] if alike else extra[0][1])
    if want["type"] != "tool_result" or got["type"] != "tool_result":
        cause = "wrong-prompt" if role == "user" else "changed-reply"
        whose = "The user's message" if role == "user" else "The model's reply in your history"
        return Finding(cause, contrast(want, got, whose))
    name = f"The result for {want['tool_use_id']}"
    if want.get("is_error"):
        return Finding("unmarked-error", f'{name} reports a failure, so it needs "is_error": True.')
    if got.get("is_error"):
        results = blocks_in(sent["messages"], "tool_result")
        got = next(each for each in results if each["tool_use_id"] == got["tool_use_id"])
        return Finding(
            "false-error",
            f"{name} is marked as an error, but the runner ran that tool without one. "
            f"Your result says:\n{quotation(words_in(got['content']))}",
        )
    outputs: tuple[object, object] = words_in(want["content"]), words_in(got["content"])
    if outputs[0] == outputs[1]:
        outputs = want, got
    return Finding("wrong-tool-result", contrast(*outputs, name))


def _lost(words: str) -> Finding:
    return Finding(
        "lost-history",
        f"Your request lacks part of the conversation: {one_line(words, 50)!r}. The model "
        "remembers nothing between calls, so each request must hold the whole history.",
    )


def _carried_over(words: str) -> Finding:
    return Finding(
        "carried-over",
        f"Context has carried over: this request holds {one_line(words, 50)!r}, which belongs to "
        "another conversation.",
    )


def _repeated(words: str) -> Finding:
    return Finding("repeated-message", f"Your history repeats {one_line(words, 50)!r}.")


def _gist(block: Json) -> str:
    return str(block.get("text") or f"a {block['type']} block")


def _quoted(spoken: Spoken) -> str:
    return repr(one_line(_gist(spoken[1]), 50))
