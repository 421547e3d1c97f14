"""What a streaming loop tells the screen, and what it needs when a stream goes wrong."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from math import inf
from typing import TypeAlias

from anthropic import APIStatusError

__all__ = [
    "INTERRUPTED",
    "Calling",
    "DisplayEvent",
    "Retrying",
    "Show",
    "StreamCut",
    "Text",
    "Thought",
    "retry_after",
]

INTERRUPTED = "The user interrupted this call. It may have run in full, in part or not at all."


@dataclass(frozen=True)
class Text:
    """The next piece of the reply's text."""

    piece: str


@dataclass(frozen=True)
class Thought:
    """The next piece of the model's thinking."""

    piece: str


@dataclass(frozen=True)
class Calling:
    """The model has begun to write a call to this tool."""

    name: str


@dataclass(frozen=True)
class Retrying:
    """What has been shown of this reply is void. A new one will begin after a wait."""

    seconds: float


DisplayEvent: TypeAlias = Text | Thought | Calling | Retrying
Show: TypeAlias = Callable[[DisplayEvent], None]


class StreamCut(Exception):
    """A stream ended before its `message_stop` event."""


def retry_after(error: Exception) -> float | None:
    """The seconds that an error's `retry-after` header asks for, or None if it names no wait.

    The header holds a number of seconds, or a date. A wait can be as long as hours.
    """
    if not isinstance(error, APIStatusError):
        return None
    seconds = _seconds_in(error.response.headers.get("retry-after", ""))
    return seconds if 0 < seconds < inf else None


def _seconds_in(header: str) -> float:
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return mktime_tz(date) - time.time()
    return 0
