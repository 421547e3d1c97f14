"""Chapter 11's practice model: a plan for each kind of request. It is no language model.

A plan yields tool calls, is sent what came of each, and returns its last words. The model keeps
nothing, so for each request it begins the plan again and replays the steps that the request holds.
"""

import re
from collections.abc import Generator
from typing import Any

from looplab.given.agents import DENIED, INTERRUPTED, Json
from looplab.given.journals import SUMMARISE
from looplab.given.projects import PROJECTS, TEST_COMMAND, Project
from looplab.scripted import Reply, say
from looplab.scripted.practice import Step, Talk

TRY = '"Fix the bug", and then "Add a docstring", "Undo that" or "What can you do?"'
HELP = (
    "I am a few rules, and no language model. I can fix a practice project, add a docstring, undo "
    "an edit, run the tests, and say what I changed. In any project I can show FILE, find `text`, "
    "have a helper find `text`, run `a command`, and replace `this` with `that` in FILE."
)

Plan = Generator[tuple[str, Json, str], Step, str]


def respond(request: Json) -> Reply:
    talk = Talk.of(request)
    if talk.said == SUMMARISE:
        return say(_changes(talk))
    stopped = [n for n, step in enumerate(talk.steps, 1) if step.output == INTERRUPTED]
    plan = _plan(talk, resumed=bool(stopped))
    try:
        call = next(plan)
        for step in talk.steps[max(stopped, default=0) :]:
            if DENIED in step.output:
                return say(f"That {step.name} call was not allowed, so I have stopped there.")
            call = plan.send(step)
    except StopIteration as end:
        return say(end.value)
    return talk.call(*call)


def _plan(talk: Talk, resumed: bool) -> Plan:
    words = re.sub(r"`[^`]*`", "", talk.said)
    quoted, paths = re.findall(r"`([^`]+)`", talk.said), re.findall(r"[\w./~-]*\.\w+", words)

    def asks(pattern: str) -> Any:
        return re.search(rf"\b({pattern})", words, re.IGNORECASE)

    if asks("fix|repair|bug") or any(each.task in talk.said for each in PROJECTS.values()):
        return (yield from _fix(talk, resumed))
    if resumed:
        return "I was interrupted, and that call may have run. Ask again if you want it repeated."
    if asks("what.*(change|did you)"):
        return _changes(talk)
    if asks("undo|revert"):
        return (yield from _undo(talk))
    if asks("docstring"):
        return (yield from _document(talk))
    if asks("replace") and len(quoted) == 2 and paths:
        return _said_of((yield _edit(paths[0], quoted[0], quoted[1], "")), "It is replaced.")
    if asks("helper|delegate|subagent") and quoted:
        input = {"task": f"Find `{quoted[0]}`.", "tools": ["grep"]}
        step = yield "delegate", input, "I will hand that to a helper."
        return _said_of(step, f"The helper reports: {step.output}")
    if asks("find|search|grep") and quoted:
        step = yield "grep", {"pattern": re.escape(quoted[0])}, ""
        places = re.findall(r"^(.+?:\d+):", step.output, re.MULTILINE)
        return _said_of(step, f"It is at {', '.join(places[:10])}." if places else "It is nowhere.")
    if asks("run|test") and (quoted or asks("test")):
        step = yield "bash", {"command": quoted[0] if quoted else TEST_COMMAND}, ""
        return "That failed, as you see above." if step.failed else "That ran with no error."
    if asks("show|read|open") and paths:
        step = yield "read", {"file_path": paths[0]}, ""
        return _said_of(step, step.output[:2000] or "It is empty.")
    return HELP


def _fix(talk: Talk, resumed: bool) -> Plan:
    if not (project := (yield from _project(talk))):
        return f"This is none of the practice projects, so I cannot mend it. {HELP}"
    why = "I was interrupted, so I will look before I do anything." if resumed else ""
    source = yield "read", {"file_path": project.module}, why
    if source.failed:
        return _said_of(source, "")
    tests = "bash", {"command": TEST_COMMAND}
    if project.repair in source.output:
        step = yield *tests, "The repair is already there, so only the tests are left."
    elif project.fault not in source.output:
        return f"{project.module} is not as my rules expect, so I have left it alone."
    else:
        if not resumed:
            yield *tests, "First I will see how the tests fail."
        fault = f"The fault is in `{project.fault.strip()}`. Here is a repair."
        edit = yield _edit(project.module, project.fault, project.repair, fault)
        if edit.failed:
            return _said_of(edit, "")
        step = yield *tests, "Now I will check it."
    if step.failed:
        return f"I have changed {project.module}, but the tests fail, as you see above."
    return f"{project.module} is fixed, and its tests pass."


def _document(talk: Talk) -> Plan:
    if not (project := (yield from _project(talk))):
        return f"I know the functions of the practice projects only. {HELP}"
    source = yield "read", {"file_path": project.module}, ""
    bare = re.findall(r'^(def (\w+)\((.*)\):)\n(?!\s+""")', source.output, re.MULTILINE)
    if not bare:
        return _said_of(source, "Every function has a docstring already.")
    heading, name, arguments = next((each for each in bare if each[1] in talk.said), bare[-1])
    docstring = f'{heading}\n    """Return the {name.replace("_", " ")} of `{arguments}`."""'
    step = yield _edit(project.module, heading, docstring, f"{name}() has none.")
    return _said_of(step, f"{name}() has a docstring.")


def _undo(talk: Talk) -> Plan:
    earlier = talk.all_steps[: len(talk.all_steps) - len(talk.steps)]
    if not (edits := _edits(earlier)):
        return "This conversation holds no edit of mine."
    last = edits[-1].input
    step = yield _edit(last["file_path"], last["new_string"], last["old_string"], "")
    return _said_of(step, "My last edit is undone.")


def _project(talk: Talk) -> Generator[tuple[str, Json, str], Step, Project | None]:
    """The practice project that this folder holds, going by its README."""
    interrupted = [n for n, step in enumerate(talk.steps, 1) if step.output == INTERRUPTED]
    before = talk.all_steps[: len(talk.all_steps) - len(talk.steps) + max(interrupted, default=0)]
    known = " ".join([*talk.heard, *(step.output for step in before)])
    if not any(each.task in known for each in PROJECTS.values()):
        known = (yield "read", {"file_path": "README.md"}, "I will see what is wanted.").output
    return next((each for each in PROJECTS.values() if each.task in known), None)


def _edit(path: str, old: str, new: str, saying: str) -> tuple[str, Json, str]:
    return "edit", {"file_path": path, "old_string": old, "new_string": new}, saying


def _edits(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.name == "edit" and not step.failed]


def _changes(talk: Talk) -> str:
    lines = [
        f"In {step.input['file_path']} I put:\n{step.input['new_string']}"
        for step in _edits(talk.all_steps)
    ]
    return "\n".join(lines) or "I have changed nothing."


def _said_of(step: Step, success: str) -> str:
    return f"The {step.name} call failed: {step.output}" if step.failed else success
