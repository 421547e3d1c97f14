"""Messages and settings as labelled text, which is safe to print."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from looplab.scripted.forms import words_in
from looplab.scripted.replies import Json
from looplab.text import printable

MOST_CHARACTERS = 20_000


class Part(NamedTuple):
    label: str
    text: str
    failed: bool = False  # Then the text is an error, whose wording a program may choose.


@dataclass(frozen=True)
class Card:
    """A message, or anything else that is drawn like one."""

    role: str
    parts: list[Part]


def card(role: str, parts: Iterable[Part]) -> Card:
    return Card(role, [Part(printable(x.label), _clipped(x.text), x.failed) for x in parts])


def message_card(message: Json) -> Card:
    """A message in normal form."""
    blocks = message["content"]
    parts = (Part(label_of(x), describe(x), bool(x.get("is_error"))) for x in blocks)
    return card(str(message["role"]), parts)


def settings_card(request: Json) -> Card:
    """All that a request in normal form holds besides its messages."""
    tools = sorted(request.get("tools", []), key=lambda tool: str(tool.get("name")))
    named = {
        "model": str(request.get("model", "")),
        "system": words_in(request.get("system", [])),
        "tools": ", ".join(str(tool.get("name")) for tool in tools),
        "tool definitions": as_json(tools) if tools else "",
    }
    rest = sorted(request.keys() - {"messages", *named})
    named |= {key: as_json(request[key]) for key in rest}
    return card("settings", (Part(name, value) for name, value in named.items() if value))


def describe(block: Json) -> str:
    """What a block in normal form says, without its type."""
    match block["type"]:
        case "text" | "thinking":
            return str(block[block["type"]])
        case "tool_use":
            return f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
        case "tool_result":
            return ("error: " if block.get("is_error") else "") + words_in(block["content"])
    return ""


def label_of(block: Json) -> str:
    """A block's type, with the id of the tool call that it makes or answers."""
    return f"{block['type']} {block.get('id') or block.get('tool_use_id') or ''}".strip()


def speaker_of(role: str) -> str:
    """A role, in the course's words."""
    return "model" if role == "assistant" else role


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _clipped(text: str) -> str:
    more = len(text) - MOST_CHARACTERS
    return printable(text[:MOST_CHARACTERS]) + (f"... ({more:,} more characters)" * (more > 0))
