"""Compare what the agent has saved or sent with what a story states, and say how they differ."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from looplab.given.agents import CARRY_ON, DENIED, INTERRUPTED, Json
from looplab.given.journals import SUMMARISE
from looplab.proof import Stage, contrast
from looplab.scripted import normal_message, words_in

from .story import Said

NAMED = {CARRY_ON: "CARRY_ON", DENIED: "DENIED", INTERRUPTED: "INTERRUPTED", SUMMARISE: "SUMMARISE"}
MISSHAPEN = (TypeError, KeyError, AttributeError, ValueError)


def blocks_of(messages: Any) -> list[Said]:
    """Each block in normal form, with its role. Anything else raises one of MISSHAPEN."""
    data = json.loads(json.dumps(messages, default=lambda block: block.to_dict()))
    return [
        (message["role"], block)
        for message in map(normal_message, data)
        for block in message["content"] or [{"type": "nothing"}]
    ]


def normal(stated: Sequence[Said]) -> list[Said]:
    return blocks_of([{"role": role, "content": [block]} for role, block in stated])


def less_interrupted(blocks: list[Said]) -> list[Said]:
    """`history_of` supplies these results, so a journal may hold them or not."""
    return [each for each in blocks if _words(each[1]) != INTERRUPTED]


def flaw_in(record: Json) -> str:
    """What is wrong with a record's form, which a comparison of its blocks would not show."""
    blocks = record.get("content")
    if not isinstance(blocks, list):
        return "whose content is not a list of blocks. For the user's words, save `said(words)`."
    if len(blocks) > 1 and any(block["type"] == "tool_result" for block in blocks):
        return "that holds a result and another block. Each result has a record of its own."
    return ""


def difference(want: list[Said], got: list[Said], holder: str) -> str:
    """The first thing that `holder` lacks or has too much of, or "" if there is none."""
    for place, (wanted, found) in enumerate(zip_longest(want, got)):
        if wanted and found and _alike(wanted, found):
            continue
        expected_later = found and any(_alike(each, found) for each in want[place:])
        comes_later = wanted and any(_alike(wanted, each) for each in got[place:])
        goes_on = place + 1 < len(want) and want[place + 1][0] == "assistant"
        if not found and wanted[1]["type"] == "thinking" and goes_on:
            return f"{holder} lacks the reply that holds {named(want[place + 1])}."
        if not found or (expected_later and not comes_later):
            return f"{holder} lacks {named(wanted)}."
        if not wanted or (comes_later and not expected_later):
            again = any(_alike(each, found) for each in want[:place])
            why = " a second time" if again else ", which does not belong there"
            return f"{holder} holds {named(found)}{why}."
        if _is_own_error(wanted[1]) and _is_own_error(found[1]):
            must, says = _words(wanted[1]), _words(found[1])
            if must not in says:
                return f"{holder} holds the error result {says!r}, which does not say {must!r}."
        if named(wanted) == named(found):
            return contrast(wanted[1], found[1], f"{holder}'s copy of {named(wanted)}")
        return f"{holder} holds {named(found)} in the place of {named(wanted)}."
    return ""


def check_all_is_sent(stage: Stage, whole: list[Json], history: list[Json]) -> None:
    """Stop unless a long history went out whole."""
    if history == whole:
        return
    want, got = blocks_of(whole), blocks_of(history)
    if len(got) < len(want):
        sizes = f"{len(want)} blocks, and holds {len(got)}"
        stage.stop("wrong-history", f"Your request must hold {sizes}. Send the whole history.")
    if wrong := difference(want, got, "Your request"):
        stage.stop("wrong-history", f"{wrong} However long it is, send all of it.")


def named(said: Said) -> str:
    role, block = said
    whose = "the model's" if role == "assistant" else f"the {role}'s"
    words = _words(block)
    quoted = NAMED.get(words) or repr(words if len(words) <= 40 else f"{words[:37]}...")
    if CARRY_ON in words and words != CARRY_ON:
        quoted = "that quotes CARRY_ON among other words"
    match block["type"]:
        case "nothing":
            return "a message with no content"
        case "text":
            return f"{whose} text {quoted}" if words.strip() else "a blank text block"
        case "tool_use":
            return f"{whose} call to `{block.get('name')}` ({block.get('id')})"
        case "tool_result":
            kind = "error result" if block.get("is_error") else "result"
            return f"the {kind} {quoted} for {block.get('tool_use_id')}"
    return f"{whose} {block['type']} block"


def _words(block: Json) -> str:
    return words_in(block["content"]) if block["type"] == "tool_result" else block.get("text", "")


def _is_own_error(block: Json) -> bool:
    """Whether it is an error result in words that the student may choose."""
    return bool(block.get("is_error")) and _words(block) not in NAMED


def _alike(wanted: Said, found: Said) -> bool:
    """The scripted model checks signatures. A tool's error may say more than its cause."""
    want, got = wanted[1], found[1]
    free = "content" if _is_own_error(want) else "signature"
    rest = [{key: value for key, value in each.items() if key != free} for each in (want, got)]
    return wanted[0] == found[0] and rest[0] == rest[1] and _words(want) in _words(got)
