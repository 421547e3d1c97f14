"""What a run must leave behind it: the caller's own `history`, and the reply in its report."""

from collections.abc import Iterable
from typing import Any

from looplab.given.budgets import Report
from looplab.proof import Stage

PAUSES = ("pause_turn", "compaction")


def check_history(stage: Stage, history: list[Any], report: Report) -> None:
    """It holds what was last sent. After a limit, it holds the last reply and its results too."""
    if not (stage.run.calls and (last := stage.run.calls[-1]).reply):
        return
    blocks, reason = last.reply["content"], last.reply["stop_reason"]
    results = [{"type": "tool_result"} for block in blocks if block["type"] == "tool_use"]
    goes_on = reason in PAUSES or (reason == "tool_use" and bool(results))
    if goes_on == (report.reply is not None):
        return  # The report itself is wrong, which says more.
    sent, kept = outline(last.request["messages"]), outline(history)
    after = outline(
        [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    )
    if kept[: len(sent)] != sent:
        stage.stop(
            "history-not-kept",
            "After the run, the caller's `history` is not what your last request held. Add to the "
            "list that you were given, and not to a copy. Take nothing out of it.",
        )
    if not goes_on and (kept != sent or history[-1]["role"] != sent[-1][0]):
        message = "Your code adds the reply that ends the turn to `history`. Leave it out."
        stage.stop("kept-last-reply", message)
    if goes_on and kept != sent + after:
        lacks = "the paused reply" if reason in PAUSES else "the last reply and all its results"
        stage.stop(
            "history-unfit",
            f"A limit ended the run, and `history` does not end with {lacks}. You have paid for "
            "that reply. A limit stops only the next call. Add to the list that you were given, "
            "and not to a copy.",
        )
    kinds = [block.type for block in report.reply.content] if report.reply else None
    if report.reply and (report.reply.stop_reason, kinds) != (reason, [x["type"] for x in blocks]):
        stage.stop("wrong-reply", "The report's `reply` is not the whole reply that ended the run.")


def outline(messages: Iterable[Any]) -> list[tuple[str, str]]:
    """The role and the type of each block, whether it is a dict, an SDK object or a string."""
    return [
        (message["role"], block["type"] if isinstance(block, dict) else block.type)
        for message in messages
        for block in (
            [{"type": "text"}] if isinstance(message["content"], str) else message["content"]
        )
    ]
