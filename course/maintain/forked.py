"""Run a chapter's proof in a fork of a process that has collected its tests and played its twins.

It is pytest in one process, as a student has it, but quick enough for thousands of modules.
"""

import json
import os
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import pytest

from looplab.catalog import Chapter, CourseError, find_chapter
from looplab.proof import ready
from looplab.runs.checklist import failures
from looplab.runs.verdicts import Verdict, died
from looplab.teaching.sandbox.forking import fork_on_request, request

CPU_SECONDS = 20  # For one test. The guards stop Python code far sooner, so this is for C.


def ids_of_tests(chapter: Chapter, *words: str) -> list[str]:
    """The ids of the chapter's tests: those that hold one of the words, or else all."""
    _, tests = _collector(chapter.root, chapter.id, os.getpid())
    return [test for test in tests if not words or any(word in test for word in words)]


def prove_forked(
    chapter: Chapter, module: Path, seed: int, tests: Sequence[str], until_failure: bool
) -> list[Verdict]:
    """The verdicts of these tests, as `pytest exercises/chNN --module MODULE` would give them.

    They run in the module's folder. One that kills its process fails, and the rest go on.
    """
    verdicts: list[Verdict] = []
    while len(verdicts) < len(tests) and not (until_failure and failures(chapter, verdicts)):
        left, running = tests[len(verdicts) :], ""
        order = {"module": str(module), "seed": seed, "tests": left, "once": until_failure}
        for news in _reports(chapter, order):
            running = news.get("starts", "")
            verdicts += [Verdict(**news["verdict"])] if "verdict" in news else []
        if running or len(verdicts) + len(left) == len(tests):
            verdicts.append(died(chapter, tests[len(verdicts)]))
    return verdicts


def _reports(chapter: Chapter, order: dict[str, Any]) -> Iterator[dict[str, Any]]:
    collector, _ = _collector(chapter.root, chapter.id, os.getpid())
    ours, theirs = socket.socketpair()
    with theirs:
        request(collector, b"M", theirs)
    with ours, ours.makefile("rb") as lines:
        _send(ours, order)
        # A process that the module started may hold the socket open.
        while (line := lines.readline()).endswith(b"}\n"):
            yield json.loads(line)


@cache
def _collector(root: Path, name: str, owner: int) -> tuple[socket.socket, list[str]]:
    """The way to a chapter's process, and its tests. It ends when its owner does."""
    ready.warm_the_sdk()
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        _collect(find_chapter(root, name), theirs)
    theirs.close()
    with ours.makefile("rb") as lines:
        if not (line := lines.readline()):
            raise CourseError(f"The proof could not run. See why with: pytest exercises/{name}")
    return ours, json.loads(line)


def _collect(chapter: Chapter, owner: socket.socket) -> NoReturn:
    def serve(session: pytest.Session) -> None:
        _send(owner, [item.nodeid for item in session.items])
        fork_on_request(owner, {b"M": partial(_prove, session)})

    try:
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # Not what captures the owner's.
        os.environ.pop("PYTEST_ADDOPTS", None)
        os.chdir(chapter.root)
        ready.when_collected(chapter, ["--noconftest", str(chapter.folder)], serve)
    finally:
        os._exit(0)


def _prove(session: pytest.Session, owner: socket.socket) -> None:
    order = json.loads(owner.makefile("rb").readline())
    file = Path(order["module"])
    os.chdir(file.parent)  # Wrong code may write files wherever it finds itself.
    sitting = ready.seat(session, file)
    chapter, sitting.seed = sitting.module.chapter, order["seed"]
    items = {item.nodeid: item for item in session.items}
    session.items = [items[test] for test in order["tests"]]

    def finish() -> None:
        owner.sendall(b"finished\n")
        os._exit(0)

    def tell(news: dict[str, Any]) -> None:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        _send(owner, news)
        if order["once"] and "verdict" in news and failures(chapter, [Verdict(**news["verdict"])]):
            finish()

    ready.run_tests(session, tell)
    finish()


def _send(end: socket.socket, data: object) -> None:
    end.sendall(f"{json.dumps(data)}\n".encode())
