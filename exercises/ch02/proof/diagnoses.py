"""Read a run of chapter 2 for the mistake behind a failure. Each says only what the run shows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from looplab.proof import TYPE, Finding, Run, Scenario, ToolRun, one_line, plain
from looplab.scripted import Call

from .plays import COUNTS, Json

CAP = 4


def stop_of(call: Call) -> str | None:
    return call.reply["stop_reason"] if call.reply and not call.fault else None


def asked_in(call: Call) -> list[Json]:
    """The tool calls in a call's reply."""
    return [block for block in (call.reply or {}).get("content", []) if block["type"] == "tool_use"]


def _ran_after(run: Run, number: int) -> list[ToolRun]:
    return [ran for ran in run.tools if ran.after == number]


def _last_request(run: Run) -> range:
    """The numbers of the calls that were made for the teacher's last request."""
    sizes = [len(call.request["messages"]) for call in run.calls]
    starts = [n + 1 for n, size in enumerate(sizes) if not n or size <= sizes[n - 1]]
    return range(starts[-1] if starts else 1, len(sizes) + 1)


def _reported(run: Run, field: str) -> Any:
    """The outcome or the usage, whether the play gave back that alone or the whole report."""
    result = run.result if isinstance(run.result, dict) else {}
    result = result.get(field, result)
    return result if isinstance(result, dict) else {}


def _adding(finding: Finding, advice: str) -> Finding:
    return replace(finding, message=f"{finding.message}\n{advice}")


def each_call_runs_once(run: Run) -> Finding | None:
    """A fact: each call of a tool that exists runs once, when its reply stops with `tool_use`."""
    for number, call in enumerate(run.calls, 1):
        if stop_of(call) != "tool_use" or (run.stopped and number == len(run.calls)):
            continue
        offered = {tool.get("name") for tool in call.request.get("tools", [])}
        asked = [block for block in asked_in(call) if block["name"] in offered]
        wanted = [(block["name"], block["input"]) for block in asked]
        ran = [(each.name, each.input) for each in _ran_after(run, number)]
        if ran != wanted and (found := _wrong_runs(run, number, wanted, ran)):
            return found
    return None


def _wrong_runs(run: Run, number: int, wanted: list[Any], ran: list[Any]) -> Finding | None:
    if strays := [each for each in ran if each not in wanted]:
        message = f"Your code ran `{strays[0][0]}` with an input that the model did not ask it for."
        return Finding("wrong-tool-run", f"{message} Go by each call's `name` and `input`.", number)
    for each in wanted:
        if ran.count(each) > wanted.count(each):
            return Finding(
                "tool-ran-twice", f"Your code ran `{each[0]}` twice for one call.", number
            )
        if ran.count(each) < wanted.count(each):
            message = (
                f"Reply {number} asked for {len(wanted)} tool run(s), and your code made "
                f"{len(ran)}. It did not run `{each[0]}`."
            )
            if any((t.name, t.input) == each and t.after <= number for t in run.tools):
                message += " An earlier call had the same input, but every call must be run."
            return Finding("tool-not-run", message, number)
    message = "Your code runs a reply's tool calls in the wrong order. Keep the reply's order."
    return Finding("tool-order", message, number)


def tools_not_run_as_asked(run: Run, finding: Finding) -> Finding | None:
    """A result that is wrong because its tool was skipped, repeated or run out of turn."""
    symptoms = ("wrong-tool-result", "unmarked-error", "vague-error", "false-error")
    found = each_call_runs_once(run) if finding.cause in symptoms else None
    if found and finding.cause == "false-error" and found.cause == "tool-not-run":
        return None  # The error result says why the tool was not run.
    return found


def results_never_sent(run: Run, finding: Finding) -> Finding | None:
    if finding.cause != "unanswered-call" or not finding.call:
        return None
    if run.calls[finding.call - 1].request["messages"][-1]["role"] != "assistant":
        return None
    return replace(_adding(finding, "Append the results after the reply."), cause="no-results")


def stops_too_soon(run: Run, finding: Finding) -> Finding | None:
    if finding.cause != "too-few-calls" or stop_of(run.calls[-1]) != "tool_use":
        return None
    numbers = _last_request(run)
    if len(numbers) == CAP:
        return None
    call, ran = run.calls[-1], _ran_after(run, numbers[-1])
    offered = {tool.get("name") for tool in call.request.get("tools", [])}
    unknown = any(block["name"] not in offered for block in asked_in(call))
    early = f"Your loop gives up before the cap, after {len(numbers)} of its {CAP} calls."
    if not ran and not unknown:
        return _adding(finding, "That reply asks for a tool. Answer it, and call the model again.")
    if numbers[0] > 1:
        return _adding(finding, f"{early} Does it count something from before this run began?")
    if unknown or any(each.error is not None for each in ran):
        return _adding(finding, "A tool call went wrong there, and that must not end your loop.")
    if any(each.output == "ok" for each in ran):
        return _adding(finding, "The model must hear the result. Even `ok` does not end the loop.")
    if len(numbers) == 2 and [x.output for x in ran] == [x.output for x in _ran_after(run, 1)]:
        early += " The same problems came twice, but only `give_up` may stop for that."
    return _adding(finding, early)


