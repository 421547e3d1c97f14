"""The scenarios for the figures, which call no model."""

from collections.abc import Callable
from typing import Any

from looplab.given.trials import Summary
from looplab.proof import Draw, Scenario

from .figures import KEY, Case, a_table, by_counting, by_searching, cases, told, trials_of

TWICE = "That comes of a power of the rate, as if the same trial could be picked twice."
HEAP = "That comes of putting all the trials in one heap. Take each project alone."
ZERO = "A chance of 0 is a figure. The answer is None only if no project has k judged trials."
WHAT_IS_N = "Check your n. For each project, it is the number of that project's judged trials."


def _intervals(*counts: tuple[int, int]) -> Scenario:
    return cases(
        *(
            Case("interval", each, by_searching(*each), f"{each[0]} of {each[1]} passed.")
            for each in counts
        )
    )


def wilsons_interval(draw: Draw) -> Scenario:
    """The interval is Wilson's, with Z = 1.96, and is not rounded."""
    many = draw.randrange(1000, 9000)
    return _intervals((8, 10), (80, 100), (1, 3), (draw.randrange(many), many))


def all_or_nothing(draw: Draw) -> Scenario:
    """Five passes out of five do not prove a rate of 100%. With nothing judged, it is (0, 1)."""
    return _intervals((5, 5), (0, draw.randint(2, 30)), (1, 1), (0, 1), (0, 0))


def _chances(draw: Draw, table: dict[str, str], *ks: int) -> Scenario:
    trials = trials_of(draw, table)
    heap = {"all": "".join(table.values())}
    harsh = {name: letters.replace("E", "F") for name, letters in table.items()}
    n = len(table)  # A real harness took this for the number of trials.
    as_many = {name: ("P" * row.count("P") + "F" * n)[:n] for name, row in table.items()}
    rates = [row.count("P") / len(row.replace("E", "")) for row in table.values() if row.strip("E")]

    def case(function: str, test: Callable[[Any], bool], k: int) -> Case:
        powers = [rate**k if test is all else 1 - (1 - rate) ** k for rate in rates]
        want = by_counting(table, k, test)
        mistakes: list[tuple[object, str]] = [
            *([(None, ZERO)] if want == 0 else []),
            *([(0, ZERO)] if want is None else []),
            (sum(powers) / (len(powers) or 1), TWICE),
            (by_counting(harsh, k, test), "That comes of counting errors as failures."),
            (by_counting(as_many, k, test), WHAT_IS_N),
        ]
        if len(heap["all"]) < 20 and k < 4:  # A larger heap has too many picks to count.
            mistakes.append((by_counting(heap, k, test), HEAP))
        words = f"k is {k}, and the trials are: {told(table)}. {KEY}"
        return Case(function, (trials, k), want, words, mistakes)

    functions = {"pass_at_k": any, "pass_all_k": all}
    return cases(*(case(name, test, k) for k in ks for name, test in functions.items()))


def one_project(draw: Draw) -> Scenario:
    """Pick k different trials from those of one project. Its n is its own number of trials."""
    return _chances(draw, {draw.word(): "PPFFF"}, 2, 1, 3, 5)


def several_projects(draw: Draw) -> Scenario:
    """Work out the chance for each project alone. In the mean, every project counts the same."""
    table = dict(zip(draw.words(4), ["PPPPPPF", "FFF", "PFF", "PPP"], strict=True))
    return _chances(draw, table, 1, 2, 3)


def too_few_trials(draw: Draw) -> Scenario:
    """Errors are not judged. A project with under k judged trials is left out, and none is None."""
    table = dict(zip(draw.words(4), ["PFFE", "PEE", "EEE", "PF"], strict=True))
    return _chances(draw, table, 1, 2, 3, 4)


def nothing_passes(draw: Draw) -> Scenario:
    """A chance of 0 is a figure. It is not None."""
    return _chances(draw, {draw.word(): "FF"}, 1, 2)


def generated_chances(draw: Draw, size: int) -> Scenario:
    """For each project, count among its own judged trials. Then take the mean."""
    return _chances(draw, a_table(draw, draw.words(size), 9), 1, 2, 4, 7)


def _summary(draw: Draw, table: dict[str, str], free: bool = False) -> Case:
    trials = trials_of(draw, table, free)
    passed, failed, errors = map("".join(table.values()).count, "PFE")
    tokens, judged = sum(trial.tokens for trial in trials), passed + failed
    rate, each = (
        top / below if below else None for top, below in [(passed, judged), (tokens, passed)]
    )
    summary = Summary(passed, failed, errors, rate, *by_searching(passed, judged), tokens, each)
    words = f"The trials cost {tokens} tokens, and are: {told(table)}. {KEY}"
    return Case("summarise", (trials,), summary, words)


def errors_are_reported_apart(draw: Draw) -> Scenario:
    """An error is counted, and so is its cost, but it has no part in the rate or the interval."""
    one, other = draw.words(2)
    return cases(
        _summary(draw, {one: "PPF"}),
        _summary(draw, {one: "PPPPFE", other: "FFEEE"}),
        _summary(draw, a_table(draw, draw.words(12), 6)),
    )


def nothing_to_divide_by(draw: Draw) -> Scenario:
    """A figure is None only if it would need a division by zero. A figure of 0 is a figure."""
    tables = [{draw.word(): letters} for letters in ("FFE", "EE", "P")]
    free = _summary(draw, {draw.word(): "PPFE"}, free=True)
    return cases(*(_summary(draw, table) for table in [*tables, {}]), free)
