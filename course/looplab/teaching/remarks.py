"""A result's status, its notes, and the reasons why a person should look at it."""

import ast
import sys
from collections.abc import Iterator, Sequence

from looplab.catalog import Chapter
from looplab.newer_python import python_needed
from looplab.sources import decode_source
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.latest import PARSING, ChapterWork, Portfolio
from looplab.teaching.results import ChapterScore, HandIn, StudentResult


def explain_standing(
    result: StudentResult, portfolio: Portfolio, submission: Submission, chapters: Sequence[Chapter]
) -> None:
    """Fill in all but the points, given a score for each chapter."""
    hand_in = portfolio.hand_in or HandIn()
    result.hand_in, result.group = portfolio.hand_in, hand_in.group or submission.group
    result.late = any(each.origin.late for each in portfolio.chapters.values())
    result.late |= hand_in.late and not portfolio.chapters
    result.notes += hand_in.notes
    result.look += hand_in.look
    is_missing = not portfolio.chapters and not hand_in.unsure
    for chapter, score in zip(chapters, result.chapters, strict=True) if not is_missing else ():
        if work := portfolio.chapters.get(chapter.id):
            _graded(result, chapter, score, work, hand_in)
        else:
            score.held = hand_in.unsure.get(chapter.id, "")
            absent = hand_in.absent.get(chapter.id, f"there is no {chapter.student_file.name}.")
            if not score.held:
                result.flag(f"{chapter.id}: {absent}")
    for reason in dict.fromkeys(each.held for each in result.chapters if each.held):
        ids = ", ".join(each.id for each in result.chapters if each.held == reason)
        result.flag(f"{ids}: not graded: {reason}")
    is_held = any(each.held for each in result.chapters)
    result.status = "missing" if is_missing else "unreadable" if is_held else "graded"
    result.notes, result.look = list(dict.fromkeys(result.notes)), list(dict.fromkeys(result.look))


def _graded(
    result: StudentResult, chapter: Chapter, score: ChapterScore, work: ChapterWork, latest: HandIn
) -> None:
    score.file, score.files = work.path, work.digests
    score.origin, score.replaced = work.origin, list(work.replaced)
    has_failed = any(test.status == "failed" for test in score.tests)
    with PARSING:
        score.held = next(_not_its_fault(chapter, work), "") if has_failed else ""
    notes = [*work.origin.notes, *([] if score.held else score.notes)]
    look = [*work.origin.look, *score.look]
    if why := latest.unsure.get(chapter.id):
        notes.append(f"the points are for earlier work. The latest was not graded: {why}")
        look.append(notes[-1])
    elif chapter.id in latest.absent:
        notes.append(
            f"the points are for earlier work, since the latest has no {chapter.module}.py."
        )
    result.notes += (f"{chapter.id}: {note}" for note in notes)
    result.look += (f"{chapter.id}: {reason}" for reason in look)


def _not_its_fault(chapter: Chapter, work: ChapterWork) -> Iterator[str]:
    """Why a module that failed here may well pass on the student's own machine."""
    here = sys.version_info[:2]
    for name, source in work.files.items():
        if (needed := python_needed(source)) and needed > here:
            versions = (".".join(map(str, each)) for each in (needed, here))
            yield "{} needs Python {}, and the grader has Python {}.".format(name, *versions)
    courses = {file.stem for file in chapter.folder.rglob("*")}
    for name, source in work.files.items():
        for helper in _imported_from_beside(source, f"exercises.{chapter.id}"):
            if helper not in courses and f"{helper}.py" not in work.files:
                yield f"{name} imports {helper}.py, which was not handed in with it."


def _imported_from_beside(source: bytes, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(decode_source(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.level < 2:
            start = ".".join(filter(None, (package * node.level, node.module)))
            names = [
                f"{start}.{each.name}" for each in node.names if each.name != "*" or node.module
            ]
        yield from (each.split(".")[2] for each in names if each.startswith(f"{package}."))
