"""The judge's end of the pipe: a driver whose module runs in a child."""

import asyncio
import contextlib
import socket
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, NoReturn

from looplab.execute.drivers import Place
from looplab.execute.frames import line_in_dump
from looplab.execute.module import StudentModule
from looplab.execute.pipe.channel import Broken, Channel
from looplab.execute.pipe.loops import Leader, running_loop
from looplab.execute.pipe.peer import OVER, Peer
from looplab.execute.watchdog import STUCK_IN_C
from looplab.runs.records import Finding, Run, Stop
from looplab.runs.verdicts import DIED

GARBLED = Finding("garbled", "Your code wrote to the grader's pipe, which is not its to use.")
# The child's word is taken for these, and for no other cause.
ADMITTED = ("endless", "reads-input", "uses-network", "uses-solution", "uses-twin", "uses-helper")

# Where the child was, as last heard. A task keeps what held when it began.
_PLACE: ContextVar[Place] = ContextVar("place")


class Children:
    """One child at a time. `start(end)` must end the last, and start one that serves `end`."""

    def __init__(self, start: Callable[[socket.socket], None]) -> None:
        self._start = start
        self.channel = self._new()

    def renew(self) -> None:
        self.channel.socket.close()
        self.channel = self._new()

    def drive(self, module: StudentModule, run: Run, by_hand: bool) -> "Remote":
        return Remote(self, module, run, by_hand)

    def _new(self) -> Channel:
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):  # Then the child will seem to have died.
            self._start(theirs)
        return Channel(ours)


class Remote:
    """Drives the module through one run. A run that never asks for it costs the child nothing."""

    paused = False  # The grader watches for that.

    def __init__(self, children: Children, module: StudentModule, run: Run, by_hand: bool) -> None:
        self.children, self.module, self.run, self.by_hand = children, module, run, by_hand
        self._peer: _Judge | None = None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        _PLACE.set(Place())
        try:
            yield
        except MemoryError:
            self.restart()  # The child may still hold all that it took.
            raise
        finally:
            self._finish()

    def load(self) -> Any:
        if self.run.stopped:
            raise Stop
        self._peer = self._peer or _Judge(self)
        return self._peer.ask("load")

    def restart(self) -> None:
        """A real kill."""
        if peer := self._part():
            peer.abandon()
            self.children.renew()

    def progress(self) -> None:
        """The child keeps its own time, and hears of this with the next message."""
        if self._peer:
            self._peer.model_was_called = True

    def place(self) -> Place:
        return _PLACE.get(Place())

    def halt(self, finding: Finding) -> NoReturn:
        line = finding.line or self.place().line
        self.run.stopped = self.run.stopped or replace(finding, line=line)
        self.restart()
        raise Stop

    def _part(self) -> "_Judge | None":
        peer, self._peer = self._peer, None
        if peer:
            peer.leader.end()
            peer.contexts.restore()
        return peer

    def _finish(self) -> None:
        if peer := self._part():
            peer.gone = True
            try:
                peer.channel.send(OVER)
                note, is_fit = peer.channel.receive()
            except (Broken, TypeError, ValueError):
                note, is_fit = "", False
            self.run.note = str(note)[:500] or self.run.note
            if is_fit is not True:
                self.children.renew()


class _Judge(Peer):
    def __init__(self, driver: Remote) -> None:
        super().__init__(driver.children.channel, is_judge=True)
        self.driver, self.gone, self.model_was_called = driver, False, False
        self.leader = Leader(self._quietly)
        self._waiting: set[asyncio.Task[Any]] = set()
        with contextlib.suppress(Broken):  # The first question will find that out.
            self.channel.send(driver.by_hand)

    def news(self) -> object:
        if self.gone:
            raise Stop
        loop, called, self.model_was_called = running_loop(), self.model_was_called, False
        return loop and loop.time(), called

    def hear(self, news: Any) -> None:
        line, borrowed, loop, warned = news
        _PLACE.set(Place(_line(line), borrowed and _admitted(*borrowed)))
        if loop:
            self.leader.follow(None if loop[0] is None else float(loop[0]), bool(loop[1]))
            if loop[2] and running_loop():
                self._cancel_callers()
        for words in warned[:5]:
            warnings.warn(str(words)[:200], RuntimeWarning, stacklevel=1)

    def fail(self) -> NoReturn:
        self.driver.halt(self._last_words())

    async def wait_for(self, awaitable: object) -> Any:
        self._waiting.add(task := asyncio.current_task())  # type: ignore[arg-type]
        try:
            return await super().wait_for(awaitable)
        finally:
            self._waiting.discard(task)

    def abandon(self) -> None:
        """Nothing that waits for this child will ever be told, so wake it."""
        self.gone = True
        for task in self._waiting:
            if not task.get_loop().is_closed():
                task.cancel()

    def _cancel_callers(self) -> None:
        """The module has cancelled a task that it did not make, so do what that would have done."""
        for task in asyncio.all_tasks() - {*self._waiting, *self.tasks.values(), self.leader.task}:
            if not task.cancelling():
                task.cancel()

    def _quietly(self, verb: str) -> None:
        with contextlib.suppress(Stop):  # The run has it on record.
            self.ask(verb)

    def _last_words(self) -> Finding:
        try:
            return _admitted(**{key: self.channel.last["stopped"][key] for key in _KEYS})
        except (TypeError, LookupError, ValueError):
            pass
        said = self.channel.remains(0.2).decode(errors="replace")
        if said.startswith("Stack (most recent call first)"):
            return replace(STUCK_IN_C, line=line_in_dump(said, self.driver.module.file.name))
        return GARBLED if said or self.channel.last is not None else Finding("died", DIED)


_KEYS = ("cause", "message", "line")


def _admitted(cause: str, message: str, line: object = None) -> Finding:
    if cause not in ADMITTED:
        raise ValueError(cause)
    return Finding(cause, str(message)[:500], line=_line(line))


def _line(line: object) -> int | None:
    return line if type(line) is int and 0 < line < 10**6 else None
