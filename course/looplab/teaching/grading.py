"""Grade a class, several students at a time, saving each result as it comes."""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from looplab.catalog import CourseError, chapters
from looplab.teaching.assignment import Choices, prepare
from looplab.teaching.enrolling import enrolment_of, finder
from looplab.teaching.intake.downloads import read_download
from looplab.teaching.marks.adjustments import Decisions, by_student, merged, read_adjustments
from looplab.teaching.marks.weights import read_weights, weigh
from looplab.teaching.options import NONE, Options, carried_over, choices_of
from looplab.teaching.outputs.folder import OutFolder
from looplab.teaching.outputs.publishing import facts_of, other_course, publish, warnings_of
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.words import sections_of
from looplab.teaching.recording import Recorder
from looplab.teaching.rosters.matching import Team, teams_of
from looplab.teaching.rosters.people import People
from looplab.teaching.rosters.reading import read_roster
from looplab.teaching.sandbox import bubblewrap
from looplab.teaching.sandbox.cores import cores
from looplab.teaching.sandbox.launch import Settings
from looplab.teaching.sandbox.processes import Limits
from looplab.teaching.scoring import Grader
from looplab.teaching.scratch import scratch_folder


@dataclass(frozen=True)
class Machine:
    """How to use this computer."""

    jobs: int | None = None  # By default, one for each core.
    sandboxed: bool = True
    limits: Limits = field(default_factory=Limits)


def grade_class(
    path: Path | None,
    out: Path,
    options: Options,
    machine: Machine,
    on_progress: Callable[[int, int], None] = lambda done, of: None,
) -> ClassSummary:
    """Add the work at `path` to `out`, and bring all of it up to date.

    Every file of the instructor's is read and checked before anything is written.
    """
    if path and out.resolve() == path.resolve():
        raise CourseError("--out is the folder of submissions. Name a folder of its own.")
    with ExitStack() as keep:
        folder = OutFolder(out, keep)
        memory = folder.memory()
        if not path and not memory.chapters:
            raise CourseError(f"Nothing has been graded into {out} yet. Name the submissions.")
        choices = choices_of(options, memory)
        root = choices.chapters[0].root
        if options.weights:
            memory.weights = (
                [] if options.weights == NONE else read_weights(options.weights, choices)
            )
        weights = weigh(choices, memory.weights)
        roster = read_roster(options.roster, options.column) if options.roster else None
        enrolment = enrolment_of(options, roster, memory, folder.people(memory))
        own = [out, *options.files, *filter(None, [choices.extra_tests])]
        modules = [chapter.student_file.name for chapter in chapters(root)]
        download = (
            read_download(path, modules, keep, own, enrolment.people.members) if path else None
        )
        teams = teams_of(download.submissions if download else [], enrolment)
        memory.adjustments = _decisions(options, memory.adjustments, choices, teams)
        adjustments = by_student(memory.adjustments, weights)

        _check_programs(machine.sandboxed)
        on_progress(0, len(teams))
        scratch = scratch_folder(keep)
        private = [*filter(None, [path]), root, scratch, *own]
        settings = Settings(scratch, choices.seed, machine.sandboxed, private, machine.limits)
        keep.callback(settings.nursery.close)
        grader = Grader(
            prepare(choices, settings), settings, weights, sections_of(choices.chapters)
        )

        present = {member.student for team in teams for member in team.members}
        everyone = [each for each in enrolment.people.members.values() if each.student in present]
        memory.others = [each for each in everyone if each.student not in enrolment.on_roster]
        folder.claim()
        folder.remember(memory)
        recorder = Recorder(grader, folder, adjustments, enrolment.on_roster)
        _grade_all(recorder, teams, machine.jobs, on_progress)

        summary = ClassSummary(choices, failed=recorder.failed)
        summary.facts = facts_of(choices, grader.assignment, carried_over(options, memory))
        summary.warnings = [] if memory.course else other_course(choices)
        summary.warnings += warnings_of(download, enrolment, recorder.passed_over)
        students = [each.student for each in everyone]
        publish(folder, students, summary, memory, weights, roster, options.overwrite_grades)
        return summary


def _decisions(
    options: Options, kept: Decisions, choices: Choices, teams: Sequence[Team]
) -> Decisions:
    """Those of earlier runs, and the new."""
    renamed = {old: new for team in teams for old, new in team.formerly.items()}
    for decision in (each for own in kept.values() for each in own):
        decision.student = renamed.get(decision.student, decision.student)
    people = People(member for team in teams for member in team.members)
    groups = {m.student: name for t in teams if (name := t.submission.group) for m in t.members}
    files = [each for each in options.adjustments if each != NONE]
    given = read_adjustments(files, choices, finder(people, groups))
    return merged({} if NONE in options.adjustments else kept, given)


def _check_programs(sandboxed: bool) -> None:
    """A chapter that works in a git repository would otherwise fail for the whole class."""
    if sandboxed:
        bubblewrap.check()
    for program in ("git", "bash"):
        if not shutil.which(program, path=bubblewrap.PROGRAMS if sandboxed else None):
            where = f" in one of {bubblewrap.PROGRAMS}" if sandboxed else ""
            raise CourseError(f"The proofs need {program}{where}. Install it and grade again.")


def _grade_all(
    recorder: Recorder,
    teams: Sequence[Team],
    jobs: int | None,
    on_progress: Callable[[int, int], None],
) -> None:
    with ThreadPoolExecutor(jobs or len(cores())) as pool:
        try:
            waiting = [pool.submit(recorder.record, team) for team in teams]
            for done, future in enumerate(as_completed(waiting), 1):
                future.result()
                on_progress(done, len(teams))
        finally:
            recorder.grader.settings.cancel.set()
            pool.shutdown(cancel_futures=True)
