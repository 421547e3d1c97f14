"""Which classes both processes have, and how an instance of one is taken apart and put together."""

import dataclasses
import sys
from collections import deque
from collections.abc import Iterable
from enum import Enum
from functools import cache, reduce
from importlib import import_module
from itertools import chain
from typing import Any

from anthropic.lib.tools._beta_functions import BaseFunctionTool
from pydantic import BaseModel

# Besides the standard library. Neither a chapter's proof nor the judge is among them.
COMMON = ("anthropic", "httpx2", "pydantic", "pydantic_core", "looplab.given")
MODEL_SLOTS = ("__pydantic_extra__", "__pydantic_fields_set__", "__pydantic_private__")
CONTAINERS = (list, dict, set, deque)


def is_common(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names or any(
        module == name or module.startswith(f"{name}.") for name in COMMON
    )


@cache
def named(module: str, name: str) -> Any:
    """What a common module holds under a name. Only a module of plain types is ever imported."""
    if not is_common(module):
        raise LookupError(module)
    may_import = module.startswith(("anthropic.types.", "looplab.given."))
    holder = import_module(module) if may_import else sys.modules[module]
    return reduce(lambda held, part: vars(held)[part], name.split("."), holder)


def has_name(thing: Any) -> bool:
    """Whether `named` finds this class or function."""
    try:
        return named(thing.__module__, thing.__qualname__) is thing
    except (LookupError, ImportError, AttributeError, TypeError):
        return False


@cache
def common_base(kind: type) -> type:
    """The nearest class that the other process has too."""
    return next(base for base in kind.__mro__ if has_name(base))


def is_record(kind: type) -> bool:
    """Whether an instance is nothing but its `__dict__`, so that a copy of that is as good."""
    plain = dataclasses.is_dataclass(kind) and not hasattr(kind, "__slots__")
    return plain or issubclass(kind, BaseModel | BaseFunctionTool)


def is_frozen(kind: type) -> bool:
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def is_data(kind: type) -> bool:
    """Whether the judge will make an instance on the child's word. None of these does anything."""
    ours = kind.__module__.partition(".")[0] not in sys.stdlib_module_names
    return issubclass(kind, BaseException) or (
        ours and (is_record(kind) or issubclass(kind, Enum | tuple))
    )


def parts_of(thing: Any) -> list[Any]:
    """All that a container or a record holds, flat."""
    if isinstance(thing, dict):
        return _flat(thing.items())
    if isinstance(thing, CONTAINERS):
        return list(thing)
    parts = _flat(vars(thing).items())
    if isinstance(thing, BaseModel):
        parts += (getattr(thing, slot, None) for slot in MODEL_SLOTS)
    return parts


def fill(thing: Any, parts: list[Any]) -> None:
    """Make `parts_of(thing)` be these."""
    if isinstance(thing, list | deque):
        thing.clear()
        thing.extend(parts)
    elif isinstance(thing, set):
        thing.clear()
        thing.update(parts)
    else:
        if isinstance(thing, BaseModel):
            parts, slots = parts[: -len(MODEL_SLOTS)], parts[-len(MODEL_SLOTS) :]
            for slot, value in zip(MODEL_SLOTS, slots, strict=True):
                object.__setattr__(thing, slot, value)
        items = thing if isinstance(thing, dict) else vars(thing)
        items.clear()
        items.update(dict(zip(parts[::2], parts[1::2], strict=True)))


def _flat(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return list(chain.from_iterable(pairs))
