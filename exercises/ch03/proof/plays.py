"""How the scenarios of chapter 3 run a round, or the whole loop, in a real repository."""

from collections.abc import Callable, Mapping, Sequence

from looplab.given.rounds import Outcome, Progress, StepFailed
from looplab.given.shop import shop
from looplab.given.workspace import Workspace
from looplab.proof import Stage

Play = Callable[[Stage], object]


def one_round(objective: str, times: int = 1) -> Play:
    """Play `step` alone, and give back its last Progress, or what it raised."""

    def play(stage: Stage) -> object:
        tools = stage.watch(_workspace(stage, git=False).tools())
        for _ in range(times):
            progress = stage.attempt(
                lambda: stage.code.step(stage.client, tools, objective), StepFailed
            )
        return progress

    return play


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

    def play(stage: Stage) -> object:
        workspace = _workspace(stage, git=inspect or bool(flags))
        tools = stage.watch(workspace.tools())
        prompts: list[str] = []

        def step(prompt: str) -> Progress:
            prompts.append(prompt)
            _check_prompt(stage, len(prompts), prompt, objective, (told or {}).get(len(prompts)))
            return stage.returned(stage.code.step(stage.client, tools, prompt), Progress)

        outcome = stage.returned(stage.student.ralph(step, objective, workspace, **flags), Outcome)
        if not inspect:
            return outcome
        after = workspace.run(f"git log --format=%s && git status -s && {workspace.check_command}")
        return {"outcome": outcome, "log, status and check": after.output.splitlines()}

    return play


def _workspace(stage: Stage, *, git: bool) -> Workspace:
    try:
        return shop(stage.folder, git=git)
    except OSError as error:
        stage.stop("no-program", str(error))


def _check_prompt(
    stage: Stage, number: int, prompt: object, objective: str, reasons: Sequence[str] | None
) -> None:
    """Both paths get the student's prompt, so comparing them would never show a wrong one."""
    if not isinstance(prompt, str) or objective not in prompt:
        stage.stop("lost-objective", f"Round {number}'s prompt does not hold the objective.")
    if reasons is None and prompt != objective:
        stage.stop(
            "carried-over",
            f"Context has carried over: round {number} must get the objective and nothing else, "
            f"but its prompt adds {prompt.replace(objective, '')[:60]!r}.",
        )
    for reason in reasons or []:
        if reason not in prompt.replace(objective, "", 1):
            stage.stop(
                "not-told-why",
                f"Round {number} is not told why the last `done` was turned down. After the "
                f"objective, its prompt must hold {reason!r}.",
            )
