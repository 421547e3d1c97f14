"""Run a chapter's proof in a forked child, which starts with the SDK already imported.

Whatever the module does to its process, the caller gets a verdict for every test. POSIX only.
"""

import gc
import json
import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TextIO

import pytest
from _pytest.config import default_plugins
from pytest import ExitCode

from looplab.catalog import Chapter, CourseError
from looplab.execute.module import read_module
from looplab.judge.comparison import compare_paths, stories
from looplab.runs.verdicts import Verdict
from looplab.scripted import ScriptedModel, reply, text, thinking, tool_use

# For one test. The guards inside stop Python code far sooner, so this is for code stuck in C.
CPU_SECONDS = 20
DIED = "Your code ended the whole process during this test: a hard exit, or no memory or time left."


def warm_up(chapter: Chapter) -> None:
    """Build, once and before forking, all that the SDK builds on first use.

    It plays the pristine starter and no student's code, so the caller's process stays clean.
    """
    starter = read_module(chapter, chapter.starter_file)
    for story in stories(chapter).values():
        compare_paths(starter, story)
    # The twin uses the SDK's beta types, and a hand-written loop the plain ones.
    client = ScriptedModel([reply(thinking("a"), text("b"), tool_use("c", {"d": 1}))] * 2).client
    request: Any = {"model": "a", "max_tokens": 1, "messages": [{"role": "user", "content": "b"}]}
    client.messages.create(**request)
    with client.messages.stream(**request) as stream:
        stream.until_done()
    for plugin in default_plugins:
        import_module(f"_pytest.{plugin}")
    gc.freeze()


def prove_forked(
    chapter: Chapter, module: Path, seed: int = 0, options: Sequence[str] = ()
) -> list[Verdict]:
    """The verdicts of `pytest exercises/chNN --module MODULE --seed SEED`, with further options."""
    arguments = [*proof_options(chapter, module, seed), "--noconftest", str(chapter.folder)]
    if verdicts := list(follow(chapter, [*arguments, *options])):
        return verdicts
    raise _cannot_run(chapter)


def proof_options(chapter: Chapter, module: Path, seed: int) -> list[str]:
    """pytest's options for a proof that nothing outside the course has a say in."""
    return [
        *("-c", str(chapter.root / "pyproject.toml"), "--rootdir", str(chapter.root)),
        *("-p", "no:cacheprovider", "--disable-plugin-autoload", "--tb=short"),
        *(f"--module={module.resolve()}", f"--seed={seed}"),
    ]


def follow(
    chapter: Chapter, arguments: list[str], skip: Iterable[str] = (), plugins: Sequence[object] = ()
) -> Iterator[Verdict]:
    """Run pytest, and yield each test's verdict as it ends.

    A test that kills the child fails, and a new child takes the tests after it.
    """
    done = set(skip)
    while True:
        running, finished, before = None, False, len(done)
        for kind, value in _child_reports(arguments, done, plugins):
            if kind == "starts":
                done.add(running := value)
            elif kind == "verdict":
                running = None
                yield Verdict(**json.loads(value))
            elif kind == "finished":
                finished = True
        if running:
            task = chapter.task_of(running.rpartition("::")[2])
            words = f"{task.label}, {task.title}: failed\n{DIED}"
            yield Verdict(running, task.id, "failed", "died", words)
        if not finished and len(done) == before:
            raise _cannot_run(chapter)
        if finished or "-x" in arguments:
            return


def _cannot_run(chapter: Chapter) -> CourseError:
    return CourseError(f"The proof could not run. See why with: pytest {chapter.folder}")


def _child_reports(
    arguments: list[str], done: set[str], plugins: Sequence[object]
) -> Iterator[tuple[str, str]]:
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reader)
        _be_the_child(arguments, done, writer, plugins)
    os.close(writer)
    try:
        with os.fdopen(reader, encoding="utf-8", errors="replace") as pipe:
            for line in pipe:
                if line.endswith("\n"):
                    yield line.strip().partition(" ")[::2]
                if line == "finished\n":
                    return  # A process that the module started may hold the pipe open.
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _be_the_child(
    arguments: list[str], done: set[str], writer: int, plugins: Sequence[object]
) -> NoReturn:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.environ.pop("PYTEST_ADDOPTS", None)
        with os.fdopen(writer, "w", encoding="utf-8", buffering=1) as pipe:
            status = pytest.main(arguments, plugins=[_Reporter(pipe, done), *plugins])
            if status in (ExitCode.OK, ExitCode.TESTS_FAILED, ExitCode.NO_TESTS_COLLECTED):
                pipe.write("finished\n")
    finally:
        os._exit(0)


class _Reporter:
    """A plugin that tells the parent of each test as it starts and ends."""

    def __init__(self, pipe: TextIO, done: set[str]) -> None:
        self.pipe, self.done = pipe, done

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.nodeid not in self.done]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.pipe.write(f"starts {nodeid}\n")
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if verdict := getattr(report, "verdict", None):
            self.pipe.write(f"verdict {json.dumps(verdict)}\n")
