"""Stop a run that hangs, waits for the keyboard or reaches for the network.

These explain mistakes. They are no defence against a determined program: see the grader's sandbox.
"""

import io
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from looplab.execute.frames import debugging
from looplab.execute.honesty import USES_SOLUTION, is_solution
from looplab.execute.module import StudentModule
from looplab.runs.records import Finding

Halt = Callable[[Finding], NoReturn]

# Seconds allowed between two model calls, which are milliseconds apart in a working loop. Spinning
# is timed on the processor's clock, so that a busy machine changes no verdict. A line that has
# hung once gets less time, or one endless loop would cost every test the full wait.
SPINNING, WAITING = 3.0, 20.0
SPINNING_AGAIN, WAITING_AGAIN = 0.5, 1.0
TICK = 0.1

ENDLESS = Finding(
    "endless",
    "Your code never ends: it ran on for seconds without calling the model, and was stopped at "
    "the line below. Look for a loop whose condition never changes, or a long sleep.",
)
READS_INPUT = Finding(
    "reads-input",
    "Your code calls input() or reads the keyboard, and nobody types during a proof. Use the "
    'function\'s arguments, and keep experiments under `if __name__ == "__main__":`.',
)
USES_NETWORK = Finding(
    "uses-network",
    "Your code tried to reach the network. Use the `client` that is passed in, not a new one.",
)

_hung_at: set[tuple[object, int]] = set()
_guarded: list[tuple[StudentModule, Halt]] = []


class Watchdog:
    """Halts a run that makes no progress."""

    def __init__(self, module: StudentModule, halt: Halt) -> None:
        self.module, self.halt = module, halt
        self.progress()

    def progress(self) -> None:
        self.cpu, self.wall = time.process_time(), time.monotonic()
        self.places: set[tuple[object, int]] = set()

    def tick(self, _signal: int, frame: Any) -> None:
        if debugging():
            return self.progress()
        while frame and frame.f_code.co_filename != str(self.module.file):
            frame = frame.f_back
        # A frame between two lines has no line number, and neither has an event loop's wait.
        self.places.add((self.module.code, (frame and frame.f_lineno) or 0))
        again = self.places <= _hung_at
        spun, waited = time.process_time() - self.cpu, time.monotonic() - self.wall
        if spun > (SPINNING_AGAIN if again else SPINNING) or waited > (
            WAITING_AGAIN if again and _asleep(spun, waited) else WAITING
        ):
            _hung_at.update(self.places)
            self.halt(ENDLESS)
        return None


def _asleep(spun: float, waited: float) -> bool:
    return spun < waited / 20


@contextmanager
def guarded(module: StudentModule, halt: Halt) -> Iterator[Watchdog]:
    """Run the body under all the guards."""
    watchdog = Watchdog(module, halt)
    stdin, tracer = sys.stdin, sys.gettrace()
    sys.stdin = _NoKeyboard(stdin, halt)
    _guarded.append((module, halt))
    try:
        with _ticking(watchdog):
            yield watchdog
    finally:
        _guarded.pop()
        sys.stdin = stdin
        if sys.gettrace() is no_trace:
            sys.settrace(tracer)


def no_trace(*_: object) -> None:
    """Turns tracing on without tracing any new frame."""


@contextmanager
def _ticking(watchdog: Watchdog) -> Iterator[None]:
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, watchdog.tick)
    timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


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
            if not debugging():
                halt(USES_NETWORK)
        elif is_solution(module, str(arguments[0])):
            halt(USES_SOLUTION)


_AUDITED = frozenset({"open", "socket.connect", "socket.getaddrinfo", "socket.sendto"})
sys.addaudithook(_audit)
