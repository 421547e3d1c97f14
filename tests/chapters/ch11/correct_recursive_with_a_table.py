"""Recursion, a table of stop reasons, and a history that is built from the end."""

from dataclasses import replace

import anthropic
from anthropic.lib.tools import ToolError

from looplab.given import agents, text_of, tool_result
from looplab.given.agents import Outcome, error_result, said
from looplab.given.journals import SUMMARISE
from looplab.given.streams import StreamCut

FOLLOWED_BY = {"pause_turn": [], "max_tokens": [said(agents.CARRY_ON)], "end_turn": []}


def history_of(records):
    history, results = [], []

    def put_first(role, blocks):
        if blocks and history and history[0]["role"] == role:
            history[0] = {"role": role, "content": blocks + history[0]["content"]}
        elif blocks:
            history.insert(0, {"role": role, "content": blocks})

    for record in reversed(records):
        if "tool_use_id" in record["content"][0]:
            results = record["content"] + results
            continue
        ids = [block["id"] for block in record["content"] if block["type"] == "tool_use"]
        gaps = [error_result(id, agents.INTERRUPTED) for id in ids[len(results) :]]
        put_first("user", results + gaps)
        put_first(record["role"], record["content"])
        results = []
    return history


def worth_keeping(block, reason):
    if block.type == "tool_use":
        return reason == "tool_use"
    return block.type != "text" or bool(block.text.strip())


def records_for(parts, reply, calls):
    kept = [each.to_dict() for each in reply.content if worth_keeping(each, reply.stop_reason)]
    if any("thinking" not in each["type"] for each in kept):
        yield {"role": "assistant", "content": kept}
    yield from FOLLOWED_BY.get(reply.stop_reason, [])
    for call in calls:
        result = error_result(call.id, agents.DENIED)
        if parts.allow(call.name, call.input):
            result = tool_result(call.id, call.name, call.input, parts.tools)
        yield {"role": "user", "content": [result]}


def go_on(parts):
    parts.prepare(parts)
    if parts.wallet.is_empty():
        return Outcome("budget")
    reply = parts.ask(history_of(parts.journal.read()), list(parts.tools), parts.show)
    parts.wallet.charge(reply)
    calls = [each for each in reply.content if each.type == reply.stop_reason == "tool_use"]
    if not (calls or reply.stop_reason in FOLLOWED_BY):
        return Outcome("stopped", text_of(reply))
    for record in records_for(parts, reply, calls):
        parts.journal.append(record)
    return Outcome("done", text_of(reply)) if reply.stop_reason == "end_turn" else go_on(parts)


def roles(parts):
    return "".join(message["role"][0] for message in history_of(parts.journal.read()))


def turn(parts, words=""):
    try:
        if words.strip():
            parts.journal.append({"role": "user", "content": [{"type": "text", "text": words}]})
        return go_on(parts) if roles(parts).endswith("u") else Outcome("done")
    except BaseException as error:
        if isinstance(error, anthropic.APIError | StreamCut):
            return Outcome("error", str(error))
        if isinstance(error, KeyboardInterrupt):
            return Outcome("interrupted")
        raise


def request_in(records):
    *earlier, last = records
    words = last["content"][-1].get("text") if last["role"] == "user" else None
    return words if words and words != agents.CARRY_ON else request_in(earlier)


def compact(parts, count, limit):
    records = parts.journal.read()
    due = roles(parts).endswith("au") and not parts.wallet.is_empty()
    if due and count(history_of(records), parts.tools) > limit:
        reply = parts.ask(history_of([*records, said(SUMMARISE)]), parts.tools, lambda _: None)
        parts.wallet.charge(reply)
        if reply.stop_reason == "end_turn" and text_of(reply).split():
            parts.journal.replace([agents.summarised(text_of(reply), request_in(records))])


def delegate(parts, task, names):
    tools = tuple(each for each in parts.tools if "delegate" != each.name in names)
    outcome = turn(replace(parts, journal=agents.MemoryJournal(), tools=tools), task)
    if outcome.ending in ("stopped", "budget", "error"):
        raise ToolError(f"Ending: {outcome.ending}")
    if outcome.ending == "interrupted":
        raise KeyboardInterrupt
    return outcome.text
