"""Time the proofs and the student's commands as multiples of the yardstick B.

All runs in a temporary copy of the course. Each round times B and then every job, so that a busy
spell falls on all alike, and a first round that fills the caches is not counted. The exit status is
1 if a median misses its target. Use a quiet machine.
"""

import argparse
import os
import platform
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from math import nan
from pathlib import Path

import psutil

from looplab.catalog import Chapter, CourseError, chapters, find_chapter, find_root
from maintain.yardstick import Cost, cost_of, environment, measure, typical

QUICKEST = "ch02"  # The chapter with the tightest target, on which the commands are timed too.
TARGETS = {QUICKEST: 0.8, "ch03": 1.1}
MEMORY_TARGET = 300  # Megabytes.
PYTEST = (sys.executable, "-m", "pytest")
LOOPLAB = (sys.executable, "-m", "looplab.cli")
PATIENCE = 120  # Seconds to wait for a verdict from `looplab watch`.


@dataclass(frozen=True)
class Job:
    """Something to time, and the multiple of B that it may take by the clock."""

    name: str
    run: Callable[[], Cost]
    target: float | None = None


def proof_job(chapter: Chapter) -> Job:
    arguments = (f"exercises/{chapter.id}", "--solutions")
    run = partial(cost_of, [*PYTEST, *arguments], chapter.root)
    return Job(" ".join(["pytest", *arguments]), run, TARGETS.get(chapter.id, 1.25))


def command_jobs(chapter: Chapter) -> list[Job]:
    return [
        Job(f"looplab {words}", partial(cost_of, [*LOOPLAB, *words.split()], chapter.root), 0.15)
        for words in ("--help", f"hint {chapter.id}")
    ]


@contextmanager
def watch_job(chapter: Chapter) -> Iterator[Job]:
    """Keep `looplab watch` running. The job saves the solution and waits until all of it passes."""
    process = subprocess.Popen(
        [*LOOPLAB, "watch", chapter.id],
        cwd=chapter.root,
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )

    def save() -> Cost:
        solution = chapter.solution_file.read_bytes()
        start = time.perf_counter()
        chapter.student_file.write_bytes(solution + f"# Saved at {start}\n".encode())
        if b"Proved:" not in _next_report(process):
            raise CourseError(f"looplab watch did not pass the solution of {chapter.id}.")
        seconds = time.perf_counter() - start
        _until_ready(process.pid)
        return Cost(seconds, nan, nan)

    with process:
        try:
            _next_report(process)
            _until_ready(process.pid)
            yield Job(f"looplab watch {chapter.id}, save to verdict", save, 0.12)
        finally:
            process.terminate()


def _until_ready(pid: int) -> None:
    """After each verdict, `watch` gets the next proof ready while the student thinks."""
    used, before = 0.0, -1.0
    while used != before:
        time.sleep(0.5)
        children = psutil.Process(pid).children()
        used, before = sum(sum(each.cpu_times()[:2]) for each in children), used


def _next_report(process: "subprocess.Popen[bytes]") -> bytes:
    assert process.stdout
    pipe, report = process.stdout.fileno(), b""
    while b"Watching" not in report:
        if not (select.select([pipe], [], [], PATIENCE)[0] and (more := os.read(pipe, 65536))):
            raise CourseError("looplab watch gave no verdict. Run it yourself to see why.")
        report += more
    return report


def copy_course(root: Path, folder: Path) -> Path:
    """A copy with untouched starters, so that nobody's work, hints or progress is changed."""
    for name in ("exercises", "solutions", "course/starters", "course/docs/chapters"):
        shutil.copytree(root / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(root / "pyproject.toml", folder)
    for chapter in chapters(folder):
        shutil.copy(chapter.starter_file, chapter.student_file)
    return folder


def interleaved(jobs: list[Job], rounds: int) -> list[Cost]:
    """Each job's typical cost."""
    costs = []
    for number in range(rounds + 1):
        print(f"Round {number} of {rounds}" if number else "Filling the caches", file=sys.stderr)
        costs.append([job.run() for job in jobs])
    return [typical(each) for each in zip(*costs[1:], strict=True)]


def is_met(job: Job, cost: Cost, b: Cost) -> bool:
    return not (job.target and (cost.wall > job.target * b.wall or cost.memory > MEMORY_TARGET))


def table(jobs: list[Job], costs: list[Cost]) -> Iterator[str]:
    """Lines of a Markdown table. The first job is B."""
    b = costs[0]
    rows = [["Work", "Seconds", "Wall / B", "CPU / B", "Peak MB", "Target"]]
    for job, cost in zip(jobs, costs, strict=True):
        times = (cost.wall, cost.wall / b.wall, cost.cpu / b.cpu)
        figures = [*(f"{each:.2f}" for each in times), f"{cost.memory:.0f}"]
        target = job.target and f"{job.target} B, {'met' if is_met(job, cost, b) else 'MISSED'}"
        rows.append([job.name, *(each.replace("nan", "-") for each in figures), target or ""])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def bench(root: Path, names: list[str], rounds: int) -> bool:
    """Print the table, and say whether every target is met."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        course = copy_course(root, folder / "course")
        chosen = [find_chapter(course, name) for name in names] or chapters(course)
        jobs = [Job("B, the yardstick", partial(measure, 1)), *map(proof_job, chosen)]
        for chapter in chosen:
            if chapter.id == QUICKEST:
                watched = replace(chapter, root=copy_course(root, folder / "watched"))
                jobs += [*command_jobs(chapter), stack.enter_context(watch_job(watched))]
                break
        costs = interleaved(jobs, rounds)
    print(*table(jobs, costs), sep="\n")
    print(
        f"\nMedians of {rounds}. {platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}, anthropic "
        f"{version('anthropic')}. The target for memory is {MEMORY_TARGET} MB."
    )
    return all(is_met(job, cost, costs[0]) for job, cost in zip(jobs, costs, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m maintain.bench", description=__doc__)
    parser.add_argument("chapters", nargs="*", help=f"{QUICKEST} includes the commands")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds takes 1 or more")
    try:
        return 0 if bench(find_root(), options.chapters, options.rounds) else 1
    except CourseError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
