"""The explanation of one failure, as a student reads it."""

import linecache
import textwrap

from looplab.catalog import Task
from looplab.execute.module import StudentModule
from looplab.files import seen_from
from looplab.judge.comparison import Comparison
from looplab.judge.transcript import COLUMN
from looplab.runs.records import Finding
from looplab.text import one_line, printable

WIDTH = 79
# Faults of the module as a whole, which no scenario's rule has a bearing on.
GENERAL = ("syntax-error", "no-module", "missing-name", "reads-input", "exits", "endless", "uses-")


def explanation(
    module: StudentModule, task: Task, finding: Finding, comparison: Comparison | None
) -> str:
    """What went wrong, where, and what to read."""
    chapter = module.chapter
    place = seen_from(chapter.root, module.file) + (f":{finding.line}" if finding.line else "")
    section = chapter.section_for(finding.cause, task)
    lesson = f"{seen_from(chapter.root, chapter.lesson_file)}#{section}"
    footer = [f"Read   {lesson}", f"Stuck? looplab hint {chapter.id}"]
    heading = f"{task.label}, {task.title}"
    if finding.cause == "not-started":
        opening = "Start here." if task is chapter.tasks[0] else "Next:"
        lines = [f"{opening} {heading}, is not written yet.", *_wrapped(finding.message)]
        return printable("\n".join([*lines, "", f"Edit   {place}", *footer]))
    lines = [f"{heading}: failed", *_wrapped(finding.message)]
    if comparison and not finding.cause.startswith(GENERAL):
        at = f"at call {finding.call} of" if finding.call else "in"
        lines[0] += f' {at} "{comparison.title}"'
        lines += _wrapped(f"The rule: {comparison.rule}") if comparison.rule else []
    if finding.rows:
        table = [("the runner sent", "your code sent"), *finding.rows]
        lines += ["", *(f"  {left:{COLUMN}}  {right}" for left, right in table)]
    lines += ["", f"From   {place}"]
    if source := linecache.getline(str(module.file), finding.line or 0).strip():
        lines.append(f"           {one_line(source, WIDTH - 11)}")
    return printable("\n".join([*lines, *footer]))


def _wrapped(message: str) -> list[str]:
    """Prose is wrapped. An indented line is a value, and is left alone."""
    return [
        part
        for line in message.split("\n")
        for part in ([line] if line.startswith(" ") else textwrap.wrap(line, WIDTH))
    ]
