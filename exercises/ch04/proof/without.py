"""A helper that shares its caller's history. Run: python exercises/ch04/proof/without.py"""

from typing import Any

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.scripted import ScriptedModel, say

model = ScriptedModel(
    [say("Closed Monday. Bring a kettle."), say("Yes. It reads just as I meant.")]
)
client = model.client

# --8<-- [start:naive]
history: list[Any] = []


def ask(prompt: str) -> str:
    history.append({"role": "user", "content": prompt})
    reply = client.messages.create(model=MODEL, max_tokens=MAX_TOKENS, messages=history)
    history.append({"role": "assistant", "content": reply.content})
    return text_of(reply)


draft = ask("Write a notice: the office kitchen is shut on Monday.")
verdict = ask(f"You are a stranger. Is this notice clear? {draft}")
# --8<-- [end:naive]

print("The stranger's request held:")
for message in model.requests[1]["messages"]:
    for block in message["content"]:
        print(f"  {message['role']:9}  {block['type']:8}  {block[block['type']]}")
print("The stranger said:", verdict)
