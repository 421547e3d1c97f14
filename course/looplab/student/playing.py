"""`looplab run`: play one scenario through a module, and show the conversation."""

import ast
import difflib
import re
from collections.abc import Iterator
from inspect import signature
from typing import Any

from looplab.catalog import Chapter, CourseError, Task
from looplab.execute.module import StudentModule, read_module
from looplab.judge.comparison import Story, all_stories, compare_paths, needs, stories
from looplab.judge.report import explanation
from looplab.runs.records import Finding, Run, ToolRun
from looplab.runs.values import spelled
from looplab.scripted import Call
from looplab.student.narration import Narrator, tokens
from looplab.student.standing import source_of
from looplab.student.terminal import say, say_all, wrapped
from looplab.text import count, one_line

FAULTS = {
    "cut": "the stream is cut short",
    "error": "the stream breaks off with an error",
    "interrupted": "the call is interrupted",
}


def subject_of(chapter: Chapter, solution: bool) -> StudentModule:
    if solution and not chapter.solution_file.is_file():
        raise CourseError("This copy of the course has no solutions. Leave out --solution.")
    return read_module(chapter, chapter.solution_file if solution else chapter.student_file)


def scenario_list(chapter: Chapter) -> Iterator[str]:
    for name, story in stories(chapter).items():
        yield f"{name}{'  (the default)' if name == chapter.demo else ''}"
        yield from wrapped(" ".join((story.__doc__ or "").split()), "    ")


def play(module: StudentModule, scenario: str | None, seed: int) -> bool:
    """Show the hand-written path's run and the verdict on it. Returns whether it passed."""
    chapter = module.chapter
    story, details = _story_named(chapter, scenario or chapter.demo)
    task = _task_of(chapter, story)
    if unread := module.unread_flag(task):
        say(explanation(module, task, unread, None))
        return False
    try:
        comparison = compare_paths(module, story, seed, **details)
    except (TypeError, ValueError, LookupError) as error:
        if not details:
            raise
        raise CourseError(f"The scenario {scenario!r} cannot be made: {error}") from None
    run, finding = comparison.by_hand, comparison.finding
    if finding and finding.cause == "no-program":
        raise CourseError(finding.message)
    if run.steps:
        say(f'{chapter.id} {chapter.title}: "{comparison.title}", on the scripted model', "bold")
        say_all(wrapped(comparison.rule))
        _tell(run)
    if finding and finding.cause == "not-started":  # Send the student to the earliest gap.
        task, finding = _first_gap(module) or (task, finding)
    if finding:
        say(explanation(module, task, finding, comparison))
    else:
        say("This scenario passes.", "green")
    return finding is None


def _tell(run: Run) -> None:
    narrator = Narrator()
    for step in run.steps:
        if isinstance(step, Call):
            number = narrator.request(step.request["messages"])
            if step.refusal:
                narrator.aside(f"refused: {step.refusal.why}", style="red")
            elif step.fault:
                narrator.aside(FAULTS.get(step.fault, f"error {step.fault}"), style="yellow")
            elif step.reply:
                narrator.reply(number, step.reply)
        elif isinstance(step, ToolRun):
            asker = _asker(run, step)
            whose = f" for call {asker}" if asker and asker != step.after else ""
            narrator.aside(f"the loop runs {step.name}{whose}")
        else:
            narrator.aside(f"the loop shows {one_line(spelled(step.value), 70)}")
    say()
    if not run.stopped:
        say_all(wrapped(spelled(run.result), "Result "))
    say(f"Used   {count(narrator.calls, 'call')}: {tokens(narrator.usage)}\n")


def _story_named(chapter: Chapter, title: str) -> tuple[Story, dict[str, Any]]:
    """Takes `two_at_once`, or a title from a failure: "two at once" or "generated, size 3"."""
    name, *rest = title.strip().split(", ")
    details = {key: _literal(value) for key, _, value in (each.partition(" ") for each in rest)}
    key = re.sub(r"[\s-]+", "_", name.lower())
    story = all_stories(chapter).get(key)
    if story and set(needs(story)) - {"draw"} <= set(details) <= set(signature(story).parameters):
        return story, details
    close = difflib.get_close_matches(key, stories(chapter), 1)
    guess = "".join(f" Did you mean {each}?" for each in close)
    listing = f"See them all with: looplab run {chapter.id} --list"
    raise CourseError(f"{chapter.id} has no scenario {title!r}.{guess} {listing}")


def _literal(value: str) -> object:
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def _asker(run: Run, ran: ToolRun) -> int | None:
    """The call whose reply asked for a tool run. When calls overlap, it is not always the last."""
    for number in range(ran.after, 0, -1):
        blocks = (run.calls[number - 1].reply or {}).get("content", [])
        if any((each.get("name"), each.get("input")) == (ran.name, ran.input) for each in blocks):
            return number
    return None


def _task_of(chapter: Chapter, story: Story) -> Task:
    """The task of the first test that names the scenario."""
    for test in ast.parse(source_of(chapter.folder / "test_proof.py") or "").body:
        is_test = isinstance(test, ast.FunctionDef) and test.name.startswith("test_")
        if is_test and re.search(rf"\b{story.__name__}\b", ast.unparse(test)):
            return chapter.task_of(vars(test)["name"])
    return chapter.tasks[0]


def _first_gap(module: StudentModule) -> tuple[Task, Finding] | None:
    """The first core task with a function that still ends in the starter's `raise NotStarted`."""
    endings = {
        node.name: node.body[-1]
        for node in module.tree.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    for task in (task for task in module.chapter.tasks if not task.is_track):
        for name in task.writes:
            if name in endings and ast.unparse(endings[name]).startswith("raise NotStarted"):
                message = f"Replace this line with the body of `{name}`."
                return task, Finding("not-started", message, line=endings[name].lineno)
    return None
