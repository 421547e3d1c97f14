"""What a scenario plays on: one path's code, client, folder and recorders."""

import gc
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import anthropic

from looplab.execute import guards, honesty
from looplab.execute.frames import current_line, frames_of, own_traceback
from looplab.execute.module import StudentModule
from looplab.judge.crashes import explain_crash
from looplab.judge.spies import spy_on
from looplab.runs.records import Finding, Run, Shown, Stop, ToolRun
from looplab.runs.values import plain, spelled
from looplab.scripted import Call, ScriptedModel
from looplab.scripted.model import Script
from looplab.text import one_line

T = TypeVar("T")


@dataclass(frozen=True)
class Raised:
    """What `Stage.attempt` gives in place of a value."""

    error: str


@contextmanager
def _quiet() -> Iterator[None]:
    """Scripts break tools on purpose, and the runner would warn and log a traceback each time."""
    logger = logging.getLogger("anthropic")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


class Stage:
    """One path through one scenario. `code` is the student's module by hand, and else the twin."""

    def __init__(self, module: StudentModule, script: Script, *, by_hand: bool, seed: int) -> None:
        self.by_hand = by_hand
        self.model = ScriptedModel(script, seed=seed, on_call=self._on_call)
        self.run = Run()
        self._module = module
        self._crash: Exception | None = None  # Kept only for a debugger.
        self._before_call: list[Callable[[Call], None]] = []
        self._cleanup = ExitStack()

    @property
    def client(self) -> anthropic.Anthropic:
        return self.model.client

    @property
    def code(self) -> Any:
        twin = f"exercises.{self._module.chapter.id}.with_runner"
        return self.student if self.by_hand else import_module(twin)

    @cached_property
    def student(self) -> Any:
        """The student's module, on either path, run anew for this one."""
        module = self._module.blank_module()
        try:
            exec(self._module.code or "", vars(module))
        except (Stop, SystemExit) as stray:
            self._forgive(stray)
        return module

    @cached_property
    def folder(self) -> Path:
        """An empty folder that lasts as long as the run."""
        scratch = tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(scratch)).resolve()

    def restart(self) -> None:
        """Forget the module and all its variables, as a new process would."""
        vars(self).pop("student", None)

    def before_call(self, look: Callable[[Call], None]) -> None:
        """Have `look` called when a request has arrived and its reply has not yet left."""
        self._before_call.append(look)

    def show(self, *values: object) -> None:
        """Stands in for the screen."""
        calls = self.model.calls
        value = plain(values[0] if len(values) == 1 else values)
        self._record(Shown(value, len(calls), len(calls[-1].events) if calls else 0))

    def watch(self, tools: Iterable[T]) -> list[T]:
        """Copies of the tools that record each run."""
        return [spy_on(tool, self._tool_starts) for tool in tools]

    def attempt(self, action: Callable[[], T], *expected: type[BaseException]) -> T | Raised:
        """The action's value, or `Stage.raised(kind)` if it raises an expected kind."""
        try:
            return action()
        except expected as error:
            return self.raised(next(kind for kind in expected if isinstance(error, kind)))

    @staticmethod
    def raised(kind: type[BaseException]) -> Raised:
        return Raised(kind.__name__)

    def returned(self, value: object, kind: type[T]) -> T:
        """The value, which the student's code returned and which must be of this kind."""
        if not isinstance(value, kind):
            what = one_line(spelled(plain(value)), 60)
            self.stop("wrong-type", f"Your code returned {what}. It must return a {kind.__name__}.")
        return value

    def stop(self, cause: str, message: str) -> NoReturn:
        """End the run with a finding."""
        self._halt(Finding(cause, message))

    @_quiet()
    def _perform(self, play: Callable[["Stage"], object], *, debug: bool = False) -> None:
        try:
            with self._cleanup, guards.guarded(self._module, self._halt) as watchdog:
                self.before_call(lambda _: watchdog.progress())
                self.run.result = plain(play(self))
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not self._was_scripted():
                raise
            if debug and isinstance(error, Exception):
                self._crash = error.with_traceback(own_traceback(error, self._module))
            self.run.stopped = self.run.stopped or explain_crash(error, self._module, self.run)
        if self.run.stopped and self.run.stopped.cause != "not-started":
            gc.collect()  # What a crash leaves unawaited warns when freed, so free it in silence.

    def _was_scripted(self) -> bool:
        return any(call.fault == "interrupted" for call in self.model.calls[-1:])

    def _halt(self, finding: Finding) -> NoReturn:
        if self.run.stopped:
            self._break_out()
        else:
            self.run.stopped = replace(finding, line=finding.line or current_line(self._module))
        raise Stop

    def _break_out(self) -> None:
        """A bare `except:` swallowed the first stop, so raise one on each line that follows."""

        def raise_stop(_frame: object, event: str, _argument: object) -> Any:
            if event == "line":
                raise Stop
            return raise_stop

        sys.settrace(guards.no_trace)
        for frame in frames_of(self._module):
            frame.f_trace = raise_stop

    def _forgive(self, stray: BaseException) -> None:
        """Let pass an `input()` or `sys.exit()` that comes after the module's last definition."""
        reads = self.run.stopped and self.run.stopped.cause == "reads-input"
        trace = stray.__traceback__
        line = trace.tb_next.tb_lineno if trace and trace.tb_next else 0
        if not (reads or isinstance(stray, SystemExit)):
            raise stray
        if not self._module.defines_nothing_after(line):
            raise stray
        self.run.stopped = None
        self.run.note = (
            f"Line {line} calls {'input()' if reads else 'sys.exit()'} when the module is "
            'imported, and was skipped. Put it under `if __name__ == "__main__":`.'
        )

    def _on_call(self, call: Call) -> None:
        self._record(call)
        if self.by_hand and call.by_runner:
            self._halt(honesty.USES_RUNNER)
        if not call.reply and not call.fault:
            self._halt(Finding("script-ended", "The script has no more replies."))
        if sum(each.refusal is not None for each in self.model.calls) > 3:
            self._halt(Finding("script-ended", "Your code keeps sending refused requests."))
        for look in self._before_call:
            look(call)

    def _tool_starts(self, name: str, input: object) -> ToolRun:
        ran = ToolRun(name, plain(input), len(self.model.calls))
        self._record(ran)
        return ran

    def _record(self, step: Call | ToolRun | Shown) -> None:
        if self.run.stopped:
            self._halt(self.run.stopped)
        self.run.steps.append(step)
        self.run.lines[id(step)] = current_line(self._module)
        if borrowed := honesty.borrowed_on_stack(self._module, self.by_hand):
            self._halt(borrowed)
