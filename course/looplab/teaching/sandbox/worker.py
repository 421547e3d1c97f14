"""The program inside the sandbox. It reads an `Order`, and writes a `Line` as each thing happens.

The student's code runs only in forked children, whose output goes nowhere.
"""

import looplab.proof  # noqa: F401  (First, for its quick way of importing the SDK.)

# isort: split
import contextlib
import gc
import io
import os
import resource
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from looplab.catalog import Chapter, CourseError, find_chapter
from looplab.execute.module import read_module
from looplab.proof.forked import follow, proof_options
from looplab.teaching.sandbox.messages import Job, Line, Order
from looplab.teaching.sandbox.survey import survey
from looplab.text import printable

EXPLANATION_LIMIT = 6000  # Characters.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # Bytes.


class CleanSlate:
    """A plugin that keeps what one test used up, memory or disk, from failing the next."""

    def __init__(self, memory: int) -> None:
        self.memory, self.folder = memory, Path.cwd()

    def pytest_runtest_logstart(self) -> None:
        os.chdir(self.folder)
        for path in self.folder.iterdir():
            with contextlib.suppress(OSError):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def pytest_runtest_logfinish(self) -> None:
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT > self.memory / 2:
            os._exit(0)  # A new child takes the remaining tests.


class Roll:
    """A plugin that lists the tests, and what keeps them from being graded."""

    def __init__(self) -> None:
        self.tests: list[str] = []
        self.problems: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            last = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.problems.append(f"{Path(report.nodeid).name} cannot be loaded: {last}")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.tests.append(item.nodeid)
        if "prove" not in getattr(item, "fixturenames", ()):
            self.problems.append(f"{item.name} does not take the `prove` fixture.")


def main() -> None:
    order = Order.model_validate_json(sys.stdin.read())
    caps = {
        resource.RLIMIT_DATA: order.memory,
        resource.RLIMIT_FSIZE: order.file_size,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        with contextlib.suppress(ValueError):  # macOS has no cap on memory.
            resource.setrlimit(kind, (cap, cap))
    gc.freeze()
    _send(Line())
    for job in order.jobs:
        try:
            _prove(find_chapter(Path(order.root), job.chapter), job, order)
        except CourseError as error:
            _send(Line(chapter=job.chapter, broken=printable(str(error))))
    os._exit(0)


def _prove(chapter: Chapter, job: Job, order: Order) -> None:
    module = Path(job.module)
    arguments = [*proof_options(chapter, module, order.seed), "--capture=no", job.folder]
    _send(Line(chapter=chapter.id, survey=survey(read_module(chapter, module))))
    if order.rehearsal:
        _send(Line(chapter=chapter.id, tests=_tests(arguments)))
    for verdict in follow(chapter, arguments, job.skip, [CleanSlate(order.memory)]):
        explanation = verdict.explanation.replace(job.module, chapter.student_path)
        words = printable(explanation)[:EXPLANATION_LIMIT]
        _send(Line(chapter=chapter.id, verdict=replace(verdict, explanation=words)))


def _tests(arguments: list[str]) -> list[str]:
    roll, complaints = Roll(), io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(complaints):
        status = pytest.main([*arguments, "--collect-only"], plugins=[roll])
    if roll.problems or not roll.tests or status != pytest.ExitCode.OK:
        said = complaints.getvalue().strip().removeprefix("ERROR: ") if roll.tests else ""
        raise CourseError([*roll.problems, said or "No test was found."][0])
    return roll.tests


def _send(line: Line) -> None:
    sys.stdout.buffer.write(line.model_dump_json(exclude_defaults=True).encode() + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
