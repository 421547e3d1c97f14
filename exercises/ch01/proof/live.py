"""`looplab run ch01 --live` or `--practice`: one turn with a prompt, and a chat without."""

from typing import Any

from looplab.given.chats import PROMPT, NoAnswer
from looplab.student.live import Live


def run(code: Any, live: Live) -> None:
    def turn(text: str) -> None:
        try:
            code.turn(live.client, live.folder / "chat.jsonl", text, live.show)
        except NoAnswer as error:
            live.show(f"\n[no answer: {error}]\n")

    if live.prompt:
        turn(live.prompt)
        return
    live.show("Type a message. Ctrl-D ends the chat (on Windows, Ctrl-Z and Enter).\n")
    while True:
        try:
            text = input(f"\n{PROMPT}")
        except EOFError:
            return
        turn(text)
