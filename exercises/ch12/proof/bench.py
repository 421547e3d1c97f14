"""Stand-ins for projects and an agent, which act out a plan and watch how the harness uses them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from looplab.given import Usage
from looplab.given.agents import Json, Wallet, said
from looplab.given.trials import Trial
from looplab.proof import Stage, contrast, count, plain

STEPS = {"copy": "`copy_to`", "agent": "the agent", "judge": "`passes`"}


@dataclass(frozen=True)
class Planned:
    """What happens in one trial, and the verdict that it must get."""

    verdict: str
    fixes: bool
    says: str
    tokens: int
    raises: BaseException | None = None
    at: str = "agent"  # The step that raises.

    @property
    def steps(self) -> list[str]:
        return list(STEPS)[: list(STEPS).index(self.at) + 1] if self.raises else list(STEPS)

    @property
    def story(self) -> str:
        if not self.raises:
            return f"the agent said {self.says!r}, and `passes` gives {self.fixes}"
        cause = self.raises.__cause__
        origin = f" from an {type(cause).__name__}" if cause else ""
        return f"{STEPS[self.at]} raised {type(self.raises).__name__}{origin}"


class Bench:
    """One call of `run_trials`. Without `judged`, the harness need not judge yet.

    Each project is in the list `listed` times in a row, and its plans are shared out among those.
    """

    def __init__(
        self,
        stage: Stage,
        plans: dict[str, list[Planned]],
        tokens: float,
        *,
        judged: bool = True,
        listed: int = 1,
    ) -> None:
        self.stage, self.plans, self.tokens, self.judged = stage, plans, tokens, judged
        self.listed = listed
        self.trials = [(name, each) for name, planned in plans.items() for each in planned]
        self.due = [
            (number, step)
            for number, (_, each) in enumerate(self.trials)
            for step in each.steps
            if judged or step != "judge"
        ]
        self.folders = [each.parent for each in stage.folder.rglob("work.txt")]  # Earlier evals'.
        self.last = "the start"

    def run(self) -> list[str]:
        times = len(next(iter(self.plans.values()), [None])) // self.listed
        projects = [each for name in self.plans for each in [_Project(name, self)] * self.listed]
        before = list(projects)

        def agent(task: str, folder: Path, wallet: Wallet) -> list[Json]:
            return self._works(task, folder, wallet)

        try:
            trials = self.stage.student.run_trials(
                agent, projects, times, self.stage.folder, self.tokens
            )
        except KeyboardInterrupt:
            self._check_kept(" after Ctrl-C")
            raise
        if any(isinstance(plan.raises, KeyboardInterrupt) for _, plan in self.trials):
            self._stop("Your harness catches KeyboardInterrupt. Catch Exception, and no more.")
        self.stage.returned(trials, list)
        if projects != before:
            self._stop("Your harness changes the list of projects, which is the caller's.")
        if self.due:
            self._out_of_turn("returns")
        if len(trials) != len(self.trials):
            ran = count(len(self.trials), "trial")
            self._stop(f"Your harness ran {ran}, and returns {len(trials)}. Return every one.")
        for number, trial in enumerate(trials):
            self._check(number, self.stage.returned(trial, Trial))
        self._check_kept()
        return [trial.project for trial in trials]

    def copies(self, name: str, folder: Path) -> Path:
        plan = self._take("copy", name)
        folder = Path(folder).resolve()
        if self.stage.folder not in folder.parents:
            self._stop("A trial's folder must be a new one inside `workspace`.")
        if folder in self.folders or (folder.exists() and any(folder.iterdir())):
            self._stop("Your harness uses a folder again. It belongs to an earlier trial.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "work.txt").write_text(name, encoding="utf-8")
        self.folders.append(folder)
        _raise_if(plan, "copy")
        return folder

    def judges(self, name: str, folder: Path) -> bool:
        if not self.judged:
            return False
        plan = self._take("judge", name)
        self._check_folder(folder, "judge")
        _raise_if(plan, "judge")
        return plan.fixes

    def _works(self, task: str, folder: Path, wallet: Wallet) -> list[Json]:
        name = self.trials[self.due[0][0]][0] if self.due else ""
        plan = self._take("agent", name)
        if task != _task_of(name):
            self._stop(contrast(_task_of(name), plain(task), "The task that the agent gets"))
        self._check_folder(folder, "agent")
        if not hasattr(wallet, "spent") or wallet.spent:
            self._stop("Each trial needs a new Wallet. This one is none, or has been spent from.")
        if wallet.tokens != self.tokens:
            self._stop(contrast(self.tokens, wallet.tokens, "The size of the wallet"))
        wallet.usage = Usage(plan.tokens - 6, 1, 2, 3) if plan.tokens else Usage()
        _raise_if(plan, "agent")
        return _transcript(name, plan)

    def _take(self, step: str, name: str) -> Planned:
        if not self.due or (self.due[0][1], self.trials[self.due[0][0]][0]) != (step, name):
            self._out_of_turn(f"calls {STEPS[step]}{f' for {name}' * (step != 'agent')}")
        number, _ = self.due.pop(0)
        plan = self.trials[number][1]
        ended = plan.story if plan.raises and plan.at == step else f"{STEPS[step]} returned"
        self.last = f"{ended} in trial {number + 1}"
        return plan

    def _out_of_turn(self, did: str) -> NoReturn:
        duty = "All the trials are over."
        if self.due:
            number, step = self.due[0]
            trial = f"trial {number + 1} ({self.trials[number][0]})"
            duty = f"Your harness must call {STEPS[step]} next, for {trial}."
        if self.listed > 1:
            duty += f" Each project is in the list {self.listed} times, and none may be skipped."
        self._stop(f"After {self.last}, your code {did}. {duty}")

    def _check_kept(self, when: str = "") -> None:
        if not all((folder / "work.txt").exists() for folder in self.folders):
            self._stop(f"Your harness removes a trial's files{when}. Leave them, to be looked at.")

    def _check_folder(self, folder: object, step: str) -> None:
        if not isinstance(folder, Path) or folder.resolve() != self.folders[-1]:
            self._stop(f"Pass {STEPS[step]} the Path of the copy that was made for this trial.")

    def _check(self, number: int, trial: Trial) -> None:
        name, plan = self.trials[number]
        stated = {
            "project": name,
            "verdict": plan.verdict if self.judged else trial.verdict,
            "tokens": plan.tokens if "agent" in plan.steps else 0,
            "transcript": _transcript(name, plan) if "judge" in plan.steps else [],
        }
        where = f"In trial {number + 1}, {plan.story}."
        if self.judged and not 0 < plan.tokens < self.tokens:
            where = f"{where} It had spent {plan.tokens} tokens of {self.tokens}."
        for field, want in stated.items():
            if (got := plain(getattr(trial, field))) != want:
                self._stop(f"{where} {contrast(want, got, f'Its `{field}`')}")
        if not plan.raises and trial.note:
            self._stop(f"{where} Nothing was raised, so its `note` must be empty: {trial.note!r}.")
        if plan.raises and not _holds(str(trial.note), plan.raises):
            self._stop(f"{where} Its `note` must hold the whole message, {str(plan.raises)!r}.")

    def _stop(self, message: str) -> NoReturn:
        self.stage.stop("wrong-trial", message)


class _Project:
    def __init__(self, name: str, bench: Bench) -> None:
        self.name, self.task, self._bench = name, _task_of(name), bench

    def copy_to(self, folder: Path) -> Path:
        return self._bench.copies(self.name, folder)

    def passes(self, folder: Path, seconds: float = 10) -> bool:
        return self._bench.judges(self.name, folder)


def _task_of(name: str) -> str:
    return f"Fix {name}.py."


def _transcript(name: str, plan: Planned) -> list[Json]:
    answer = {"role": "assistant", "content": [{"type": "text", "text": plan.says}]}
    return [said(_task_of(name)), answer, said("Are you sure?"), answer] if plan.says else []


def _holds(note: str, error: BaseException) -> bool:
    return repr(error) in note or all(line in note for line in str(error).splitlines())


def _raise_if(plan: Planned, step: str) -> None:
    if plan.raises and plan.at == step:
        raise plan.raises
