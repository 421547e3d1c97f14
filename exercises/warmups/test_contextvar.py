"""Checks context_vars.py."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors

import contextlib

import pytest

RESTORE = "Afterwards SPEAKER must be what it was before. `reset(token)` puts that value back."
FINALLY = "SPEAKER must be put back after an exception too. Use `try` and `finally`."


def fail():
    raise LookupError


def test_quote(yours):
    assert yours.quote("Hi.") == "nobody: Hi.", "Read the speaker with `SPEAKER.get()`."
    yours.SPEAKER.set("Ada")
    assert yours.quote("Hi.") == "Ada: Hi.", "Read SPEAKER again on each call."


def test_call_as(yours):
    speaker = yours.SPEAKER
    speaker.set("Ada")
    assert yours.call_as("Bo", speaker.get) == "Bo", "Set SPEAKER, then return `action()`."
    assert speaker.get() == "Ada", RESTORE
    with contextlib.suppress(LookupError):
        yours.call_as("Bo", fail)
        pytest.fail("An exception from `action` must still reach the caller.")
    assert speaker.get() == "Ada", FINALLY


def test_speaking(yours):
    speaker = yours.SPEAKER
    try:
        with yours.speaking("Ada"):
            assert speaker.get() == "Ada", "Set SPEAKER before the `yield`."
            with yours.speaking("Bo"):
                assert speaker.get() == "Bo", "The innermost block must win."
            assert speaker.get() == "Ada", RESTORE
    except TypeError:
        pytest.fail("The function needs a `yield`. That is where the `with` block runs.")
    with contextlib.suppress(LookupError):
        with yours.speaking("Cy"):
            fail()
        pytest.fail("An exception from the block must still reach the caller.")
    assert speaker.get() == "nobody", FINALLY
