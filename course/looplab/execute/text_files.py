"""Give text files the grader's defaults, UTF-8 and `\\n`, so that a verdict is the same anywhere.

Python takes them from the system: on Windows, a code page such as 1252, and `\\r\\n`.
"""

import builtins
import codecs
import io
import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_open = io.open


@contextmanager
def graders_defaults() -> Iterator[None]:
    if os.linesep == "\n" and codecs.lookup(locale.getencoding()).name == "utf-8":
        yield
        return
    from unittest.mock import patch

    with (
        patch.object(builtins, "open", _open_as_grader),
        patch.object(io, "open", _open_as_grader),  # pathlib and tempfile call this one,
        patch.object(locale, "getencoding", lambda: "utf-8"),  # and subprocess this.
    ):
        yield


def _open_as_grader(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    *others: Any,
    **named: Any,
) -> Any:
    if "b" not in mode:
        encoding = "utf-8" if encoding in (None, "locale") else encoding
        if newline is None and ("r" not in mode or "+" in mode):
            newline = ""  # Nothing is translated, and any line end still ends a line.
    return _open(file, mode, buffering, encoding, errors, newline, *others, **named)
