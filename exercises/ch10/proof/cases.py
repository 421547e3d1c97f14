"""Put calls to the student's `decide`, and say which rule of the lesson a wrong decision breaks."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from looplab.given.policies import Decision, Policy, Rule
from looplab.proof import Scenario, Stage, one_line


@dataclass(frozen=True)
class Case:
    """A call, the decision that it must get, and the reason."""

    name: str
    input: dict[str, Any]
    want: Decision
    why: str


def bash(command: object, want: Decision, why: str) -> Case:
    return Case("bash", {"command": command}, want, why)


def commands(*beginnings: str) -> list[Rule]:
    return [Rule("bash", each) for each in beginnings]


def policy(
    allow: Sequence[Rule] = (),
    ask: Sequence[Rule] = (),
    deny: Sequence[Rule] = (),
    protected: Sequence[str] = (),
) -> Policy:
    """A policy whose root is filled in when it is played."""
    return Policy(Path(), list(allow), list(ask), list(deny), list(protected))


def spelled_call(name: str, input: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in input.items())})"


def alone(play: Callable[[Stage], None]) -> Scenario:
    """A scenario that calls the student's code itself, with no model and so with no twin."""
    return Scenario(lambda stage: play(stage) if stage.by_hand else None, [], expect=None)


def decisions(*rounds: tuple[Policy, Sequence[Case]]) -> Scenario:
    """Each round is a policy, and the cases to judge by it."""

    def play(stage: Stage) -> None:
        for rules, cases in rounds:
            judge(stage, replace(rules, root=stage.folder), cases)

    return alone(play)


def judge(stage: Stage, rules: Policy, cases: Iterable[Case]) -> None:
    """Stop the run at the first case that gets a wrong decision."""
    for case in cases:
        theirs, input = copy.deepcopy((rules, case.input))
        try:
            got = stage.student.decide(theirs, case.name, input)
        except (ValueError, TypeError, LookupError, OSError) as error:
            said = one_line(str(error).replace(str(stage.folder), "..."), 100)
            _stop(stage, rules, case, "crash", f"raised {type(error).__name__}: {said}")
            return
        if not isinstance(got, str) or got != case.want:
            _stop(stage, rules, case, "wrong-decision", f"gave {got!r}")
        if (theirs, input) != (rules, case.input):
            stage.stop("changed-argument", "`decide` changed the input or the policy that it got.")


def _stop(stage: Stage, rules: Policy, case: Case, cause: str, did: str) -> None:
    lists = {"allow": rules.allow, "ask": rules.ask, "deny": rules.deny}
    table = {
        **{kind: [f"{x.tool} {x.command}".strip() for x in each] for kind, each in lists.items()},
        "protected": rules.protected,
        "the call": [spelled_call(case.name, case.input)],
    }
    rows = [f"    {label:10} {', '.join(values)}" for label, values in table.items() if values]
    message = "\n".join([f"`decide` {did}. It must give {case.want!r}: {case.why}.", *rows])
    stage.stop(cause, message.replace(str(stage.folder), "..."))
