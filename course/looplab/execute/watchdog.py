"""Notice a run that makes no progress, without blaming it for a busy or a sleeping machine."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

from looplab.execute.frames import debugging
from looplab.execute.ticks import PAUSE, TICK, ticks, time_used
from looplab.runs.records import Finding

# Seconds allowed between two model calls, which are milliseconds apart in a working loop.
# Waits are counted in ticks, so a pause of any length counts as one.
SPINNING = 2.0  # On the processor's clock, which a busy machine does not move.
WAITING = 4.0  # Asleep, with no command at work.
AT_MOST = 20.0  # Doing anything at all.

ENDLESS = Finding(
    "endless",
    "Your code never ends: it ran on for seconds without calling the model, and was stopped at "
    "the line below. Look for a loop whose condition never changes, or a long sleep.",
)
STUCK_IN_C = Finding(
    "endless",
    "Your code never ends: it is stuck inside one call at the line below. Look for something "
    "endless that is passed to `sum`, `list` or the like, or a pattern that backtracks.",
)
STUCK_WAITING = Finding(
    "endless",
    "Your code never ends: it is stuck waiting at the line below. Look for a lock, a queue, a "
    "thread or a process that nothing will ever release, fill or end.",
)

# Called at each tick, and with False when the ticks end on purpose. Whoever sets this can tell
# from a silence that the interpreter is stuck inside C, where no tick can reach it.
heartbeat: Callable[[bool], None] | None = None


class Watchdog:
    """Calls `halt` once a run has gone on too long since the last `progress`."""

    def __init__(self, halt: Callable[[Finding], object]) -> None:
        self.halt = halt
        self.excused: Callable[[], bool] = debugging  # While this is true, waiting is free.
        self.paused = False
        self._began = time.time()
        self._ticked = self._began, time_used()
        self.progress()

    def progress(self) -> None:
        self._spun = self._slept = self._passed = 0.0

    @contextlib.contextmanager
    def ticking(self) -> Iterator[None]:
        if threading.current_thread() != threading.main_thread():
            yield
            return
        if heartbeat:
            heartbeat(not debugging())
        self._began = time.time()  # The first heartbeat starts a process, which is not the run's.
        try:
            with ticks(self._is_overdue, lambda: self.halt(ENDLESS)):
                yield
        finally:
            if heartbeat:
                heartbeat(False)

    def _is_overdue(self, at: FrameType | None) -> bool:
        """Count one tick."""
        before, self._ticked = self._ticked, (time.time(), time_used())
        wall, cpu = (now - then for now, then in zip(self._ticked, before, strict=True))
        if heartbeat:
            heartbeat(not debugging(at))
        if debugging(at):
            self.progress()
            return False
        if wall - cpu > PAUSE:
            self.paused = True
        self._spun += cpu
        if not self.excused():
            self._passed += TICK
            self._slept += TICK if cpu < TICK / 50 else 0
        if self._slept > WAITING and _commands_at_work(self._began):
            self._slept = WAITING / 2
        return self._spun > SPINNING or self._slept > WAITING or self._passed > AT_MOST


def _commands_at_work(since: float) -> bool:
    """Whether a process that this one started is running, or waiting for its turn to."""
    import psutil  # Only a run that is about to be halted pays for the import.

    busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    with contextlib.suppress(psutil.Error):
        if psutil.WINDOWS:  # It calls every process running, so any that the run started counts.
            return any(each.create_time() > since for each in psutil.Process().children())
        return any(each.status() in busy for each in psutil.Process().children(recursive=True))
    return True  # One has just ended.
