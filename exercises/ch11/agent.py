"""Chapter 11: one agent.

Lesson: course/docs/chapters/11-one-agent.md
Proof:  pytest exercises/ch11
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from anthropic import APIError
from anthropic.lib.tools import ToolError
from anthropic.types import Message, ToolUseBlock

from looplab.given import NotStarted, Tool, text_of, tool_result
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
    raise NotStarted("Replace this line with the body of `history_of`.")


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
    raise NotStarted("Replace this line with the body of `turn`.")


def compact(parts: Parts, count: Count, limit: int) -> None:
    """Track A: put a summary in the journal's place, if the next call would be too large.

    Do nothing unless the history holds a reply and ends with the user's message, the wallet is
    not empty, and `count(history, parts.tools)` is over `limit`.

    Ask once, with the same tools, the history and then `said(SUMMARISE)`. Show none of the reply,
    and charge it. If it is "end_turn" and its text is not blank, replace the journal with the one
    record `summarised(text, request)`. The request is the user's last text that is not CARRY_ON.
    """
    raise NotStarted("Replace this line with the body of `compact`.")


def delegate(parts: Parts, task: str, names: Sequence[str]) -> str:
    """Track B: have a subagent take one turn on `task`, and return its text.

    It has a new MemoryJournal, and those of `parts.tools` that are in `names`, but never the one
    named "delegate". Every other part is the caller's own.

    If it is interrupted, raise KeyboardInterrupt. For any other ending but "done", raise a
    ToolError whose message names the ending.
    """
    raise NotStarted("Replace this line with the body of `delegate`.")
