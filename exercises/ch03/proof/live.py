"""`looplab run ch03 --live`: your prompt is the objective, for the shop or for your own folder."""

from functools import partial
from typing import Any

from looplab.given.shop import OBJECTIVE
from looplab.student.live import Live


def run(code: Any, live: Live) -> object:
    workspace = live.workspace()
    step = partial(code.step, live.client, workspace.tools())
    return code.ralph(step, live.prompt or OBJECTIVE, workspace)
