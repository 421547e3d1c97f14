"""Run a chapter's proof in a forked child, which starts with the SDK imported and the twins played.

It is pytest in one process, as a student has it, but quick enough for thousands of modules.
"""

import gc
import json
import os
import signal
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import pytest
from _pytest.config import default_plugins

from looplab.catalog import Chapter, CourseError, find_chapter
from looplab.judge.comparison import Twins, all_stories
from looplab.proof import plugin, ready
from looplab.runs.verdicts import Verdict, died

CPU_SECONDS = 20  # For one test. The guards stop Python code far sooner, so this is for C.


def prove_forked(
    chapter: Chapter, module: Path, seed: int = 0, options: Sequence[str] = ()
) -> list[Verdict]:
    """The verdicts of `pytest exercises/chNN --module MODULE --seed SEED`, with further options.

    A test that kills the child fails, and a new child takes the tests after it.
    """
    twins = _warm_up(chapter.root, chapter.id)
    arguments = [*ready.proof_options(chapter, module, seed), "--noconftest", str(chapter.folder)]
    verdicts: list[Verdict] = []
    while True:
        running, done = "", {each.test for each in verdicts}
        for news in _child_reports([*arguments, *options], _Prepared(done, twins)):
            running = news.get("starts", "")
            verdicts += [Verdict(**news["verdict"])] if "verdict" in news else []
        verdicts += [died(chapter, running)] if running else []
        if not verdicts:
            raise CourseError(f"The proof could not run. See why with: pytest {chapter.folder}")
        if not running or "-x" in options:
            return verdicts


@cache
def _warm_up(root: Path, name: str) -> Twins:
    chapter = find_chapter(root, name)
    all_stories(chapter)
    ready.warm_the_sdk()
    for each in default_plugins:
        import_module(f"_pytest.{each}")
    # Run and not imported, since pytest must import it itself to explain its asserts.
    tests = ModuleType("tests")
    tests.__package__ = f"exercises.{name}"
    exec((chapter.folder / "test_proof.py").read_bytes(), vars(tests))
    twins = ready.twins_of(chapter, [tests], seed=0)
    gc.freeze()
    return twins


def _child_reports(arguments: list[str], prepared: "_Prepared") -> Iterator[dict[str, Any]]:
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reader)
        _be_the_child(arguments, writer, prepared)
    os.close(writer)
    try:
        with os.fdopen(reader, "rb") as pipe:
            # A process that the module started may hold the pipe open.
            while (line := pipe.readline()).endswith(b"}\n"):
                yield json.loads(line)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _be_the_child(arguments: list[str], writer: int, prepared: "_Prepared") -> NoReturn:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.environ.pop("PYTEST_ADDOPTS", None)
        with os.fdopen(writer, "w", encoding="utf-8", buffering=1) as pipe:
            reporter = ready.Reporter(lambda news: print(json.dumps(news), file=pipe))
            pytest.main(arguments, plugins=[reporter, prepared])
            pipe.write("finished\n")
    finally:
        os._exit(0)


class _Prepared:
    """A plugin that leaves out the tests that are done, and hands the rest their twins."""

    def __init__(self, done: set[str], twins: Twins) -> None:
        self.done, self.twins = done, twins

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.items[:] = [item for item in session.items if item.nodeid not in self.done]
        plugin.post_sentry(session.config, None)
        for item in session.items:
            item.stash[plugin.SITTING].setting.twins = self.twins

    def pytest_runtest_logstart(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
