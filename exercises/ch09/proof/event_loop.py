"""An event loop with no sockets, for the twin.

The SDK's tools work in threads, which wake a stock loop through a socket. On Windows that socket is
a network connection, which a proof forbids.
"""

import asyncio
import selectors
import threading
from collections.abc import Coroutine
from typing import Any


class _Bell(selectors.SelectSelector):
    def __init__(self) -> None:
        super().__init__()
        self.rung = threading.Event()

    def select(self, timeout: float | None = None) -> list[Any]:
        self.rung.wait(timeout)
        self.rung.clear()
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._bell = _Bell()
        super().__init__(self._bell)

    def _make_self_pipe(self) -> None:
        """The bell stands in for it."""

    def _close_self_pipe(self) -> None:
        """There is none."""

    def _write_to_self(self) -> None:
        self._bell.rung.set()


def run(main: Coroutine[Any, Any, object]) -> None:
    with asyncio.Runner(loop_factory=_Loop) as runner:
        runner.run(main)
