"""Warm-up: decorators. It is not graded.

Read:  course/docs/warm-ups.md#decorators
Check: pytest exercises/warmups -k decorators
"""

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def stripped(function: Function) -> Function:
    """A decorator. The text that `function` returns loses the white space at both its ends.

    The decorated function takes the same arguments, and keeps its name and its docstring.
    """

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs).strip()

    return wrapper


def or_else(fallback: object) -> Callable[[Function], Function]:
    """Make a decorator. If the decorated function raises ValueError, it returns `fallback`.

    It is used as @or_else(0). Any other exception still reaches the caller. The decorated function
    takes the same arguments, and keeps its name and its docstring.
    """

    def decorator(function: Function) -> Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except ValueError:
                return fallback

        return wrapper

    return decorator
