"""Find the earliest thing wrong with a hand-written run, since the rest follow from it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from looplab.judge.facts import NO_ERROR_RESULT, shown_in_time
from looplab.judge.requests import difference, unlike_stated
from looplab.judge.scenario import Scenario
from looplab.judge.transcript import side_by_side
from looplab.runs.records import Finding, Run
from looplab.runs.values import contrast, plain, same, spelled
from looplab.scripted import Call
from looplab.text import count

# After one of these, the rest of the run says nothing about the student's loop.
FINAL = (
    *("not-started", "import-error"),
    *("uses-runner", "uses-twin", "uses-solution", "uses-helper", "uses-network"),
)


def first_finding(scenario: Scenario, runner: Run, by_hand: Run) -> Finding | None:
    """None if the runs are equal, and the hand-written one is as the scenario states."""
    finding = next(filter(None, _findings(scenario, runner, by_hand)), None)
    if finding and finding.cause not in FINAL:
        named = (diagnose(by_hand, finding) for diagnose in scenario.diagnoses)
        if better := next(filter(None, named), None):
            return replace(
                better, call=better.call or finding.call, line=better.line or finding.line
            )
    if finding and finding.cause in scenario.advice:
        return replace(finding, message=f"{finding.message}\n{scenario.advice[finding.cause]}")
    return finding


def _findings(scenario: Scenario, runner: Run, by_hand: Run) -> Iterator[Finding | None]:
    stopped = by_hand.stopped
    if stopped and stopped.cause in FINAL:
        yield stopped
    want, got = map(scenario.align, (runner, by_hand)) if scenario.align else (runner, by_hand)
    allowed = by_hand.calls[: scenario.stated_calls]
    for number, call in enumerate(got.calls):
        place = next((n for n, each in enumerate(allowed, 1) if each is call), None)
        if place and (found := _request(scenario, number, want.calls[number:], call)):
            yield replace(found, call=place, line=by_hand.line_of(call))
    if stopped:
        if len(by_hand.calls) > scenario.stated_calls:
            yield _call_count(scenario, by_hand)
        yield stopped
    for broken in filter(None, (fact(by_hand) for fact in scenario.facts)):
        if broken.cause == NO_ERROR_RESULT:  # A run that ends early has had no chance to send one.
            yield _call_count(scenario, by_hand)
        yield broken
    yield _call_count(scenario, by_hand)
    whole = scenario.compare == "equal"
    if runner.stopped and (whole or runner.stopped.cause == "crash"):
        yield replace(runner.stopped, message=f"On the runner's path: {runner.stopped.message}")
    yield _tool_runs(want, got, whole)
    # A screen that stays empty is never late, so `shown_in_time` alone would let it pass.
    blank = shown_in_time in scenario.facts and not got.shown
    if (whole or blank) and not same(_screen(want), _screen(got)):
        yield Finding("wrong-display", contrast(_screen(want), _screen(got), "What is shown"))
    if not same(expected := plain(scenario.expect), by_hand.result):
        yield Finding("wrong-result", contrast(expected, by_hand.result, "The result"))
    ends_alike = len(want.calls) == len(got.calls) and same(runner.result, by_hand.result)
    if len(want.calls) < len(got.calls) or (whole and not ends_alike):
        message = "Your run is as the scenario states, but the runner's ends another way."
        yield Finding("paths-differ", f"{message} Have with_runner.py or scripts.py been edited?")


def _request(scenario: Scenario, number: int, runners: list[Call], call: Call) -> Finding | None:
    """What is wrong with one request. `runners` begins with the runner's matching call, if any."""
    refused = None
    if call.refusal:
        why = f"The API would refuse this request: {call.refusal.why}"
        refused = Finding(call.refusal.rule, why)
    if refused and refused.cause == "malformed":
        return refused
    if number < len(scenario.sent) and (
        stated := unlike_stated(scenario.sent[number], call.request)
    ):
        return stated
    if not runners:
        return refused
    differs = difference(runners[0].request, call.request)
    # A spoiled signature is only a symptom of what the comparison can name.
    found = differs if differs and refused and refused.cause == "changed-prefix" else refused
    found = found or differs
    if found and differs and differs.cause != "wrong-setting":
        rows = side_by_side(runners[0].request["messages"], call.request["messages"])
        return replace(found, rows=rows)
    return found


