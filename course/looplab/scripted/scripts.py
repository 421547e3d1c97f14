"""A script, and the line of it that answers each request."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from looplab.scripted.forms import words_in
from looplab.scripted.replies import HttpError, Json, Reply

Line = Reply | HttpError
Responder = Callable[[Json], Line | None]  # From a request in normal form. None ends the script.
Lines = Sequence[Line | Responder] | Responder
Script = Lines | Mapping[str, Lines]

ID_PREFIXES = {"tool_use": "toolu", "server_tool_use": "srvtoolu", "mcp_tool_use": "mcptoolu"}


class ScriptEnded(BaseException):
    """A call that the script has no reply for. `except Exception` cannot swallow it."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows, in place of many frames of the SDK."""
        return [f"ScriptEnded: {self}"]


class Prompter:
    """Keeps the place in a script. Ids follow the script, whatever order the calls come in."""

    def __init__(self, script: Script) -> None:
        self._replies, self._tool_calls = count(1), count(1)
        self._functions: dict[str, Responder] = {}
        self._lines: dict[str, deque[tuple[int, Line | Responder]]] = {}
        for key, lines in (script if isinstance(script, Mapping) else {"": script}).items():
            if callable(lines):
                self._functions[key] = lines
            elif isinstance(lines, Reply | HttpError | str):
                raise TypeError(f"A script is a list of replies or a function, not {lines!r:.60}.")
            else:
                self._lines[key] = deque(map(self._numbered, lines))

    def conversation_of(self, request: Json) -> str:
        """The longest of the script's keys that the first message holds."""
        opening = "".join(words_in(message["content"]) for message in request["messages"][:1])
        keys = (key for key in (*self._lines, *self._functions) if key in opening)
        return max(keys, key=len, default="")

    def next_line(self, conversation: str, request: Json) -> tuple[int, Line | None]:
        """The next line, with a number for its id. The line is None if there are no more."""
        line: Line | Responder | None
        if conversation in self._functions:
            number, line = len(request["messages"]) // 2 + 1, self._functions[conversation]
        elif self._lines.get(conversation):
            number, line = self._lines[conversation].popleft()
        else:
            return 0, None
        if callable(line):
            line = _computed(line, request)
        return number, _with_fresh_ids(line, request) if isinstance(line, Reply) else line

    def _numbered(self, line: Line | Responder) -> tuple[int, Line | Responder]:
        if isinstance(line, Reply):
            return next(self._replies), _with_ids(line, (f"{n:02}" for n in self._tool_calls))
        if isinstance(line, HttpError):
            return 0, line
        if callable(line):
            return next(self._replies), line
        raise TypeError(f"A script holds say(), reply() and HttpError(), not {line!r}.")


class _OurId(str):
    """An id that the script's author did not choose, and that may therefore be changed."""


def _computed(function: Responder, request: Json) -> Line | None:
    try:
        line = function(request)
    except Exception as error:  # The SDK would call it a connection error.
        raise ScriptEnded(f"The script's function raised {error!r}.") from error
    if isinstance(line, Reply):
        place = repr([request["messages"][0], len(request["messages"]), line.blocks])
        stem = hashlib.sha256(place.encode()).hexdigest()[:6]
        return _with_ids(line, (f"{stem}{n:02}" for n in count(1)))
    if line is None or isinstance(line, HttpError):
        return line
    raise ScriptEnded(f"The script's function must return a reply, and returned {line!r:.60}.")


def _with_ids(line: Reply, numbers: Iterator[str]) -> Reply:
    def with_id(block: Json) -> Json:
        if block["type"] not in ID_PREFIXES or "id" in block:
            return block
        return {**block, "id": _OurId(f"{ID_PREFIXES[block['type']]}_{next(numbers)}")}

    return replace(line, blocks=tuple(map(with_id, line.blocks)))


def _with_fresh_ids(line: Reply, request: Json) -> Reply:
    """The reply with no id that a resumed history has used, and with server results tied on."""
    used = [b["id"] for m in request["messages"] for b in m["content"] if b["type"] in ID_PREFIXES]
    blocks, latest = [], used[-1] if used else ""
    for block in line.blocks:
        if block["type"] in ID_PREFIXES:
            latest, again = str(block["id"]), count(2)
            while isinstance(block["id"], _OurId) and latest in used:
                latest = f"{block['id']}_{next(again)}"
            block = {**block, "id": latest}
        elif block["type"].endswith("_tool_result"):
            block = {**block, "tool_use_id": block.get("tool_use_id", latest)}
        blocks.append(block)
    return replace(line, blocks=tuple(blocks))
