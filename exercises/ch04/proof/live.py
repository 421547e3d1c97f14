"""`looplab run ch04 --live`: Ralph in one file, with your prompt as the objective."""

from typing import Any

from looplab.given.frames import session
from looplab.given.shop import OBJECTIVE
from looplab.student.live import Live


def run(code: Any, live: Live) -> object:
    tools = live.workspace().tools()
    with session(live.client):
        return code.ralph(live.prompt or OBJECTIVE, tools)
