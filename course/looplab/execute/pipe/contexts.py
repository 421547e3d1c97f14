"""Keep the context variables of `looplab.given` the same in both processes."""

import contextlib
import pkgutil
from contextvars import ContextVar, Token
from functools import cache
from importlib import import_module
from typing import Any

import looplab.given


@cache
def variables() -> list[ContextVar[Any]]:
    names = (each.name for each in pkgutil.walk_packages(looplab.given.__path__, "looplab.given."))
    found = (value for name in sorted(names) for value in vars(import_module(name)).values())
    return list(dict.fromkeys(value for value in found if isinstance(value, ContextVar)))


class Contexts:
    """A variable that has a value is sent as its place in `variables()`, and that value."""

    def __init__(self) -> None:
        self._first: dict[ContextVar[Any], Token[Any]] = {}

    def values(self) -> tuple[tuple[int, Any], ...]:
        return tuple([(n, x.get()) for n, x in enumerate(variables()) if x.get(self) is not self])

    def adopt(self, values: Any) -> None:
        theirs = dict(values)
        for place, variable in enumerate(variables()):
            if place in theirs and variable.get(self) is not theirs[place]:
                self._first.setdefault(variable, variable.set(theirs[place]))
            elif place not in theirs and variable in self._first:
                self._unset(variable)

    def restore(self) -> None:
        for variable in variables():
            self._unset(variable)

    def _unset(self, variable: ContextVar[Any]) -> None:
        token = self._first.pop(variable, None)
        if token and token.old_value is Token.MISSING:
            with contextlib.suppress(ValueError):  # It was set in a task or a thread.
                variable.reset(token)
