"""How the scenarios of chapter 1 hold a conversation, and look at the file that it leaves."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from anthropic import APIError

from looplab.given.chats import NoAnswer
from looplab.proof import Stage, in_columns, one_line
from looplab.scripted import Call, normal_message, words_in

from .. import with_runner
from .sources import line_that_overwrites, stop_at
from .terminal import Keyboard, Screen

Json = dict[str, Any]
ROSE = "The error reaches the caller of turn"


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

        before = self.file.exists(), self._bytes()
        answer = self.stage.attempt(turn, APIError, NoAnswer)
        if answer == Stage.raised(APIError):
            self.stage.remark(ROSE)
        if not text.strip() and not self.options and (self.file.exists(), self._bytes()) != before:
            self.stage.stop(
                "saved-blank",
                "Blank input must do nothing, but your code created or changed the file.",
            )
        return answer

    def begin_with(self, messages: Sequence[Json], torn: bytes = b"") -> None:
        """Take up a conversation that another program wrote."""
        self.history[:] = messages
        lines = (json.dumps(message, ensure_ascii=False) + "\n" for message in messages)
        self.file.write_bytes("".join(lines).encode() + torn)

    def check_file(self) -> None:
        """From now on, the file must hold exactly what each request does, until the reply ends."""
        pass_on, sizes = self.show, []

        def look(call: Call) -> None:
            sizes.append(len(self._bytes()))
            if not call.refusal and self.saved() == call.request["messages"][:-1]:
                self.stage.stop(
                    "saved-late",
                    "The user's message is not in the file when the model is called, so a failed "
                    "call would lose it. Write it, and close the file, before the call.",
                )

        def show(piece: str) -> None:
            call = self.stage.model.calls[-1] if self.stage.model.calls else None
            arriving = call and call.events and call.events[-1]["type"] == "content_block_delta"
            if arriving and len(self._bytes()) > sizes[-1]:
                self.stage.stop(
                    "saved-early",
                    "Your code writes to the file while the reply is still arriving. "
                    "A crash now would leave half an answer. Save the reply once it is complete.",
                )
            pass_on(piece)

        if self.stage.by_hand:
            self.stage.before_call(look)
            self.show = show

    def _bytes(self) -> bytes:
        return self.file.read_bytes() if self.file.exists() else b""

    def saved(self) -> list[Json]:
        """The messages in the file, in normal form."""
        messages = []
        for number, line in enumerate(self._bytes().splitlines(keepends=True), 1):
            try:
                messages.append(normal_message(json.loads(line.decode())))
            except (ValueError, TypeError, KeyError, AttributeError):
                self._not_json_lines(f"Line {number} is not such a message:", line)
            if not line.endswith(b"\n"):
                self._not_json_lines(f"Line {number} has no newline at its end:", line)
        return messages

    def _not_json_lines(self, why: str, line: bytes) -> NoReturn:
        self.stage.stop(
            "not-json-lines",
            "The file is not JSON Lines. Each line must be one whole message, "
            f'{{"role": ..., "content": ...}}, in UTF-8, with a newline after it. {why}\n'
            f"    {one_line(line.decode(errors='backslashreplace'), 90)}",
        )

    def expect_saved(self) -> None:
        """The file must hold each message of the user's, and each reply that was an answer."""
        if not self.stage.by_hand or not (calls := self.stage.model.calls) or calls[-1].refusal:
            return
        saved, last = self.saved(), calls[-1]
        sent, content = last.request["messages"], (last.reply or {}).get("content", [])
        answered = not last.fault and words_in(content)
        reply = [normal_message({"role": "assistant", "content": content})] if answered else []
        if saved == sent + reply:
            return
        cause, message = _wrong_with(saved, sent, reply, last)
        line = line_that_overwrites(self.stage) if cause == "overwritten" else None
        if line:
            message += ' Mode "w" and `write_text` empty a file first. Mode "a" adds to its end.'
        table = in_columns({"the file should hold": sent + reply, "your file holds": saved})
        stop_at(self.stage, cause, f"{message}\n \n{table}\n ", line)

    def run_main(self, argv: Sequence[str], typed: str, *, terminal: bool) -> str:
        """What the student's `main` writes."""
        screen = self.screen_after(argv, Keyboard(self.stage, typed, terminal))
        self.expect_saved()
        return screen.getvalue()

    def screen_after(self, argv: Sequence[str], keyboard: Keyboard) -> Screen:
        screen, start = Screen(self.stage), len(self.stage.model.calls)
        keyboard._screen = screen
        self.stage.student.main(self.stage.client, [*argv, f"--file={self.file}"], keyboard, screen)
        if len(self.stage.model.calls) > start and not self.file.exists():
            self.stage.stop("not-saved", "Nothing was saved to the file that `--file` names.")
        if screen.getvalue() and not screen._kept_up(start):
            self.stage.stop(
                "shown-late",
                "A piece of a reply reaches the screen only after more has arrived. Write each "
                "piece as it arrives, and flush `stdout`.",
            )
        return screen

    @property
    def torn_file(self) -> Path:
        return Path(f"{self.file}.torn")


def _wrong_with(
    saved: list[Json], sent: list[Json], reply: list[Json], call: Call
) -> tuple[str, str]:
    """The cause and the words for a file that should hold `sent`, and then `reply`."""
    wanted, extra = sent + reply, saved[len(sent) :]
    if call.fault and saved == sent[:-1]:
        return (
            "not-saved",
            "The call failed, and the user's message is not in the file. It must stay.",
        )
    if not saved:
        return "not-saved", "Nothing was saved: the file is missing or empty."
    if saved == wanted[-len(saved) :]:
        return "overwritten", "The file has lost its earlier lines."
    if saved[: len(sent)] != sent:
        return "wrong-file", "The file does not hold the conversation that was sent."
    if not reply:
        if not call.reply:
            return "saved-no-answer", "The call failed, but your code saved something as its reply."
        what = "a reply that was cut short" if call.fault else "an empty reply"
        return "saved-no-answer", f"Your code saved {what} as if it were an answer."
    if not extra:
        stop = (call.reply or {}).get("stop_reason")
        why = f" Its stop_reason is {stop!r}, and it has text." if stop != "end_turn" else ""
        if reply[0]["content"][-1]["type"] != "text":
            why += " Its text is not in its last block."
        return "not-saved", f"The model's reply was not saved to the file.{why}"
    if len(extra) > 1:
        return "wrong-file", f"Your code saved {len(extra)} lines for one reply."
    kept = [block["type"] for block in extra[0]["content"]]
    kinds = [block["type"] for block in reply[0]["content"]]
    if lost := next((kind for kind in kinds if kinds.count(kind) > kept.count(kind)), None):
        message = f"The saved reply has lost its {lost} block. Save every block of `content`."
        return "dropped-thinking" if "thinking" in lost else "dropped-reply", message
    if odd := sorted(extra[0].keys() - reply[0].keys()):
        return "wrong-file", f"The saved reply has more keys than `role` and `content`: {odd}."
    return "wrong-file", "The saved reply is not the assistant's whole message, unchanged."
