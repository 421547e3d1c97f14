"""Stop a run that waits for the keyboard or reaches for the network, and end its stray threads.

These explain mistakes. They are no defence against a determined program: see the grader's sandbox.
"""

import ctypes
import io
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any, NoReturn

from looplab.execute.frames import debugging
from looplab.execute.honesty import USES_SOLUTION, is_solution
from looplab.execute.module import StudentModule
from looplab.runs.records import Finding

Halt = Callable[[Finding], NoReturn]

READS_INPUT = Finding(
    "reads-input",
    "Your code calls input() or reads the keyboard, and nobody types during a proof. Use the "
    'function\'s arguments, and keep experiments under `if __name__ == "__main__":`.',
)
USES_NETWORK = Finding(
    "uses-network",
    "Your code tried to reach the network. Use the `client` that is passed in, not a new one.",
)
STRAY_THREAD = (
    "Your code left a thread running, which would keep a real program from ever exiting. Wait "
    "for it with `join()`, or tell it to stop."
)

_guarded: list[tuple[StudentModule, Halt]] = []


@cache
def arm() -> None:
    """Call this before a student's code runs. It slows the process for good, so not sooner."""
    sys.addaudithook(_audit)


@contextmanager
def guarded(module: StudentModule, halt: Halt) -> Iterator[None]:
    """Run the body with no keyboard and, from the first `arm` on, no network."""
    stdin = sys.stdin
    sys.stdin = _NoKeyboard(stdin, halt)
    _guarded.append((module, halt))
    try:
        yield
    finally:
        _guarded.pop()
        sys.stdin = stdin


def end_threads(module: StudentModule, spared: Collection[threading.Thread]) -> bool:
    """Tell each new thread that is in the module's code to exit. True if there was one.

    A thread that is blocked hears this only when it wakes, which may be never.
    """
    found = False
    for thread in set(threading.enumerate()).difference(spared):
        frame = sys._current_frames().get(thread.ident or 0)
        while frame and frame.f_code.co_filename != str(module.file):
            frame = frame.f_back
        if frame and thread.ident:
            ident, error = ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)
            found = found or not thread.daemon
    return found


class _NoKeyboard(io.TextIOBase):
    def __init__(self, real: Any, halt: Halt) -> None:
        self.real, self.halt = real, halt

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return str(self.real.readline(size)) if debugging() else self.halt(READS_INPUT)

    def read(self, size: int | None = -1, /) -> str:
        return self.readline()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _AUDITED and _guarded:
        module, halt = _guarded[-1]
        if event != "open":
            if not (_makes_socket_pair(sys._getframe(1)) or debugging()):
                halt(USES_NETWORK)
        elif is_solution(module, str(arguments[0])):
            halt(USES_SOLUTION)


def _makes_socket_pair(caller: FrameType) -> bool:
    """Windows joins a pair by connecting one to the other. Each asyncio loop makes such a pair."""
    in_socket = caller.f_globals.get("__name__") == "socket"
    return in_socket and caller.f_code.co_name.endswith("socketpair")


_AUDITED = frozenset({"open", "socket.connect", "socket.getaddrinfo", "socket.sendto"})
