"""`looplab run ch01 --practice`: rules that show what your loop sends. It is no language model."""

import re

from looplab.scripted import Json, Reply, say, words_in
from looplab.scripted.practice import Talk

TRY = 'Say "My name is Ada", then ask "What is my name?" or "What did you just say?"'


def respond(request: Json) -> Reply | None:
    said = Talk.of(request).said.lower()
    if re.search(r"\b(did|have) you (just )?(say|said)\b|\byour last (reply|answer)\b", said):
        mine = [words_in(m["content"]) for m in request["messages"] if m["role"] == "assistant"]
        if not mine:
            return say("This request holds no reply of mine. For all I know, I have said nothing.")
        return say(f'I said: "{mine[-1]}"')
    if re.search(r"\b(your instructions|system prompt)\b", said):
        system = words_in(request.get("system", []))
        return say(f'I was told: "{system}"' if system else "This request has no system prompt.")
    return None  # The general rules recall what you said, if it is in the request.
