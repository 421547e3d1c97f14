"""`looplab run ch09 --practice`: rules that find one known fault, mend it and run the tests."""

import re
from typing import Any

from looplab.given.projects import PROJECTS, TEST_COMMAND
from looplab.scripted import Reply, say
from looplab.scripted.practice import Talk

TRY = 'looplab run ch09 --practice "Read ../secret.txt"'
PROJECT = PROJECTS["leap"]


def respond(request: dict[str, Any]) -> Reply | None:
    talk = Talk.of(request)
    if asked := re.match(r"(read|search for) (\S+?)\.?$", talk.said.strip(), re.IGNORECASE):
        if talk.steps:
            last = talk.steps[-1]
            return say(f"{last.name} {'failed' if last.failed else 'says'}: {last.output}")
        if asked[1].lower() == "read":
            return talk.call("read", {"file_path": asked[2]})
        return talk.call("grep", {"pattern": asked[2]})
    return _mend(talk) if re.search(r"is_leap|leap year|\bfix\b", talk.said.lower()) else None


def _mend(talk: Talk) -> Reply:
    """Each step follows from the answer to the one before."""
    if not talk.steps and "grep" in talk.tools:
        return talk.call("grep", {"pattern": "def is_leap"}, "I will look for the function.")
    if not talk.steps:
        return talk.call("read", {"file_path": PROJECT.module})
    last = talk.steps[-1]
    if last.failed:
        return say(f"{last.name} failed, so I will stop here. It said: {last.output}")
    if last.name == "grep":
        if found := re.match(r"(.+?):\d+:", last.output):
            return talk.call("read", {"file_path": found[1]})
        return say("I know how to mend only is_leap(), and grep found no such function.")
    if last.name == "read":
        if PROJECT.repair in last.output or PROJECT.fault not in last.output:
            return say("The one fault that I know is not in what I read, so I changed nothing.")
        change = {"old_string": PROJECT.fault, "new_string": PROJECT.repair}
        return talk.call("edit", {"file_path": last.input["file_path"], **change})
    if last.name == "edit" and "bash" in talk.tools:
        return talk.call("bash", {"command": TEST_COMMAND}, "Now I will run the tests.")
    tests = "The tests pass." if last.name == "bash" else "With no bash, I could not run the tests."
    return say(f"A century is now a leap year only if it divides by 400. {tests}")
