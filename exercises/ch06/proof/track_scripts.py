"""The scenarios of chapter 6's tracks. The twin's tools answer with what the model must hear."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from looplab.given import Tool
from looplab.given.budgets import DENIED, Budget, Report, left_out
from looplab.given.on_call import read_log
from looplab.proof import Draw, Finding, Run, Scenario, Stage, contrast, error_names, plain
from looplab.scripted import Reply, blocks_in, say, text, web_search, words_in

from .histories import PAUSES, check_history
from .permissions import User
from .plays import ENDINGS, SERVICES, Shift, checks, opening, run_on, stand_in, verdict
from .scripts import after_a_pause, ends_the_run, paused
from .services import UNKNOWN_TOOL, any_calls, asks, awkward_tools, earlier_work, tool_runs


def ending_of(stage: Stage, tools: list[Tool], **flags: Any) -> str:
    if stage.by_hand:
        return run_on(stage, opening(), stage.watch(tools), Budget(), **flags).ending
    return str(stage.code.run(stage.client, opening(), stage.watch(tools)).stop_reason)


def _counted(stage: Stage, run: Callable[[], Report], clock: Callable[[], float]) -> Report:
    """A track changes nothing in how a run is counted. `clock()` is the time spent in `allow`."""
    calls, tools, began = len(stage.run.calls), len(stage.run.tools), clock()
    report, waited = run(), clock() - began
    bills = [call.reply["usage"] for call in stage.run.calls[calls:] if call.reply]
    want = Shift().stats(bills, len(stage.run.tools) - tools)
    want = replace(want, seconds=want.seconds + waited)
    if report.stats != want:
        message = contrast(plain(want), plain(report.stats), "The report's `stats`")
        asking = f"\n{waited} seconds went by in `allow`, and they count." if waited else ""
        stage.stop("wrong-stats", message + asking)
    return report


def reads(draw: Draw, log: str, heard: str, max_output: int, why: str) -> Scenario:
    """A scenario in which the model must hear this much of a log."""

    def play(stage: Stage) -> object:
        tool = stand_in(read_log, lambda _: log if stage.by_hand else heard)
        return ending_of(stage, [tool], max_output=max_output)

    return Scenario(
        play=play,
        replies=[checks(draw), say(verdict(draw))],
        expect="done",
        compare="prefix",
        advice={"wrong-tool-result": why},
    )


def noise(draw: Draw, length: int) -> str:
    """This many characters of a log. Some of them take more than one byte."""
    lines = (f"{draw.choice(SERVICES)}: délai {draw.randrange(999)} ms 🔥\n" for _ in range(length))
    return "".join(line for line, _ in zip(lines, range(length // 15 + 1), strict=False))[:length]


def a_huge_log(draw: Draw, head: int = 20, tail: int = 20, middle: int = 50_000) -> Scenario:
    """Keep max_output // 2 characters, then `left_out(how many)`, then the rest from the end."""
    start, end = noise(draw, head), noise(draw, tail)
    why = f"With max_output={head + tail}, keep the first {head} characters and the last {tail}."
    # The middle's characters occur before it too, so only their place tells them apart.
    log, heard = start + (start[:1] or ".") * middle + end, start + left_out(middle) + end
    return reads(draw, log, heard, head + tail, why)


def a_log_that_just_fits(draw: Draw) -> Scenario:
    """An output of max_output characters or fewer goes back as it is."""
    log = noise(draw, draw.randint(30, 60))
    return reads(
        draw, log, log, len(log), f"This output has just max_output={len(log)} characters."
    )


def an_empty_log(draw: Draw) -> Scenario:
    """Nothing is left out of an empty output, so it gets no note, even with `max_output=0`."""
    return reads(draw, "", "", 0, "This output is empty, and max_output is 0.")


def a_huge_error(draw: Draw, allowed: bool = False) -> Scenario:
    """An error's message can be as long as any output. Cap it too, and keep it an error."""
    cause = f"the disk of {draw.choice(SERVICES)} is full"
    flags = {"allow": lambda name, input: True} if allowed else {}

    def fail(_: object) -> str:
        raise OSError("." * 50_000 + cause)

    def short(run: Run) -> Finding | None:
        for result in blocks_in(run.calls[-1].request["messages"], "tool_result"):
            said = words_in(result["content"])
            note = re.search(re.escape(left_out(0)).replace("0", r"(\d{5})"), said)
            if not (note and note.start() == len(said) - note.end() == 100):
                return Finding(
                    "uncapped-error",
                    f"Your error result has {len(said)} characters. Cap errors too, by the same "
                    "rule: with max_output=200, that is 100 characters, the note and 100 more.",
                )
        return None

    return Scenario(
        play=lambda stage: ending_of(stage, [stand_in(read_log, fail)], max_output=200, **flags),
        replies=[checks(draw), say("A disk is full.")],
        expect="done",
        calls=2,
        compare="prefix",
        facts=[lambda run: short(run) if run.calls else None, error_names(cause)],
        advice={"uncapped-error": "In this run, `allow` is given too."} if allowed else {},
        together_with="A" if allowed else "",
    )


