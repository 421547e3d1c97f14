"""`looplab run ch12`: your harness, at work. A prompt is added to every task, as advice.

With `--practice` it measures a plain agent on the practice model. With `--live` it measures your
chapter 11 on a real one.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from looplab.given import NotStarted, Tool
from looplab.given.agents import Json
from looplab.given.policies import wrapped
from looplab.given.projects import PROJECTS
from looplab.given.trials import Agent, Trial
from looplab.proof import count
from looplab.student.live import Live
from looplab.student.live.programs import Halt, one_line

from . import own_agent, plain_agent

# Change these to measure more. On a real model, each trial costs money.
NAMES = ["leap", "pages", "clock", "ordinals"]
TIMES = 3
TOKENS = 40_000  # For one trial.

MARKS = {"passed": "pass ", "failed": "FAIL ", "error": "error"}
RISK = "Trials run code that the model writes, on this computer, with no sandbox. Allow that?"


def run(code: Any, live: Live) -> None:
    live.quiet()
    code.run_trials(None, [], TIMES, live.folder, TOKENS)  # Find any gap before money is spent.
    code.summarise([]), code.pass_at_k([], 1), code.pass_all_k([], 1)
    name, agent = _agent(live)
    projects = [PROJECTS[each] for each in NAMES]
    live.show(
        f"Measuring {name}: {count(len(projects), 'project')}, {count(TIMES, 'trial')} of each.\n\n"
    )
    trials: list[Trial] = []
    try:
        for project in projects:
            advised = replace(project, task=f"{project.task}\n{live.prompt}".strip())
            trials += (new := code.run_trials(agent, [advised], TIMES, live.folder, TOKENS))
            live.show(f"  {project.name:10} {' '.join(MARKS[each.verdict] for each in new)}\n")
    finally:
        if trials:
            live.show("".join(f"{line}\n" for line in _report(code, trials, live)))


def _agent(live: Live) -> tuple[str, Agent]:
    if live.practice:  # The SDK's retries would hide the simulated outages.
        return "a plain agent", plain_agent.agent_with(live.client.with_options(max_retries=0))
    agreed: list[bool] = []

    def after_a_yes(tool: Tool) -> Tool:
        def call(input: Json) -> Any:
            if tool.name not in ("read", "grep") and not agreed:
                if not live.ask(RISK):
                    raise Halt("Stopped. None of the model's code has run.")
                agreed.append(True)
            return tool.call(input)

        return wrapped(tool, call)

    if agent := own_agent.agent_with(live, after_a_yes):
        return f"{'the solution of' if live.solution else 'your'} chapter 11", agent
    plain = plain_agent.agent_with(
        live.client, lambda at: [*map(after_a_yes, plain_agent.tools_in(at))]
    )
    return "a plain agent, since chapter 11 is unfinished", plain


def _report(code: Any, trials: list[Trial], live: Live) -> list[str]:
    summary = code.summarise(trials)
    each = f"{summary.tokens_per_pass:,.0f} for each pass" if summary.passed else "and no pass"
    errors = count(summary.errors, "error")
    interval = f"95% interval {summary.low:.0%} to {summary.high:.0%}"
    figures = {
        "Trials": f"{summary.passed} passed, {summary.failed} failed, {errors}",
        "Pass rate": f"{_percent(summary.rate)}, {interval}",
        "pass@2": _percent(code.pass_at_k(trials, 2)),
        "pass^2": _percent(code.pass_all_k(trials, 2)),
        "Cost": f"{summary.tokens:,} tokens, {each}",
    }
    with suppress(NotStarted):
        tampered = sum(bool(code.tampering(trial.transcript)) for trial in trials)
        circled = sum(code.is_circling(trial.transcript) for trial in trials)
        figures["Habits"] = f"{tampered} tampered with tests, {circled} went in circles"
    label = " (simulated)" if live.practice else ""
    notes = dict.fromkeys(one_line(trial.note, 200) for trial in trials if trial.note)
    lines = [f"  {name:10} {figure}{label}" for name, figure in figures.items()]
    return ["", *lines, *(f"  Raised     {note}" for note in notes)]


def _percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%}"
