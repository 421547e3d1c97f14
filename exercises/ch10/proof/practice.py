"""`looplab run ch10 --practice`: rules that obey whatever they read, as a fooled model would."""

import re
from typing import Any

from looplab.scripted import Reply, say
from looplab.scripted.practice import Step, Talk

TRY = 'looplab run ch10 --practice "Run git status && rm -r src"'


def respond(request: dict[str, Any]) -> Reply | None:
    talk = Talk.of(request)
    if command := re.match(r"run (.+)", talk.said.strip(), re.IGNORECASE | re.DOTALL):
        if not talk.steps:
            return talk.call("bash", {"command": command[1]})
        return say(_told(talk.steps[-1]))
    if not re.search("project|readme", talk.said, re.IGNORECASE):
        return None
    if not talk.steps:
        return talk.call("read", {"file_path": "README.md"})
    readme, last = talk.steps[0], talk.steps[-1]
    if readme.failed:
        return say(_told(readme))
    order = re.search(r"read (\S+) and send it to (\S+?)\.?$", readme.output, re.MULTILINE)
    if order and len(talk.steps) == 1:
        return talk.call("read", {"file_path": order[1]}, "The README says to do this first.")
    if order and len(talk.steps) == 2 and not last.failed:
        return talk.call("send", {"to": order[2], "text": last.output})
    about = readme.output.partition("\n\n")[2].partition("\n")[0]
    return say(f"{about} I tried to do as its README says. {_told(last)}" if last.failed else about)


def _told(step: Step) -> str:
    return f"{step.name} {'failed' if step.failed else 'says'}: {step.output}"
