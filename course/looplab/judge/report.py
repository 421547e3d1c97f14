"""The explanation of one failure, as a student reads it."""

import linecache
import textwrap
from dataclasses import replace

from looplab.catalog import Chapter, Task
from looplab.execute.module import StudentModule
from looplab.files import seen_from
from looplab.judge.comparison import Comparison
from looplab.judge.places import definition_of
from looplab.judge.transcript import COLUMN
from looplab.runs.records import Finding
from looplab.runs.verdicts import Verdict
from looplab.text import one_line, printable

WIDTH = 79
# Faults of the module as a whole, which no scenario's rule has a bearing on.
GENERAL = ("syntax-error", "no-module", "missing-name", "reads-input", "exits", "endless", "uses-")
# Those that stop every test alike. Their explanation names no task, so it is one for them all.
UNLOADED = ("syntax-error", "no-module", "import-error")


def failure(
    module: StudentModule, task: Task, finding: Finding, comparison: Comparison | None = None
) -> Verdict:
    """The verdict on a test of this task, but for the test's id."""
    absent = finding.cause == "missing-name" and task.is_track
    about = None if finding.cause.startswith((*GENERAL, *UNLOADED)) else comparison
    return Verdict(
        test="",
        task=task.id,
        status="not started" if absent or finding.cause == "not-started" else "failed",
        cause=finding.cause,
        explanation=explanation(module, task, finding, comparison),
        line=finding.line,
        gist=printable(finding.message),
        read=module.chapter.section_for(finding.cause, task),
        scenario=about.title if about else "",
        rule=about.rule if about else "",
        rows=[list(map(printable, row)) for row in finding.rows],
    )


def explanation(
    module: StudentModule, task: Task, finding: Finding, comparison: Comparison | None
) -> str:
    """What went wrong, where, and what to read."""
    chapter = module.chapter
    if not finding.line and len(task.writes) == 1 and finding.cause not in UNLOADED:
        finding = replace(finding, line=definition_of(module.tree, task.writes[0]))
    place = seen_from(chapter.root, module.file) + (f":{finding.line}" if finding.line else "")
    source = linecache.getline(str(module.file), finding.line or 0).strip()
    origin = ["", f"From   {place}", *[f"           {one_line(source, WIDTH - 11)}"] * bool(source)]
    if finding.cause in UNLOADED:
        opening = f"{module.file.name} failed to load, so no task could be tried."
        return printable("\n".join([opening, *_wrapped(finding.message), *origin]))
    section = chapter.section_for(finding.cause, task)
    lesson = f"{seen_from(chapter.root, chapter.lesson_file)}#{section}"
    at_fault = _task_at_fault(chapter, task, finding, comparison)
    hint = f"looplab hint {chapter.id}" + (f" --task {at_fault.id}" if at_fault is not task else "")
    footer = [f"Read   {lesson}", f"Stuck? {hint}"]
    heading = f"{at_fault.label}, {at_fault.title}"
    if finding.cause == "not-started":
        opening = "Start here." if task is chapter.tasks[0] else "Next:"
        lines = [f"{opening} {heading}, is not written yet.", *_wrapped(finding.message)]
        return printable("\n".join([*lines, "", f"Edit   {place}", *footer]))
    lines = [f"{heading}: failed", *_wrapped(finding.message)]
    if at_fault is not task:
        lines += _wrapped(f"That code runs in the tests of {task.label} too, so they fail with it.")
    elif comparison and not finding.cause.startswith(GENERAL):
        at = f"at call {finding.call} of" if finding.call else "in"
        lines[0] += f' {at} "{comparison.title}"'
        lines += _wrapped(f"The rule: {comparison.rule}") if comparison.rule else []
    if finding.rows:
        table = [("the runner sent", "your code sent"), *finding.rows]
        lines += ["", *(f"  {left:{COLUMN}}  {right}" for left, right in table)]
    if comparison and comparison.by_hand.calls:
        footer.insert(0, f"See    looplab run {chapter.id} --open")
    return printable("\n".join([*lines, *origin, *footer]))


def _task_at_fault(
    chapter: Chapter, task: Task, finding: Finding, comparison: Comparison | None
) -> Task:
    """The test's own task, unless the run crashed in a way that a later task's section explains."""
    stopped = comparison.by_hand.stopped if comparison else None
    if not stopped or finding.call:  # With a call, the fault is in a request and not the crash.
        return task
    section = chapter.section_for(finding.cause, task)
    later = chapter.tasks[chapter.tasks.index(task) :]
    return next((each for each in later if each.read == section), task)


def _wrapped(message: str) -> list[str]:
    """Prose is wrapped. An indented line is a value, and is left alone."""
    return [
        part
        for line in message.split("\n")
        for part in ([line.rstrip()] if line.startswith(" ") else textwrap.wrap(line, WIDTH))
    ]
