"""Undo, for one comparison, each way in which a Jupyter kernel is unlike a run of pytest."""

import asyncio
import builtins
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

KEPT = 2000  # Characters.


class Printed(io.TextIOBase):
    """Keeps the end of what is printed, since a loop may print for ever."""

    text = ""

    def write(self, text: str, /) -> int:
        self.text = (self.text + text)[-KEPT:]
        return len(text)


@contextmanager
def as_in_a_proof() -> Iterator[Printed]:
    printed = Printed()
    with (
        _no_running_loop(),
        _no_idle_debugger(),
        patch.object(builtins, "input", _input),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        yield printed


def _input(prompt: object = "") -> str:
    """Jupyter's own asks the browser, and so gets past the proof's guard on `sys.stdin`."""
    print(prompt, end="")
    if line := sys.stdin.readline():
        return line.removesuffix("\n")
    raise EOFError


@contextmanager
def _no_idle_debugger() -> Iterator[None]:
    """Jupyter's debugger stays in the kernel once it is turned off, and would lift the guards."""
    shell = getattr(builtins, "get_ipython", lambda: None)()
    debugger = getattr(getattr(shell, "kernel", None), "debugger", None)
    if not debugger or debugger.is_started or "pydevd_tracing" not in sys.modules:
        yield
        return
    # It goes on tracing too, which is slow enough to look like a loop that never ends.
    set_trace, tracer = sys.modules["pydevd_tracing"].SetTrace, sys.gettrace()
    set_trace(None)
    try:
        with patch("pydevd.get_global_debugger", lambda: None):
            yield
    finally:
        set_trace(tracer)


@contextmanager
def _no_running_loop() -> Iterator[None]:
    """Hide Jupyter's event loop, so that a scenario may call `asyncio.run`.

    Another thread would do that too, but only the main one can stop a loop that never ends.
    """
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        if loop:
            asyncio.set_event_loop(loop)
