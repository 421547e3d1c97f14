"""Warm-up: ContextVar. It is not graded.

Read:  course/docs/warm-ups.md#contextvar
Check: pytest exercises/warmups -k contextvar
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

SPEAKER: ContextVar[str] = ContextVar("SPEAKER", default="nobody")


def quote(text: str) -> str:
    """Return `text` with the current SPEAKER before it, such as "nobody: Hello."."""
    return f"{SPEAKER.get()}: {text}"


def call_as(name: str, action: Callable[[], str]) -> str:
    """Call `action` while SPEAKER is `name`, and return what it returns.

    Afterwards SPEAKER is what it was before, even if `action` raised.
    """
    token = SPEAKER.set(name)
    try:
        return action()
    finally:
        SPEAKER.reset(token)


@contextmanager
def speaking(name: str) -> Iterator[None]:
    """Inside `with speaking(name):`, SPEAKER is `name`.

    After the block SPEAKER is what it was before, even if the block raised.
    """
    token = SPEAKER.set(name)
    try:
        yield
    finally:
        SPEAKER.reset(token)
