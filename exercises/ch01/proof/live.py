"""`looplab run ch01 --live`: one turn if you give a prompt, and a chat if you do not."""

from typing import Any

from looplab.given.chats import PROMPT
from looplab.student.live import Live


def run(code: Any, live: Live) -> None:
    file = live.folder / "chat.jsonl"
    if live.prompt:
        code.turn(live.client, file, live.prompt, live.show)
        return
    live.show("Type a message. Ctrl-D ends the chat.\n")
    while True:
        try:
            text = input(f"\n{PROMPT}")
        except EOFError:
            return
        code.turn(live.client, file, text, live.show)
