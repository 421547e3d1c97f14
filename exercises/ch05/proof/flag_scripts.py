"""The rules that a track's flag must not change. Each docstring is its scenario's rule."""

from dataclasses import replace

from anthropic import APIStatusError

from looplab.proof import Draw, Scenario
from looplab.scripted import HttpError

from .track_scripts import gives_up, with_retries
from .turn_scripts import whatever_ends_a_turn


def a_turn_ends_with_a_flag(draw: Draw, tracks: str) -> Scenario:
    """With `sleep` or `interruptible`, too, return any reply with no tool to run, and close it."""
    return whatever_ends_a_turn(draw, tracks)


def giving_up_with_both_flags(draw: Draw) -> Scenario:
    """With `sleep` and `interruptible`, the fifth try's error still rises. None is for Ctrl-C."""
    why = "All five tries failed, so the last error must rise."
    scenario = gives_up(HttpError(529), [0.5, 1, 2, 4], why)
    return replace(
        scenario,
        play=with_retries(APIStatusError, also="B"),
        advice={**scenario.advice, "wrong-type": why},
        together_with="A",
    )
