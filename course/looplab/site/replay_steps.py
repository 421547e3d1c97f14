"""One path's run as the steps that a reader goes through."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from looplab.judge.transcript import describe, follows_on, label_of
from looplab.runs.records import Run, Shown, ToolRun
from looplab.runs.values import spelled
from looplab.scripted import Call, normal_message
from looplab.scripted.forms import words_in
from looplab.scripted.replies import Json
from looplab.text import count, printable

FAULTS = {
    "cut": "The reply was cut off before it was whole.",
    "error": "The reply broke off with an error.",
    "interrupted": "The program was interrupted while it waited for the reply.",
}


@dataclass(frozen=True)
class Card:
    """A message, or anything else that is drawn like one."""

    role: str
    parts: list[tuple[str, str]]  # Each is a label and its text.


@dataclass(frozen=True)
class Step:
    """One thing that happened."""

    kind: Literal["request", "reply", "fault", "tool", "shown", "result"]
    call: int  # The latest model call, counted from 1.
    heading: str
    note: str
    cards: list[Card]
    # The rest is for requests only.
    earlier: list[Card] = field(default_factory=list)  # Messages that have been sent before.
    settings: list[Card] = field(default_factory=list)
    conversation: str = ""


def steps_of(run: Run) -> list[Step]:
    """The run in order of time. Calls that overlap come in the order in which they arrived."""
    steps: list[Step] = []
    calls, number = run.calls, 0
    answer: list[Step] = []  # Held back, since text can be shown while a reply is still arriving.

    def mid_stream(each: object) -> bool | None:
        if not isinstance(each, Shown):
            return None
        return each.after > 0 and each.read < len(calls[each.after - 1].events)

    for streaming, group in groupby(run.steps, mid_stream):
        happened = list(group)
        if streaming is not None:
            shown = _shown([each for each in happened if isinstance(each, Shown)], streaming)
            (steps if streaming else answer).append(shown)
            continue
        for each in happened:
            steps += answer
            answer = []
            if isinstance(each, Call):
                number += 1
                steps.append(_request(each, calls[: number - 1]))
                answer = [_answer(each, number)]
            elif isinstance(each, ToolRun):
                steps.append(_tool(each))
    return [*steps, *answer, _result(run)]


def _request(call: Call, before: Sequence[Call]) -> Step:
    number, messages = len(before) + 1, call.request["messages"]
    kept, source = max(_carried_over(call, before), default=(0, 0))
    size = count(len(messages), "message")
    if not kept:
        note = f"The context starts{' afresh' if before else ''} with {size}."
    elif kept == len(messages):
        note = f"Call {source} failed, so the same messages are sent again."
    else:
        note = f"The context grows to {size}: request {source}, and {len(messages) - kept} more."
    cards = [_message(message) for message in messages]
    return Step(
        "request",
        number,
        f"Request {number}",
        note,
        cards=cards[kept:],
        earlier=cards[:kept],
        settings=[_settings(call)],
        conversation=printable(call.conversation),
    )


def _carried_over(call: Call, before: Sequence[Call]) -> Iterator[tuple[int, int]]:
    """The length and number of each earlier request that this one extends or retries."""
    messages, latest = call.request["messages"], True
    for number, other in reversed(list(enumerate(before, 1))):
        if other.conversation == call.conversation:
            old = other.request["messages"]
            if follows_on(old, messages, failed=latest and bool(other.fault)):
                yield len(old), number
            latest = False


def _settings(call: Call) -> Card:
    request = call.request
    named = {
        "model": str(request.get("model", "")),
        "system": words_in(request.get("system", [])),
        "tools": ", ".join(tool["name"] for tool in request.get("tools", [])),
    }
    return _card("settings", *((name, value) for name, value in named.items() if value))


def _answer(call: Call, number: int) -> Step:
    if call.fault or not call.reply:
        why = FAULTS.get(call.fault or "", f"The API answered with status {call.fault}.")
        cards = [_card("error", ("refused", call.refusal.why))] if call.refusal else []
        note = why if call.fault else "The script has no reply for it."
        return Step("fault", number, f"Call {number} fails", note, cards)
    note = f"The model stops with `{call.reply['stop_reason']}`."
    return Step("reply", number, f"Reply {number}", note, [_message(normal_message(call.reply))])


def _tool(ran: ToolRun) -> Step:
    ending = ("result", ran.output) if ran.error is None else ("error", ran.error)
    card = _card("tool", ("input", json.dumps(ran.input, ensure_ascii=False)), ending)
    raises = "" if ran.error is None else ", which raises"
    note = f"The program runs `{printable(ran.name)}`{raises}."
    return Step("tool", ran.after, "Tool run", note, [card])


def _shown(pieces: Sequence[Shown], streaming: bool) -> Step:
    parts: list[tuple[str, str]] = []
    for is_text, group in groupby((each.value for each in pieces), lambda x: isinstance(x, str)):
        values = list(group)
        parts += [("text", "".join(values))] if is_text else [("event", spelled(x)) for x in values]
    when = " while the reply is still arriving" if streaming else ""
    note = f"The user is shown {count(len(pieces), 'piece')}{when}."
    return Step("shown", pieces[0].after, "On the screen", note, [_card("screen", *parts)])


def _result(run: Run) -> Step:
    calls = len(run.calls)
    part = ("error", run.stopped.message) if run.stopped else ("value", spelled(run.result))
    note = f"The run {'is stopped' if run.stopped else 'ends'} after {count(calls, 'call')}."
    return Step("result", calls, "Result", note, [_card("result", part)])


def _message(message: Json) -> Card:
    parts = [(label_of(block), describe(block)) for block in message["content"]]
    return _card(message["role"], *parts)


def _card(role: str, *parts: tuple[str, str]) -> Card:
    return Card(role, [(printable(label), printable(text)) for label, text in parts])
