"""A comparison as the data behind a lesson's replay, which `course/docs/assets/replay.js` draws."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import product

from looplab.judge.comparison import Comparison
from looplab.site.replay_steps import Step, steps_of

FORMAT = 1


@dataclass(frozen=True)
class Row:
    """A step of each path, side by side. A path that has no such step has None."""

    runner: Step | None
    by_hand: Step | None

    @property
    def same(self) -> bool:
        return bool(self.runner and self.by_hand and _gist(self.runner) == _gist(self.by_hand))


def replay_json(comparison: Comparison) -> str:
    """The replay as JSON, with one row on each line so that a change makes a short diff."""
    head = json.dumps({"format": FORMAT, "title": comparison.title, "rule": comparison.rule})
    rows = (json.dumps({"same": row.same, **asdict(row)}) for row in rows_of(comparison))
    return head.removesuffix("}") + ', "rows": [\n' + ",\n".join(rows) + "\n]}\n"


def rows_of(comparison: Comparison) -> list[Row]:
    """Every step of both paths, in the order in which the hand-written one took them."""
    runner, by_hand = steps_of(comparison.runner), steps_of(comparison.by_hand)
    partners = _partners(runner, by_hand)
    # A step that only the runner took goes after the last row of any step that it took earlier.
    extra: dict[int, list[Row]] = {}
    place = -1
    for number, step in enumerate(runner):
        if number in partners:
            place = max(place, partners[number])
        else:
            extra.setdefault(place, []).append(Row(step, None))
    beside = {mine: runner[theirs] for theirs, mine in partners.items()}
    rows = extra.get(-1, [])
    for number, step in enumerate(by_hand):
        rows += [Row(beside.get(number), step), *extra.get(number, [])]
    return rows


def _partners(runner: Sequence[Step], by_hand: Sequence[Step]) -> dict[int, int]:
    """For each runner step that has one, the hand-written step to set it beside."""
    partners: dict[int, int] = {}
    keys: list[Callable[[Step], object]] = [_gist, _place]
    for key in keys:
        for (mine, step), (theirs, other) in product(enumerate(by_hand), enumerate(runner)):
            if theirs not in partners and mine not in partners.values() and key(step) == key(other):
                partners[theirs] = mine
    return partners


def _gist(step: Step) -> object:
    """What a step says, whenever it was taken."""
    return step.kind, step.earlier + step.cards, step.settings


def _place(step: Step) -> object:
    return step.kind, None if step.kind == "result" else step.call
