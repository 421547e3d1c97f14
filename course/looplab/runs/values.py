"""Values as JSON data, so that no `__eq__` of a student's has a say in a comparison."""

import dataclasses
import json
from collections import deque
from collections.abc import Mapping, Set
from enum import Enum
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from looplab.text import count, one_line

TYPE = "<type>"
OPAQUE = "<opaque>"  # Marks a value whose state cannot be read. It is the same as nothing.
DEEPEST = 50


def plain(value: Any, depth: int = 0) -> Any:
    """The value as JSON data. Records keep their type's name, and tuples become lists."""
    if type(value) in (str, int, bool, type(None)):
        return value

    def record(fields: dict[str, Any], name: str = type(value).__name__, step: int = 0) -> Any:
        return {TYPE: name, **{key: plain(each, depth + 1 + step) for key, each in fields.items()}}

    if isinstance(value, int | float | str):
        return json.loads(json.dumps(value))
    if depth > DEEPEST:
        return record({}) | {OPAQUE: True}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {_key(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, BaseModel):
        return record(dict(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.compare]
        return record({name: getattr(value, name) for name in names})
    if isinstance(value, Set):
        return {TYPE: "set", "items": sorted((plain(x, depth + 1) for x in value), key=spelled)}
    if isinstance(value, bytes | bytearray):
        return record({"value": value.decode("latin-1")}, "bytes")
    if isinstance(value, PurePath):
        return record({"value": value.as_posix()}, "Path")
    state = _state_of(value)
    # Such an object may lead to half the program, so only a few levels of it are followed.
    return record({}) | {OPAQUE: True} if state is None else record(state, step=DEEPEST // 4)


def _key(key: object) -> str:
    """JSON's keys are strings. Any other key is marked, so that 1 is not "1"."""
    return str(plain(key)) if isinstance(key, str) else f"<{spelled(plain(key))}>"


def _state_of(value: Any) -> dict[str, Any] | None:
    """What tells an object from others of its type, or None if that cannot be read."""
    if isinstance(value, Enum):
        return {"name": value.name}
    if isinstance(value, deque):
        return {"items": list(value)}
    if isinstance(value, BaseException):
        return {"message": str(value)}
    if isinstance(value, type):
        return {"name": value.__qualname__}
    kind: Any = type(value)
    if kind.__repr__ is object.__repr__:
        slots = [name for each in kind.__mro__ for name in getattr(each, "__slots__", ())]
        held = {name: getattr(value, name) for name in slots if hasattr(value, name)}
        readable = hasattr(value, "__dict__") or hasattr(kind, "__slots__")
        return held | getattr(value, "__dict__", {}) if readable else None
    written = repr(value)
    return None if " at 0x" in written else {"value": written, **getattr(value, "__dict__", {})}


def same(a: Any, b: Any) -> bool:
    """Whether plain values are equal. Unlike `==`, it tells `True` from 1."""
    if type(a) is str:
        return bool(a == b)
    if isinstance(a, dict) and isinstance(b, dict):
        return OPAQUE not in a and a.keys() == b.keys() and all(same(a[k], b[k]) for k in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def spelled(value: Any) -> str:
    """A plain value as Python would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if not isinstance(value, dict):
        return repr(value)
    if OPAQUE in value:
        return f"<a {value.get(TYPE)}, which cannot be compared>"
    if TYPE not in value:
        return "{" + ", ".join(f"{key!r}: {spelled(item)}" for key, item in value.items()) + "}"
    fields = (f"{key}={spelled(item)}" for key, item in value.items() if key != TYPE)
    return f"{value[TYPE]}({', '.join(fields)})"


def contrast(want: Any, got: Any, name: str) -> str:
    """Lines that set the smallest differing part of two plain values one above the other."""
    path, want, got = _narrowed(want, got, "")
    where = f" at `{path.lstrip('.')}`" if path else ""
    wanted, found = spelled(want), spelled(got)
    pairs = zip(wanted, found, strict=False)
    shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(wanted), len(found)))
    too_long = max(len(wanted), len(found)) > 80
    if too_long and shared > 50:
        wanted, found = "..." + wanted[shared - 20 :], "..." + found[shared - 20 :]
    return (
        f"{name} is wrong{where}.{_sizes(want, got) if too_long else ''}\n"
        f"    expected  {one_line(wanted, 80)}\n"
        f"    got       {one_line(found, 80)}"
    )


def _sizes(want: Any, got: Any) -> str:
    """How two values differ in length, which a line that is cut short cannot show."""
    if type(want) is not type(got) or not isinstance(want, str | list) or len(want) == len(got):
        return ""
    size = count(len(got), "character" if isinstance(got, str) else "item")
    cut = "It is cut short: it" if got and want[: len(got)] == got else "It"
    return f" {cut} has {size}, and should have {len(want)}."


def _narrowed(want: Any, got: Any, path: str) -> tuple[str, Any, Any]:
    parts: list[tuple[str, Any, Any]] = []
    if isinstance(want, dict) and isinstance(got, dict):
        if want.keys() == got.keys() and want.get(TYPE) == got.get(TYPE):
            parts = [(f"{path}.{key}", want[key], got[key]) for key in want]
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        parts = [(f"{path}[{n}]", *pair) for n, pair in enumerate(zip(want, got, strict=True))]
    differing = (_narrowed(a, b, where) for where, a, b in parts if not same(a, b))
    return next(differing, (path, want, got))