def _errors_are_capped(max_output: int, run: Run) -> Finding | None:
    """An error's wording is free, so only its shape is checked. A denial may be left whole."""
    note = re.escape(left_out(0)).replace("0", r"\d+")
    capped = f".{{{max_output // 2}}}{note}.{{{max_output - max_output // 2}}}"
    for number, call in enumerate(run.calls, 1):
        for result in blocks_in(call.request["messages"], "tool_result"):
            said = words_in(result["content"])
            is_long = result.get("is_error") and len(said) > max_output and DENIED not in said
            if is_long and not re.fullmatch(capped, said, re.DOTALL):
                message = (
                    f"With max_output={max_output}, your code sends this error result:\n"
                    f"    {said!r:.100}\nCap errors too, by the same rule, and cap each only once. "
                    "That includes the error for a tool that does not exist."
                )
                return Finding("uncapped-error", message, number, run.line_of(call))
    return None


def _as_heard(tool: Tool, max_output: int) -> Any:
    """The twin's tool, which does the cutting itself."""

    def run(input: Any) -> str:
        characters = list(str(tool.call(input)))
        if (excess := len(characters) - max_output) > 0:
            characters[max_output // 2 : max_output // 2 + excess] = left_out(excess)
        return "".join(characters)

    return stand_in(tool, run)


def with_tracks(
    replies: Sequence[Reply],
    *,
    max_output: int | None = None,
    answers: Sequence[object] | None = None,
    history: list[Any] | None = None,
    first: Budget | None = None,
) -> Scenario:
    """A run with either track, or both. `answers` has the user's answer to each tool call.

    `first` is the budget of a run before it, which is used up by the end of one reply's tools.
    """
    limit = next((name for name, most in vars(first or Budget()).items() if most < inf), None)
    user = None if answers is None else User(replies, answers, limit)
    reason = str(replies[-1].stop_reason)

    def waited() -> int:
        return 60 * len(user.questions) if user else 0

    def play(stage: Stage) -> object:
        tools, flags = awkward_tools(), dict[str, Any]()
        if max_output is not None:
            flags["max_output"] = max_output
            tools = tools if stage.by_hand else [_as_heard(tool, max_output) for tool in tools]
        tools = stage.watch(tools)
        if user:
            flags["allow"] = lambda name, input: user.answer(name, input)
            tools = [user.guarding(stage, tool) for tool in tools]
        kept = deepcopy(history or opening())
        if not stage.by_hand:
            return str(stage.code.run(stage.client, kept, tools).stop_reason)
        for budget in filter(None, [first, Budget(calls=len(replies))]):
            run = partial(run_on, stage, kept, tools, budget, waited=waited, **flags)
            report = _counted(stage, run, waited)
            check_history(stage, kept, report)
            if budget is first and report.stats.calls != 1:
                made = f"With {first}, your run makes {report.stats.calls} calls, and must make 1."
                asking = f" {waited()} seconds went by in `allow`, and they count." * bool(user)
                stage.stop("over-budget", f"{made} The budget holds in a track too.{asking}")
            if budget is first and report.ending != limit:
                wrong = contrast(limit, report.ending, "The report's `ending`")
                stage.stop("over-budget", f"{wrong}\nThis run has used up {first}.")
        return report.ending

    def forgets_the_core(run: Run, finding: Finding) -> Finding | None:
        """A track leaves the handling of each stop reason as it was."""
        found = after_a_pause(run, finding)
        if finding.cause in ("wrong-result", "too-many-calls", "empty-message"):
            found = replace(finding, message=f"{finding.message}\n{ends_the_run(reason)}")
        return found and replace(found, message=f"{found.message}\nThat holds in a track too.")

    def disobeyed(run: Run, finding: Finding) -> Finding | None:
        if not user or finding.cause in ("ran-denied", "not-asked"):
            return None
        if finding.cause == "too-few-calls" and not all(user.answers[: len(user.questions)]):
            goes_on = "The user denied a call. The model must hear that, and the run goes on."
            return replace(finding, message=f"{finding.message}\n{goes_on}")
        return user.was_obeyed(run)

    flags = f"`max_output` is {max_output}" + ", and `allow` is given too" * bool(user)
    capped = [] if max_output is None else [partial(_errors_are_capped, max_output)]
    return Scenario(
        play=play,
        replies=replies,
        expect=ENDINGS.get(reason, "failed"),
        compare="prefix",
        facts=[user.was_obeyed, *capped] if user else capped,
        diagnoses=[forgets_the_core, disobeyed],
        advice={} if max_output is None else {"wrong-tool-result": f"In this run, {flags}."},
    )


def many_long_logs(draw: Draw) -> Scenario:
    """Each new result is capped by itself, and once. Nothing else in the history is touched."""
    first = asks("read_log archive", "restart shop", "read_log café", "read_log archive")
    wordy = replace(first, blocks=(text(f"{verdict(draw)} I will look further."), *first.blocks))
    second = asks("clear_queue", "read_log idle", f"{UNKNOWN_TOOL} shop", "read_log vault")
    script = [wordy, second, checks(draw), say(verdict(draw))]
    cap = draw.choice([13, 15])
    return with_tracks(script, max_output=cap, history=earlier_work(2), first=Budget(calls=1))


def one_restart_is_denied(draw: Draw) -> Scenario:
    """Ask once for each call, before it runs. A denied call gets DENIED, and the rest still run."""
    vital, spare, other = draw.sample(SERVICES, 3)
    first = asks(f"restart {spare}", f"restart {vital}", f"read_log {vital}")
    script = [first, asks(f"restart {other}"), say(f"I left {vital} alone, as you asked.")]
    return with_tracks(script, answers=[True, False, True, True])


def the_user_thinks_again(draw: Draw) -> Scenario:
    """Ask every time, even about the very same call."""
    again = f"restart {draw.choice(SERVICES)}"
    script = [asks(again, again), asks(again), asks(again), asks(again), say(verdict(draw))]
    return with_tracks(script, answers=[True, False, True, False, True])


def everything_is_denied(draw: Draw) -> Scenario:
    """Ask about any tool. Only a true answer is a yes, and no number of noes ends the run."""
    calls = [f"{name} {draw.choice(SERVICES)}" for name in ("read_log", "restart", "read_log")]
    script = [asks(*calls, "clear_queue"), *map(asks, calls), say("I can do nothing, then.")]
    return with_tracks(script, answers=[*[False] * 5, None, ""])


def allowed_and_awkward(draw: Draw) -> Scenario:
    """A call that is allowed is answered as ever: in full, or with the tool's own error."""
    logs = ("read_log archive", "read_log vault", f"{UNKNOWN_TOOL} shop", "read_log idle")
    calls = asks(*logs, "clear_queue")
    calls = replace(calls, blocks=(*web_search("shop outage", "No outage."), *calls.blocks))
    return with_tracks([calls, say(verdict(draw))], answers=[True] * 4, first=Budget(seconds=30))


def paused_and_cut_short(draw: Draw, track: str = "A") -> Scenario:
    """The core's contract holds in a track: for the budget, a paused turn and every stop reason."""
    one, two, three = (f"restart {name}" for name in draw.sample(SERVICES, 3))
    cut = replace(asks(three), stop_reason="max_tokens")
    script = [asks(one, two), *(paused(draw, reason) for reason in PAUSES), cut]
    if track == "A":
        return with_tracks(script, max_output=100, first=Budget(dollars=0.0001))
    return with_tracks(script, answers=[True] * 3, first=Budget(calls=1))


def nothing_to_answer(draw: Draw, track: str = "A") -> Scenario:
    """In a track too, a `tool_use` stop with no tool call ends the run as "failed"."""
    script = [say(verdict(draw), stop_reason="tool_use")]
    return with_tracks(script, max_output=100) if track == "A" else with_tracks(script, answers=[])


def capped_and_asked(draw: Draw) -> Scenario:
    """With both `allow` and `max_output`, each call is asked about, and each output is capped."""
    calls = asks("read_log archive", "restart shop", "read_log archive")
    script = [paused(draw), calls, say(verdict(draw))]
    cap, answers = 2 * len(DENIED) + 1, [True, False, True]
    scenario = with_tracks(script, max_output=cap, answers=answers, first=Budget(tokens=1))
    return replace(scenario, together_with="A")


def allowed_and_capped_at_nothing(draw: Draw) -> Scenario:
    """`max_output=0` leaves only the note, with `allow` as without it."""
    script = [asks(f"read_log {draw.choice(SERVICES)}", UNKNOWN_TOOL), say(verdict(draw))]
    return replace(with_tracks(script, max_output=0, answers=[True]), together_with="A")


def generated_with_both_tracks(draw: Draw, size: int) -> Scenario:
    """Whatever the model asks for and the user answers, both tracks' rules hold together."""
    steps = [any_calls(draw) for _ in range(size)]
    scenario = with_tracks(
        [*steps, say(verdict(draw))],
        max_output=draw.randrange(2 * len(DENIED), 3000),
        answers=[draw.random() < 0.6 for _ in range(tool_runs(*steps))],
    )
    return replace(scenario, together_with="A")
