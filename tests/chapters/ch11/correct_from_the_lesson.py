"""Two passes over the records, and one long `turn`, as the lesson and the hints lead to."""

import copy
import dataclasses

from anthropic import APIError
from anthropic.lib.tools import ToolError

from looplab.given import agents, text_of, tool_result
from looplab.given.agents import Outcome, error_result, said
from looplab.given.journals import SUMMARISE
from looplab.given.streams import StreamCut


def history_of(records):
    filled, at = [], 0
    while at < len(records):
        record = records[at]
        filled.append(record)
        at += 1
        for call in [block for block in record["content"] if block["type"] == "tool_use"]:
            if at < len(records) and records[at]["content"][0].get("tool_use_id") == call["id"]:
                filled.append(records[at])
                at += 1
            else:
                gap = error_result(call["id"], agents.INTERRUPTED)
                filled.append({"role": "user", "content": [gap]})
    history = []
    for record in filled:
        if history and history[-1]["role"] == record["role"]:
            history[-1]["content"].extend(record["content"])
        else:
            history.append(copy.deepcopy(record))
    return history


def turn(parts, words=""):
    try:
        if words and not words.isspace():
            parts.journal.append(said(words))
        history = history_of(parts.journal.read())
        if not history or history[-1]["role"] == "assistant":
            return Outcome("done")
        while True:
            parts.prepare(parts)
            if parts.wallet.is_empty():
                return Outcome("budget")
            reply = parts.ask(history_of(parts.journal.read()), parts.tools, parts.show)
            parts.wallet.charge(reply)
            why = reply.stop_reason
            calls = [each for each in reply.content if each.type == why == "tool_use"]
            if not calls and why not in ("pause_turn", "max_tokens", "end_turn"):
                return Outcome("stopped", text_of(reply))
            kept = []
            for block in reply.content:
                blank = block.type == "text" and block.text.strip() == ""
                if not blank and (calls or block.type != "tool_use"):
                    kept.append(block.to_dict())
            if {block["type"] for block in kept} - {"thinking", "redacted_thinking"}:
                parts.journal.append({"role": "assistant", "content": kept})
            if why == "end_turn":
                return Outcome("done", text_of(reply))
            if why == "max_tokens":
                parts.journal.append(said(agents.CARRY_ON))
            for call in calls:
                if parts.allow(call.name, call.input):
                    result = tool_result(call.id, call.name, call.input, parts.tools)
                else:
                    result = error_result(call.id, agents.DENIED)
                parts.journal.append({"role": "user", "content": [result]})
    except KeyboardInterrupt:
        return Outcome("interrupted")
    except (StreamCut, APIError) as error:
        return Outcome("error", str(error))


def compact(parts, count, limit):
    history = history_of(parts.journal.read())
    too_long = count(history, parts.tools) > limit
    if too_long and len(history) > 2 and len(history) % 2 and not parts.wallet.is_empty():
        reply = parts.ask(history + [said(SUMMARISE)], parts.tools, lambda event: None)
        parts.wallet.charge(reply)
        if reply.stop_reason != "end_turn" or not text_of(reply).strip():
            return
        for message in history[::2]:
            for block in message["content"]:
                if block.get("text", agents.CARRY_ON) != agents.CARRY_ON:
                    request = block["text"]
        parts.journal.replace([agents.summarised(text_of(reply), request)])


def delegate(parts, task, names):
    tools = [tool for tool in parts.tools if tool.name in set(names) - {"delegate"}]
    outcome = turn(dataclasses.replace(parts, tools=tools, journal=agents.MemoryJournal()), task)
    if outcome.ending == "done":
        return outcome.text
    raise KeyboardInterrupt() if outcome.ending == "interrupted" else ToolError(outcome.ending)
