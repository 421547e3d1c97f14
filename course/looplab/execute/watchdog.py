"""Notice a run that makes no progress, without blaming it for a busy or a sleeping machine."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from looplab.execute.frames import debugging
from looplab.runs.records import Finding

# Seconds allowed between two model calls, which are milliseconds apart in a working loop.
SPINNING = 2.0  # On the processor's clock, which a busy machine does not move.
WAITING = 4.0  # Asleep, with no command at work.
AT_MOST = 20.0  # Doing anything at all.
TICK = 0.1  # Waits are counted in ticks, so a pause of any length counts as one.
PAUSE = 2.0  # A tick that is this late shows that the machine stood still.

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

# Called at each tick, and with False when the ticks end on purpose. Whoever sets this can tell
# from a silence that the interpreter is stuck inside C, where no tick can reach it.
heartbeat: Callable[[bool], None] | None = None


class Watchdog:
    """Calls `halt` once a run has gone on too long since the last `progress`."""

    def __init__(self, halt: Callable[[Finding], object]) -> None:
        self.halt = halt
        self.excused: Callable[[], bool] = debugging  # While this is true, waiting is free.
        self.paused = False
        self._ticked = time.time(), time.thread_time()
        self.progress()

    def progress(self) -> None:
        self._spun = self._slept = self._passed = 0.0

    def tick(self, *_: object) -> None:
        before, self._ticked = self._ticked, (time.time(), time.thread_time())
        wall, cpu = (now - then for now, then in zip(self._ticked, before, strict=True))
        if heartbeat:
            heartbeat(not debugging())
        if debugging():
            return self.progress()
        if wall - cpu > PAUSE:
            self.paused = True
        self._spun += cpu
        if not self.excused():
            self._passed += TICK
            self._slept += TICK if cpu < TICK / 50 else 0
        if self._slept > WAITING and _commands_at_work():
            self._slept = WAITING / 2
        if self._spun > SPINNING or self._slept > WAITING or self._passed > AT_MOST:
            self.halt(ENDLESS)
        return None

    @contextlib.contextmanager
    def ticking(self) -> Iterator[None]:
        if (
            not hasattr(signal, "setitimer")
            or threading.current_thread() != threading.main_thread()
        ):
            yield
            return
        handler = signal.signal(signal.SIGALRM, self.tick)
        timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        if heartbeat:
            heartbeat(not debugging())
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
            if heartbeat:
                heartbeat(False)


def _commands_at_work() -> bool:
    """Whether a process that this one started is running, or waiting for its turn to."""
    import psutil  # Only a run that is about to be halted pays for the import.

    busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    with contextlib.suppress(psutil.Error):
        return any(each.status() in busy for each in psutil.Process().children(recursive=True))
    return True  # One has just ended.
