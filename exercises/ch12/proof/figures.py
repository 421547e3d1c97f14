"""Check a function's figures, and work out the right ones the slow way."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isclose
from typing import Any

from looplab.given.trials import Trial
from looplab.proof import Draw, Scenario, Stage, contrast, plain

VERDICTS: dict[str, Any] = {"P": "passed", "F": "failed", "E": "error"}
KEY = "P is a pass, F a failure and E an error. Some have a `note`, which changes no verdict."


@dataclass(frozen=True)
class Case:
    """One call of one of the student's functions."""

    function: str
    arguments: tuple[Any, ...]
    expect: object
    told: str  # The arguments, in words.
    mistakes: Sequence[tuple[object, str]] = ()  # A wrong answer, and how one comes by it.


def cases(*stated: Case) -> Scenario:
    def play(stage: Stage) -> int:
        for case in stated if stage.by_hand else ():
            arguments = copy.deepcopy(case.arguments)
            got = plain(getattr(stage.student, case.function)(*arguments))
            if not _close(want := plain(case.expect), got):
                shown = contrast(_short(want), _short(got), f"What `{case.function}` returns")
                why = [words for wrong, words in case.mistakes if _close(wrong, got)]
                stage.stop("wrong-figure", "\n".join([case.told, shown, *why[:1]]))
            if arguments != case.arguments:
                stage.stop("changed-argument", f"`{case.function}` changes what it is passed.")
        return len(stated)

    return Scenario(play, [], len(stated))


def trials_of(draw: Draw, table: dict[str, str], free: bool = False) -> list[Trial]:
    """Trials in no order, from such as {"leap": "PPFE"}. Some that did not pass have a note."""
    trials = [
        Trial(
            name,
            VERDICTS[letter],
            0 if free else draw.randrange(100, 900),
            note="It raised." if letter != "P" and place % 2 else "",
        )
        for name, letters in table.items()
        for place, letter in enumerate(letters)
    ]
    return draw.sample(trials, len(trials))


def told(table: dict[str, str]) -> str:
    return ", ".join(f"{name} {letters}" for name, letters in table.items()) or "none"


def a_table(draw: Draw, names: Sequence[str], most: int) -> dict[str, str]:
    return {
        name: "".join(draw.choices("PFE", [draw.random(), 0.4, 0.15], k=draw.randint(1, most)))
        for name in names
    }


def by_counting(table: dict[str, str], k: int, test: Callable[[Any], bool]) -> float | None:
    """For each project, try every way to pick `k` trials. Then take the mean."""
    shares = []
    for letters in table.values():
        picks = list(combinations([each == "P" for each in letters if each != "E"], k))
        if picks:
            shares.append(sum(map(test, picks)) / len(picks))
    return sum(shares) / len(shares) if shares else None


def by_searching(passed: int, judged: int) -> tuple[float, float]:
    """The lowest and highest rates from which the count is within 1.96 standard deviations."""

    def edge(outside: float) -> float:
        inside = passed / judged
        for _ in range(60):
            rate = (inside + outside) / 2
            fits = (passed - judged * rate) ** 2 <= 1.96**2 * judged * rate * (1 - rate)
            inside, outside = (rate, outside) if fits else (inside, rate)
        return inside

    return (edge(0), edge(1)) if judged else (0, 1)


def _close(want: Any, got: Any) -> bool:
    if isinstance(want, dict) and isinstance(got, dict):
        return want.keys() == got.keys() and all(_close(want[key], got[key]) for key in want)
    if isinstance(want, list) and isinstance(got, list):
        return len(want) == len(got) and all(map(_close, want, got))
    if type(want) in (int, float) and type(got) in (int, float):
        return isclose(want, got, abs_tol=1e-9)
    return type(want) is type(got) and bool(want == got)


def _short(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _short(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_short(each) for each in value]
    return round(value, 9) if isinstance(value, float) else value
