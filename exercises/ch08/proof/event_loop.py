"""An event loop that never waits: when no task can run, its clock jumps to the next timer.

So a sleep ends only when every other task has gone as far as it can, however busy the machine is.
"""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

TICK = 0.002  # Each pass of the loop takes this long, so a task that polls cannot stop the clock.
PATIENCE = 1.0


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        self.now += max(timeout or 0, TICK)
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._jumping_clock = _Clock()
        super().__init__(self._jumping_clock)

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
