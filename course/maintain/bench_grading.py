"""Time `looplab grade` on classes of ch02, with the sandbox on, as multiples of the yardstick B.

No two submissions are the same. Most are right, which is the most work for the grader, and every
fifth has the lesson's mistake. The exit status is 1 if a target is missed. Use a quiet machine.
"""

import argparse
import csv
import io
import os
import platform
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from looplab.catalog import Chapter, CourseError, find_chapter, find_root
from maintain.yardstick import RSS_UNIT, Cost, cost_of, measure, typical

CHAPTER = "ch02"
JOBS = 2  # The default on two cores.
CPU_TARGET, WALL_TARGET = 0.22, 0.12  # B a student, in the largest class.
GROWTH = 1.25  # How much more memory, or time a student, the largest class may take.
# The command itself, which then says how much memory it held apart from its sandboxes.
GRADER = """
import pathlib, resource, sys
from looplab.cli import main
status = main(sys.argv[1:])
pathlib.Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
sys.exit(status)
"""


@dataclass(frozen=True)
class Timed:
    """One class's run. `cost.memory` is the largest process's, and `own_memory` the grader's."""

    students: int
    cost: Cost
    own_memory: float
    b: Cost

    @property
    def cpu(self) -> float:
        return self.cost.cpu / self.students / self.b.cpu

    @property
    def wall(self) -> float:
        return self.cost.wall / self.students / self.b.wall


def is_wrong(number: int) -> bool:
    return number % 5 == 4


def write_class(file: Path, chapter: Chapter, students: int) -> None:
    """A Canvas download of what `looplab submit` writes."""
    right = chapter.solution_file.read_text(encoding="utf-8")
    wrong = right.replace(chapter.break_it.old, chapter.break_it.new)
    place = chapter.student_path
    with zipfile.ZipFile(file, "w") as download:
        for number in range(students):
            source = wrong if is_wrong(number) else right
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as submission:
                submission.writestr(place, f"{source}\n\ndef _student():\n    return {number}\n")
            download.writestr(f"student{number}_{number}_{number}_work.zip", packed.getvalue())


def time_class(chapter: Chapter, students: int) -> Timed:
    """B is taken before and after, so that a change in the machine's load falls on both."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_class(folder / "class.zip", chapter, students)
        words = f"grade class.zip --out out --chapters {chapter.id} --jobs {JOBS}".split()
        before = measure()
        began = _processor_seconds()
        cost = cost_of([sys.executable, "-c", GRADER, *words], folder)
        cost = replace(cost, cpu=_processor_seconds() - began)
        b = typical([before, measure()])
        with (folder / "out" / "grades.csv").open(encoding="utf-8-sig") as grades:
            full = [row["total"] == row["possible"] for row in csv.DictReader(grades)]
        if full != [not is_wrong(number) for number in range(students)]:
            raise CourseError("The grades are wrong, so their time means nothing.")
        return Timed(students, cost, int((folder / "peak").read_bytes()) * RSS_UNIT / 1e6, b)


def _processor_seconds() -> float:
    """The whole machine's, since a process that is killed with its parent is charged to nobody."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def table(runs: Sequence[Timed]) -> Iterator[str]:
    yield "| Students | Seconds | B, s | Wall / B each | CPU / B each | Grader MB | Largest MB |"
    yield "|---|---|---|---|---|---|---|"
    for run in runs:
        times = (f"{each:.2f}" for each in (run.b.wall, run.wall, run.cpu))
        memory = (f"{each:.0f}" for each in (run.own_memory, run.cost.memory))
        yield f"| {' | '.join([str(run.students), f'{run.cost.wall:.0f}', *times, *memory])} |"


def targets(runs: Sequence[Timed]) -> dict[str, bool]:
    first, last = runs[0], runs[-1]
    met = {
        f"At most {CPU_TARGET} B of CPU a student": last.cpu <= CPU_TARGET,
        f"At most {WALL_TARGET} B by the clock": last.wall <= WALL_TARGET,
    }
    if last is not first:
        met["Time grows in proportion"] = last.wall <= GROWTH * first.wall
        met["The grader's memory stays flat"] = last.own_memory <= GROWTH * first.own_memory
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m maintain.bench_grading", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[30, 300], help="default: 30 300")
    sizes = sorted(parser.parse_args().sizes)
    if sizes[0] < 1:
        parser.error("a class has 1 student or more")
    try:
        runs = [time_class(find_chapter(find_root(), CHAPTER), size) for size in sizes]
    except CourseError as error:
        print(error, file=sys.stderr)
        return 2
    print(*table(runs), "", sep="\n")
    for target, is_met in (met := targets(runs)).items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    print(
        f"\n{JOBS} at once. {platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}."
    )
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
