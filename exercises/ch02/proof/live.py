"""`looplab run ch02 --live`: your prompt asks for a kindergarten worksheet."""

from typing import Any

from looplab.given.worksheets import BANDS, worksheet_tool
from looplab.student.live import Live

EXAMPLE = "Write a kindergarten worksheet about frogs, with twenty items."


def run(code: Any, live: Live) -> object:
    messages = [{"role": "user", "content": live.prompt or EXAMPLE}]
    return code.write_worksheet(live.client, messages, [worksheet_tool(BANDS["kindergarten"])])
