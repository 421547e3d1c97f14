"""Hold every call at a gate, let one through at a time, and look at who is waiting after each."""

import asyncio
import copy
import warnings
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from looplab.given.async_tools import AsyncTool
from looplab.proof import Run, Stage, count
from looplab.scripted import Call

from . import event_loop

Inbox = asyncio.Queue[str | None]

LONG_WAIT = 500  # Seconds. The SDK itself waits ten minutes for a reply.
TIDYING = 0.2  # How long a slow tool takes to stop, once it is cancelled.


@dataclass(frozen=True)
class Beat:
    """One thing that the proof does, and the conversations that must then await a reply."""

    does: Literal["start", "answer", "finish", "wait", "type", "leave", "cancel"]
    what: str  # The conversation to answer, the supplier whose tool is to end, or the text to type.
    waiting: Sequence[str]
    why: str = ""  # Said if it is otherwise.
    reading: Sequence[str] = ()  # The suppliers for which a slow tool must then be running.

    @property
    def when(self) -> str:
        return {
            "start": "At the start",
            "answer": f"After a reply to {self.what!r}",
            "finish": f"After the tool has read the invoice from {self.what}",
            "wait": f"After {LONG_WAIT} seconds with no reply",
            "type": "After the user's next message",
            "leave": "After the user has left",
            "cancel": "After the cancellation",
        }[self.does]


@dataclass(frozen=True)
class Mismatch:
    """A conversation that awaits a reply and should not, or the other way round."""

    beat: Beat
    conversation: str
    is_extra: bool
    in_flight: int


