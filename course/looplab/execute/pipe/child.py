"""The module's end of the pipe. It knows only the module, and what the judge hands over."""

import asyncio
import faulthandler
import logging
import os
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NoReturn

from looplab.execute import guards, watchdog
from looplab.execute.drivers import Local
from looplab.execute.module import StudentModule
from looplab.execute.pipe.channel import Channel
from looplab.execute.pipe.loops import Follower, running_loop
from looplab.execute.pipe.peer import Peer
from looplab.runs.records import Run, Stop

RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # Bytes.


def serve(module: StudentModule, end: socket.socket, memory: int) -> NoReturn:
    """Take part in one run after another, until the judge hangs up or `memory` bytes are held."""
    # No Python code runs during a hang inside C. The kernel ends it, and its last words say where.
    faulthandler.register(signal.SIGVTALRM, end, all_threads=False, chain=True)
    watchdog.heartbeat = _wind_up
    logging.disable()
    channel = Channel(end)
    try:
        while True:
            note = _Child(channel, module, by_hand=channel.receive()).take_part()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
            channel.send([note, peak < memory and note != guards.STRAY_THREAD])
    finally:
        os._exit(0)


def _wind_up(running: bool) -> None:
    signal.setitimer(signal.ITIMER_VIRTUAL, (watchdog.SPINNING + 0.5) * running)


class _Child(Peer):
    def __init__(self, channel: Channel, module: StudentModule, by_hand: bool) -> None:
        super().__init__(channel, is_judge=False)
        self.driver = Local(module, Run(), by_hand)
        self.loop: Follower | None = None
        self.judge_is_async = False
        self.warned: list[warnings.WarningMessage] = []
        self.mirror.folder = str(module.file.parent)
        self.driver.watchdog.excused = self.lock.locked
        self.driver.watchdog.halt = lambda found: channel.sending or self.driver.halt(found)

    def take_part(self) -> str:
        with warnings.catch_warnings(record=True, action="always") as self.warned:
            try:
                with self.driver.running():
                    self.serve()
            except Stop:
                self.news()
        self.contexts.restore()
        if self.loop:
            self.loop.close()
        return self.driver.run.note

    def news(self) -> object:
        """The judge believes all this, because none of it can earn a point."""
        if stopped := self.driver.run.stopped:
            self.channel.send({"stopped": asdict(stopped)})
            os._exit(0)
        line, borrowed = self.driver.place()
        loop = self.loop
        said = [str(each.message) for each in self.warned]
        self.warned.clear()
        return (
            line,
            borrowed and (borrowed.cause, borrowed.message),
            loop and (loop.wake(), bool(loop.strays(self.tasks.values())), loop.callers.done()),
            said,
        )

    def hear(self, news: Any) -> None:
        now, model_was_called = news
        if model_was_called:
            self.driver.progress()
        self.judge_is_async = now is not None
        if now is not None:
            self.loop = self.loop or Follower()
            self.loop.now = now

    def perform(self, action: Callable[[], object]) -> object:
        """What is called from the judge's event loop must find one here too."""
        if not self.judge_is_async or running_loop():
            return action()
        asyncio._set_running_loop(self.loop)
        try:
            return action()
        finally:
            asyncio._set_running_loop(None)

    def do_load(self) -> Any:
        return self.driver.load()

    def do_step(self) -> None:
        asyncio._set_running_loop(None)
        if self.loop:
            self.loop.step()

    def do_cancel_strays(self) -> None:
        for task in self.loop.strays(self.tasks.values()) if self.loop else ():
            task.cancel()
