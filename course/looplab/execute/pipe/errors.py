"""An exception from the other process, as one that `except` and a traceback take for the same."""

import sys
from collections.abc import Sequence
from traceback import walk_tb
from types import TracebackType
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from looplab.execute.pipe.classes import common_base, has_name

Frames = Sequence[tuple[str, str, int]]  # Each one's file, function and line, outermost first.


def describe(error: BaseException) -> tuple[Any, ...]:
    """The arguments of `rebuild`."""
    kind: Any = type(error)
    base = common_base(kind)
    arguments = error.args
    if isinstance(error, ValidationError):
        problems = ((e["type"], e["msg"], e["loc"], e["input"]) for e in error.errors())
        arguments = (error.title, *problems)
    elif isinstance(error, BaseExceptionGroup):
        arguments = (error.message, error.exceptions)
    elif isinstance(error, OSError) and error.filename:
        arguments = (error.errno, error.strerror, error.filename)
    own = None if kind is base else (kind.__name__, _words(str, error), _words(repr, error))
    others = [each for each in kind.__mro__ if has_name(each) and not issubclass(base, each)]
    return base, arguments, own, *(each for each in others if issubclass(each, BaseException))


def rebuild(
    base: type[Any], arguments: tuple[Any, ...], own: tuple[str, str, str] | None, *others: type
) -> Any:
    if not all(issubclass(each, BaseException) for each in (base, *others)):
        raise TypeError(base)
    if base is ValidationError:
        title, *problems = arguments
        errors: Any = [
            {"type": PydanticCustomError(kind, words), "loc": place, "input": given}
            for kind, words, place, given in problems
        ]
        return ValidationError.from_exception_data(title, errors)
    kind: Any = base
    if own:
        name, text, spelled = map(str, own)
        words = {"__str__": lambda _: text, "__repr__": lambda _: spelled}
        kind = type(name, (base, *others), words)
    if base.__module__ == "builtins":
        try:
            return kind(*arguments)
        except TypeError:
            pass  # A subclass had arguments of its own.
    error = kind.__new__(kind)
    error.args = arguments
    return error


def state_of(error: BaseException, folder: str) -> list[Any]:
    """Its attributes, its causes, and those of its frames that are in files under `folder`."""
    frames = tuple(
        (frame.f_code.co_filename, frame.f_code.co_name, line)
        for frame, line in walk_tb(error.__traceback__)
        if folder and frame.f_code.co_filename.startswith(folder)
    )
    private = "__" if has_name(type(error)) else "_"  # A library's class needs its own.
    fields = {name: value for name, value in vars(error).items() if not name.startswith(private)}
    if isinstance(error, AttributeError | NameError | ImportError):
        fields["name"] = error.name
    return [frames[-100:], error.__cause__, tuple(fields.items())]


def restore(error: BaseException, state: list[Any]) -> None:
    frames, cause, fields = state
    if frames:
        error.__traceback__ = _traceback(frames)
    if cause is not None:
        error.__cause__ = cause
    for name, value in fields:
        if (
            not name.startswith("__")
            and name != "args"
            and not callable(getattr(error, name, None))
        ):
            setattr(error, name, value)


def _traceback(frames: Frames) -> TracebackType | None:
    """A traceback needs real frames, so run a line of our own under each one's name."""
    trace = None
    for file, function, line in reversed(frames):
        frame = eval(_HERE.replace(co_filename=file, co_name=function), {"here": sys._getframe})
        trace = TracebackType(trace, frame, -1, line)
    return trace


def _words(spell: Any, error: BaseException) -> str:
    try:
        return str(spell(error))
    except Exception:
        return type(error).__name__


_HERE = compile("here()", "", "eval")
