"""The judges: one that gets a chapter ready, and a fork of it for each module."""

import contextlib
import gc
import linecache
import os
import shutil
import socket
import sys
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from looplab.catalog import Chapter, find_chapter
from looplab.execute.pipe.remote import Children
from looplab.proof import ready
from looplab.runs.verdicts import Verdict
from looplab.teaching.sandbox.forking import fork_on_request, request
from looplab.teaching.sandbox.joining import join, set_traceable
from looplab.teaching.sandbox.messages import Job, Line, Tests, receive, send
from looplab.teaching.sandbox.static_scan import scan
from looplab.text import printable

WORDS = 6000  # Characters in any one text of a verdict.
NOT_FOR_PROOFS = ("test_", "conftest", "without", "live", "practice", "__")


def collect(grader: socket.socket) -> None:
    """Load all that the tests need, since a cell holds none of it. Then judge on request."""
    tests = receive(grader, Tests)
    set_traceable(False)
    sys.path.append(tests.root)
    chapter = find_chapter(Path(tests.root), tests.chapter)

    def serve(session: pytest.Session) -> None:
        _load_the_rest(chapter, Path(tests.folder))
        gc.freeze()
        send(grader, Line(tests=[item.nodeid for item in session.items]))
        fork_on_request(grader, {b"M": partial(_judge, session, chapter)})

    arguments = ["--capture=no", "-p", "no:faulthandler", tests.folder]
    ready.when_collected(chapter, arguments, serve, seed=tests.seed, warm=tests.warm)


def _load_the_rest(chapter: Chapter, tests: Path) -> None:
    """The modules that a test may import as it runs, and its source, for a failed assert."""
    for folder in {chapter.folder, chapter.proof_folder, tests}:
        for file in folder.glob("*.py"):
            lines = linecache.getlines(str(file))
            linecache.cache[str(file)] = (len(lines), None, lines, str(file))
            inside = file.is_relative_to(chapter.folder)
            name = file.relative_to(chapter.root if inside else folder).with_suffix("")
            if file != chapter.student_file and not file.name.startswith(NOT_FOR_PROOFS):
                with contextlib.suppress(Exception):
                    import_module(".".join(name.parts))


def _judge(
    session: pytest.Session, chapter: Chapter, grader: socket.socket, keeper: socket.socket
) -> None:
    job = receive(grader, Job)
    join(job.cell)
    set_traceable(False)
    send(grader, Line(pid=os.getpid()))
    if job.cell.sandbox and (inside := os.fork()):  # Only a fork can start threads in there.
        keeper.close()
        os.waitpid(inside, 0)
        return
    children = Children(partial(request, keeper, b"C"))
    sitting = ready.seat(session, Path(job.cell.root, chapter.student_path))
    send(grader, Line(scan=scan(sitting.module)))
    sitting.setting.drive = children.drive
    sitting.unmet.update(job.unmet)

    def tell(news: dict[str, Any]) -> None:
        if "verdict" in news:
            send(grader, Line(verdict=_for_feedback(Verdict(**news["verdict"]), job.cell.root)))
        else:
            _empty(Path(job.cell.work))

    ready.run_tests(session, tell, job.skip)


def _for_feedback(verdict: Verdict, root: str) -> Verdict:
    def tidy(words: str) -> str:
        return printable(words.replace(f"{root}/", ""))[:WORDS]

    texts = {name: tidy(getattr(verdict, name)) for name in ("explanation", "gist", "note")}
    return replace(verdict, **texts)  # type: ignore[arg-type]


def _empty(folder: Path) -> None:
    """So that a disk that one test has filled does not fail the next."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
