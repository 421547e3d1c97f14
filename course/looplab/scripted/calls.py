"""The record of a call. Each request repeats the one before it, so what they share is kept once."""

from dataclasses import dataclass, field
from typing import Any

from looplab.scripted.forms import normal_message, normal_request
from looplab.scripted.replies import Json
from looplab.scripted.shapes import Refusal


class Histories:
    """Every history that was sent, as a tree of messages. A history is the place of its end."""

    def __init__(self) -> None:
        self._forms: dict[str, tuple[Json, Json]] = {}  # As sent and normal, by the `repr`.
        self._places: dict[tuple[int, int], int] = {}
        self._tree: list[tuple[int, tuple[Json, Json]]] = []  # The place before, and a message.

    def keep(self, body: Json) -> tuple["Kept", "Kept"]:
        """A well-formed body, as it was sent and in normal form."""
        end = -1
        for message in body["messages"]:
            if (key := repr(message)) not in self._forms:
                self._forms[key] = message, normal_message(message)
            step = end, id(self._forms[key])
            if step not in self._places:
                self._places[step] = len(self._tree)
                self._tree.append((end, self._forms[key]))
            end = self._places[step]
        settings = {**body, "messages": []}
        if (key := repr(settings)) not in self._forms:
            self._forms[key] = settings, normal_request(settings)
        sent, normal = self._forms[key]
        return Kept(sent, self._tree, end, 0), Kept(normal, self._tree, end, 1)


@dataclass(frozen=True)
class Kept:
    """A request whose messages are in the tree of `Histories`."""

    settings: Json
    tree: list[tuple[int, tuple[Json, Json]]]
    end: int
    form: int

    def whole(self) -> Json:
        messages, place = [], self.end
        while place >= 0:
            place, forms = self.tree[place]
            messages.append(forms[self.form])
        return {**self.settings, "messages": messages[::-1]}


class _Request:
    """A field that may be given a `Kept`, and always reads as a dict."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, call: object, _owner: type | None = None) -> Json:
        if call is None:
            raise AttributeError(self._name)  # So `dataclass` sees that there is no default.
        value: Json | Kept = vars(call)[self._name]
        return value.whole() if isinstance(value, Kept) else value

    def __set__(self, call: object, value: Any) -> None:
        vars(call)[self._name] = value


@dataclass
class Call:
    """One request and what became of it. Headers are never kept: they may hold a secret.

    Calls share the messages that they have in common, so copy one before you change it.
    """

    body: _Request = _Request()  # As sent.
    request: _Request = _Request()  # In normal form: blocks, and no nulls, defaults or cache marks.
    by_runner: bool = False
    conversation: str = ""  # The key of the script that answered.
    reply: Json | None = None  # The whole message, even if a fault kept part of it back.
    fault: str | None = None  # A status such as "429", or "cut", "error" or "interrupted".
    refusal: Refusal | None = None
    events: list[Json] = field(default_factory=list)  # The stream events delivered so far.
    line: int | None = field(default=None, compare=False)  # In a proof, the line that made it.
