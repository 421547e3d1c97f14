"""A cap on calls is no cap on cost. Run: python exercises/ch06/proof/without.py"""

from anthropic import beta_tool

from looplab.given import MAX_TOKENS, MODEL
from looplab.scripted import ScriptedModel, reply, text, tool_use


@beta_tool
def read_log(service: str) -> str:
    """Read a service's log."""
    return f"{service}: waiting for the database\n" * 1000


again = reply(text("Let me check once more."), tool_use("read_log", {"service": "shop"}))
model = ScriptedModel([again] * 20)
client = model.client

# --8<-- [start:naive]
runner = client.beta.messages.tool_runner(
    model=MODEL,
    max_tokens=MAX_TOKENS,
    tools=[read_log],
    messages=[{"role": "user", "content": "The shop is down. Find out why."}],
    max_iterations=20,
    thread=False,
)
answer = runner.until_done()
print("Finished:", *(block.text for block in answer.content if block.type == "text"))
# --8<-- [end:naive]

read = [call.reply["usage"]["input_tokens"] for call in model.calls if call.reply]
print("\ncall  input tokens   all so far")
for number in (1, 2, 5, 10, 20):
    print(f"{number:4}  {read[number - 1]:12,}  {sum(read[:number]):11,}")
