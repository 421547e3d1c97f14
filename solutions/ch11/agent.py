"""Chapter 11: one agent.

Lesson: course/docs/chapters/11-one-agent.md
Proof:  pytest exercises/ch11
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from anthropic import APIError
from anthropic.lib.tools import ToolError
from anthropic.types import Message, ToolUseBlock

from looplab.given import Tool, text_of, tool_result
from looplab.given.agents import (
    CARRY_ON,
    DENIED,
    INTERRUPTED,
    Json,
    MemoryJournal,
    Outcome,
    Parts,
    error_result,
    said,
    summarised,
)
from looplab.given.journals import SUMMARISE
from looplab.given.streams import StreamCut

Count = Callable[[list[Json], Sequence[Tool]], int]


def history_of(records: list[Json]) -> list[Json]:
    """A journal's records as a history that can be sent. `records` is left as it was.

    A record is a message whose content is a list of blocks. A reply's results are the records that
    follow it, one each, in the order of its tool calls. They may stop early, or never begin.

    Each call with no result gets `error_result(id, INTERRUPTED)`, where its result should have
    been. Then neighbours with the same role become one message.
    """
    history: list[Json] = []
    waiting: list[str] = []  # The latest reply's calls that have no result yet.

    def add(role: str, block: Json) -> None:
        if not history or history[-1]["role"] != role:
            history.append({"role": role, "content": []})
        history[-1]["content"].append(block)

    def give_up_waiting() -> None:
        while waiting:
            add("user", error_result(waiting.pop(0), INTERRUPTED))

    for record in records:
        if record["content"][0]["type"] == "tool_result":
            waiting.pop(0)
        else:
            give_up_waiting()
        for block in record["content"]:
            add(record["role"], block)
            if block["type"] == "tool_use":
                waiting.append(block["id"])
    give_up_waiting()
    return history


def turn(parts: Parts, words: str = "") -> Outcome:
    """Take one request from the user to its end. The journal is the agent's only memory.

    Save `said(words)`, unless `words` is empty or only white space. If the history is now empty or
    ends with the model's message, return Outcome("done"). Otherwise repeat:

    1. Call `parts.prepare(parts)`. Then, if the wallet is empty, return Outcome("budget").
    2. Read the journal again, and ask the model with its history. Charge the reply at once.
    3. Go by its stop_reason:
         "tool_use", with calls   Save it. For each call in order: ask `parts.allow`, run the call
                                  or answer with the error DENIED, and save that result.
         "pause_turn"             Save it.
         "max_tokens"             Save it, and then `said(CARRY_ON)`.
         "end_turn"               Save it, and return Outcome("done", its text).
         anything else            Return Outcome("stopped", its text).

    A reply is saved without its blank text blocks, and without its tool calls unless it stopped
    for them. If that leaves nothing, or only thinking, it is not saved.

    At any step, APIError or StreamCut gives Outcome("error", str(error)), and Ctrl-C gives
    Outcome("interrupted"). Nothing else is caught. No call from an earlier turn is ever run.
    """
    try:
        if words.strip():
            parts.journal.append(said(words))
        if not _is_models_turn(history_of(parts.journal.read())):
            return Outcome("done")
        return _work(parts)
    except (APIError, StreamCut) as error:
        return Outcome("error", str(error))
    except KeyboardInterrupt:
        return Outcome("interrupted")


def compact(parts: Parts, count: Count, limit: int) -> None:
    """Track A: put a summary in the journal's place, if the next call would be too large.

    Do nothing unless the history holds a reply and ends with the user's message, the wallet is
    not empty, and `count(history, parts.tools)` is over `limit`.

    Ask once, with the same tools, the history and then `said(SUMMARISE)`. Show none of the reply,
    and charge it. If it is "end_turn" and its text is not blank, replace the journal with the one
    record `summarised(text, request)`. The request is the user's last text that is not CARRY_ON.
    """
    history = history_of(parts.journal.read())
    has_reply = any(message["role"] == "assistant" for message in history)
    if not has_reply or not _is_models_turn(history) or parts.wallet.is_empty():
        return
    if count(history, parts.tools) <= limit:
        return
    reply = parts.ask([*history, said(SUMMARISE)], parts.tools, lambda event: None)
    parts.wallet.charge(reply)
    if reply.stop_reason == "end_turn" and text_of(reply).strip():
        parts.journal.replace([summarised(text_of(reply), _latest_request(history))])


def delegate(parts: Parts, task: str, names: Sequence[str]) -> str:
    """Track B: have a subagent take one turn on `task`, and return its text.

    It has a new MemoryJournal, and those of `parts.tools` that are in `names`, but never the one
    named "delegate". Every other part is the caller's own.

    If it is interrupted, raise KeyboardInterrupt. For any other ending but "done", raise a
    ToolError whose message names the ending.
    """
    tools = [tool for tool in parts.tools if tool.name in names and tool.name != "delegate"]
    outcome = turn(replace(parts, tools=tools, journal=MemoryJournal()), task)
    if outcome.ending == "interrupted":
        raise KeyboardInterrupt
    if outcome.ending != "done":
        raise ToolError(f"The subagent did not finish: {outcome.ending}. {outcome.text}")
    return outcome.text


def _work(parts: Parts) -> Outcome:
    """The loop. It keeps nothing from one pass to the next."""
    while True:
        parts.prepare(parts)
        if parts.wallet.is_empty():
            return Outcome("budget")
        reply = parts.ask(history_of(parts.journal.read()), parts.tools, parts.show)
        parts.wallet.charge(reply)
        calls = [block for block in reply.content if block.type == "tool_use"]
        match reply.stop_reason:
            case "tool_use" if calls:
                _save(parts, reply)
                for call in calls:
                    parts.journal.append({"role": "user", "content": [_answer(parts, call)]})
            case "pause_turn":
                _save(parts, reply)
            case "max_tokens":
                _save(parts, reply)
                parts.journal.append(said(CARRY_ON))
            case "end_turn":
                _save(parts, reply)
                return Outcome("done", text_of(reply))
            case _:
                return Outcome("stopped", text_of(reply))


def _save(parts: Parts, reply: Message) -> None:
    """Save as much of a reply as the API will take back."""
    blocks = [block for block in reply.content if block.type != "text" or block.text.strip()]
    if reply.stop_reason != "tool_use":
        blocks = [block for block in blocks if block.type != "tool_use"]
    if any(block.type not in ("thinking", "redacted_thinking") for block in blocks):
        parts.journal.append({"role": "assistant", "content": [each.to_dict() for each in blocks]})


def _answer(parts: Parts, call: ToolUseBlock) -> object:
    if not parts.allow(call.name, call.input):
        return error_result(call.id, DENIED)
    return tool_result(call.id, call.name, call.input, parts.tools)


def _is_models_turn(history: list[Json]) -> bool:
    return bool(history) and history[-1]["role"] == "user"


def _latest_request(history: list[Json]) -> str:
    texts: list[str] = [
        block["text"]
        for message in history
        for block in message["content"]
        if message["role"] == "user" and block["type"] == "text" and block["text"] != CARRY_ON
    ]
    return texts[-1]
