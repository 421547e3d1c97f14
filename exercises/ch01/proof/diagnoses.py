"""Read a run of chapter 1 for the mistake behind a failure. Each says only what the run shows."""

from dataclasses import replace
from functools import partial

from looplab.proof import Finding, Run, Scenario, one_line, plain
from looplab.scripted import words_in

from .plays import ROSE
from .talks import FAILED, NO_ANSWER
from .terminal import text_events


def adding(finding: Finding, advice: str, cause: str = "") -> Finding:
    return replace(finding, message=f"{finding.message}\n{advice}", cause=cause or finding.cause)


def each_piece_at_once(run: Run) -> Finding | None:
    """A fact: each piece of text has been shown before the next event is read."""
    for number, call in enumerate(run.calls, 1):
        shown = [each for each in run.shown if each.after == number]
        pieces, so_far = text_events(call), ""
        if "".join(str(each.value) for each in shown) != "".join(piece for _, piece in pieces):
            return None  # It is not late but wrong, and comparing it with the twin's shows how.
        for read, piece in pieces:
            so_far += piece
            if sum(len(str(each.value)) for each in shown if each.read <= read) < len(so_far):
                late = next(each for each in shown if each.read > read)
                message = (
                    f"Your code holds back the piece {one_line(piece, 30)!r}, and shows it only "
                    "after more of the reply has arrived."
                )
                return Finding("shown-late", message, number, run.line_of(late))
    return None


def sends_blank_input(run: Run, finding: Finding) -> Finding | None:
    if finding.cause not in ("empty-message", "wrong-prompt") or not finding.call:
        return None
    last = run.calls[finding.call - 1].request["messages"][-1]
    if words_in(last["content"]).strip():
        return None
    return adding(finding, "Blank input must make no call.")


def trouble_with_the_file(run: Run, finding: Finding) -> Finding | None:
    if finding.cause != "crash":
        return None
    if "FileNotFoundError" in finding.message:
        return adding(finding, "In a new conversation, the file does not exist yet.", "no-file")
    if "Unterminated string" in finding.message:
        return adding(finding, "Your code gave `json.loads` a part of a line.")
    return None


def _same_request_again(run: Run, failed: int) -> Finding:
    """Within one turn that is a retry. In the next turn, a message has gone missing."""
    line = run.line_of(run.calls[failed])
    if any(each.label == ROSE and each.call == failed for each in run.remarks):
        message = (
            f"Call {failed} failed, and the user then said the same thing again. Your request "
            "lacks one of the two. Save and send every message, even a repeat."
        )
        return Finding("dropped-repeat", message, failed + 1, line)
    message = f"Call {failed} failed, and your code made it again. Let the error rise."
    return Finding("retries", message, failed + 1, line)


def mishandles_a_failed_call(run: Run, finding: Finding) -> Finding | None:
    """For a scenario in which each turn makes one call."""
    failed = [n for n, call in enumerate(run.calls) if call.fault and call.fault != "cut"]
    failed = [n for n in failed if not run.calls[n].refusal]
    for n in failed:
        if run.calls[n + 1 : n + 2] and run.calls[n + 1].request == run.calls[n].request:
            return _same_request_again(run, n + 1)
    results = run.result if isinstance(run.result, list) else [run.result]
    if finding.cause == "wrong-result" and results.count(plain(FAILED)) < len(failed):
        instead = "raised NoAnswer" if plain(NO_ANSWER) in results else "returned"
        return adding(finding, f"A call failed, and your code {instead}. Let the API's error rise.")
    return None


DIAGNOSES = (sends_blank_input, trouble_with_the_file, mishandles_a_failed_call)
# A Scenario that is read with all of them, should it fail.
diagnosed = partial(Scenario, diagnoses=DIAGNOSES)
