"""An event loop that never waits: when no task can run, its clock jumps to the next timer.

So a sleep ends only when every other task has gone as far as it can, however busy the machine is.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

TICK = 0.002  # Each pass of the loop takes this long, so a task that polls cannot stop the clock.
PATIENCE = 1.0


class _Clock:
    """Stands where a real loop waits for its sockets."""

    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        self.now += max(timeout or 0, TICK)
        return []


class _Loop(asyncio.BaseEventLoop):
    """It has no sockets. On Windows a stock loop connects to itself, which a proof forbids."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self._jumping_clock = _Clock()
        self._kept: list[asyncio.Task[Any]] = []

    def _process_events(self, events: object) -> None:
        """There are none."""

    def _write_to_self(self) -> None:
        """It never sleeps, so it needs no waking."""

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        """Kept, so that the garbage collector has no say in whether a task is left running."""
        self._kept.append(task := super().create_task(coro, **options))
        return task

    def time(self) -> float:
        return self._jumping_clock.now

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], T], *args: *Ts
    ) -> asyncio.Future[T]:
        """With no thread, since the clock would not wait for one. The SDK asks for one once."""
        done = self.create_future()
        done.set_result(func(*args))
        return done


async def settle() -> None:
    """Return once every other task has ended or is waiting for something."""
    await asyncio.sleep(PATIENCE)


def skip(seconds: float) -> None:
    """Move the clock on in one step, which a task that polls cannot slow down."""
    loop = asyncio.get_running_loop()
    assert isinstance(loop, _Loop)
    loop._jumping_clock.now += seconds


def run(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but it does not hang on a task that will not be cancelled."""
    loop = _Loop()
    loop.set_exception_handler(lambda *_: None)  # What matters is reported as a finding.
    try:
        return loop.run_until_complete(main)
    finally:
        try:
            for _ in range(3):
                for task in asyncio.all_tasks(loop):
                    task.cancel()
                loop.run_until_complete(settle())
            loop.run_until_complete(loop.shutdown_asyncgens())
        finally:
            loop.close()
