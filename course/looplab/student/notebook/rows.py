"""A run as rows for a notebook to show, alone or beside another run's."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, zip_longest

from looplab.judge.transcript import describe, follows_on, label_of
from looplab.runs.records import Run, Shown, ToolRun
from looplab.runs.values import spelled
from looplab.scripted import Call, normal_message
from looplab.scripted.forms import words_in
from looplab.scripted.replies import Json
from looplab.text import count

FAULTS = {
    "cut": "The stream was cut before the reply was whole.",
    "error": "An error event broke off the reply.",
    "interrupted": "The reader was interrupted before the reply was whole.",
}


@dataclass(frozen=True)
class Row:
    """One thing that was sent, said or done."""

    who: str  # "call" for a heading; else "request", "user", "model", "api" or "code".
    kind: str
    text: str
    failed: bool = False
    again: bool = False  # Sent in an earlier call too, so shown only where two runs differ.

    @property
    def gist(self) -> tuple[str, str, str]:
        """What two runs must share. The wording of an error is free."""
        return self.who, self.kind, "" if self.failed else self.text


def conversation_rows(steps: Sequence[Call | ToolRun | Shown]) -> list[Row]:
    """Each call with what it adds to an earlier one, its reply, and what the code did next."""
    rows: list[Row] = []
    earlier: list[Call] = []
    for is_shown, group in groupby(steps, lambda step: isinstance(step, Shown)):
        if is_shown:
            rows += _shown_rows([step.value for step in group if isinstance(step, Shown)])
            continue
        for step in group:
            if isinstance(step, Call):
                rows += _call_rows(step, earlier)
                earlier.append(step)
            elif isinstance(step, ToolRun):
                rows.append(Row("code", "runs a tool", step.name))
    return rows


def run_rows(run: Run) -> list[Row]:
    """The conversation, and how the run ended."""
    ending = Row("code", "result", spelled(run.result))
    if run.stopped:
        waiting = run.stopped.cause == "not-started"
        ending = Row("code", "not written" if waiting else "stopped", run.stopped.message)
    return [*conversation_rows(run.steps), Row("call", "The end", ""), ending]


def request_rows(call: Call, number: int) -> list[Row]:
    """All that one request holds."""
    messages = call.request["messages"]
    rows = [Row("call", f"Request {number}", count(len(messages), "message")), *_settings(call)]
    for index, message in enumerate(messages):
        rows += [Row("call", "", f"messages[{index}]"), *_blocks([message])]
    return rows


def paired(left: list[Row], right: list[Row]) -> list[tuple[Row | None, Row | None]]:
    """Two runs' rows side by side, call by call, with a gap where one run has nothing."""
    (*mine, my_end), (*yours, your_end) = _by_heading(left), _by_heading(right)
    pairs: list[tuple[Row | None, Row | None]] = []
    no_call: list[Row] = []
    for a, b in [*zip_longest(mine, yours, fillvalue=no_call), (my_end, your_end)]:
        matcher = SequenceMatcher(None, [x.gist for x in a], [x.gist for x in b], autojunk=False)
        for change, a0, a1, b0, b1 in matcher.get_opcodes():
            pairs += [
                (x, y)
                for x, y in zip_longest(a[a0:a1], b[b0:b1])
                if (x and not x.again) or (y and not y.again) or (a and b and change != "equal")
            ]
    return pairs


def _by_heading(rows: list[Row]) -> list[list[Row]]:
    starts = [index for index, row in enumerate(rows) if row.who == "call"]
    return [rows[start:end] for start, end in zip_longest(starts, starts[1:])]


def _call_rows(call: Call, earlier: list[Call]) -> Iterator[Row]:
    sent = _blocks(call.request["messages"])
    repeated, source, words = _longest_repeat(sent, earlier)
    size = count(len(call.request["messages"]), "message")
    news = ", then:" if sent[repeated:] else "."
    heading = f"sends {size}: {words}{news}" if source else f"starts afresh, with {size}"
    yield Row("call", f"Call {len(earlier) + 1}", heading)
    # Settings are shown when they differ from the call that this one follows on from.
    before = source or (earlier[-1] if earlier else None)
    if not before or _settings(call) != _settings(before):
        yield from _settings(call)
    yield from (replace(row, again=index < repeated) for index, row in enumerate(sent))
    if call.refusal:
        yield Row("api", "400", call.refusal.why, failed=True)
    elif call.fault:
        yield Row("api", call.fault, FAULTS.get(call.fault, "The call failed."), failed=True)
    elif call.reply:
        yield from _reply_rows(call)
        yield Row("model", "stop_reason", str(call.reply["stop_reason"]))
    else:
        yield Row("api", "no reply", "The script has run out of replies.", failed=True)


def _longest_repeat(sent: list[Row], earlier: list[Call]) -> tuple[int, Call | None, str]:
    """How many rows repeat an earlier call, which call that is, and the words for it."""
    found: tuple[int, Call | None, str] = (0, None, "")
    for number, call in enumerate(earlier, 1):
        asked, answer = _blocks(call.request["messages"]), _reply_rows(call)
        follows = follows_on(asked, sent, failed=bool(call.fault))
        options = [(asked, f"all of call {number}")] if follows else []
        options += [(asked + answer, f"all of call {number} and its reply")] if answer else []
        for rows, words in options:
            if rows and len(rows) >= found[0] and sent[: len(rows)] == rows:
                found = (len(rows), call, words)
    return found


def _reply_rows(call: Call) -> list[Row]:
    if not call.reply or call.fault:
        return []
    return _blocks([normal_message({"role": "assistant", "content": call.reply["content"]})])


def _settings(call: Call) -> list[Row]:
    request = call.request
    settings = {
        "model": str(request.get("model", "")),
        "system": words_in(request.get("system", [])),
        "tools": ", ".join(sorted(str(tool.get("name")) for tool in request.get("tools", []))),
        "output_config": _json(request["output_config"]) if "output_config" in request else "",
    }
    return [Row("request", name, value) for name, value in settings.items() if value]


def _blocks(messages: list[Json]) -> list[Row]:
    rows = []
    for message in messages:
        who = "model" if message["role"] == "assistant" else "user"
        for block in message["content"]:
            failed = bool(block.get("is_error"))
            rows.append(Row(who, label_of(block), describe(block), failed))
    return rows


def _shown_rows(values: list[object]) -> Iterator[Row]:
    for is_text, group in groupby(values, lambda value: isinstance(value, str)):
        parts = map(str if is_text else spelled, group)
        yield Row("code", "shows", ("" if is_text else "\n").join(parts))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
