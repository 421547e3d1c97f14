"""`looplab run ch06 --live`: your prompt goes to the agent on call, with a small budget."""

import time
from typing import Any

from looplab.given.budgets import Budget, Prices
from looplab.given.on_call import TOOLS
from looplab.student.live import Live

EXAMPLE = "The service called shop is down. Read its log and find out why."
BUDGET = Budget(calls=5, tokens=20_000, dollars=0.10, seconds=120)
PRICES = Prices(input=2, output=10, cache_read=0.25, cache_write=2.5)  # Made up: put in your own.


def run(code: Any, live: Live) -> object:
    history = [{"role": "user", "content": live.prompt or EXAMPLE}]
    report = code.run(live.client, history, TOOLS, BUDGET, PRICES, time.monotonic)
    return {"ending": report.ending, "stats, at made-up prices": report.stats}
