"""Lay events out as the lines of a notebook's view, alone or beside the runner's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from looplab.runs.cards import Card, message_card, settings_card, speaker_of
from looplab.runs.pairing import Pair, said
from looplab.runs.timeline import Event
from looplab.scripted.replies import Json
from looplab.text import count

USUAL = ("model", "system", "tools", "output_config")  # Other settings show only if they differ.
WHO = {"settings": "request", "tool": "code", "screen": "code", "result": "code"}


@dataclass(frozen=True)
class Line:
    """One thing that was sent, said or done."""

    who: str  # "call" for a heading; else "request", "user", "model", "api", "code" or "note".
    kind: str
    text: str
    failed: bool = False
    again: bool = False  # Known from an earlier line, so shown only where two runs differ.
    gist: tuple[str, ...] = ()  # What two runs must share.


@dataclass(frozen=True)
class LinePair:
    left: Line | None
    right: Line | None
    marked: bool = False


def conversation_lines(events: Sequence[Event]) -> list[Line]:
    """What each event adds to those before it."""
    lines, before = [], None
    for event in events:
        lines += [line for line in _lines(event, before) if not line.again]
        before = event if event.kind == "request" else before
    return lines


def request_lines(request: Json, number: int) -> list[Line]:
    """All that one request holds."""
    lines = [Line("call", f"Request {number}", count(len(request["messages"]), "message"))]
    lines += [line for line in _parts([settings_card(request)]) if line.kind in USUAL]
    for index, message in enumerate(request["messages"]):
        lines += [Line("call", "", f"messages[{index}]"), *_parts([message_card(message)])]
    return lines


def side_by_side(pairs: Sequence[Pair], first_wrong: int | None) -> Iterator[LinePair]:
    """Two runs' lines, with a gap where one has nothing. From `first_wrong` on, some are marked."""
    before = None
    for number, pair in enumerate(pairs):
        left, right = _lines(pair.runner, before), _lines(pair.by_hand, before)
        before = next((x for x in (pair.by_hand, pair.runner) if x and x.kind == "request"), before)
        wrong = first_wrong is not None and number >= first_wrong and pair.differs
        matcher = SequenceMatcher(None, [x.gist for x in left], [x.gist for x in right], False)
        for change, a0, a1, b0, b1 in matcher.get_opcodes():
            unlike = change != "equal" and pair.differs
            for a, b in zip_longest(left[a0:a1], right[b0:b1]):
                if (unlike and left and right) or any(x and not x.again for x in (a, b)):
                    yield LinePair(a, b, wrong and unlike)


def _lines(event: Event | None, before: Event | None) -> list[Line]:
    if event is None:
        return []
    match event.kind:
        case "request":
            known = event.earlier + event.cards[: event.echoes]
            return [
                Line("call", event.heading, event.note),
                *_settings(event, before),
                *_parts(known, again=True),
                *_parts(event.cards[event.echoes :]),
            ]
        case "reply":
            held = before and before.call != event.call and before.in_flight
            heading = [Line("call", event.heading, "")] if held else []
            return [*heading, *_parts(event.cards), Line("model", "stop_reason", event.note)]
        case "fault":
            return [Line("api", event.heading.lower(), event.note, failed=True, gist=("fault",))]
        case "remark":
            return [Line("note", event.heading.lower(), event.note)]
        case "result":
            return [Line("call", event.heading, ""), *_parts(event.cards)]
    return _parts(event.cards)


def _settings(request: Event, before: Event | None) -> list[Line]:
    """They are news if they are not those of the call before. So is one that has gone."""
    now, old = said(request.settings), said(before.settings) if before else []
    gone = [x[1] for x in old if x[1] in USUAL and x[1] not in [y[1] for y in now]]
    return [
        *(Line("request", x[1], x[2], again=now == old or x[1] not in USUAL, gist=x) for x in now),
        *(Line("request", name, "(none)") for name in gone),
    ]


def _parts(cards: Sequence[Card], again: bool = False) -> list[Line]:
    return [
        Line(WHO.get(card.role) or speaker_of(card.role), *part, again, gist)
        for card in cards
        for part, gist in zip(card.parts, said([card]), strict=True)
    ]
