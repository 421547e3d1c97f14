"""How the scenarios of chapter 1 hold a conversation, and look at the file that it leaves."""

import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from anthropic import APIError

from looplab.given.chats import NoAnswer
from looplab.proof import Stage
from looplab.scripted import Call, normal_message

from .. import with_runner


class Chat:
    """One conversation: a list in memory for the twin, and a file for the student's code."""

    def __init__(self, stage: Stage, *, shown: bool = False, careful: bool = False) -> None:
        self.stage = stage
        self.file = stage.folder / "chat.jsonl"
        self.history: list[Any] = []
        self.show: Callable[[str], None] = stage.show if shown else lambda piece: None
        self.options = {"careful": True} if careful else {}

    def say(self, text: str) -> object:
        """One turn's answer, or what it raised."""

        def turn() -> object:
            if self.stage.by_hand:
                client = self.stage.client
                return self.stage.student.turn(client, self.file, text, self.show, **self.options)
            if text.strip():
                return with_runner.turn(self.stage.client, self.history, text, self.show)
            return None

        return self.stage.attempt(turn, APIError, NoAnswer)

    def begin_with(self, messages: list[dict[str, str]], torn: bytes = b"") -> None:
        """Take up a conversation that another program wrote."""
        self.history += messages
        lines = (json.dumps(message, ensure_ascii=False) + "\n" for message in messages)
        self.file.write_bytes("".join(lines).encode() + torn)

    def check_file(self) -> None:
        """From now on, the file must hold exactly what each request does, when it is made."""

        def look(call: Call) -> None:
            saved, sent = self.saved(), call.request["messages"]
            if not call.refusal and saved == sent[:-1]:
                self.stage.stop(
                    "saved-late",
                    "The user's message is not in the file when the model is called, so a failed "
                    "call would lose it. Write it, and close the file, before the call.",
                )

        if self.stage.by_hand:
            self.stage.before_call(look)

    def saved(self) -> list[dict[str, Any]]:
        """The messages in the file, in normal form."""
        raw = self.file.read_bytes() if self.file.exists() else b""
        try:
            messages = [normal_message(json.loads(line.decode())) for line in raw.splitlines()]
        except (ValueError, TypeError, KeyError, AttributeError):
            messages = None
        if messages is None or not (raw.endswith(b"\n") or not raw):
            self.stage.stop(
                "not-json-lines",
                "The file is not JSON Lines. Each line must be one whole message, "
                '{"role": ..., "content": ...}, in UTF-8, with a newline after it.',
            )
        return messages

    def expect_saved(self) -> None:
        """The file must hold each message of the user's, and each reply that was an answer."""
        if not self.stage.by_hand or not (calls := self.stage.model.calls) or calls[-1].refusal:
            return
        saved, last = self.saved(), calls[-1]
        sent, content = last.request["messages"], (last.reply or {}).get("content", [])
        answered = not last.fault and any(block["type"] == "text" for block in content)
        if not saved:
            self.stage.stop("not-saved", "Nothing was saved: the file is missing or empty.")
        if not answered and len(saved) > len(sent):
            what = "a reply that was cut short" if last.fault else "an empty reply"
            self.stage.stop("saved-no-answer", f"Your code saved {what} as if it were an answer.")
        if saved[: len(sent)] != sent or len(saved) > len(sent) + 1:
            self.stage.stop("wrong-file", "The file does not hold the conversation that was sent.")
        if answered and len(saved) == len(sent):
            self.stage.stop("not-saved", "The model's reply was not saved to the file.")
        if answered and saved[-1] != {"role": "assistant", "content": content}:
            kinds = [block["type"] for block in saved[-1]["content"]]
            if "thinking" not in kinds:
                self.stage.stop(
                    "dropped-thinking",
                    "The saved reply has lost its thinking block. Save every block of `content`.",
                )
            self.stage.stop("wrong-file", "The saved reply is not the assistant's whole message.")

    def run_main(self, argv: Sequence[str], typed: str, *, terminal: bool) -> str:
        """What the student's `main` writes."""
        stdin, stdout = Keyboard(self.stage, typed, terminal), Screen(self.stage)
        self.stage.student.main(self.stage.client, [*argv, f"--file={self.file}"], stdin, stdout)
        self.expect_saved()
        if stdout.getvalue() and len(stdout.seen_live) < len(self.stage.model.calls):
            self.stage.stop(
                "shown-late",
                "A reply reaches the screen only once it has ended. Write each piece as it "
                "arrives, and flush `stdout`.",
            )
        return stdout.getvalue()

    @property
    def torn_file(self) -> Path:
        return Path(f"{self.file}.torn")


class Keyboard(io.StringIO):
    """Standard input. At a terminal, nobody types a line until the last one has been answered."""

    def __init__(self, stage: Stage, typed: str, terminal: bool) -> None:
        super().__init__(typed)
        self.stage, self.terminal, self.asked = stage, terminal, 0

    def isatty(self) -> bool:
        return self.terminal

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if self.terminal and self.asked > len(self.stage.model.calls):
            self.stage.stop(
                "reads-ahead",
                "Your code reads more input before it has answered the last line. Someone at a "
                "terminal would wait for ever. Read one line, take the turn, then read the next.",
            )
        line = super().readline(size)
        self.asked += bool(line.strip())
        return line

    def read(self, size: int | None = -1, /) -> str:
        return "".join(self)


class Screen(io.StringIO):
    """Standard output, which shows nothing until it is flushed, as a pipe does."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage = stage
        self.seen_live: set[int] = set()  # The calls that were shown while they streamed.

    def flush(self) -> None:
        calls = self.stage.model.calls
        if calls and calls[-1].events and calls[-1].events[-1]["type"] != "message_stop":
            self.seen_live.add(len(calls))
