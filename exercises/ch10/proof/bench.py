"""Stand-ins for tools and for the user, and the check of one call through the student's gate."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from anthropic import beta_tool

from looplab.given import Tool
from looplab.given.policies import Refused, wrapped
from looplab.proof import Stage, contrast, one_line, plain

from .cases import spelled_call

UNASKED = object()  # As a user's answer: no question may be put.


@dataclass(frozen=True)
class Try:
    """One call, and what must come of it."""

    name: str
    input: dict[str, Any]
    runs: bool
    why: str
    user: object = UNASKED  # What `ask` returns, or raises.
    gives: object = "Done."  # What the real tool returns, or raises.

    def __str__(self) -> str:
        return one_line(spelled_call(self.name, self.input), 120)


@beta_tool
def _blank() -> str:
    """Only its type is used."""
    return ""


class Bench:
    """Some tools and a user. Both note what they are asked, and do as the current `Try` says."""

    def __init__(self, stage: Stage, names: Sequence[str]) -> None:
        self.stage = stage
        self.events: list[tuple[str, str, object]] = []
        self.now = Try("", {}, False, "")
        self.real = [self._tool(name) for name in names]
        self.gated: dict[str, Any] = {}
        # A function, and not a method, so that the student's code is not handed the bench.
        self.ask: Callable[[str, dict[str, Any]], Any] = lambda name, input: self._event(
            "asked", name, input, self.now.user
        )

    def _tool(self, name: str) -> Tool:
        named = copy.copy(_blank)
        named.name, named.description = name, f"The make-believe tool {name}."
        named.input_schema = {"type": "object", "properties": {name: {"type": "string"}}}
        return wrapped(named, lambda input: self._event("ran", name, input, self.now.gives))

    def _event(self, kind: str, name: str, input: object, outcome: object) -> Any:
        self.events.append((kind, name, plain(input)))
        if isinstance(outcome, BaseException):
            raise outcome
        return False if outcome is UNASKED else outcome

    def gate(self, function: str, *arguments: object) -> None:
        """Have the student's function wrap the tools, and check the list that it gives."""
        theirs, self.events = list(self.real), []
        got = getattr(self.stage.student, function)(theirs, *arguments)
        if not isinstance(got, list) or not all(hasattr(each, "to_dict") for each in got):
            how = "`wrapped(tool, call)` makes one."
            self.stage.stop("wrong-type", f"`{function}` must return a list of tools. {how}")
        want, definitions = ([each.to_dict() for each in tools] for tools in (self.real, got))
        if definitions != want:
            must = "Every tool must be there, in order, as the model knew it."
            self.stage.stop("wrong-tools", f"{must} {contrast(want, definitions, 'The list')}")
        if self.events:
            self.stage.stop("wrong-tools", f"`{function}` ran a tool or asked before any call.")
        if theirs != self.real or any("call" in vars(each) for each in self.real):
            self.stage.stop(
                "changed-argument", f"`{function}` changed the tools that it was given."
            )
        if same := [each.name for each in self.real if each in got]:
            how = "Every tool in the list must be a new one, made with `wrapped`."
            self.stage.stop("wrong-tools", f"`{function}` returns the real `{same[0]}`. {how}")
        self.gated = {each.name: each for each in got}

    def call(self, attempt: Try) -> object:
        """What the gated tool returns or raises, once all that happened on the way is checked."""
        self.now, self.events = attempt, []
        input = copy.deepcopy(attempt.input)
        try:
            came = self.gated[attempt.name].call(input)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            scripted = type(error) in (type(attempt.user), type(attempt.gives))
            if not isinstance(error, Exception) and not scripted:
                raise
            if type(error).__name__ == "NotStarted":
                raise
            came = error
        self._check_events(attempt, came)
        if input != attempt.input:
            self.stop("changed-argument", "It changed the input, which is part of the history.")
        return came

    def stop(self, cause: str, complaint: str) -> None:
        self.stage.stop(cause, f"    {self.now}\nHere {self.now.why}. {complaint}")

    def _check_events(self, attempt: Try, came: object) -> None:
        kinds = [kind for kind, _, _ in self.events]
        ending = f" It {described(came)}."
        if "ran" in kinds and not attempt.runs:
            self.stop("ran-unallowed", "The tool must not run, and it did.")
        if "asked" in kinds and attempt.user is UNASKED:
            self.stop("needless-question", "Nobody must be asked, and your code asked.")
        if "asked" not in kinds and attempt.user is not UNASKED:
            self.stop("no-question", f"Your code must call `ask`, and it did not.{ending}")
        if "ran" not in kinds and attempt.runs:
            self.stop("not-run", f"The tool must run, and it did not.{ending}")
        if kinds not in ([], ["ran"], ["asked"], ["asked", "ran"]):
            order = f"Your code {', then '.join(kinds)}."
            self.stop("wrong-order", f"{order} Ask at most once, and then run at most once.")
        for kind, name, input in self.events:
            if name != attempt.name:
                loop = "A function that is made in a loop sees the loop's last value."
                self.stop("wrong-tool", f"Your code {kind} `{name}` in its place. {loop}")
            if input != plain(attempt.input):
                whose = "The tool's input" if kind == "ran" else "The input that `ask` got"
                self.stop("wrong-input", contrast(plain(attempt.input), input, whose))

    def passes_on(self, *attempts: Try) -> None:
        """Each call is refused, or gives just what the real tool gave."""
        for attempt in attempts:
            gives = plain(attempt.gives)
            came = self.call(attempt)
            if isinstance(attempt.user, KeyboardInterrupt | SystemExit):
                if not isinstance(came, type(attempt.user)):
                    self.stop(
                        "caught-ctrl-c", f"That must go through. Your tool {described(came)}."
                    )
            elif not attempt.runs:
                if not isinstance(came, Refused):
                    self.stop("no-refusal", f"Your tool must raise Refused. It {described(came)}.")
                if attempt.name not in str(came):
                    said = f"The refusal, {str(came)!r}, does not name the tool."
                    self.stop("vague-error", f"{said} The model has only that to go on.")
            elif type(came) is not type(attempt.gives) or plain(came) != gives:
                real = f"The real tool {described(attempt.gives)}, and that must be passed on."
                self.stop("wrong-answer", f"{real} Yours {described(came)}.")


def described(came: object) -> str:
    if isinstance(came, BaseException):
        return f"raised {type(came).__name__}({one_line(repr(str(came)), 120)})"
    return f"returned {one_line(repr(came), 120)}"