def _call_count(scenario: Scenario, run: Run) -> Finding | None:
    calls, stated = run.calls, scenario.stated_calls
    if len(calls) == stated:
        return None
    if not calls:
        return Finding("no-call", "Your code returned without calling the model.")
    made = f"Your code made {count(len(calls), 'call')}, and this scenario takes {stated}."
    if len(calls) < stated:
        why = f" It stopped after {_ending(calls[-1])}." if _reason(calls[-1]) != "end_turn" else ""
        return Finding("too-few-calls", made + why, line=run.line_of(calls[-1]))
    goes_on = stated and len(calls[stated].request["messages"]) > 1
    if goes_on and _reason(calls[stated - 1]) != "tool_use":
        made += f" It went on after {_ending(calls[stated - 1])}."
    return Finding("too-many-calls", made, stated + 1, run.line_of(calls[stated]))


def _reason(call: Call) -> str | None:
    return None if call.fault or not call.reply else call.reply["stop_reason"]


def _ending(call: Call) -> str:
    if reason := _reason(call):
        return f"a reply whose stop_reason was {reason!r}"
    return f"a call that failed ({call.fault})"


def _tool_runs(runner: Run, by_hand: Run, whole: bool) -> Finding | None:
    wanted = _inputs(runner)
    for number, (want, ran) in enumerate(zip_longest(runner.tools, by_hand.tools)):
        if ran is None:
            return _skipped(runner, by_hand) if whole else None
        if want and same(wanted[number], [ran.name, ran.input]):
            continue
        if want and whole and (skipped := _skipped(runner, by_hand)):
            return skipped
        asked = by_hand.calls[ran.after - 1 : ran.after]
        if asked and _reason(asked[0]) != "tool_use":
            cause = "ran-unfinished-call"
            message = (
                f"Your code ran `{ran.name}` for {_ending(asked[0])}. Such a call may be cut "
                "short. Run tools only when stop_reason is 'tool_use'."
            )
        elif sorted(map(spelled, wanted)) == sorted(map(spelled, _inputs(by_hand))):
            cause = "tool-order"
            message = "Your code runs the right tool calls in the wrong order. Keep the reply's."
        elif [ran.name, ran.input] in wanted[:number]:
            cause, message = "tool-ran-twice", f"Your code ran `{ran.name}` twice for one call."
        else:
            cause = "wrong-tool-run"
            message = contrast(
                wanted[number] if want else None, [ran.name, ran.input], "A tool run"
            )
        return Finding(cause, message, ran.after, by_hand.line_of(ran))
    return None


def _inputs(run: Run) -> list[list[Any]]:
    return [[ran.name, ran.input] for ran in run.tools]


def _skipped(runner: Run, by_hand: Run) -> Finding | None:
    """The first tool run that is left out, if leaving some out is all that differs."""
    wanted, left, absent = _inputs(runner), _inputs(by_hand), []
    for number, each in enumerate(wanted):
        if left and same(each, left[0]):
            left.pop(0)
        else:
            absent.append(number)
    if left or not absent:
        return None
    want = runner.tools[absent[0]]
    message = f"The runner ran `{want.name}` after call {want.after}. Your code did not."
    if wanted[absent[0]] in wanted[: absent[0]]:
        message += " An earlier call had the same input, but every call must be run."
    return Finding("tool-not-run", message, want.after)


def _screen(run: Run) -> list[Any]:
    """What was shown. Neighbouring pieces of text are joined: where text is split is free."""
    screen: list[Any] = []
    for shown in run.shown:
        if screen and isinstance(screen[-1], str) and isinstance(shown.value, str):
            screen[-1] += shown.value
        elif shown.value != "":
            screen.append(shown.value)
    return screen
