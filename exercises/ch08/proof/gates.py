"""Hold every call at a gate, let one through at a time, and look at who is waiting after each."""

import asyncio
import warnings
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from looplab.proof import Run, Stage, count
from looplab.scripted import Call

from . import event_loop

Inbox = asyncio.Queue[str | None]


@dataclass(frozen=True)
class Beat:
    """One thing that the proof does, and the conversations that must then await a reply."""

    does: Literal["start", "answer", "type", "leave", "cancel"]
    what: str  # The conversation to answer, or the text to type.
    waiting: Sequence[str]
    why: str = ""  # Said if it is otherwise.

    @property
    def when(self) -> str:
        return {
            "start": "At the start",
            "answer": f"After a reply to {self.what!r}",
            "type": "After the user's next message",
            "leave": "After the user has left",
            "cancel": "After the cancellation",
        }[self.does]


class Gatekeeper:
    """Takes the student's coroutine through `beats`. It must end at the last, and no sooner."""

    def __init__(self, beats: Sequence[Beat]) -> None:
        self.beats = beats
        self._warned: list[warnings.WarningMessage] = []
        self._arrived: list[str] = []
        self._expected = 0  # How many of those came when they should have.
        self._held: list[tuple[str, asyncio.Event]] = []

    def play(self, stage: Stage, begin: Callable[[Inbox], Coroutine[Any, Any, object]]) -> object:
        """The value of `begin(inbox)`, or `Stage.raised(CancelledError)`."""
        stage.model.gate = self._gate
        with warnings.catch_warnings(record=True, action="always") as warned:
            self._warned = warned
            return event_loop.run(self._conduct(stage, begin))

    def in_order_of_arrival(self, run: Run) -> Run:
        """A run's calls in the order in which the student's came, matched by conversation."""
        left, calls = run.calls, []
        for conversation in self._arrived[: self._expected]:
            places = [n for n, call in enumerate(left) if call.conversation == conversation]
            if not places:
                break
            calls.append(left.pop(places[0]))
        return replace(run, steps=[*calls])

    async def _gate(self, call: Call) -> None:
        self._arrived.append(call.conversation)
        self._held.append(held := (call.conversation, asyncio.Event()))
        try:
            await held[1].wait()
        finally:
            self._held.remove(held)

    async def _conduct(
        self, stage: Stage, begin: Callable[[Inbox], Coroutine[Any, Any, object]]
    ) -> object:
        inbox = Inbox()
        task = asyncio.create_task(begin(inbox))
        for beat in self.beats:
            if beat.does == "answer":
                next(gate for name, gate in self._held if name == beat.what).set()
            elif beat.does == "cancel":
                task.cancel()
            elif beat.does != "start":
                inbox.put_nowait(beat.what or None)
            await event_loop.settle()
            self._check(stage, beat, task)
        if len(asyncio.all_tasks()) > 1:
            stage.stop("left-running", "Your code has ended, but a task that it made has not.")
        return Stage.raised(asyncio.CancelledError) if task.cancelled() else task.result()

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
            stop("ended-early", "your code has already returned, with work still to come.")
        if beat.does == "start" and due and not held:
            stop("never-calls", "your code waits or loops, and never calls the model.")
        has = f"your code has {count(held.total(), 'call')} in flight"
        has += "." if held.total() == due.total() else f", and should have {due.total()}."
        for name in held - due:
            which = repr(name) if name else "a conversation that does not open with a job"
            cause = "left-running" if beat.does == "cancel" else "extra-call"
            stop(cause, f"{has} A call for {which} should not be among them.")
        for name in due - held:
            stop("missing-call", f"{has} A call for {name!r} is missing.")
        if is_last and not task.done():
            stop("deadlock", "no call is in flight, but your code is waiting, and will for ever.")
