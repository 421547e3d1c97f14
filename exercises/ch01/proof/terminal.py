"""The two streams that chapter 1's `main` is given."""

import io

from looplab.proof import Stage
from looplab.scripted import Call


def text_events(call: Call) -> list[tuple[int, str]]:
    """Each piece of text that a stream has delivered, after the number of events up to it."""
    deltas = ((read, event.get("delta", {})) for read, event in enumerate(call.events, 1))
    return [(read, delta["text"]) for read, delta in deltas if delta.get("type") == "text_delta"]


class Screen(io.StringIO):
    """Standard output, which shows nothing until it is flushed, as a pipe does."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._visible = ""
        self._updates: set[tuple[int, int]] = set()  # The call, and the events read, at each.

    def flush(self) -> None:
        if self.getvalue() != self._visible and (calls := self._stage.model.calls):
            self._updates.add((len(calls), len(calls[-1].events)))
        self._visible = self.getvalue()

    def _kept_up(self, start: int) -> bool:
        """Whether each piece since call `start` brought something new, before the next was read."""
        calls = list(enumerate(self._stage.model.calls, 1))[start:]
        return {(n, read) for n, call in calls for read, _ in text_events(call)} <= self._updates


class Keyboard(io.StringIO):
    """Standard input. Nobody sends a line until the last one has been answered."""

    def __init__(self, stage: Stage, typed: str, terminal: bool) -> None:
        super().__init__(typed)
        self._stage, self._terminal = stage, terminal
        self._asked = len(stage.model.calls)
        self._screen: Screen | None = None
        self._seen: list[tuple[str, str]] = []  # What was written, and what showed, at each read.

    def isatty(self) -> bool:
        return self._terminal

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if self._asked > len(self._stage.model.calls):
            self._stage.stop(
                "reads-ahead",
                "Your code reads more input before it has taken a turn for the last line. Whoever "
                "is waiting for that answer would wait for ever. Each line that is not blank is a "
                "turn: read one, take the turn, then read the next.",
            )
        if self._screen:
            self._seen.append((self._screen.getvalue(), self._screen._visible))
        line = super().readline(size)
        self._asked += bool(line.strip())
        return line

    def read(self, size: int | None = -1, /) -> str:
        return "".join(self)
