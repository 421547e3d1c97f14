"""A stream that ends early. Run: python exercises/ch05/proof/without.py"""

import json

from looplab.given import MAX_TOKENS, MODEL
from looplab.given.mailroom import TOOLS
from looplab.scripted import ScriptedModel, cut, reply, text, tool_use

notice = {"to": "sales", "body": "The kitchen is shut on Monday."}
model = ScriptedModel(
    [cut(reply(text("Sending it now."), tool_use("send_mail", notice)), after=12)]
)
client = model.client

# --8<-- [start:naive]
runner = client.beta.messages.tool_runner(
    model=MODEL,
    max_tokens=MAX_TOKENS,
    tools=TOOLS,
    messages=[{"role": "user", "content": "Tell sales that the kitchen is shut on Monday."}],
    thread=False,
    stream=True,
    run_tools_eagerly=False,
)
for stream in runner:
    print("".join(stream.text_stream))
print("Finished with no error.")
# --8<-- [end:naive]

print("\nAll that crossed the wire:")
for event in model.calls[0].events:
    detail = event.get("content_block") or event.get("delta")
    print(f"{event['type']:19}  {event.get('index', '')}  {json.dumps(detail or '')}".rstrip(' "'))
