"""Advice about resuming, each piece given only when the run shows that it applies."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from looplab.given.journals import SUMMARISE
from looplab.proof import Finding, Run, Stage, contrast
from looplab.scripted import Json, blocks_in, words_in

from .plays import UNKNOWN_TOOL

Diagnosis = Callable[[Run, Finding], Finding | None]

ON_RESUMING = {
    "lost-history": "A new process has only the journal. Build the history from its records.",
    "repeated-message": "The journal already holds the job. Add it only if the journal is empty.",
    "unanswered-call": "A saved call with no result breaks every resume. Answer it first.",
    "false-error": "Only a call that began and has no saved result is interrupted.",
    "unmarked-error": "This call may or may not have worked, so it is no success.",
    "vague-error": "A model that is told only of a failure will pay again. Send INTERRUPTED.",
}
REBUILT = "This history was rebuilt after a kill. Save each reply and result whole, and read it so."
CHANGES = ("dropped-reply", "dropped-thinking", "changed-reply", "wrong-tool-result")


def advised(finding: Finding, advice: str | None) -> Finding | None:
    return replace(finding, message=f"{finding.message}\n{advice}") if advice else None


def asked_for(run: Run) -> list[Json]:
    """The calls of tools that exist, in the replies that arrived."""
    replies = [call.reply for call in run.calls if call.reply and not call.fault]
    return [block for block in blocks_in(replies, "tool_use") if block["name"] != UNKNOWN_TOOL]


def the_same_call_again(run: Run, finding: Finding) -> Finding | None:
    """The model asked for the same thing twice, and the second call was taken for the first."""
    calls = [(call["name"], call["input"]) for call in asked_for(run)]
    ran = [(each.name, each.input) for each in run.tools]
    if finding.cause not in ("false-error", "wrong-tool-result", "tool-not-run", "wrong-tool-run"):
        return None
    skipped = next((n for n, call in enumerate(calls) if ran[n : n + 1] != [call]), None)
    if skipped is None or calls[skipped] not in calls[:skipped]:
        return None
    why = (
        "It has the name and input of an earlier call, but an id of its own, so it is a new call. "
        "Tell calls apart by their ids."
    )
    if any(each.error for each in run.tools[:skipped]):
        why = (
            "Every call must run, even if one before it has failed, and even if an earlier reply "
            "asked for the same thing. Both are true of this call."
        )
    message = f"Your code does not run {asked_for(run)[skipped]['id']}. {why}"
    return Finding("same-call-again", message)


def text_after_the_calls(run: Run, finding: Finding) -> Finding | None:
    last = run.calls[-1].reply if run.calls else None
    kinds = [block["type"] for block in last["content"]] if last else []
    if finding.cause != "too-few-calls" or "tool_use" not in kinds or kinds[-1] == "tool_use":
        return None
    return advised(finding, "That reply has a text after its tool calls. Look at every block.")


def runs_every_tool(run: Run) -> Finding | None:
    """A track's run may be shorter than the runner's, so comparing them would not show this."""
    if left := asked_for(run)[len(run.tools) :]:
        why = "The last reply's tools do run, even at the cap. That holds in a track too."
        return Finding("tool-not-run", f"Your code does not run {left[0]['id']}. {why}")
    return None


def check_interruptions(stage: Stage) -> None:
    """A result that tells of an interruption does so in the module's own INTERRUPTED."""
    due = getattr(stage.student, "INTERRUPTED", None)
    messages = [each for request in stage.model.requests for each in request["messages"]]
    for result in blocks_in(messages, "tool_result"):
        said = words_in(result["content"])
        if isinstance(due, str) and said != due and "interrupted" in said.lower():
            rule = "The content of an interrupted call's result is INTERRUPTED, and nothing else."
            stage.stop("vague-error", f"{rule}\n{contrast(due, said, 'Its content')}")


def compacts_unasked(run: Run, _: Finding) -> Finding | None:
    for number, call in enumerate(run.calls, 1):
        if SUMMARISE in str(call.body.get("messages")):
            message = "Your code asks for a summary, and this run has no `compact_at`."
            return Finding("compacts-early", message, number, run.line_of(call))
    return None


def on_resuming(job: str, kills: Collection[str]) -> Diagnosis:
    def diagnose(run: Run, finding: Finding) -> Finding | None:
        sent = run.calls[finding.call - 1].request["messages"] if finding.call else []
        named = [
            f"inside tool {number}" in kills
            for number, call in enumerate(asked_for(run), 1)
            if call["id"] in finding.message
        ]
        errors = [x for x in blocks_in(sent, "tool_result") if x["tool_use_id"] in finding.message]
        shows = {
            "repeated-message": [block["text"] for block in blocks_in(sent, "text")].count(job) > 1,
            "false-error": any("interrupt" in words_in(x["content"]).lower() for x in errors),
            "unmarked-error": any(named),
            "vague-error": "('interrupted')" in finding.message,
        }
        if finding.cause in CHANGES and any(named):
            return None
        if finding.cause in CHANGES or (finding.cause == "unmarked-error" and not any(named)):
            return advised(finding, REBUILT)
        return advised(finding, ON_RESUMING.get(finding.cause, "") * shows.get(finding.cause, True))

    return diagnose


def wrong_at(advice: Mapping[str, str]) -> Diagnosis:
    """Advice for each field of an Ending, given only if it is the field that is wrong."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        where = finding.message.partition("\n")[0] if finding.cause == "wrong-result" else ""
        return advised(finding, next((advice[field] for field in advice if field in where), None))

    return diagnose
