"""The runner's timeline beside the hand-written one, and the place where they part."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from looplab.runs.cards import Card
from looplab.runs.records import Finding, Run
from looplab.runs.timeline import Event, timeline


@dataclass(frozen=True)
class Pair:
    """An event of each path. A path that has no such event has None."""

    runner: Event | None
    by_hand: Event | None

    @property
    def same(self) -> bool:
        return bool(self.runner and self.by_hand and _gist(self.runner) == _gist(self.by_hand))

    @property
    def differs(self) -> bool:
        """Whether the paths are unlike in more than a remark, or than streaming or not."""
        told = (x for x in (self.runner, self.by_hand) if x and x.kind != "remark")
        return not self.same and any(x.kind != "stream" or x.cards for x in told)


def paired(runner_run: Run, by_hand_run: Run) -> list[Pair]:
    """Every event of both paths, in the order in which the hand-written one had them."""
    runner, by_hand = timeline(runner_run), timeline(by_hand_run)
    partners = _partners(runner, by_hand)
    # What only the runner did goes after all that it did earlier, and before the results.
    extra: dict[int, list[Pair]] = {}
    place = -1
    for number, event in enumerate(runner):
        if number in partners:
            place = max(place, partners[number])
        else:
            extra.setdefault(place, []).append(Pair(event, None))
    beside = {mine: runner[theirs] for theirs, mine in partners.items()}
    pairs = extra.get(-1, [])
    for number, event in enumerate(by_hand):
        pairs += [Pair(beside.get(number), event), *extra.get(number, [])]
    return pairs


def first_difference(pairs: Sequence[Pair], finding: Finding) -> int:
    """The place of the pair that shows a finding. A difference before its call was allowed."""
    if finding.cause == "wrong-result":
        return len(pairs) - 1
    calls = [pair.by_hand.call if pair.by_hand else 0 for pair in pairs]
    start = calls.index(finding.call) if finding.call and finding.call in calls else 0
    otherwise = start if finding.call else len(pairs) - 1
    return next((n for n in range(start, len(pairs)) if pairs[n].differs), otherwise)


def said(cards: Sequence[Card]) -> list[tuple[str, str, str]]:
    """The role, label and text of each part, without the wording of errors, which is free."""
    return [
        (card.role, part.label, "(an error)" if part.failed else part.text)
        for card in cards
        for part in card.parts
    ]


def _partners(runner: Sequence[Event], by_hand: Sequence[Event]) -> dict[int, int]:
    """For each event of the runner's that has one, the hand-written event to set it beside."""
    partners: dict[int, int] = {}
    keys: list[Callable[[Event], Hashable]] = [lambda x: (_gist(x), x.call), _gist, _place, _kind]
    for key in keys:
        free: dict[Hashable, list[int]] = {}
        for theirs in sorted(set(range(len(runner))) - partners.keys()):
            free.setdefault(key(runner[theirs]), []).append(theirs)
        for mine in sorted(set(range(len(by_hand))) - set(partners.values())):
            if waiting := free.get(key(by_hand[mine])):
                partners[waiting.pop(0)] = mine
    return partners


def _gist(event: Event) -> Hashable:
    """What an event says, whenever it happened. A message's tool results may be in any order."""
    cards = [*event.settings, *event.earlier, *event.cards]
    parts = (sorted(said([card]), key=lambda x: x[1] * x[1].startswith("tool_r")) for card in cards)
    return (
        event.kind,
        tuple(map(tuple, parts)),
        (event.heading, event.note) * (event.kind == "remark"),
    )


def _place(event: Event) -> Hashable:
    return (
        event.kind,
        event.retries,
        event.call * (event.kind != "result"),
        event.heading * (event.kind == "remark"),
    )


def _kind(event: Event) -> Hashable:
    """The last resort, for when retries have put the calls' numbers out of step."""
    return event.kind if event.kind == "request" and not event.retries else id(event)
