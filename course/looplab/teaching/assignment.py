"""What is being graded: the chapters, their tasks, and the fixed list of tests behind each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from looplab.catalog import Chapter, CourseError, Task, chapters, find_chapter
from looplab.teaching.handout_files import Files
from looplab.teaching.sandbox import copies
from looplab.teaching.sandbox.launch import NotReady, Settings, Work
from looplab.teaching.sandbox.proving import STOPPED, Proved, function_of, prove
from looplab.text import one_line


@dataclass(frozen=True)
class Choices:
    """What the instructor asked for."""

    chapters: Sequence[Chapter]
    tracks: Sequence[str]
    seed: int = 0
    extra_tests: Path | None = None

    def tasks(self, chapter: Chapter) -> list[Task]:
        return [task for task in chapter.tasks if not task.is_track or task.id in self.tracks]


class Plan(BaseModel):
    """How one chapter is graded."""

    chapter: str
    tasks: list[str]
    open: list[str] = []
    hidden: list[str] = []
    unassigned: list[str] = []  # The tests of tracks that do not count.
    digest: str = ""  # Of all but the module that has a say in its verdicts.
    reference: str = ""  # The shape of the reference solution, if this copy has one.


class Assignment(BaseModel):
    """All that is needed, beside a copy of the course, to grade a submission."""

    course_version: str
    seed: int
    plans: list[Plan]


def choose(
    root: Path, names: str | None, tracks: str | None, seed: int, extra_tests: Path | None
) -> Choices:
    """From the command's options. By default, every chapter and both tracks."""
    named = {find_chapter(root, name).id for name in (names or "").replace(",", " ").split()}
    chosen = [each for each in chapters(root) if each.id in named or names is None]
    if not chosen:
        raise CourseError("--chapters names no chapter. Write it like --chapters ch02,ch03")
    known = sorted({task.id for each in chosen for task in each.tasks if task.is_track})
    wanted = known if tracks is None else tracks.upper().replace(",", " ").split()
    if tracks is not None and wanted != ["NONE"] and not (wanted and set(wanted) <= set(known)):
        raise CourseError(f"--tracks takes {','.join(known).lower()}, one of those, or none.")
    return Choices(chosen, wanted, seed, extra_tests)


def prepare(choices: Choices, settings: Settings) -> Assignment:
    """Copy the course, and rehearse each chapter in the copy to list its tests.

    A fault in the course, the hidden tests or the machine stops the run here, and costs no grade.
    """
    files = copies.open_files(choices.chapters)
    copies.write_copy(settings.folder / "open", files)
    if choices.extra_tests:
        files = files | copies.hidden_files(choices.extra_tests, choices.chapters)
        copies.write_copy(settings.folder / "hidden", files)
    plans = [_plan(chapter, choices, settings, files) for chapter in choices.chapters]
    return Assignment(course_version=version("looplab"), seed=choices.seed, plans=plans)


def _plan(chapter: Chapter, choices: Choices, settings: Settings, files: Files) -> Plan:
    plan = Plan(chapter=chapter.id, tasks=[task.id for task in choices.tasks(chapter)])
    has_hidden = any(name.startswith(f"hidden/{chapter.id}/") for name in files)
    for hidden in (False, True) if has_hidden else (False,):
        proved = _rehearse(chapter, settings, hidden)
        plan.reference = proved.scan.shape if chapter.solution_file.is_file() else ""
        for test, verdict in proved.verdicts.items():
            counted = plan.hidden if hidden else plan.open
            (counted if verdict.task in plan.tasks else plan.unassigned).append(test)
    facts = [
        copies.digest_for(chapter, files),
        settings.seed,
        settings.sandboxed,
        plan.open,
        plan.hidden,
    ]
    facts += map(version, ("anthropic", "pydantic", "pytest"))
    plan.digest = hashlib.sha256(repr(facts).encode()).hexdigest()
    return plan


def _rehearse(chapter: Chapter, settings: Settings, hidden: bool) -> Proved:
    """Prove the reference solution, which must pass, or where there is none the starter."""
    solved = chapter.solution_file.is_file()
    work = Work(chapter, (chapter.solution_file if solved else chapter.starter_file).read_bytes())
    which = f"The {'hidden tests' if hidden else 'proof'} of {chapter.id}"
    try:
        tests = settings.nursery.judge(chapter, hidden).tests
        proved = prove(settings, work, *([], tests) if hidden else (tests, []))
    except NotReady as error:
        raise CourseError(f"{which} cannot run. {error}") from error
    for verdict in proved.verdicts.values():
        if verdict.cause == "wrong-setting" and "`thread`" in verdict.gist:
            fault = "its twin, with_runner.py, must pass thread=False to the tool runner"
            raise CourseError(f"{which} cannot run: {fault}.")
        if verdict.cause in ("assertion", STOPPED) or (solved and verdict.status != "passed"):
            whose = "reference solution" if solved else "starter, and would for anyone"
            why = one_line(" ".join(verdict.gist.split()), 300)
            raise CourseError(f"{which}: {function_of(verdict.test)} fails for the {whose}. {why}")
    return proved
