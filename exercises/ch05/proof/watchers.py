"""Stand between the student's code and a stream, to see when it reads, shows and closes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from looplab.given.streams import Calling, Text, Thought
from looplab.proof import Stage, contrast, plain


class Screen:
    """Checks, each time that another event is asked for, that the last one has been shown."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._shown: list[object] = []

    def show(self, event: object) -> None:
        self._stage.show(event)
        if event not in (Text(""), Thought("")):  # Nobody can tell whether those were shown.
            self._shown.append(event)

    def paced(self, events: Iterable[Any]) -> Iterator[Any]:
        for event in events:
            due, kind = _due(event), _kind(event)
            self._shown.clear()
            yield event
            if due and not self._shown:
                self._stage.stop(
                    "shown-late",
                    f"Your code reads on past a {kind} and has not shown {due[0]!r:.50}. Show "
                    "every piece before you read the next event.",
                )
            if plain(self._shown) != plain(due):
                what = f"What is shown for a {kind}"
                self._stage.stop("wrong-display", contrast(plain(due), plain(self._shown), what))


def _kind(event: Any) -> str:
    return str(event.delta.type if event.type == "content_block_delta" else event.type)


def _due(event: Any) -> list[object]:
    match _kind(event):
        case "text_delta" if event.delta.text:
            return [Text(event.delta.text)]
        case "thinking_delta" if event.delta.thinking:
            return [Thought(event.delta.thinking)]
        case "content_block_start" if event.content_block.type == "tool_use":
            return [Calling(event.content_block.name)]
    return []


class Tapped:
    """A client that hands each stream to `tap`, just before `create` returns it."""

    def __init__(self, real: Any, tap: Callable[[Any], None]) -> None:
        self._real, self._tap = real, tap

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._real, name)
        return Tapped(found, self._tap) if name in ("beta", "messages") else found

    def with_options(self, **options: Any) -> "Tapped":
        return Tapped(self._real.with_options(**options), self._tap)

    def create(self, **request: Any) -> Any:
        self._tap(stream := self._real.create(**request))
        return stream
