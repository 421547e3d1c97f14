"""How the scenarios of chapter 3 run a round, or the whole loop, in a real repository."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from looplab.given import Tool
from looplab.given.rounds import Outcome, Progress, StepFailed
from looplab.given.shop import shop
from looplab.given.workspace import Completed, Workspace
from looplab.proof import Finding, Stage

from . import mistakes
from .jobs import EMPTY, PRICES, UNTOUCHED, Change, Job, with_check

Play = Callable[[Stage], object]


def one_round(objective: str, times: int = 1) -> Play:
    """Play `step` alone, and give back its last Progress, or what it raised."""

    def play(stage: Stage) -> object:
        tools = stage.watch(_workspace(stage, stage.folder, git=False).tools())
        return [_step(stage, tools, objective) for _ in range(times)][-1]

    return play


def each_round(*rounds: tuple[str, Sequence[Tool]]) -> Play:
    """Play `step` on each objective with its own tools, and give back all that came of them."""
    return lambda stage: [_step(stage, stage.watch(tools), wish) for wish, tools in rounds]


def _step(stage: Stage, tools: Sequence[Tool], objective: str) -> object:
    return stage.attempt(lambda: stage.code.step(stage.client, tools, objective), StepFailed)


def whole_loop(
    objective: str,
    *,
    inspect: bool = False,
    told: Mapping[int, Sequence[str]] | None = None,
    **flags: bool,
) -> Play:
    """Play the student's `ralph` over this path's `step`.

    `told` gives the rounds whose prompts must add something to the objective, and what. With
    `inspect`, the state of the repository afterwards is part of the result.
    """
    wanted = objective

    def play(stage: Stage) -> object:
        workspace = _workspace(stage, stage.folder, git=inspect or bool(flags))
        tools, begun = stage.watch(workspace.tools()), 0

        def step(objective: str) -> Progress:
            nonlocal begun
            begun += 1
            _check_prompt(stage, begun, objective, wanted, (told or {}).get(begun))
            return stage.returned(stage.code.step(stage.client, tools, objective), Progress)

        outcome = stage.returned(stage.student.ralph(step, objective, workspace, **flags), Outcome)
        if not inspect:
            return outcome
        after = workspace.run(f"git log --format=%s && git status -s && {workspace.check_command}")
        return {"outcome": outcome, "log, status and check": after.output.splitlines()}

    return play


def _check_prompt(
    stage: Stage, number: int, prompt: object, objective: str, reasons: Sequence[str] | None
) -> None:
    """Both paths get the student's prompt, so comparing them would never show a wrong one."""
    if found := mistakes.in_prompt(number, prompt, objective, reasons):
        stage.stop(found.cause, found.message)


def each_job(jobs: Sequence[Job], *, asks_model: bool) -> Play:
    """Play `ralph` on each job. With `asks_model`, the reports come through this path's `step`."""

    def play(stage: Stage) -> object:
        if not (stage.by_hand or asks_model):  # Nothing here is the runner's to do.
            return [stated(job) for job in jobs]
        return [_job(stage, job, place, asks_model) for place, job in enumerate(jobs)]

    return play


def stated(job: Job) -> object:
    """What must come of a job."""
    error = job.rounds[-1].raises
    return Stage.raised(type(error)) if error and job.status == "raises" else job.outcome


def _job(stage: Stage, job: Job, place: int, asks_model: bool) -> object:
    begun = 0

    def stop_at(found: Finding | None) -> None:
        if found:
            again = "\nThis was not the first call of `ralph`. Each call must start afresh."
            stage.stop(found.cause, found.message + (again if place else ""))

    def check() -> Completed:
        if job.check_writes:
            job.check_writes.make(real)
        return job.rounds[begun - 1].check if begun else Completed(1, "FAIL total\n")

    def step(objective: str) -> Progress:
        nonlocal begun
        if begun == len(job.rounds):
            stop_at(mistakes.in_going_on(job, objective))
        round, begun = job.rounds[begun], begun + 1
        stop_at(mistakes.in_jobs_prompt(job, begun, objective))
        if round.change:
            round.change.make(real)
        if asks_model:
            return stage.returned(stage.code.step(stage.client, [], objective), Progress)
        if round.raises:
            raise round.raises
        return Progress(done=round.done, summary=round.summary)

    flags = {flag: True for flag in ("verify", "stop_stalls") if getattr(job, flag)}
    real = _workspace(stage, stage.folder / f"job{place}", git=job.stop_stalls)
    if not job.has_tests:
        Change("has no tests", {"test_shop.py": None}).make(real)
    elif job.verify:
        tests = {UNTOUCHED: f"# Of job {place}.\n", PRICES: "tea,3\n", EMPTY: ""}
        Change("has more tests", tests).make(real)
    ralph, workspace = stage.student.ralph, with_check(real, check)
    error = job.rounds[-1].raises
    rising, words = (type(error),) if error else (), str(error)
    try:
        got = ralph(step, job.objective, workspace, **flags)
    except rising as risen:
        if job.status == "raises" and begun == len(job.rounds):
            stop_at(mistakes.in_rising(words, risen))
        got = stage.raised(*rising)
    if job.status == "failed" and got == stage.raised(StepFailed):
        message = "StepFailed rises out of `ralph`. A failed round ends the loop with an Outcome."
        stop_at(Finding("wrong-ending", message))
    if isinstance(got, Outcome) or job.status != "raises":
        stop_at(mistakes.in_outcome(job, begun, stage.returned(got, Outcome)))
    return got


def _workspace(stage: Stage, folder: Path, *, git: bool) -> Workspace:
    try:
        return shop(folder, git=git)
    except OSError as error:
        stage.stop("no-program", str(error))
