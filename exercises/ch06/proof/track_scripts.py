"""The scenarios of chapter 6's tracks. The twin's tools answer with what the model must hear."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from looplab.given import Tool
from looplab.given.budgets import DENIED, Budget, left_out
from looplab.given.on_call import read_log, restart
from looplab.proof import Draw, Finding, Run, Scenario, Stage, ToolRun, error_names
from looplab.scripted import blocks_in, reply, say, tool_use, words_in

from .plays import checks, opening, run_on


def stand_in(tool: Tool, call: Callable[[Any], object]) -> Any:
    """A tool with the same definition, which does something else."""
    other: Any = copy.copy(tool)
    other.call = call
    return other


def ending_of(stage: Stage, tools: list[Tool], **flags: Any) -> str:
    if stage.by_hand:
        return run_on(stage, opening(), stage.watch(tools), Budget(), **flags).ending
    return str(stage.code.run(stage.client, opening(), stage.watch(tools)).stop_reason)


def reads(draw: Draw, log: str, heard: str, max_output: int, why: str) -> Scenario:
    """A scenario in which the model must hear this much of a log."""

    def play(stage: Stage) -> object:
        tool = stand_in(read_log, lambda _: log if stage.by_hand else heard)
        return ending_of(stage, [tool], max_output=max_output)

    return Scenario(
        play=play,
        replies=[checks(draw), say("I see.")],
        expect="done",
        compare="prefix",
        advice={"wrong-tool-result": why},
    )


def noise(draw: Draw, length: int) -> str:
    return "".join(draw.choices("abcdeéfghij", k=length))


def a_huge_log(draw: Draw, head: int = 20, tail: int = 20, middle: int = 50_000) -> Scenario:
    """Keep max_output // 2 characters, then `left_out(how many)`, then the rest from the end."""
    start, end = noise(draw, head), noise(draw, tail)
    why = f"With max_output={head + tail}, keep the first {head} characters and the last {tail}."
    log, heard = start + "." * middle + end, start + left_out(middle) + end
    return reads(draw, log, heard, head + tail, why)


def a_log_that_just_fits(draw: Draw) -> Scenario:
    """An output of max_output characters or fewer goes back as it is."""
    log = noise(draw, draw.randint(30, 60))
    return reads(draw, log, log, len(log), "This output fits, so leave it alone.")


def a_huge_error(draw: Draw) -> Scenario:
    """An error's message can be as long as any output. Cap it too, and keep it an error."""
    cause = f"the {draw.word()} is full"

    def fail(_: object) -> str:
        raise OSError("." * 50_000 + cause)

    def short(run: Run) -> Finding | None:
        for call in run.calls:
            for result in blocks_in(call.request["messages"], "tool_result"):
                if (length := len(words_in(result["content"]))) > 200 + len(left_out(50_000)):
                    message = f"Your error result has {length} characters. Cap errors too."
                    return Finding("uncapped-error", message)
        return None

    return Scenario(
        play=lambda stage: ending_of(stage, [stand_in(read_log, fail)], max_output=200),
        replies=[checks(draw), say("I see.")],
        expect="done",
        compare="prefix",
        facts=[short, error_names(cause)],
    )


def one_restart_is_denied(draw: Draw) -> Scenario:
    """Ask once for each call, before it runs. A denied call gets DENIED, and the rest still run."""
    vital, spare, other = draw.words(3)
    asked = [("restart", spare), ("restart", vital), ("read_log", vital), ("restart", other)]
    calls = [tool_use(name, {"service": service}) for name, service in asked]

    def play(stage: Stage) -> object:
        questions: list[Any] = []

        def allow(name: str, input: object) -> bool:
            questions.append([name, input])
            return (name, input) != ("restart", {"service": vital})

        def guarded(input: Any) -> object:
            if stage.by_hand and ["restart", input] not in questions:
                stage.stop("not-asked", f"Your code ran restart({input}) without asking first.")
            if stage.by_hand and input["service"] == vital:
                stage.stop("ran-denied", f"Your code ran restart({input}), which was denied.")
            if input["service"] == vital:
                raise PermissionError(DENIED)
            return restart.call(input)

        ending = ending_of(stage, [read_log, stand_in(restart, guarded)], allow=allow)
        return {"ending": ending, "questions": questions}

    def less_the_denied(run: Run) -> Run:
        return replace(
            run, steps=[x for x in run.steps if not (isinstance(x, ToolRun) and x.error)]
        )

    goes_on = "A denial is a result like any other. The model hears it, and the run goes on."
    return Scenario(
        play=play,
        replies=[reply(*calls[:3]), reply(calls[3]), say("I left one of them alone.")],
        expect={"ending": "done", "questions": [[call["name"], call["input"]] for call in calls]},
        compare="prefix",
        align=less_the_denied,
        facts=[error_names("denied")],
        advice={"unanswered-call": goes_on, "too-few-calls": goes_on},
    )
