"""A loop that starts over after a kill. Run: python exercises/ch07/proof/without.py"""

import tempfile
from pathlib import Path
from typing import Any

from looplab.given import MAX_TOKENS, MODEL, answer_tool_calls, text_of
from looplab.given.payments import Bank
from looplab.scripted import ScriptedModel, interrupted, reply, say, tool_use


class Killed(BaseException):
    """Stands in for `kill -9`."""


otter = reply(tool_use("pay", {"supplier": "Otter Ltd", "amount": 120}))
maple = reply(tool_use("pay", {"supplier": "Maple Ltd", "amount": 75}))
script = [otter, interrupted(maple, Killed()), otter, maple, say("Both are paid, once each.")]
client = ScriptedModel(script).client


# --8<-- [start:naive]
def run(job: str) -> str:
    history: list[Any] = [{"role": "user", "content": job}]
    while True:
        reply = client.messages.create(
            model=MODEL, max_tokens=MAX_TOKENS, tools=definitions, messages=history
        )
        if reply.stop_reason != "tool_use":
            return text_of(reply)
        history.append({"role": "assistant", "content": reply.content})
        history.append(answer_tool_calls(reply, tools))
        # --8<-- [end:naive]


with tempfile.TemporaryDirectory() as folder:
    bank = Bank(Path(folder) / "books.txt")
    tools = bank.tools()
    definitions = [tool.to_dict() for tool in tools]
    for process in (1, 2):
        try:
            print(f"process {process}:", run("Pay Otter Ltd 120 and Maple Ltd 75."))
        except Killed:
            print(f"process {process}: Killed")
    print("The bank's statement:", bank.statement(), sep="\n")
