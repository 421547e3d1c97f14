"""Grade the one submission in a Gradescope container, and write its `results.json`."""

import json
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from looplab.catalog import CourseError
from looplab.teaching.assignment import Assignment
from looplab.teaching.gradescope.terms import TERMS, Terms, submitters
from looplab.teaching.intake.entries import in_folder
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.outputs.bugs import bugs_in
from looplab.teaching.outputs.words import decision, labels, told
from looplab.teaching.results import ChapterScore, StudentResult, TaskScore
from looplab.teaching.sandbox import bubblewrap, stranger
from looplab.teaching.sandbox.launch import Settings
from looplab.teaching.sandbox.processes import Cancelled, Limits
from looplab.teaching.scoring import Grader

MARGIN = 30  # Seconds before Gradescope's timeout, at which it would show a 0 and no reason.
PRIVATE = ("source/assignment.json", f"source/{TERMS}", "submission_metadata.json", "results")
FORMATS = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
NO_GRADE = {
    "missing": "`looplab submit` writes the zip to hand in.",
    "unreadable": "Your submission could not be graded, so this 0 is not your grade. Hand in the "
    "zip that `looplab submit` writes. If you did, please tell your instructor.",
    "error": "The autograder failed, so this is not your grade. Please tell your instructor.",
}
TOO_SLOW = "The autograder ran out of time, so this is not your grade. Please tell your instructor."
NOT_SHARED = "An adjustment for some of this group's members is not in the group's score."


def main(root: Path) -> None:
    assignment = Assignment.model_validate_json((root / "source" / "assignment.json").read_bytes())
    terms = Terms.model_validate_json((root / "source" / TERMS).read_bytes())
    results = json.dumps(_graded(root, assignment, terms), indent=1)
    (root / "results" / "results.json").write_text(results, encoding="utf-8")


def _settings(root: Path, assignment: Assignment, minutes: int) -> Settings:
    copies, sandboxed = root / "source" / "copies", _can_sandbox()
    share = 0.8 * 60 * minutes / len(assignment.plans)
    limits = Limits(chapter_seconds=min(Limits.chapter_seconds, share))
    user = None if sandboxed else stranger.prepare(copies, [root / each for each in PRIVATE])
    return Settings(copies, assignment.seed, sandboxed, [root], limits, user=user, warm=False)


def _graded(root: Path, assignment: Assignment, terms: Terms) -> dict[str, object]:
    settings = _settings(root, assignment, terms.minutes)
    submission = Submission("submission", entries=in_folder(root / "submission"))
    adjustments, are_more = terms.adjustments_for(submitters(root))
    grader = Grader(assignment, settings, terms.weights, terms.sections)
    timer = threading.Timer(60 * terms.minutes - MARGIN, settings.cancel.set)
    timer.start()
    try:
        result, _ = grader.grade(submission, adjustments=adjustments)
    except Cancelled:
        return {**FORMATS, "score": 0, "output": TOO_SLOW, "tests": []}
    finally:
        timer.cancel()
    if not settings.sandboxed and settings.user is None:
        result.look.append("The module ran with the autograder's own rights.")
    if are_more:
        result.flag(NOT_SHARED)
    return results_of(result)


def _can_sandbox() -> bool:
    """Containers often forbid what bubblewrap needs."""
    try:
        bubblewrap.check()
    except CourseError:
        return False
    return True


def results_of(result: StudentResult) -> dict[str, object]:
    """In Gradescope's format, whose default is to render output as HTML. It has no empty score."""
    is_empty = result.status == "missing" and not result.notes
    words = [*(["The submission is empty."] if is_empty else []), *result.notes]
    shared = {**FORMATS, "score": result.total or 0, "extra_data": {"look": result.look}}
    if not result.has_grade:
        return {**shared, "output": "\n".join([*words, NO_GRADE[result.status]]), "tests": []}
    tests = [
        test
        for chapter in result.chapters
        for task in chapter.tasks
        for test in _tests(chapter, task)
    ]
    if rubric := result.rubric:
        is_marked = rubric.status == "passed"
        said = "" if is_marked else "Not marked yet."
        tests.append(_test("Rubric", rubric.points, rubric.possible, is_marked, said, "visible"))
    if result.adjustments:
        said = "\n".join(f"{decision(each)}. {each.reason}" for each in result.adjustments)
        in_tasks = sum(task.points for chapter in result.chapters for task in chapter.tasks)
        rest = round((result.total or 0) - in_tasks - (rubric.points if rubric else 0), 4)
        # The difference would give away what the hidden tests found.
        is_secret = any(test["visibility"] != "visible" for test in tests)
        visibility = "after_published" if is_secret else "visible"
        tests.append(_test("From your instructor", rest, 0, True, said, visibility))
    return {**shared, "output": "\n".join(words), "tests": tests}


def _tests(chapter: ChapterScore, task: TaskScore) -> Iterator[dict[str, object]]:
    """Points that hidden tests have a say in stay out of sight until grades are published."""
    name = f"{chapter.id} {task.label}, {task.title}"
    own = [test for test in chapter.tests if test.task == task.id]
    words = "\n\n".join(_explanations(chapter, task))
    if any(test.hidden for test in own):
        passed = all(test.status == "passed" for test in own if not test.hidden)
        shown = "The points depend on hidden tests too." if passed else words
        yield _test(f"{name} (the course's tests)", 0, 0, passed, shown, "visible")
        visibility = "after_published"
    else:
        visibility = "visible"
    yield _test(name, task.points, task.possible, task.status == "passed", words, visibility)


def _explanations(chapter: ChapterScore, task: TaskScore) -> Iterator[str]:
    """Each bug is told once, under the first task that it fails."""
    if not chapter.file:
        yield "No module was graded. See the note above."
    for bug in (bug for bug in bugs_in(chapter, for_student=True) if task.id in bug.tasks):
        if bug.first.task == task.id or bug.first.hidden:
            yield told(chapter, bug)
        else:
            what = "Probably the same mistake as in" if bug.is_failure else "Not started, like"
            yield f"{what} {labels(chapter, [bug.first.task])}."


def _test(
    name: str, score: float, possible: float, passed: bool, output: str, visibility: str
) -> dict[str, object]:
    return {
        "name": name,
        "score": score,
        "max_score": possible,
        "status": "passed" if passed else "failed",
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
