"""What one run is to do: the command's options, and for each one left out, what it was last time.

A late file is graded weeks after the class. If it needed every option again, one that was forgotten
would change everyone's grade.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from looplab.catalog import CourseError, chapters, find_root
from looplab.teaching.assignment import Choices, choose
from looplab.teaching.handout import material_root
from looplab.teaching.outputs.memory import UNKNOWN, Memory

NONE = Path("none")  # In place of a file or a folder, it takes back an earlier run's.


@dataclass(frozen=True)
class Options:
    """None is an option that was not given."""

    chapters: str | None = None
    tracks: str | None = None
    seed: int | None = None
    extra_tests: Path | None = None
    course: Path | None = None
    weights: Path | None = None
    adjustments: Sequence[Path] = ()
    groups: Path | None = None
    roster: Path | None = None
    column: str | None = None
    overwrite_grades: bool = False

    @property
    def files(self) -> list[Path]:
        given = (self.roster, self.groups, self.weights, *self.adjustments)
        return [each for each in given if each and each != NONE]


def choices_of(options: Options, memory: Memory) -> Choices:
    """What is graded, and how. The memory is brought up to date."""
    if memory.extra_tests == UNKNOWN and not options.extra_tests:
        advice = "Name them with --extra-tests, or drop them with --extra-tests none."
        raise CourseError(f"This folder was graded with hidden tests. {advice}")
    course = _folder("--course", options.course, memory.course)
    tests = _folder("--extra-tests", options.extra_tests, memory.extra_tests)
    names = options.chapters if options.chapters is not None else ",".join(memory.chapters) or None
    tracks = options.tracks
    if tracks is None and memory.tracks is not None:
        tracks = ",".join(memory.tracks) or "none"
    seed = memory.seed if options.seed is None else options.seed
    choices = choose(find_root(course) if course else material_root(), names, tracks, seed, tests)
    ids = [chapter.id for chapter in choices.chapters]
    was_all = memory.chapters == [each.id for each in chapters(choices.chapters[0].root)]
    if not was_all and (dropped := ", ".join(id for id in memory.chapters if id not in ids)):
        raise CourseError(
            f"The --out folder holds grades for {dropped}, which this run would drop. "
            "Give each assignment a folder of its own."
        )
    memory.chapters, memory.seed = ids, seed
    memory.tracks = None if tracks is None else [each for each in choices.tracks if each != "NONE"]
    memory.course, memory.extra_tests = (
        str(each.resolve() if each else "") for each in (course, tests)
    )
    return choices


def _folder(option: str, given: Path | None, before: str) -> Path | None:
    folder = given or (Path(before) if before else NONE)
    if folder != NONE and not folder.is_dir():
        last_time = "" if given else " It is the one that the last run had."
        raise CourseError(f"{option} {folder}: there is no such folder.{last_time}")
    return None if folder == NONE else folder


def carried_over(options: Options, memory: Memory) -> list[str]:
    """What this run has from earlier ones, in words."""
    given = {name for each in options.adjustments for name in (each.name, str(each))}
    files = ", ".join(name for name in memory.adjustments if name not in given)
    kept = {
        "the roster": memory.roster and not options.roster,
        "the groups": memory.groups and not options.groups,
        "the weights": memory.weights and not options.weights,
        "the hidden tests": memory.extra_tests and not options.extra_tests,
        f"the adjustments from {files}": files,
    }
    return [what for what, is_kept in kept.items() if is_kept]
