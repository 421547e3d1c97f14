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
    """Each variable's value is sent in a tuple, which is empty if it has none."""

    def __init__(self) -> None:
        self._first: dict[ContextVar[Any], Token[Any]] = {}

    def values(self) -> tuple[tuple[Any, ...], ...]:
        held = (each.get(self) for each in variables())
        return tuple(() if value is self else (value,) for value in held)

    def adopt(self, values: Any) -> None:
        for variable, theirs in zip(variables(), values, strict=True):
            if theirs and variable.get(self) is not theirs[0]:
                self._first.setdefault(variable, variable.set(theirs[0]))
            elif not theirs:
                self._unset(variable)

    def restore(self) -> None:
        for variable in variables():
            self._unset(variable)

    def _unset(self, variable: ContextVar[Any]) -> None:
        token = self._first.pop(variable, None)
        if token and token.old_value is Token.MISSING:
            with contextlib.suppress(ValueError):  # It was set in a task or a thread.
                variable.reset(token)
