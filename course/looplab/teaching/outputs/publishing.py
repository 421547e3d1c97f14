"""Make the pages, the sheets and the zips from the results that the folder holds."""

import platform
from collections.abc import Sequence
from contextlib import suppress

from looplab.catalog import CourseError, find_root
from looplab.teaching.assignment import Assignment, Choices
from looplab.teaching.intake.layouts import Download
from looplab.teaching.marks.totals import Weights
from looplab.teaching.outputs.folder import OutFolder
from looplab.teaching.outputs.gradebook import gradebook
from looplab.teaching.outputs.memory import Memory, Reported, reported
from looplab.teaching.outputs.pages import feedback_page, report_page, staff_page
from looplab.teaching.outputs.sheets import grades, tasks
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.uploads import write_uploads
from looplab.teaching.outputs.words import some
from looplab.teaching.results import file_name
from looplab.teaching.rosters.matching import Enrolment
from looplab.teaching.rosters.records import Roster
from looplab.text import count


def publish(
    folder: OutFolder,
    students: Sequence[str],
    summary: ClassSummary,
    memory: Memory,
    weights: Weights,
    roster: Roster | None,
    overwrite: bool,
) -> None:
    """Fills in the summary too. What changed is forgotten only once all of it is written."""
    now = {}
    for student in students:
        summary.add(result := folder.result_of(student))
        work = folder.work_shown(student, summary.choices.chapters)
        folder.write(f"feedback/{file_name(student)}.html", feedback_page(result, work))
        folder.write(f"staff/{file_name(student)}.html", staff_page(result, work))
        now[student] = reported(result)
        if memory.reported and (change := _change(memory.reported.get(student), now[student])):
            summary.changes[student] = change
    summary.written = {"Report": "report.html", "Grades": "grades.csv", "By task": "tasks.csv"}
    folder.write_over("grades.csv", grades(summary))
    folder.write_over("tasks.csv", tasks(summary))
    if roster and roster.slots:
        filled = gradebook(roster, summary, memory.ledger, overwrite)
        folder.remember(memory)  # No grade may be out in a file and not in the ledger.
        folder.write_over("gradebook.csv", filled)
        summary.written["To import"] = "gradebook.csv"
    elif (folder.path / "gradebook.csv").exists():
        advice = "Pass a fresh export as --roster to fill it in anew."
        summary.warnings.append(f"gradebook.csv is from an earlier run. {advice}")
    summary.written["Feedback"] = "feedback"
    write_uploads(folder, summary, weights, memory.system)
    summary.warnings += folder.rescued
    folder.write("report.html", report_page(summary))
    memory.reported |= now
    folder.remember(memory)


def _change(before: Reported | None, now: Reported) -> str:
    if not before:
        return "" if now.grade == "missing" else f"{now.grade}, and new to this folder."
    is_new_work = bool(before.work) and before.work != now.work
    if before.grade == now.grade:
        return f"new work, and still {now.grade}." if is_new_work else ""
    return f"was {before.grade}, is {now.grade}{', with new work' if is_new_work else ''}."


def facts_of(choices: Choices, assignment: Assignment, carried_over: Sequence[str]) -> list[str]:
    """All that decided the grades, apart from the work."""
    ids = ", ".join(chapter.id for chapter in choices.chapters)
    tracks = ", ".join(choices.tracks).replace("NONE", "") or "none"
    hidden = count(sum(len(plan.hidden) for plan in assignment.plans), "hidden test")
    facts = [
        f"Course: {choices.chapters[0].root}, looplab {assignment.course_version}, "
        f"Python {platform.python_version()}.",
        f"Graded: {ids}; tracks {tracks}; seed {choices.seed}; {hidden}.",
    ]
    return facts + [f"From earlier runs: {'; '.join(carried_over)}."] * bool(carried_over)


def other_course(choices: Choices) -> list[str]:
    """A warning for an instructor who stands in one copy of the course, and installed another."""
    with suppress(CourseError):
        if (here := find_root()) != choices.chapters[0].root.resolve():
            return [f"The course in {here} was not used. To use it, add --course {here}"]
    return []


def warnings_of(
    download: Download | None, enrolment: Enrolment, passed_over: Sequence[str]
) -> list[str]:
    warnings = []
    if download and download.ignored:
        warnings.append(f"Left out, as nobody's submission: {some(download.ignored)}.")
    everyone = (member.student for member in enrolment.people.members.values())
    strangers = [student for student in everyone if student not in enrolment.on_roster]
    if enrolment.on_roster and strangers:
        number = count(len(strangers), "submission")
        warnings.append(f"{number} matched nobody on the roster: {some(strangers)}.")
    if passed_over:
        what = "Not used, since the folder has later work: what this download has from"
        warnings.append(f"{what} {some(sorted(passed_over))}.")
    return warnings
