"""Drive a module through one run. `Local` does it in this process, and `pipe.Remote` in another."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, Protocol

from looplab.execute import guards, honesty
from looplab.execute.frames import frames_of, without_plumbing
from looplab.execute.module import StudentModule
from looplab.execute.text_files import graders_defaults
from looplab.execute.watchdog import Watchdog
from looplab.runs.records import Finding, Run, Stop


class Place(NamedTuple):
    """Where the module is at one moment."""

    line: int | None = None
    borrowed: Finding | None = None  # What it has doing its work, if anything.


class Driver(Protocol):
    """All that the judge asks of the place where a module runs."""

    @property
    def paused(self) -> bool:
        """Whether the machine stood still during the run."""

    def running(self) -> AbstractContextManager[None]:
        """The run, from start to end, under the guards."""

    def load(self) -> Any:
        """The module, run anew."""

    def restart(self) -> None:
        """Lose all that the module holds in memory."""

    def progress(self) -> None:
        """The model has been called, so the time limits begin again."""

    def place(self) -> Place:
        """Where the module is now."""

    def halt(self, finding: Finding) -> NoReturn:
        """End the run. The first finding is the one that is kept."""


# Makes the driver of one run, from the module, the run's record and whether it is by hand.
Drive = Callable[[StudentModule, Run, bool], Driver]


class Local:
    """Runs the module in this process, where a debugger can reach it."""

    def __init__(self, module: StudentModule, run: Run, by_hand: bool) -> None:
        self.module, self.run, self.by_hand = module, run, by_hand
        self.watchdog = Watchdog(self.halt)

    @property
    def paused(self) -> bool:
        return self.watchdog.paused

    @contextmanager
    def running(self) -> Iterator[None]:
        tracer, threads = sys.gettrace(), threading.enumerate()
        try:
            with (
                graders_defaults(),
                guards.guarded(self.module, self.halt),
                self.watchdog.ticking(),
            ):
                yield
        finally:
            if sys.gettrace() is _no_trace:
                sys.settrace(tracer)
            if guards.end_threads(self.module, threads):
                self.run.note = guards.STRAY_THREAD

    def load(self) -> Any:
        guards.arm()
        loaded = self.module.blank_module()
        try:
            exec(self.module.code or "", vars(loaded))
        except (Stop, SystemExit) as stray:
            self._forgive(stray)
        return loaded

    def restart(self) -> None:
        """The next `load` begins from nothing, and that is all that one process can do."""

    def progress(self) -> None:
        self.watchdog.progress()

    def place(self) -> Place:
        own = frames_of(self.module, frames := without_plumbing())
        borrowed = honesty.borrowed_on_stack(self.module, self.by_hand, frames)
        return Place(own[0].f_lineno if own else None, borrowed)

    def halt(self, finding: Finding) -> NoReturn:
        if self.run.stopped:
            self._break_out()
        else:
            self.run.stopped = replace(finding, line=finding.line or self.place().line)
        raise Stop

    def _break_out(self) -> None:
        """A bare `except:` swallowed the first stop, so raise one on each line that follows."""

        def raise_stop(_frame: object, event: str, _argument: object) -> Any:
            if event == "line":
                raise Stop
            return raise_stop

        sys.settrace(_no_trace)
        for frame in frames_of(self.module, without_plumbing()):
            frame.f_trace = raise_stop

    def _forgive(self, stray: BaseException) -> None:
        """Let pass an `input()` or `sys.exit()` that comes after the module's last definition."""
        reads = self.run.stopped and self.run.stopped.cause == "reads-input"
        trace = stray.__traceback__
        line = trace.tb_next.tb_lineno if trace and trace.tb_next else 0
        if not (reads or isinstance(stray, SystemExit)):
            raise stray
        if not self.module.defines_nothing_after(line):
            raise stray
        self.run.stopped = None
        self.run.note = (
            f"Line {line} calls {'input()' if reads else 'sys.exit()'} when the module is "
            'imported, and was skipped. Put it under `if __name__ == "__main__":`.'
        )


def _no_trace(*_: object) -> None:
    """Turns tracing on without tracing any new frame."""
