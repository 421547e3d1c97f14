"""Diagnoses: each names one mistake, and only if the run shows it."""

from collections.abc import Callable
from dataclasses import replace

from looplab.proof import Finding, Run
from looplab.scripted import blocks_in, words_in

Diagnosis = Callable[[Run, Finding], Finding | None]
IN_QUOTES = (
    'A return annotation can be in quotes, as in `-> "Count"`. Your `subagent` takes it as it is '
    "written, and so gets a string. `get_type_hints` turns it into the type."
)


def about(causes: str, fact: str) -> Diagnosis:
    """Adds a fact about the scenario to a finding with one of these causes."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        known = finding.cause in causes.split()
        return replace(finding, message=f"{finding.message}\n{fact}") if known else None

    return diagnose


def no_brackets(run: Run, finding: Finding) -> Finding | None:
    if "subagent() takes 0 positional arguments" not in finding.message:
        return None
    return Finding(
        "no-brackets",
        "Your code has `@subagent` where it needs `@subagent()`. `subagent` takes settings and "
        "returns the decorator, so the brackets are needed even with no setting.",
    )


def not_unwrapped(run: Run, finding: Finding) -> Finding | None:
    if "'Success' object has no attribute" not in finding.message:
        return None
    advice = "A subagent fn gives a result, not the value. `unwrap(result)` takes the value out."
    return replace(finding, message=f"{finding.message}\n{advice}")


def raw_annotation(run: Run, finding: Finding) -> Finding | None:
    if "is not fully defined" not in finding.message:
        return None
    return Finding("raw-annotation", IN_QUOTES)


# For code that defines and calls subagent fns.
IN_A_FN = [no_brackets, not_unwrapped, raw_annotation]


def bare_repair(run: Run, finding: Finding) -> Finding | None:
    for number, call in enumerate(run.calls, 1):
        if any(isinstance(each, str) for each in call.body.get("messages", [])):
            return Finding(
                "bare-repair",
                "Your history holds a bare string. `repair_message(error)` returns text, not a "
                'message: send it as {"role": "user", "content": ...}, like any other prompt.',
                number,
            )
    return None


def wrong_repair(run: Run, finding: Finding) -> Finding | None:
    """For a scenario of one query, in which every call but the first sends a repair."""
    if not finding.call or finding.cause not in ("lost-history", "repeated-message"):
        return None
    messages = run.calls[finding.call - 1].request["messages"]
    said = [words_in(each["content"]) for each in messages if each["role"] == "user"]
    if len(said) != finding.call or len(said) < 3 or said[-1] not in said[1:-1]:
        return None
    message = (
        "Your code repeats an earlier repair, though this answer has another fault. Send "
        "`repair_message(error)` for the latest error."
    )
    return replace(finding, cause="wrong-repair", message=message)


def reused_prompt(run: Run, finding: Finding) -> Finding | None:
    if not finding.call or finding.cause not in ("lost-history", "repeated-message"):
        return None
    messages = run.calls[finding.call - 1].request["messages"]
    said = [block["text"] for block in blocks_in(messages[-1:], "text")]
    if finding.call < 3 or said != [block["text"] for block in blocks_in(messages[:1], "text")]:
        return None
    advice = "Starting over would run the tools again. Add `repair_message(error)` and go on."
    return replace(finding, message=f"{finding.message}\n{advice}")


def lenient_after_a_repair(run: Run, finding: Finding) -> Finding | None:
    """For a scenario of one query, none of whose answers is valid."""
    if not isinstance(run.result, dict) or "count" not in run.result:
        return None
    taken = words_in((run.calls[-1].reply or {})["content"])
    message = (
        f"After a repair, `query` took the answer {taken}, which is not strictly a Count. "
        "Validate every attempt with `strict=True`."
    )
    return Finding("no-repair", message)


def after_a_bad_answer(flaw: str) -> Diagnosis:
    """For a scenario whose last call but one brings an answer with this flaw."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        if finding.cause != "too-few-calls" or not isinstance(run.result, dict):
            return None
        if "value" not in run.result:
            return Finding("no-repair", f"An answer had {flaw}, and `query` asked for no repair.")
        return Finding("no-repair", f"`query` took an answer with {flaw}. Validate strictly.")

    return diagnose
