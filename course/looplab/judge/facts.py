"""Facts that more than one chapter states."""

from looplab.judge.scenario import Fact
from looplab.runs.records import Finding, Run
from looplab.scripted.forms import blocks_in, words_in
from looplab.text import one_line


def shown_in_time(run: Run) -> Finding | None:
    """Whatever is shown appears while its reply is still arriving."""
    for number, call in enumerate(run.calls, 1):
        if not call.body.get("stream"):
            message = "Your code waits for the whole reply. Ask for a stream."
            return Finding("not-streamed", message, number, run.line_of(call))
    for shown in run.shown:
        events = run.calls[shown.after - 1].events[: shown.read] if shown.after else []
        if events and events[-1]["type"] in ("message_delta", "message_stop"):
            message = "Your code shows this only once the reply has ended, not as it arrives."
            return Finding("shown-late", message, shown.after, run.line_of(shown))
    return None


def error_names(*causes: str) -> Fact:
    """The last request's error results, in order, name these causes. Any other wording is free."""

    def fact(run: Run) -> Finding | None:
        messages = run.calls[-1].request["messages"] if run.calls else []
        errors = [block for block in blocks_in(messages, "tool_result") if block.get("is_error")]
        errors.sort(key=lambda block: block["tool_use_id"])
        for error, cause in zip(errors, causes, strict=False):
            if cause.lower() not in (said := words_in(error["content"])).lower():
                return Finding(
                    "vague-error",
                    f"Your error result says {one_line(said, 60)!r}, which does not name the "
                    f"cause ({cause!r}). The model has only that text to go on.",
                )
        return None

    return fact
