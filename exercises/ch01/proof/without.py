"""A chat that sends only the latest message. Run: python exercises/ch01/proof/without.py"""

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.scripted import ScriptedModel, say

model = ScriptedModel([say("Otter is a fine name for a cat."), say("You haven't told me.")])
client = model.client

# --8<-- [start:naive]
for text in ["My cat is called Otter.", "What is my cat called?"]:
    reply = client.messages.create(
        model=MODEL, max_tokens=MAX_TOKENS, messages=[{"role": "user", "content": text}]
    )
    print(f"you    {text}\nmodel  {text_of(reply)}")
# --8<-- [end:naive]

print("\nThe second request held:", model.calls[1].body["messages"])
