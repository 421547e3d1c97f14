"""The scenarios of Track A, which call no model."""

from collections import Counter

from looplab.given.trials import Difference
from looplab.proof import Draw, Scenario, count

from .figures import KEY, Case, cases, told, trials_of

Pair = tuple[str, str]

WINS = [("PP", "PF"), ("P", "PPPF"), ("PFF", "FF"), ("PE", "PPF"), ("PPPF", "PPF")]
NARROW_WIN = ("P" * 40 + "F" * 41, "P" * 39 + "F" * 40)  # Both rates round to 0.494.
TIES = [("PF", "PPFF"), ("FF", "FFE"), ("PEE", "PP"), ("PFF", "PPFFFF")]
UNJUDGED = [("PP", ""), ("", "PF"), ("EE", "P"), ("F", "E")]


def _duel(draw: Draw, wins: int, losses: int, ties: int = 0, unjudged: int = 0) -> Case:
    def some(pairs: list[Pair], many: int) -> list[Pair]:
        return (draw.sample(pairs, len(pairs)) * many)[:many]

    pairs = some(WINS, wins) + [(b, a) for a, b in some(WINS, losses)]
    pairs += some(TIES, ties) + some(UNJUDGED, unjudged)
    named = dict(zip(draw.words(len(pairs)), pairs, strict=True))
    first, second = ({n: pair[side] for n, pair in named.items() if pair[side]} for side in (0, 1))
    leads = Counter([0])  # How many ways coin tosses give each lead.
    for _ in range(wins + losses):
        leads = Counter({n + 1: leads[n] for n in leads}) + Counter(
            {n - 1: leads[n] for n in leads}
        )
    p = sum(ways for n, ways in leads.items() if abs(n) >= abs(wins - losses)) / leads.total()
    return Case(
        "compare",
        (trials_of(draw, first), trials_of(draw, second)),
        Difference(wins, losses, ties, p, p >= 0.05),
        f"The first has: {told(first)}. The second has: {told(second)}. {KEY}",
    )


def _record(letters: str) -> str:
    passed, failed, errors = map(letters.count, "PFE")
    return f"{passed} passed, {failed} failed, {count(errors, 'error')}"


def _one_project(draw: Draw, pair: Pair, result: str) -> Case:
    """A project alone, so that a failure can say which one is counted wrongly."""
    name = draw.word()
    first, second = (trials_of(draw, {name: letters}) for letters in pair)
    wins, losses, ties = (int(result == each) for each in ("a win", "a loss", "a tie"))
    words = (
        f"There is one project, {name}, and it must be {result}.\n"
        f"    first   {_record(pair[0])}\n    second  {_record(pair[1])}"
    )
    return Case("compare", (first, second), Difference(wins, losses, ties, 1, True), words)


def project_by_project(draw: Draw) -> Scenario:
    """Compare pass rates, unrounded, on each project that both have a judged trial of.

    Errors do not count.
    """
    wins = [*WINS, NARROW_WIN]
    losses = [(second, first) for first, second in wins]
    results = {"a win": wins, "a loss": losses, "a tie": TIES, "left out": UNJUDGED}
    alone = [_one_project(draw, pair, result) for result in results for pair in results[result]]
    return cases(*alone, _duel(draw, 6, 1), _duel(draw, 1, 2, 4), _duel(draw, 2, 0, 1, 4))


def is_it_noise(draw: Draw) -> Scenario:
    """p is the chance that coin tosses give either side so large a lead. Ties are no tosses."""
    counts = [(5, 0), (6, 0), (0, 6, 3), (3, 3), (0, 0, 2), (0, 0), (13, 4), (2, 9), (9, 1, 2, 2)]
    counts.append((19, 8))  # p is 0.052, which is noise.
    counts.append((draw.randrange(15), draw.randrange(15), draw.randrange(5), draw.randrange(5)))
    return cases(*(_duel(draw, *each) for each in counts))
