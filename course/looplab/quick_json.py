"""JSON by pydantic's compiled code, which is several times as quick as the `json` module.

It refuses half of a surrogate pair and very deep nesting. Those go to `json`, so that what is
accepted, and the words of each error, are that module's.
"""

import json
from typing import Any, NoReturn

from pydantic_core import from_json, to_json


def dumps(data: object) -> bytes:
    """Plain data as UTF-8 on one line."""
    try:
        return to_json(data)
    except ValueError:
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")  # Which is JSON's own escape.


def loads(text: bytes, *, allow_nan: bool = True) -> Any:
    try:
        return from_json(text, allow_inf_nan=allow_nan)
    except ValueError:
        return json.loads(text, parse_constant=None if allow_nan else _refuse)


def _refuse(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")
