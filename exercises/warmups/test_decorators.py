"""Checks decorators.py."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors

import pytest


def padded(text, width=9):
    """Pad a text."""
    return text.center(int(width))


def check_wrapper(wrapper):
    assert callable(wrapper), "A decorator must return a function. Is `return wrapper` missing?"
    try:
        result = wrapper("otter", width=5)
    except TypeError as error:
        pytest.fail(f"Take `*args, **kwargs`, and pass both on to the function. ({error})")
    assert result is not None, "The wrapper must return the function's result."
    assert wrapper.__name__ == "padded", "Keep the function's name, with `functools.wraps`."
    assert wrapper.__doc__ == "Pad a text.", "Keep the docstring, with `functools.wraps`."


def test_stripped(yours):
    wrapper = yours.stripped(padded)  # This is what @stripped does.
    check_wrapper(wrapper)
    assert wrapper("otter") == "otter", "Strip the white space from both ends of the result."


def test_or_else(yours):
    decorator = yours.or_else("?")
    assert callable(decorator), "It must return a decorator. Is `return decorator` missing?"
    wrapper, other = decorator(padded), yours.or_else("!")(padded)
    check_wrapper(wrapper)
    assert wrapper("otter", 7) == " otter ", "With no exception, return the function's own result."
    try:
        fallbacks = [wrapper("otter", "wide"), other("otter", "wide")]
    except ValueError:
        pytest.fail("The ValueError reached the caller. Catch it, and return the fallback.")
    assert fallbacks == ["?", "!"], "On a ValueError, each function must return its own fallback."
    try:
        wrapper(None)
    except AttributeError:
        return
    pytest.fail("Catch ValueError alone. Any other exception must reach the caller.")
