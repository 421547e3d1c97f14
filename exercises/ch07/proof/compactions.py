"""What each request of a compacted session must hold, since the twin does not compact."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from looplab.given.journals import SUMMARISE
from looplab.proof import Stage, contrast
from looplab.scripted import Call, normal_message, words_in

from .plays import UNKNOWN_TOOL

THINKING = ("thinking", "redacted_thinking")


@dataclass(frozen=True)
class Holds:
    """What one request must hold. A reply goes by its number, and summaries have none."""

    opening: str
    replies: Sequence[int]
    stripped: Collection[int] = ()  # Those that have lost their thinking.
    summarise: bool = False


def blocks_of(messages: Sequence[Any], *kinds: str) -> list[Any]:
    return [block for each in messages for block in each["content"] if block["type"] in kinds]


def check_request(
    stage: Stage, stated: Sequence[Holds], call: Call, kills: Collection[str] = ()
) -> None:
    """Stop the run if this request is not the next of those stated."""
    answered = [each for each in stage.model.calls[:-1] if not each.fault]
    if len(answered) >= len(stated) or (call.refusal and call.refusal.rule == "malformed"):
        return
    holds, messages = stated[len(answered)], call.request["messages"]
    said = [
        block["text"] for block in blocks_of([x for x in messages if x["role"] == "user"], "text")
    ]
    at = f"At call {len(stage.model.calls)}, your"
    if holds.summarise and SUMMARISE not in said:
        stage.stop(
            "not-compacted",
            f"{at} code should send SUMMARISE: the last reply's four counts add up to more than "
            "`compact_at`. Cached tokens fill the context like any others, and a reply from before "
            "a restart counts too.",
        )
    if SUMMARISE in said and not holds.summarise:
        stage.stop(
            "compacts-early",
            f"{at} code asks for a summary that is not due. The last reply must be over "
            "`compact_at`, and the history must have more than KEEP_REPLIES replies.",
        )
    if call.refusal and call.refusal.rule in ("stray-result", "unanswered-call"):
        why = f"The API would refuse this request: {call.refusal.why}"
        stage.stop("split-pair", f"{at} compaction splits a call from its result. {why}")
    if said != (due := [holds.opening, *[SUMMARISE] * holds.summarise]):
        stage.stop(
            "wrong-opening",
            f"{at} history does not open as it should. Its one user text is the job, or "
            "`reopening(job, summary)` with the journal's own job and the latest summary, which a "
            "kill must not lose.\n" + contrast(due, said, "What the user says"),
        )
    work = [each for each in answered if SUMMARISE not in str(each.request["messages"][-1])]
    replies = [normal_message(each.reply) for each in work if each.reply]
    _check_replies(stage, at, holds, replies, messages)
    _check_results(stage, at, replies, messages, kills)
    _check_errors(stage, at, answered, messages)
    first = answered[0].request if answered else call.request
    for name in sorted({*first, *call.request} - {"messages"}):
        if call.request.get(name) != first.get(name):
            message = f"{at} request's `{name}` is not that of the first call."
            stage.stop("wrong-setting", f"{message} Every request has the usual settings.")


def _check_replies(
    stage: Stage, at: str, holds: Holds, replies: Sequence[Any], messages: Sequence[Any]
) -> None:
    ids = [block["id"] for block in blocks_of(messages, "tool_use")]
    held = [
        number
        for number, each in enumerate(replies, 1)
        if any(block["id"] in ids for block in blocks_of([each], "tool_use"))
    ]
    if held != list(holds.replies):
        message = f"{at} request holds replies {held}, and should hold {list(holds.replies)}."
        stage.stop("wrong-cut", message)
    thoughts = blocks_of([replies[n - 1] for n in held if n not in holds.stripped], *THINKING)
    if len(blocks_of(messages, *THINKING)) > len(thoughts):
        stage.stop(
            "kept-thinking",
            f"{at} request has a kept reply's thinking or redacted_thinking block. What came "
            "before it has changed, so the API would refuse it.",
        )
    if blocks_of(messages, *THINKING) != thoughts:
        message = f"{at} request lacks thinking that is still valid. Strip only the kept replies."
        stage.stop("dropped-thinking", message)
    spoken = [each for each in messages if each["role"] == "assistant"]
    due, sent = _all_but_thinking([replies[n - 1] for n in held]), _all_but_thinking(spoken)
    if sent != due:
        message = f"{at} request changes more of a reply than its thinking."
        if lost := {block["type"] for block in due} - {block["type"] for block in sent}:
            message += f" It leaves out blocks that must stay: {', '.join(sorted(lost))}."
        stage.stop("changed-reply", message)


def _all_but_thinking(messages: Sequence[Any]) -> list[Any]:
    return [
        block for each in messages for block in each["content"] if block["type"] not in THINKING
    ]


def _check_results(
    stage: Stage, at: str, replies: Sequence[Any], messages: Sequence[Any], kills: Collection[str]
) -> None:
    calls = [block for block in blocks_of(replies, "tool_use") if block["name"] != UNKNOWN_TOOL]
    outputs = {
        call["id"]: ran.output
        for number, (call, ran) in enumerate(zip(calls, stage.run.tools, strict=False), 1)
        if ran.error is None and f"inside tool {number}" not in kills
    }
    whole = 'A result goes back whole, and an error keeps its "is_error".'
    for result in blocks_of(messages, "tool_result"):
        said = None if result.get("is_error") else words_in(result["content"])
        if said != outputs.get(id := result["tool_use_id"]):
            stage.stop("changed-result", f"{at} request changes the result of {id}. {whole}")


def _check_errors(stage: Stage, at: str, earlier: Sequence[Call], messages: Sequence[Any]) -> None:
    """An error's wording is free, until the model has read it."""
    sent = [message for call in earlier for message in call.request["messages"]]
    errors = [result for result in blocks_of(sent, "tool_result") if result.get("is_error")]
    read = {error["tool_use_id"]: words_in(error["content"]) for error in errors}
    for result in blocks_of(messages, "tool_result"):
        if (id := result["tool_use_id"]) in read and (said := words_in(result["content"])) != read[
            id
        ]:
            stage.stop(
                "changed-result",
                f"{at} request rewords the error result of {id}. A compaction changes no result, "
                f"and an error is a result too.\n{contrast(read[id], said, 'Its content')}",
            )
