"""What a student may be told, as plain text, and what must be kept out of it."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from looplab.catalog import Chapter
from looplab.teaching.handout_files import KIT
from looplab.teaching.outputs.bugs import Bug, bugs_in
from looplab.teaching.results import RUBRIC, Adjustment, ChapterScore, StudentResult, figure
from looplab.text import count

Sections = dict[str, dict[str, str]]  # Each lesson's titles, by chapter and anchor.

HIDDEN = (
    "Your module passes this task's tests in the course, but fails one of your instructor's own. "
    "Read the task's contract again for a case that the course's scenarios leave out."
)
NO_GRADE = {
    "missing": "No work was found for you. If you handed some in, tell your instructor.",
    "unreadable": "Your work has no grade yet, since a person must look at it. The notes say why.",
    "error": "The grader failed on your work, so it has no grade yet. That is not your fault.",
}
# A path is cut down to the part from one of these on, which is the same on the student's machine.
SHARED = re.compile(r".*/(?:site-packages/|(?=looplab/|exercises/))|.*/")


def sections_of(chapters: Sequence[Chapter]) -> Sections:
    sections: Sections = {}
    for each in (each for each in chapters if each.lesson_file.is_file()):
        lesson = each.lesson_file.read_text(encoding="utf-8")
        lesson = re.sub(r"^```.*?^```", "", lesson, flags=re.M | re.S)
        headings = re.findall(r"^#+ +(.+?)(?: *\{ *#([\w-]+) *\})? *$", lesson, re.M)
        sections[each.id] = {
            anchor or _anchor(title): title.replace("`", "") for title, anchor in headings
        }
    return sections


def _anchor(title: str) -> str:
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", title).strip().lower())


def without_paths(private: Iterable[Path]) -> Callable[[str], str]:
    """A function that takes this machine's folders out of a text, even wrapped or cut short."""
    folders = [*private, KIT.parent, Path.home(), *map(Path, (sys.prefix, sys.base_prefix))]
    folders.append(Path("/sandbox"))
    roots = {str(form) for each in folders for form in (each.absolute(), each.resolve())}
    roots.discard("/")
    ordered = sorted(roots, key=len, reverse=True)
    wrapped = ("\n?".join(r"\s" if c == " " else re.escape(c) for c in root) for root in ordered)
    whole = re.compile(
        rf"(?<![\w/])(?:{'|'.join(wrapped)})(?![\w-])(?:-\n|\n(?=\S*/)|[^\s'\"),:])*"
    )
    cut = re.compile(r"(?<![\w/])/[^'\"()]*?(?=\.\.\.)")

    def shortened(found: re.Match[str]) -> str:
        path = found[0].replace("\n", "")
        return "..." if path in roots else SHARED.sub("", path, count=1)

    def uncut(found: re.Match[str]) -> str:
        start = re.sub(r"\s", "", found[0])
        return "" if any(root.replace(" ", "").startswith(start) for root in roots) else found[0]

    return lambda text: cut.sub(uncut, whole.sub(shortened, text)) if "/" in text else text


def decision(adjustment: Adjustment) -> str:
    """Such as "ch02 task 3: set to 5"."""
    kind = "task" if adjustment.task.isdigit() else "track"
    place = f"{adjustment.chapter} {kind} {adjustment.task}" if adjustment.task else ""
    place = "Rubric" if adjustment.task == RUBRIC else place or adjustment.chapter or "Total"
    if adjustment.set is not None:
        return f"{place}: set to {figure(adjustment.set)}"
    if adjustment.add is None:
        return f"Comment on {place}" if adjustment.chapter or adjustment.task else "Comment"
    return (
        f"{place}: {figure(abs(adjustment.add))} {'taken off' if adjustment.add < 0 else 'added'}"
    )


def labels(chapter: ChapterScore, tasks: Iterable[str]) -> str:
    return ", ".join(task.label for task in chapter.tasks if task.id in tasks)


def told(chapter: ChapterScore, bug: Bug) -> str:
    """One bug. Nothing that a hidden test produced is in it."""
    if bug.first.hidden:
        return f"{labels(chapter, bug.tasks)}: {HIDDEN}"
    others = f"{count(len(bug.others), 'more test')} failed, probably for the same reason."
    return bug.first.explanation + (f"\n\n{others}" if bug.others and bug.is_failure else "")


def feedback_text(result: StudentResult) -> str:
    """The feedback page, where a page cannot be sent."""
    return "\n".join(_feedback_lines(result)) + "\n"


def _feedback_lines(result: StudentResult) -> Iterator[str]:
    yield f"Feedback for {result.name or result.student}"
    points = f"{figure(result.total)} of {figure(result.possible)} points."
    yield points if result.has_grade else NO_GRADE[result.status]
    remarks = [f"{decision(each)}. {each.reason}" for each in result.adjustments]
    for remark in [*remarks, *(result.notes if result.status != "error" else [])]:
        yield from ("", textwrap.fill(remark, 79))
    for chapter in (each for each in result.chapters if each.file and not each.held):
        points = f"{figure(chapter.points)} of {figure(chapter.possible)}"
        yield from ("", f"{chapter.id} {chapter.title}: {points}")
        yield from (f"  {t.label:8} {t.status:12} {t.title}" for t in chapter.tasks)
        for bug in bugs_in(chapter, for_student=True):
            yield from ("", told(chapter, bug))


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
