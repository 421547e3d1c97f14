"""Facts that more than one chapter states."""

from looplab.judge.scenario import Fact
from looplab.judge.transcript import quotation
from looplab.runs.records import Finding, Run
from looplab.scripted.forms import blocks_in, words_in
from looplab.scripted.replies import Json
from looplab.text import count, one_line

NO_ERROR_RESULT = "no-error-result"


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
    """The last request's error results, in order, name these causes. Any other wording is free.

    Each different cause must be named at least once.
    """

    def fact(run: Run) -> Finding | None:
        errors = _error_results(run.calls[-1].request["messages"] if run.calls else [])
        for error, cause in zip(errors, causes, strict=False):
            if cause.lower() not in (said := words_in(error["content"])).lower():
                return Finding(
                    "vague-error",
                    f"Your error result does not name the cause ({one_line(cause, 200)!r}). "
                    f"The model has only this text to go on:\n{quotation(said)}",
                )
        if untold := [cause for cause in causes if cause not in causes[: len(errors)]]:
            return Finding(
                NO_ERROR_RESULT,
                f"Your last request holds {count(len(errors), 'error result')}. It needs one that "
                f"tells the model of {untold[0]!r}.",
            )
        return None

    return fact


def _error_results(messages: list[Json]) -> list[Json]:
    """In the order of the calls that they answer."""
    results = {block["tool_use_id"]: block for block in blocks_in(messages, "tool_result")}
    answers = (results.get(call["id"], {}) for call in blocks_in(messages, "tool_use"))
    return [answer for answer in answers if answer.get("is_error")]
