"""A loop that greps for "done". Run: python exercises/ch03/proof/without.py"""

import tempfile
from pathlib import Path

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.given.shop import OBJECTIVE, shop
from looplab.scripted import ScriptedModel, say

client = ScriptedModel([say("I read TODO.md. Neither task is done yet.")]).client


def agent(prompt: str) -> str:
    reply = client.messages.create(
        model=MODEL, max_tokens=MAX_TOKENS, messages=[{"role": "user", "content": prompt}]
    )
    return text_of(reply)


with tempfile.TemporaryDirectory() as folder:
    project = shop(Path(folder))
    # --8<-- [start:naive]
    while True:
        said = agent(f"{OBJECTIVE} Say done when you are finished.")
        print("model:", said)
        if "done" in said:
            break
    print("Finished! The tests say:")
    print(project.check().output, end="")
    # --8<-- [end:naive]
