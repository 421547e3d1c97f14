"""Warm-up: closures. It is not graded.

Read:  course/docs/warm-ups.md#closures
Check: pytest exercises/warmups -k closures
"""

from collections.abc import Callable


def make_labeller(label: str) -> Callable[[str], str]:
    """Return a function that puts `label`, a colon and a space before any text.

    make_labeller("model")("Hello.") is "model: Hello."
    """

    def labelled(text: str) -> str:
        return f"{label}: {text}"

    return labelled


def make_meter() -> Callable[[int], int]:
    """Return a function that adds a number to a total, and returns the total so far.

    With meter = make_meter(), meter(5) is 5, and then meter(2) is 7. Each meter starts at 0.
    """
    total = 0

    def add(amount: int) -> int:
        nonlocal total
        total += amount
        return total

    return add


def make_greeters(names: list[str]) -> list[Callable[[], str]]:
    """Return one function for each name. Each takes no argument, and greets its own name.

    make_greeters(["Ada", "Bo"])[0]() is "Hello, Ada."
    """

    def greeter_for(name: str) -> Callable[[], str]:
        return lambda: f"Hello, {name}."

    return [greeter_for(name) for name in names]