def goes_on_too_long(run: Run, finding: Finding) -> Finding | None:
    if finding.cause != "too-many-calls" or not finding.call or finding.call < 2:
        return None
    before = run.calls[finding.call - 2]
    if stop_of(before) != "tool_use" and asked_in(before):
        return _adding(finding, "Go by stop_reason, not by whether there are tool_use blocks.")
    if stop_of(before) == "tool_use" and finding.call - _last_request(run)[0] == CAP:
        return _adding(finding, "Your loop runs past the cap.")
    return None


def wrong_outcome(run: Run, finding: Finding) -> Finding | None:
    outcome = _reported(run, "outcome")
    if finding.cause != "wrong-result" or outcome.get(TYPE) not in (
        "Accepted",
        "Question",
        "Failed",
    ):
        return None
    numbers = _last_request(run)
    ran = [each for each in run.tools if each.after in numbers]
    advice = next(_about_sheets(outcome, ran, run), None)
    advice = advice or (outcome[TYPE] != "Accepted" and _about_the_ending(outcome, ran, run))
    return _adding(finding, advice) if advice else None


def _about_sheets(outcome: Json, ran: list[ToolRun], run: Run) -> Iterator[str]:
    accepted = [each for each in ran if each.output == "ok"]
    if outcome[TYPE] != "Accepted":
        if accepted:
            yield f"The tool answered `ok` after call {accepted[-1].after}. That sheet stands."
        return
    held = outcome["worksheet"]
    if not isinstance(held, dict) or held.get(TYPE) != "Worksheet":
        yield "`Accepted` takes a Worksheet. `Worksheet.model_validate` makes one from a dict."
    sources = [x for x in run.tools if x.input.get("items") == held.get("items")]
    if not sources or (accepted and any(each is accepted[-1] for each in sources)):
        return
    source = sources[-1]
    whose = f"Your outcome holds a sheet from call {source.after}"
    if not any(each is source for each in ran):
        yield f"{whose}, which belongs to an earlier run. Keep nothing from one run to the next."
    elif source.output == "ok":
        yield f"{whose}, but the tool accepted another one later."
    else:
        answer = one_line(source.error or source.output, 40)
        yield f"{whose}, and the tool's answer to it was {answer!r}. Only exactly `ok` accepts one."


def _about_the_ending(outcome: Json, ran: list[ToolRun], run: Run) -> str | None:
    last = run.calls[-1]
    stop, blocks = stop_of(last), (last.reply or {}).get("content", [])
    words = "".join(block["text"] for block in blocks if block["type"] == "text")
    if outcome[TYPE] == "Failed":
        asks = stop == "end_turn" and words
        return "The model ended its turn with text, so that is a Question." if asks else None
    if stop == "end_turn":
        if outcome["text"] == words and words:
            return None
        if not words:
            return "The last reply has no text, so it asks nothing."
        return (
            "A Question holds the text blocks of the last reply, joined and with nothing changed."
        )
    if stop == "tool_use" and len(_last_request(run)) == CAP:
        return "The cap was reached, and that is neither a success nor a question."
    what = {"refusal": "A refusal", "max_tokens": "A reply that was cut short"}
    kind = what.get(str(stop), f"A reply whose stop_reason is {stop!r}")
    return f"{kind} is no answer, though it may hold text."


def wrong_bill(run: Run, finding: Finding) -> Finding | None:
    usage = _reported(run, "usage")
    if finding.cause != "wrong-result" or usage.get(TYPE) != "Usage":
        return None
    got = [value for key, value in usage.items() if key != TYPE]
    bills = {n: call.reply["usage"] for n, call in enumerate(run.calls, 1) if call.reply}

    def total(numbers: Any) -> Any:
        return plain([sum(bills[n].get(kind) or 0 for n in numbers) for kind in COUNTS])

    own = [n for n in _last_request(run) if n in bills]
    if got == total(own):
        return None
    if got == total(bills):
        return _adding(finding, "Your usage includes an earlier run's calls. Start each from zero.")
    for kept in (each for size in range(len(own)) for each in combinations(own, size)):
        if got == total(kept):
            lost = " and ".join(f"call {n}" for n in own if n not in kept)
            return _adding(finding, f"Your usage leaves out {lost}. Every call is paid for.")
    return None


def reads_a_sheet_too_soon(run: Run, finding: Finding) -> Finding | None:
    if finding.cause != "crash" or "for Worksheet" not in finding.message:
        return None
    return _adding(
        finding, "Bad arguments must not end the loop. Read a sheet only after its `ok`."
    )


DIAGNOSES = (
    *(tools_not_run_as_asked, results_never_sent, reads_a_sheet_too_soon),
    *(stops_too_soon, goes_on_too_long, wrong_bill, wrong_outcome),
)
# A Scenario that is read with all of them, should it fail.
diagnosed = partial(Scenario, diagnoses=DIAGNOSES)
