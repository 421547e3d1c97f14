"""Two event loops in step. The child's moves only when the judge's says so, and on its clock."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

POLL = 0.002  # Seconds between looks at a real pipe or socket.


def running_loop() -> asyncio.AbstractEventLoop | None:
    return asyncio._get_running_loop()


class _Callers(asyncio.Future[None]):
    def get_name(self) -> str:
        return "Task-1"


class Follower(asyncio.SelectorEventLoop):
    """The child's loop."""

    def __init__(self) -> None:
        super().__init__()
        self.now = 0.0
        self._kept: list[asyncio.Task[Any]] = []
        # In `asyncio.all_tasks()`, this stands for the judge's tasks.
        self.callers: Any = _Callers(loop=self)
        asyncio.tasks._register_task(self.callers)  # type: ignore[arg-type]

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        """Kept, so that the garbage collector has no say in whether a task is left running."""
        self._kept.append(task := super().create_task(coro, **options))
        return task

    def time(self) -> float:
        return self.now

    def step(self) -> None:
        self.stop()
        self.run_forever()

    def wake(self) -> float | None:
        """When it next has something to do."""
        inside: Any = self
        times = [timer.when() for timer in inside._scheduled if not timer.cancelled()]
        times += [self.now] * bool(inside._ready)
        times += [self.now + POLL] * (len(inside._selector.get_map()) > 1)
        return min(times, default=None)

    def strays(self, awaited: Collection[object]) -> set[asyncio.Task[Any]]:
        """Its tasks, but for those that the judge is waiting for."""
        return asyncio.all_tasks(self).difference(awaited, [self.callers])

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], T], *args: *Ts
    ) -> asyncio.Future[T]:
        """With no thread, since the judge's clock would not wait for one."""
        done = self.create_future()
        try:
            done.set_result(func(*args))
        except Exception as error:
            done.set_exception(error)
        return done


class Leader:
    """In the judge's loop, steps the child's, and keeps one task alive while the child has any."""

    def __init__(self, ask: Callable[[str], object]) -> None:
        self._ask = ask
        self._next_step: asyncio.Handle | None = None
        self._alone: asyncio.Future[None] | None = None
        self.task: asyncio.Task[None] | None = None  # It stands for the child's tasks.

    def follow(self, wake: float | None, has_tasks: bool) -> None:
        self._cancel_step()
        if not (loop := running_loop()):
            return
        if wake is not None:
            step = partial(self._ask, "step")
            due = wake <= loop.time()
            self._next_step = loop.call_soon(step) if due else loop.call_at(wake, step)
        if has_tasks and not self._alone:
            self._alone = loop.create_future()
            self.task = loop.create_task(self._stand_for_tasks(self._alone))
        elif not has_tasks:
            self._release()

    def end(self) -> None:
        self._cancel_step()
        self._release()

    def _cancel_step(self) -> None:
        if self._next_step:
            self._next_step.cancel()

    def _release(self) -> None:
        if self._alone and not self._alone.get_loop().is_closed():
            self._alone.set_result(None)
        self._alone = None

    async def _stand_for_tasks(self, alone: asyncio.Future[None]) -> None:
        while not alone.done():
            try:
                await asyncio.shield(alone)
            except asyncio.CancelledError:
                self._ask("cancel_strays")
