"""A chapter's scenarios as a student names them, each with the task that it tests."""

import ast
import contextlib
import difflib
import re
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any

from looplab.catalog import Chapter, CourseError, Task
from looplab.execute.module import StudentModule
from looplab.judge.comparison import Story, all_stories, needs, stories, title_of
from looplab.runs.records import Finding
from looplab.runs.verdicts import Verdict


@dataclass(frozen=True)
class Choice:
    """A scenario, ready to be played."""

    story: Story
    details: dict[str, Any]
    task: Task


def named(chapter: Chapter, name: str) -> Choice:
    """Takes `two_at_once`, or a failure's title: "two at once" or "generated, size 3"."""
    name, known, tested = name.strip().strip("\"'"), all_stories(chapter), _tested(chapter)
    for choice in tested:
        if title_of(choice.story, choice.details) == name and choice.details:
            return choice
    first, *rest = name.split(", ")
    details = {key: _literal(value) for key, _, value in (each.partition(" ") for each in rest)}
    key = re.sub(r"[\s-]+", "_", first.lower())
    story = known.get(key)
    if story and set(needs(story)) - {"draw"} <= set(details) <= set(signature(story).parameters):
        tasks = (choice.task for choice in tested if choice.story is story)
        return Choice(story, details, next(tasks, chapter.tasks[0]))
    close = difflib.get_close_matches(key, stories(chapter), 1)
    guess = "".join(f" Did you mean {each}?" for each in close)
    listing = f"See them all with: looplab run {chapter.id} --list"
    raise CourseError(f"{chapter.id} has no scenario {name!r:.80}.{guess} {listing}")


def failed_in(chapter: Chapter, verdict: Verdict) -> Choice | None:
    """The scenario that a verdict is about, if it is about one."""
    story = all_stories(chapter).get(verdict.story)
    return Choice(story, verdict.details, chapter.task(verdict.task)) if story else None


def first_gap(module: StudentModule) -> tuple[Task, Finding] | None:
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


def _tested(chapter: Chapter) -> list[Choice]:
    """What the proof plays: its tests are called with fixtures that only take note."""
    tests = vars(import_module(f"exercises.{chapter.id}.test_proof")).items()
    return [
        choice
        for name, test in tests
        if name.startswith("test_") and callable(test)
        for choice in _played_by(test, chapter.task_of(name))
    ]


def _played_by(test: Any, task: Task) -> list[Choice]:
    played: list[Choice] = []

    def note(story: Story, **details: object) -> None:
        played.append(Choice(story, details, task))

    with contextlib.suppress(Exception):  # A test that goes on to look at a run finds none.
        test(**dict.fromkeys(signature(test).parameters, note))
    return played


def _literal(value: str) -> object:
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
