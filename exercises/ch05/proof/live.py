"""`looplab run ch05 --live`: your prompt goes to the mailroom. No real mail is sent."""

import time
from typing import Any

from looplab.given.mailroom import TOOLS
from looplab.given.streams import Calling, DisplayEvent, Retrying, Text
from looplab.student.live import Live

EXAMPLE = "Tell the sales team that the kitchen is shut on Monday."


def rendered(event: DisplayEvent) -> str:
    """One way to show the events. The loop knows nothing of it."""
    match event:
        case Text(piece):
            return piece
        case Calling(name):
            return f"\n[writing a call to {name}]\n"
        case Retrying(seconds):
            return f"\n[that reply was lost; trying again in {seconds:g} s]\n"
    return "."  # Thinking shows as a row of dots.


def run(code: Any, live: Live) -> None:
    history = [{"role": "user", "content": live.prompt or EXAMPLE}]
    # On "a bad line", the practice model breaks off one reply, for Track A to retry.
    retries = {"sleep": time.sleep} if live.practice and "bad line" in live.prompt else {}
    code.run_turn(live.client, history, TOOLS, lambda event: live.show(rendered(event)), **retries)
