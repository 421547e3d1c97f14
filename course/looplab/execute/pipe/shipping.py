"""Send a type that a scenario has defined, such as a pydantic model, from the judge to the child.

This is the one thing that is pickled, and only in this direction: the child has to trust the judge.
"""

import dataclasses
import inspect
import io
import pickle
import sys
import typing
from enum import Enum
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from pydantic import BaseModel

from looplab.execute.pipe.classes import has_name


def is_shippable(kind: type) -> bool:
    """Whether it is a scenario's own description of some data."""
    describes = issubclass(kind, BaseModel | Enum) or typing.is_typeddict(kind)
    return (describes or dataclasses.is_dataclass(kind)) and not kind.__module__.startswith(
        "looplab"
    )


def shipped(kind: type) -> bytes:
    if issubclass(kind, BaseModel):
        kind.__pydantic_parent_namespace__ = None  # It holds the scenario's local variables.
    module = sys.modules[kind.__module__]
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(kind))
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def signature_of(function: Any) -> tuple[bytes, tuple[Any, ...]]:
    """A function's parameters and annotations, and the classes and defaults that they mention."""
    mentioned: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            default = any(thing is each for each in defaults)
            if not default and not (isinstance(thing, type) and not has_name(thing)):
                return None
            if not default and thing.__module__ in ("builtins", "annotated_types"):
                return None
            mentioned.append(thing)
            return len(mentioned) - 1

    signature = inspect.signature(function)
    defaults = [each.default for each in signature.parameters.values()]
    defaults = [each for each in defaults if not isinstance(each, type | str | int | None)]
    try:
        Pickler(packed := io.BytesIO()).dump((signature, function.__annotations__))
    except (pickle.PicklingError, TypeError, AttributeError):
        return b"", ()
    return packed.getvalue(), tuple(mentioned)


def sign(function: Any, packed: bytes, mentioned: tuple[Any, ...]) -> None:
    """Give a stand-in what `signature_of` found."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return mentioned[number]

    function.__signature__, function.__annotations__ = Unpickler(io.BytesIO(packed)).load()
