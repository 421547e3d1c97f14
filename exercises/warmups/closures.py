"""Warm-up: closures. It is not graded.

Read:  course/docs/warm-ups.md#closures
Check: pytest exercises/warmups -k closures
"""

from collections.abc import Callable

from looplab.given import NotStarted


def make_labeller(label: str) -> Callable[[str], str]:
    """Return a function that puts `label`, a colon and a space before any text.

    make_labeller("model")("Hello.") is "model: Hello."
    """
    raise NotStarted("Replace this line with the body of `make_labeller`.")


def make_meter() -> Callable[[int], int]:
    """Return a function that adds a number to a total, and returns the total so far.

    With meter = make_meter(), meter(5) is 5, and then meter(2) is 7. Each meter starts at 0.
    """
    raise NotStarted("Replace this line with the body of `make_meter`.")


def make_greeters(names: list[str]) -> list[Callable[[], str]]:
    """Return one function for each name. Each takes no argument, and greets its own name.

    make_greeters(["Ada", "Bo"])[0]() is "Hello, Ada."
    """
    raise NotStarted("Replace this line with the body of `make_greeters`.")
