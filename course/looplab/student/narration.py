"""Tell a conversation call by call, showing of each request only what is new in it."""

import sys

from looplab.given import Usage
from looplab.judge.transcript import describe, follows_on, label_of, speaker_of
from looplab.scripted.forms import normal_message
from looplab.scripted.replies import Json
from looplab.student.terminal import say, wrapped
from looplab.text import count

MOST_LINES = 8
MOST_CHARACTERS = 4000
STYLES = {"thinking": "dim", "tool_use": "cyan"}


class Narrator:
    """Prints requests and replies as it is given them, and adds up their tokens."""

    def __init__(self) -> None:
        self.calls = 0
        self.usage = Usage()
        self._histories: list[list[Json]] = []
        self._unanswered: list[Json] | None = None  # The last request, until it has a reply.
        self._speaking_of = 0
        self._mid_line = False

    def request(self, messages: list[Json]) -> int:
        """Tell of a request, whose messages are in normal form. Returns the call's number."""
        again = messages == self._unanswered
        earlier = (old for old in self._histories if follows_on(old, messages, failed=again))
        known = max(map(len, earlier), default=0)
        self._histories.append(messages)
        self._unanswered = messages
        self.calls = self._speaking_of = self.calls + 1
        anew = self.calls > 1 and len(messages) == 1
        remark = ", the same again" if again else ", a new conversation" if anew else ""
        self.line()
        self.line(f"Call {self.calls} sends {count(len(messages), 'message')}{remark}", "bold")
        new = messages[known:]
        if known and new and new[0]["role"] == "assistant":
            new = new[1:]  # It was told as a reply.
        for message in new:
            self._message(message)
        return self.calls

    def reply(self, call: int, reply: Json) -> None:
        used = reply.get("usage") or {}
        usage = Usage(*(used.get(f"{kind}_tokens") or 0 for kind in _KINDS))
        self.usage += usage
        if reply.get("stop_reason"):
            self._unanswered = None
        self._turn_to(call)
        self._message(normal_message({"role": "assistant", "content": reply.get("content") or []}))
        self.aside(f"{reply.get('stop_reason') or 'no stop_reason'}, {tokens(usage)}")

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

    def _message(self, message: Json) -> None:
        role = speaker_of(message)
        for block in message["content"]:
            kind = block["type"]
            words = describe(block)
            label = "" if kind == "text" else f"{label_of(block)}: "
            style = "yellow" if block.get("is_error") else STYLES.get(kind)
            self._lines(label + words.rstrip(), role, style, whole=kind == "text")
            role = ""

    def _lines(self, text: str, role: str, style: str | None, whole: bool = True) -> None:
        lines = wrapped(text if whole else text[:MOST_CHARACTERS], f"  {role:6} ")
        for line in lines if whole else lines[:MOST_LINES]:
            self.line(line, style)
        if not whole and len(lines) > MOST_LINES:
            self.line(f"{'':9}... ({len(text):,} characters in all)", "dim")


_KINDS = ("input", "output", "cache_read_input", "cache_creation_input")


def tokens(usage: Usage) -> str:
    """Such as "1,204 tokens in, 88 out"."""
    parts = [f"{usage.input:,} tokens in", f"{usage.output:,} out"]
    parts += [f"{usage.cache_read:,} read from the cache"] * bool(usage.cache_read)
    parts += [f"{usage.cache_write:,} written to the cache"] * bool(usage.cache_write)
    return ", ".join(parts)
