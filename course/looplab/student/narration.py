"""Tell a timeline in the terminal, showing of each request only what is new in it."""

import sys
from dataclasses import astuple

from looplab.given import Usage
from looplab.runs.cards import Card, speaker_of
from looplab.runs.timeline import Calls, Event, in_words
from looplab.scripted.replies import Json
from looplab.student.terminal import say, wrapped
from looplab.text import count, one_line

MOST_LINES = 8
STYLES = {"thinking": "dim", "tool_use": "cyan"}


class Narrator:
    """Prints events as it is given them, and adds up their tokens."""

    def __init__(self) -> None:
        self.calls = 0
        self.usage = Usage()
        self._live = Calls()
        self._speaking_of = 0
        self._mid_line = False

    def tell(self, event: Event) -> None:
        match event.kind:
            case "request":
                self.calls = self._speaking_of = event.call
                others = len(event.in_flight) - 1
                beside = f" ({count(others, 'other')} in flight)" * (others > 0)
                self.line()
                self.line(event.heading + beside, "bold")
                for card in event.cards[event.echoes :]:
                    self._message(card)
            case "reply":
                self.usage += Usage(*event.tokens)
                self._turn_to(event.call)
                self._message(event.cards[0])
                self.aside(event.note)
            case "fault":
                self.aside(event.note, event.call, "yellow")
            case "tool":
                self.aside(event.heading.replace("The", "the", 1), event.call)
            case "remark":
                self.aside(f"{event.heading}: {one_line(event.note, 160)}", style="yellow")
            case "stream" | "shown":
                for part in (part for card in event.cards for part in card.parts):
                    pieces = ", ".join(part.text.splitlines())
                    self.aside(f"the loop shows {one_line(pieces, 240)}", event.call)

    def request(self, messages: list[Json]) -> int:
        """Tell of a live request, whose messages are in normal form. Returns the call's number."""
        self.tell(self._live.request({"messages": messages}))
        return self.calls

    def reply(self, call: int, reply: Json) -> None:
        self.tell(self._live.reply(call, reply))

    def aside(self, text: str, call: int | None = None, style: str = "dim") -> None:
        """A remark under a call."""
        self._turn_to(call or self._speaking_of)
        self._lines(f"({text})", "", style)

    def write(self, piece: str) -> None:
        """Part of a line, such as a piece of a streamed reply."""
        say(piece, end="")
        self._mid_line = not piece.endswith("\n") if piece else self._mid_line

    def typed(self, answer: str) -> None:
        """End the line on which the user answered. A terminal has already shown the answer."""
        if not sys.stdin.isatty():
            say(answer.strip())
        self._mid_line = False

    def line(self, text: str = "", style: str | None = None) -> None:
        if self._mid_line:
            self.write("\n")
        say(text, style)

    def _turn_to(self, call: int) -> None:
        """Replies come out of order when calls overlap."""
        if call != self._speaking_of:
            self._speaking_of = call
            self.line()
            self.line(f"Call {call} is answered", "bold")

    def _message(self, card: Card) -> None:
        role = speaker_of(card.role)
        for label, text, failed in card.parts:
            style = "yellow" if failed else STYLES.get(label.partition(" ")[0])
            words = text.rstrip() if label == "text" else f"{label}: {text.rstrip()}"
            self._lines(words, role, style, whole=label == "text")
            role = ""

    def _lines(self, text: str, role: str, style: str | None, whole: bool = True) -> None:
        lines = wrapped(text, f"  {role:6} ")
        for line in lines if whole else lines[:MOST_LINES]:
            self.line(line, style)
        if not whole and len(lines) > MOST_LINES:
            self.line(f"{'':9}... (and {count(len(lines) - MOST_LINES, 'more line')})", "dim")


def tokens(usage: Usage) -> str:
    """Such as "1,204 tokens in, 88 out"."""
    return in_words(astuple(usage))
