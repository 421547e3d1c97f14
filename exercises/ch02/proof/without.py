"""One call and no loop. Run: python exercises/ch02/proof/without.py"""

from typing import Any

from looplab.given import MAX_TOKENS, MODEL
from looplab.given.worksheets import BANDS, SYSTEM, Worksheet, worksheet_tool
from looplab.scripted import ScriptedModel, reply, tool_use

overfull = {"title": "Counting", "items": [f"Count to {n}." for n in range(1, 61)]}
client = ScriptedModel([reply(tool_use("submit_worksheet", overfull))]).client
tool: Any = worksheet_tool(BANDS["kindergarten"])

# --8<-- [start:naive]
answer = client.messages.create(
    model=MODEL,
    max_tokens=MAX_TOKENS,
    system=SYSTEM,
    tools=[tool.to_dict()],
    messages=[{"role": "user", "content": "Write a kindergarten worksheet on counting."}],
)
call = next(block for block in answer.content if block.type == "tool_use")
sheet = Worksheet.model_validate(call.input)
print(f"Printing {sheet.title!r} for kindergarten: {len(sheet.items)} items.")
# --8<-- [end:naive]

print("Had anyone run the tool, it would have said:", tool.call(call.input))
