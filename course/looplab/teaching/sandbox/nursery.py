"""The process that imports the SDK, once for a class, and forks all the others.

Students' code runs in its descendants, so it must never read a script, a twin or the seed.
"""

import looplab.proof  # noqa: F401  (First, for its quick way of importing the SDK.)

# isort: split
import contextlib
import gc
import os
import signal
import socket
import sys
from pathlib import Path

from looplab.catalog import find_chapter
from looplab.execute.module import read_module
from looplab.execute.pipe import child, contexts
from looplab.proof.ready import warm_the_sdk
from looplab.teaching.sandbox import judging
from looplab.teaching.sandbox.forking import fork_on_request, requests
from looplab.teaching.sandbox.joining import adopt_orphans, join, set_traceable
from looplab.teaching.sandbox.messages import Cell, Line, receive, send


def main() -> None:
    adopt_orphans()
    warm_the_sdk()
    contexts.variables()
    gc.freeze()
    fork_on_request(socket.socket(fileno=0), {b"K": _keep, b"J": judging.collect})


def _keep(judge: socket.socket) -> None:
    """In the cell, start a child on each pipe that the judge sends, and end the one before."""
    cell = receive(judge, Cell)
    join(cell)
    set_traceable(True)
    send(judge, Line(pid=os.getpid()))
    chapter = find_chapter(Path(cell.root), cell.chapter)
    module = read_module(chapter, chapter.student_file)
    sys.path.append(cell.root)
    running = 0
    for _, (pipe,) in requests(judge):
        _end(running)
        if (running := os.fork()) == 0:
            judge.close()
            os.setsid()
            os.dup2(1, 2)
            child.serve(module, pipe, cell.memory // 2)
        pipe.close()
    _end(running)


def _end(pid: int) -> None:
    if pid:
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(OSError):
                kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


if __name__ == "__main__":
    main()
