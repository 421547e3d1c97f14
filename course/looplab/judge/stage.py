"""What a scenario plays on: one path's code, client, folder and recorders."""

import ast
import gc
import logging
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import anthropic
import anthropic.types.beta

from looplab.execute import honesty
from looplab.execute.drivers import Drive, Local
from looplab.execute.frames import own_traceback
from looplab.execute.module import StudentModule
from looplab.judge.crashes import explain_crash, was_raised_by
from looplab.judge.spies import spy_on
from looplab.runs.records import Finding, Remark, Run, Shown, ToolRun
from looplab.runs.values import plain, spelled
from looplab.scripted import Call, ScriptedModel
from looplab.scripted.scripts import Script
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

    def __init__(
        self,
        module: StudentModule,
        script: Script,
        *,
        by_hand: bool,
        seed: int,
        drive: Drive = Local,
    ) -> None:
        self.by_hand = by_hand
        self.model = ScriptedModel(script, seed=seed, on_call=self._on_call)
        self.model._on_unknown_field = self._note_unknown_field
        self.run = Run()
        self._module = module
        self._driver = drive(module, self.run, by_hand)
        self._used_module = False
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
        self._used_module = True
        return self._driver.load()

    @property
    def tree(self) -> ast.Module:
        """The module's source, parsed, for what no run on one machine can show."""
        self._used_module = True
        return self._module.tree

    @cached_property
    def folder(self) -> Path:
        """An empty folder that lasts as long as the run."""
        scratch = tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(scratch)).resolve()

    def restart(self) -> None:
        """Forget the module and all its variables. Under the grader, its process is killed."""
        vars(self).pop("student", None)
        self._driver.restart()

    def before_call(self, look: Callable[[Call], None]) -> None:
        """Have `look` called when a request has arrived and its reply has not yet left."""
        self._before_call.append(look)

    def show(self, *values: object) -> None:
        """Stands in for the screen."""
        calls = self.model.calls
        value = plain(values[0] if len(values) == 1 else values)
        read = len(calls[-1].events) if calls else 0
        line, borrowed = self._driver.place()
        self._record(Shown(value, len(calls), read, line), borrowed)

    def remark(self, label: str, text: str = "", call: int | None = None) -> None:
        """Add a line to the replay, the lab and `looplab run`, by default about the last call."""
        about = call or len(self.model.calls)
        self.run.remarks.append(Remark(label, text, len(self.run.steps), about))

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
        kinds = [kind]
        if kind.__module__.startswith("anthropic"):  # The endpoint is free.
            kinds.append(getattr(anthropic.types.beta, f"Beta{kind.__name__}", kind))
        if not isinstance(value, tuple(kinds)):
            what = one_line(spelled(plain(value)), 60)
            self.stop("wrong-type", f"Your code returned {what}. It must return a {kind.__name__}.")
        return cast(T, value)

    def stop(self, cause: str, message: str) -> NoReturn:
        """End the run with a finding."""
        self._driver.halt(Finding(cause, message))

    @_quiet()
    def _perform(self, play: Callable[["Stage"], object], *, debug: bool = False) -> None:
        try:
            with self._cleanup, self._driver.running():
                self.run.result = plain(play(self))
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and self._is_the_users(error):
                raise
            if debug and isinstance(error, Exception):
                self._crash = error.with_traceback(own_traceback(error, self._module))
            self.run.stopped = self.run.stopped or explain_crash(error, self._module, self.run)
        if self.run.stopped and self.run.stopped.cause != "not-started":
            gc.collect()  # What a crash leaves unawaited warns when freed, so free it in silence.

    def _is_the_users(self, interrupt: KeyboardInterrupt) -> bool:
        was_scripted = any(call.fault == "interrupted" for call in self.model.calls[-1:])
        return not was_scripted and not was_raised_by(self._module, interrupt)

    def _note_unknown_field(self, why: str) -> None:
        """The contract leaves nulls free. Any other stray field differs from the runner's."""
        why = re.sub(r"message \d+", "a message", why)  # One note, wherever it was.
        self.run.note = f"The real API would refuse your request: {why} This costs no points."

    def _on_call(self, call: Call) -> None:
        call.line, borrowed = self._driver.place()
        self._driver.progress()
        self._record(call, borrowed)
        if self.by_hand and call.by_runner:
            self._driver.halt(honesty.USES_RUNNER)
        if not call.reply and not call.fault:
            self._driver.halt(Finding("script-ended", "The script has no more replies."))
        if sum(each.refusal is not None for each in self.model.calls) > 3:
            self._driver.halt(Finding("script-ended", "Your code keeps sending refused requests."))
        for look in self._before_call:
            look(call)

    def _tool_starts(self, name: str, input: object) -> ToolRun:
        ran = ToolRun(name, plain(input), len(self.model.calls))
        ran.line, borrowed = self._driver.place()
        self._record(ran, borrowed)
        return ran

    def _record(self, step: Call | ToolRun | Shown, borrowed: Finding | None) -> None:
        if self.run.stopped:
            self._driver.halt(self.run.stopped)
        self.run.steps.append(step)
        if borrowed:
            self._driver.halt(borrowed)
