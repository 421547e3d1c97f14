"""Values as JSON data, so that no `__eq__` of a student's has a say in a comparison."""

import dataclasses
import json
from typing import Any

from pydantic import BaseModel

from looplab.text import one_line

TYPE = "<type>"


def plain(value: Any, depth: int = 0) -> Any:
    """The value as JSON data. Records keep their type's name, and tuples become lists."""

    def record(fields: dict[str, Any]) -> Any:
        return {TYPE: type(value).__name__, **plain(fields, depth)}

    if depth > 50:
        return "<nested too deeply>"
    if value is None or isinstance(value, bool | int | float | str):
        return json.loads(json.dumps(value))
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, BaseModel):
        return record(dict(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.compare]
        return record({name: getattr(value, name) for name in names})
    return record({})


def same(a: Any, b: Any) -> bool:
    """Whether plain values are equal. Unlike `==`, it tells `True` from 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def spelled(value: Any) -> str:
    """A plain value as Python would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if not isinstance(value, dict):
        return repr(value)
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
    if shared > 50 and max(len(wanted), len(found)) > 80:
        wanted, found = "..." + wanted[shared - 20 :], "..." + found[shared - 20 :]
    return (
        f"{name} is wrong{where}.\n"
        f"    expected  {one_line(wanted, 80)}\n"
        f"    got       {one_line(found, 80)}"
    )


def _narrowed(want: Any, got: Any, path: str) -> tuple[str, Any, Any]:
    parts: list[tuple[str, Any, Any]] = []
    if isinstance(want, dict) and isinstance(got, dict):
        if want.keys() == got.keys() and want.get(TYPE) == got.get(TYPE):
            parts = [(f"{path}.{key}", want[key], got[key]) for key in want]
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        parts = [(f"{path}[{n}]", *pair) for n, pair in enumerate(zip(want, got, strict=True))]
    differing = (_narrowed(a, b, where) for where, a, b in parts if not same(a, b))
    return next(differing, (path, want, got))
