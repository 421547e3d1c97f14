"""The practice model's rules for a Ralph round in the shop project, which two chapters share."""

import re

from looplab.given.rounds import Progress
from looplab.given.shop import OBJECTIVE
from looplab.scripted import Reply, say
from looplab.scripted.practice import Step, Talk
from looplab.scripted.replies import Json

__all__ = ["one_round"]

RIGHT = {"total": "price * count", "change": "paid - owed"}
CHECK = OBJECTIVE.split("`")[1]


def one_round(request: Json) -> Reply:
    """Read the list and the code, mend one function, test, commit and report."""
    talk = Talk.of(request)
    steps = talk.all_steps
    if steps and steps[-1].failed:
        return _give_up(f"{steps[-1].name} failed: {steps[-1].output}")
    if not steps:
        return talk.call("read", {"path": "TODO.md"}, "I remember nothing, so I will look.")
    if len(steps) == 1:
        return talk.call("read", {"path": "shop.py"})
    objective = talk.heard[0].partition("\n\n")[0]
    wanted = [name for name in RIGHT if re.search(rf"\b{name}\b", objective)] or list(RIGHT)
    wrong = [name for name in wanted if _returned(name, steps[1].output) != RIGHT[name]]
    if any(_returned(name, steps[1].output) is None for name in wanted):
        return _give_up("This shop.py is not one that I have rules for.")
    if len(steps) == 2 and wrong:
        return talk.call("bash", {"command": _mend(wrong[0])}, f"I will fix {wrong[0]}.")
    if len(steps) == 2:
        return talk.call("bash", {"command": CHECK}, "The code looks right. I will test it.")
    return _report(wanted, wrong, steps[-1])


def _returned(name: str, source: str) -> str | None:
    found = re.search(rf"^def {name}\(.*\):\s+return (.*)", source, re.MULTILINE)
    return found[1].strip() if found else None


def _mend(name: str) -> str:
    """`sed -i` takes a suffix on macOS, and may take one anywhere."""
    return "\n".join(
        [
            f"sed -i.old '/^def {name}/,/return/s/return .*/return {RIGHT[name]}/' shop.py",
            f"sed -i.old 's/\\[ \\] Fix {name}/[x] Fix {name}/' TODO.md",
            "rm shop.py.old TODO.md.old",
            f"git commit -qm 'Fix {name}' shop.py TODO.md",
            CHECK,
        ]
    )


def _report(wanted: list[str], wrong: list[str], tested: Step) -> Reply:
    passing = re.findall(r"^ok +(\w+)", tested.output, re.MULTILINE)
    if not set(wrong[:1] or wanted) <= set(passing):
        return _give_up(f"The test did not pass. It said: {tested.output}")
    summary = f"Fixed {wrong[0]}." if wrong else "Nothing was left to fix."
    return say(Progress(done=set(wanted) <= set(passing), summary=summary).model_dump_json())


def _give_up(why: str) -> Reply:
    """Prose in place of a report ends the loop. Another round would only go the same way."""
    return say(f"I cannot go on: I am the practice model, and can only mend the shop. {why}")
