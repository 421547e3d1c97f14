"""`looplab run ch06 --practice`: rules that follow a log to the service that it blames."""

import re

from looplab.scripted import Json, Reply, say
from looplab.scripted.practice import Talk

TRY = 'looplab run ch06 --practice "The mail service is down. Keep trying until it is up."'
NAMED = (
    r"\b(?:called|named) ([\w-]+)",
    r"\b(?!the\b|a\b)([\w-]+) service\b",
    r"\b([\w-]+) (?:is|seems|keeps|has)\b",
    r"\b(?:restart|check|fix|log (?:of|for)) (?:the )?([\w-]+)",
)


def respond(request: Json) -> Reply:
    talk = Talk.of(request)
    found = (re.search(pattern, talk.said, re.IGNORECASE) for pattern in NAMED)
    if not (service := next((each[1] for each in found if each), "")):
        return say('Which service is it? Say, for example, "The mail service is down."')
    if not talk.steps:
        return talk.call("read_log", {"service": service})
    last = talk.steps[-1]
    if last.failed:
        return say(f"{last.name} failed, so I have stopped. It said: {last.output}")
    if last.name == "restart":
        return talk.call("read_log", {"service": service}, "I will see whether that helped.")
    if not (blamed := re.search(r"waiting for the ([\w-]+)", last.output)):
        return say(f"I see nothing wrong with {service}. Its log says: {last.output}")
    stubborn = re.search(r"\b(keep|until|never)\b", talk.said, re.IGNORECASE)
    if len(talk.steps) == 1 or stubborn:  # Only your budget stops a stubborn one.
        return talk.call("restart", {"service": blamed[1]}, f"{service} is {blamed[0]}.")
    return say(f"I restarted the {blamed[1]}, but {service} is still waiting for it.")
