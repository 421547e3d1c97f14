"""A run as the events that a reader goes through. The terminal, labs and replays all draw these.

A play's remarks become events too, but for three labels. A call that is "held" has its reply only
once it is "answered", and "tool killed" says that the latest tool run never returned.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any, Literal

from looplab.runs.cards import Card, Part, as_json, card, message_card, settings_card
from looplab.runs.records import Run, Shown, ToolRun
from looplab.runs.values import spelled
from looplab.scripted import Call, normal_message
from looplab.scripted.replies import Json
from looplab.text import count, printable

MOST_EVENTS = 300  # A loop that never ends takes many thousands of steps.
TOKENS = ("input", "output", "cache_read_input", "cache_creation_input")
FAULTS = {
    "cut": "The stream was cut before the reply was whole.",
    "error": "An error event broke off the reply.",
    "interrupted": "The program was interrupted before the reply was whole.",
}


@dataclass(frozen=True)
class Event:
    """One thing that happened."""

    kind: Literal["request", "stream", "reply", "fault", "tool", "shown", "remark", "result"]
    call: int  # The model call that it belongs to, counted from 1.
    heading: str
    note: str = ""
    cards: list[Card] = field(default_factory=list)
    line: int | None = None  # In the student's module.
    conversation: int = 0  # Counted from 1, in the order in which they began.
    in_flight: list[int] = field(default_factory=list)  # The calls that are held, after this.
    # For a request:
    earlier: list[Card] = field(default_factory=list)  # The messages that it sends again.
    echoes: bool = False  # Whether the first of `cards` is the last reply, unchanged.
    retries: bool = False
    settings: list[Card] = field(default_factory=list)
    # For a stream, each raw event and what was shown on reading it. For a reply, its `TOKENS`.
    raw: list[Part] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)


class Calls:
    """Makes events of requests and replies as they come, and sees what each follows on from."""

    def __init__(self) -> None:
        self.requests: list[Event] = []
        self.held: list[int] = []
        self._replies: dict[int, Card] = {}
        self._settled: set[int] = set()  # Answered or retried, so the same again is a new start.

    def request(self, request: Json) -> Event:
        """The event of a request in normal form."""
        number, cards = len(self.requests) + 1, [message_card(x) for x in request["messages"]]
        heading = f"Call {number} sends {count(len(cards), 'message')}"
        event = Event("request", number, heading, cards=cards, settings=[settings_card(request)])
        if source := max(self._sources(cards), key=lambda x: (len(_sent(x)), x.call), default=None):
            event = self._following(source, event)
        else:
            anew = number > 1 and len(cards) == 1
            event = replace(
                event,
                heading=heading + ", a new conversation" * anew,
                note="No earlier request is a part of this one." * (number > 1),
                conversation=1 + max((each.conversation for each in self.requests), default=0),
            )
        self.requests.append(event)
        return event

    def reply(self, call: int, reply: Json) -> Event:
        """The event of a reply, or of as much as is known of one."""
        message = normal_message({"role": "assistant", "content": reply.get("content") or []})
        self._replies[call] = message_card(message)
        if reason := reply.get("stop_reason"):
            self._settled.add(call)
        tokens = [(reply.get("usage") or {}).get(f"{kind}_tokens") or 0 for kind in TOKENS]
        note = f"{printable(str(reason or 'no stop_reason'))}, {in_words(tokens)}"
        return Event("reply", call, f"Reply {call}", note, [self._replies[call]], tokens=tokens)

    def _sources(self, cards: list[Card]) -> Iterator[Event]:
        for old in self.requests:
            sent, failed = _sent(old), old.call not in {*self._settled, *self.held}
            if sent and cards[: len(sent)] == sent and (failed or len(sent) < len(cards)):
                yield old

    def _following(self, source: Event, event: Event) -> Event:
        self._settled.add(source.call)
        earlier, new = _sent(source), event.cards[len(_sent(source)) :]
        event = replace(event, earlier=earlier, cards=new, conversation=source.conversation)
        if not new:
            note = f"Call {source.call} failed, so it is tried again."
            return replace(
                event, heading=f"{event.heading}, the same again", note=note, retries=True
            )
        reply = self._replies.get(source.call)
        # A live stream's content is never kept, so any message of the model's may be its echo.
        echoes = bool(
            reply and (new[0] == reply or (not reply.parts and new[0].role == reply.role))
        )
        more = f", and {len(new) - echoes} more" * (len(new) > echoes)
        return replace(
            event,
            heading=event.heading + f", after call {source.call}" * (source.call < event.call - 1),
            note=f"All of call {source.call}{', its reply' * echoes}{more}.",
            echoes=echoes,
        )


def timeline(run: Run) -> list[Event]:
    """The run in order of time, and last its result."""
    calls, events = Calls(), []
    for event in islice(_events(run, calls), MOST_EVENTS):
        asked = calls.requests[event.call - 1 : event.call]
        conversation = asked[0].conversation if asked and event.kind != "remark" else 0
        events.append(replace(event, conversation=conversation, in_flight=list(calls.held)))
    if len(events) == MOST_EVENTS:
        note = f"The run took {len(run.steps):,} steps in all. Only the first are shown."
        events.append(Event("remark", len(run.calls), "And so on", note))
    return [*events, _result(run)]


def in_words(tokens: Sequence[int]) -> str:
    """Such as "1,204 tokens in, 88 out"."""
    words = ("tokens in", "out", "read from the cache", "written to the cache")
    counted = enumerate(zip(tokens, words, strict=True))
    return ", ".join(f"{number:,} {word}" for n, (number, word) in counted if number or n < 2)


def _events(run: Run, calls: Calls) -> Iterator[Event]:
    held = {each.call for each in run.remarks if each.label == "held"}
    killed = {each.at for each in run.remarks if each.label == "tool killed"}
    made = run.calls
    for at, step in _in_order(run):
        if isinstance(step, Call):
            request = calls.request(step.request)
            calls.held += [request.call] * (request.call in held)
            yield replace(request, line=run.line_of(step))
            if request.call not in held:
                yield from _answer(run, request.call, calls)
        elif isinstance(step, ToolRun):
            yield replace(_tool(step, made, killed=at + 1 in killed), line=run.line_of(step))
        elif isinstance(step, list):
            if later := [each for each in step if not _mid_stream(each, made)]:
                cards, line = [_screen(later)], run.line_of(later[0])
                yield Event("shown", later[0].after, "On the screen", cards=cards, line=line)
        elif step.label == "answered" and step.call in calls.held:
            calls.held.remove(step.call)
            yield from _answer(run, step.call, calls)
        elif step.label not in ("held", "answered"):
            heading = printable(step.label[:1].upper() + step.label[1:])
            yield Event("remark", step.call, heading, printable(step.text))


def _in_order(run: Run) -> Iterator[tuple[int, Any]]:
    """The steps and the remarks between them. What is shown without a break comes as one list."""
    placed = [*((each.at, each) for each in run.remarks), *enumerate(run.steps)]
    placed.sort(key=lambda each: each[0])
    for is_shown, group in groupby(placed, lambda each: isinstance(each[1], Shown)):
        steps = list(group)
        yield from [(0, [step for _, step in steps])] if is_shown else steps


def _sent(request: Event) -> list[Card]:
    return request.earlier + request.cards


def _answer(run: Run, number: int, calls: Calls) -> Iterator[Event]:
    made = run.calls
    call = made[number - 1]
    if call.events:
        yield _stream(
            call, number, [x for x in run.shown if x.after == number and _mid_stream(x, made)]
        )
    if call.reply and not call.fault:
        yield calls.reply(number, call.reply)
        return
    why = FAULTS.get(call.fault or "", f"The API answered with status {call.fault}.")
    why = f"The API refused the request: {call.refusal.why}" if call.refusal else why
    note = printable(why) if call.fault else "The script has no reply for it."
    yield Event("fault", number, f"Call {number} fails", note)


def _mid_stream(shown: Shown, calls: Sequence[Call]) -> bool:
    return shown.after > 0 and shown.read < len(calls[shown.after - 1].events)


def _stream(call: Call, number: int, shown: Sequence[Shown]) -> Event:
    raw, shown = [], shown[:MOST_EVENTS]
    for read, event in enumerate(call.events[:MOST_EVENTS], 1):
        gist = event.get("delta") or event.get("content_block") or event.get("error") or {}
        fields = (f"{k}={as_json(v)}" for k, v in gist.items() if k != "type" and v is not None)
        raw.append(Part(event["type"], " ".join([gist.get("type", ""), *fields]).strip()))
        raw += [Part("shows", spelled(each.value)) for each in shown if each.read == read]
    note = f"The program reads {count(len(call.events), 'event')}"
    note += f", and shows {count(len(shown), 'piece')} on the way." if shown else "."
    heading, cards = f"Reply {number} streams in", [_screen(shown)] if shown else []
    return Event("stream", number, heading, note, cards, raw=card("stream", raw).parts)


def _screen(shown: Sequence[Shown]) -> Card:
    """Pieces of text are joined, since a program may split text where it likes."""
    parts: list[Part] = []
    for is_text, group in groupby((each.value for each in shown), lambda x: isinstance(x, str)):
        pieces = map(str if is_text else spelled, group)
        parts.append(Part("shows", ("" if is_text else "\n").join(pieces)))
    return card("screen", parts[:MOST_EVENTS])


def _tool(ran: ToolRun, calls: Sequence[Call], *, killed: bool) -> Event:
    ending = Part("result", ran.output) if ran.error is None else Part("raises", ran.error, True)
    ending = Part("result", "Unknown: the tool never returns.", True) if killed else ending
    cards = [card("tool", [Part(f"{ran.name} input", as_json(ran.input)), ending])]
    return Event("tool", _asker(ran, calls), f"The loop runs {printable(ran.name)}", cards=cards)


def _asker(ran: ToolRun, calls: Sequence[Call]) -> int:
    """The call whose reply asked for a tool run. When calls overlap, it is not always the last."""
    for number in range(ran.after, 0, -1):
        blocks = (calls[number - 1].reply or {}).get("content", [])
        if any((each.get("name"), each.get("input")) == (ran.name, ran.input) for each in blocks):
            return number
    return ran.after


def _result(run: Run) -> Event:
    calls, stopped = len(run.calls), run.stopped
    part = (
        Part("stopped", stopped.message, True) if stopped else Part("result", spelled(run.result))
    )
    note = f"The run {'is stopped' if stopped else 'ends'} after {count(calls, 'call')}."
    line = stopped.line if stopped else None
    return Event("result", calls, "The end", note, [card("result", [part])], line)