class Gatekeeper:
    """Takes the student's coroutine through `beats`. It must end at the last, and no sooner."""

    def __init__(self, beats: Sequence[Beat]) -> None:
        self.beats = beats
        self._warned: list[warnings.WarningMessage] = []
        self._arrived: list[str] = []
        self._expected = 0  # How many of those came when they should have.
        self._held: list[tuple[str, asyncio.Event]] = []
        self._reading: list[tuple[str, asyncio.Event]] = []
        self._ended_at = self._tidied_at = 0.0
        self.answered: list[Call] = []
        self.mismatch: Mismatch | None = None
        self.also_check: Callable[[Stage, Beat], None] = lambda stage, beat: None

    def play(self, stage: Stage, begin: Callable[[Inbox], Coroutine[Any, Any, object]]) -> object:
        """The value of `begin(inbox)`, or `Stage.raised(CancelledError)`."""
        stage.model.gate = partial(self._gate, stage)
        with warnings.catch_warnings(record=True, action="always") as warned:
            self._warned = warned
            return event_loop.run(self._conduct(stage, begin))

    def slow(self, tool: AsyncTool) -> AsyncTool:
        """A copy of `read_invoice` that runs until a beat lets it end."""

        async def call(input: Any) -> object:
            self._reading.append(held := (input["supplier"], asyncio.Event()))
            try:
                await held[1].wait()
            except asyncio.CancelledError:
                await asyncio.sleep(TIDYING)
                self._tidied_at = asyncio.get_running_loop().time()
                raise
            finally:
                self._reading.remove(held)
            return await tool.call(input)

        slow: Any = copy.copy(tool)
        slow.call = call
        return slow  # type: ignore[no-any-return]

    def in_order_of_arrival(self, run: Run) -> Run:
        """A run's calls in the order in which the student's came, matched by conversation."""
        left, calls = run.calls, []
        for conversation in self._arrived[: self._expected]:
            places = [n for n, call in enumerate(left) if call.conversation == conversation]
            if not places:
                break
            calls.append(left.pop(places[0]))
        return replace(run, steps=[*calls])

    async def _gate(self, stage: Stage, call: Call) -> None:
        number = next(n for n, each in enumerate(stage.run.calls, 1) if each is call)
        stage.remark("held", call=number)
        self._arrived.append(call.conversation)
        self._held.append(held := (call.conversation, asyncio.Event()))
        try:
            await held[1].wait()
            self.answered.append(call)
            stage.remark("answered", call=number)
        finally:
            self._held.remove(held)

    async def _conduct(
        self, stage: Stage, begin: Callable[[Inbox], Coroutine[Any, Any, object]]
    ) -> object:
        inbox = Inbox()
        task = asyncio.create_task(begin(inbox))
        task.add_done_callback(self._note_the_end)
        for beat in self.beats:
            if beat.does == "answer":
                next(gate for name, gate in self._held if name == beat.what).set()
            elif beat.does == "finish":
                next(gate for name, gate in self._reading if name == beat.what).set()
            elif beat.does == "wait":
                event_loop.skip(LONG_WAIT)
            elif beat.does == "cancel":
                task.cancel()
            elif beat.does != "start":
                inbox.put_nowait(beat.what or None)
            try:
                await event_loop.settle()
            except asyncio.CancelledError:
                stage.stop(
                    "cancels-others",
                    f"{beat.when}, your code cancels a task that it did not make. "
                    "`asyncio.all_tasks()` holds your caller's tasks too. Cancel only your own.",
                )
            self._check(stage, beat, task)
        if len(asyncio.all_tasks()) > 1:
            stage.stop("left-running", "Your code has ended, but a task that it made has not.")
        if self._tidied_at > self._ended_at + TIDYING / 2:
            stage.stop(
                "left-running",
                "Your code ends while its cancelled workers are still running: their tools need a "
                "moment to stop. `task.cancel()` only asks. Wait for each task to end.",
            )
        return Stage.raised(asyncio.CancelledError) if task.cancelled() else task.result()

    def _note_the_end(self, task: asyncio.Task[object]) -> None:
        self._ended_at = task.get_loop().time()

    def _check(self, stage: Stage, beat: Beat, task: asyncio.Task[object]) -> None:
        def stop(cause: str, what: str) -> None:
            lost = [f"{x.message}" for x in self._warned if "never awaited" in str(x.message)]
            clue = f"\nIs an `await` missing? Python says: {lost[0]}." if lost else ""
            stage.stop(cause, f"{beat.when}, {what} {beat.why}".strip() + clue)

        held, due = Counter(name for name, _ in self._held), Counter(beat.waiting)
        if not held - due:
            self._expected = len(self._arrived)
        if stage.run.stopped:  # In a task, which has kept the news to itself.
            stage.stop(stage.run.stopped.cause, stage.run.stopped.message)
        if task.done() and not task.cancelled() and (error := task.exception()):
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            raise error
        is_last = beat is self.beats[-1]
        if task.done() and not is_last:
            if not task.cancelled() and "<coroutine object" in repr(task.result()):
                stop("no-await", "your results hold a coroutine, so a call is missing an `await`.")
            ended = "raised CancelledError" if task.cancelled() else "returned"
            stop("ended-early", f"your code has already {ended}, with work still to come.")
        if beat.does == "start" and due and not held:
            stop("never-calls", "your code waits or loops, and never calls the model.")
        self.also_check(stage, beat)
        has = f"your code has {count(held.total(), 'call')} in flight"
        has += "." if held.total() == due.total() else f", and should have {due.total()}."
        for name in held - due:
            which = repr(name) if name else "a conversation that does not open with a job"
            cause = "left-running" if beat.does == "cancel" else "extra-call"
            self.mismatch = Mismatch(beat, name, True, held.total())
            stop(cause, f"{has} A call for {which} should not be among them.")
        for name in due - held:
            self.mismatch = Mismatch(beat, name, False, held.total())
            stop("missing-call", f"{has} A call for {name!r} is missing.")
        reading = Counter(name for name, _ in self._reading)
        for name in reading - Counter(beat.reading):
            if beat.does == "cancel":
                stop("left-running", f"a worker's tool is still reading the invoice from {name}.")
            stop("extra-tool", f"your code runs a tool for {name}, and no reply has asked for it.")
        for name in Counter(beat.reading) - reading:
            stop("missing-tool", f"the tool for {name} should be running, whatever the others do.")
        if is_last and not task.done():
            stop("deadlock", "no call is in flight, but your code is waiting, and will for ever.")
