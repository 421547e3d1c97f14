"""Warm-up: decorators. It is not graded.

Read:  course/docs/warm-ups.md#decorators
Check: pytest exercises/warmups -k decorators
"""

import functools
from collections.abc import Callable
from typing import Any

from looplab.given import NotStarted

Function = Callable[..., Any]


def stripped(function: Function) -> Function:
    """A decorator. The text that `function` returns loses the white space at both its ends.

    The decorated function takes the same arguments, and keeps its name and its docstring.
    """
    raise NotStarted("Replace this line with the body of `stripped`.")


def or_else(fallback: object) -> Callable[[Function], Function]:
    """Make a decorator. If the decorated function raises ValueError, it returns `fallback`.

    It is used as @or_else(0). Any other exception still reaches the caller. The decorated function
    takes the same arguments, and keeps its name and its docstring.
    """
    raise NotStarted("Replace this line with the body of `or_else`.")
