"""Look in on the main thread ten times a second, whatever it is doing, and break into it."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

TICK = 0.1
PAUSE = 2.0  # A tick that is this late shows that the machine stood still.

# Given the main thread's frame, it says whether to break in.
Look = Callable[[FrameType | None], bool]


@contextmanager
def _by_alarm(look: Look, break_in: Callable[[], object]) -> Iterator[None]:
    """The system's timer interrupts any loop in Python, and any wait."""
    looking = threading.Lock()

    def tick(number: int, frame: FrameType | None) -> None:
        if not looking.locked():  # On a busy machine, one look can last until the next tick.
            with looking:
                overdue = look(frame)
            if overdue:
                break_in()

    handler = signal.signal(signal.SIGALRM, tick)
    timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@contextmanager
def _by_thread(look: Look, break_in: Callable[[], object]) -> Iterator[None]:
    """Windows has no such timer, so a thread looks. It breaks in with the signal of Ctrl-C.

    That ends a loop or a sleep, but not a wait for a lock or a process. Then the looks stop, and
    `proof/sentry.py` notices the silence.
    """
    main, ended, sent = threading.get_ident(), threading.Event(), threading.Event()
    usual = signal.getsignal(signal.SIGINT)

    def keep_looking() -> None:
        while not ended.wait(TICK):
            if not sent.is_set() and look(sys._current_frames()[main]):
                sent.set()
                signal.raise_signal(signal.SIGINT)

    def interrupted(number: int, frame: FrameType | None) -> None:
        if sent.is_set():
            sent.clear()
            if not ended.is_set():
                break_in()
        elif callable(usual):  # It is the user's own Ctrl-C.
            usual(number, frame)

    signal.signal(signal.SIGINT, interrupted)
    thread = threading.Thread(target=keep_looking, name="watchdog", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        signal.signal(signal.SIGINT, usual)


HAS_ALARM = hasattr(signal, "setitimer")
ticks = _by_alarm if HAS_ALARM else _by_thread
# The processor's time that the main thread has had. Another thread can ask only for the total.
time_used = time.thread_time if HAS_ALARM else time.process_time
