"""Play one scenario down both paths and judge it. Nothing here needs pytest."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from looplab.catalog import Chapter
from looplab.execute.honesty import borrowed_in_source
from looplab.execute.module import StudentModule
from looplab.judge.compare import first_finding
from looplab.judge.draw import Draw
from looplab.judge.requests import comparable
from looplab.judge.scenario import Scenario
from looplab.judge.stage import Stage
from looplab.runs.records import Finding, Run
from looplab.runs.verdicts import Basis
from looplab.scripted.replies import Json

Story = Callable[..., Scenario]


@dataclass(frozen=True)
class Outcome:
    """One path's run, less all that a correct program is free to choose."""

    requests: list[Json]
    result: object


@dataclass(frozen=True)
class Comparison:
    """Both runs of one scenario, and what was wrong with them, if anything."""

    title: str
    rule: str
    runner: Run
    by_hand: Run
    finding: Finding | None
    crash: Exception | None = None  # With `debug`, what the student's code raised.
    scenario: Scenario | None = None  # None if the module could not be played at all.

    @property
    def basis(self) -> Basis:
        """How much the runner had to say in the verdict."""
        if not (self.scenario and self.scenario.stated_calls):
            return "no call"
        return self.scenario.compare

    def outcomes(self) -> tuple[Outcome, Outcome]:
        """What the runner's path came to, and what the hand-written one did."""
        align = (self.scenario and self.scenario.align) or (lambda run: run)
        return _outcome(align(self.runner)), _outcome(align(self.by_hand))


def _outcome(run: Run) -> Outcome:
    sent = [call.request if call.refusal else comparable(call.request) for call in run.calls]
    return Outcome(sent, run.result)


def stories(chapter: Chapter) -> dict[str, Story]:
    """The named scenarios: those that are made from a `draw` alone."""
    return {name: each for name, each in all_stories(chapter).items() if needs(each) == ["draw"]}


def all_stories(chapter: Chapter) -> dict[str, Story]:
    """Each function in `*scripts.py` that returns a Scenario."""
    if str(chapter.root) not in sys.path:
        sys.path.insert(0, str(chapter.root))
    return {
        name: value
        for file in sorted(chapter.proof_folder.glob("*scripts.py"))
        for name, value in vars(import_module(f"{chapter.proof_package}.{file.stem}")).items()
        if inspect.isfunction(value) and value.__annotations__.get("return") is Scenario
    }


def compare_paths(
    module: StudentModule, story: Story, seed: int = 0, *, debug: bool = False, **details: object
) -> Comparison:
    """Play `story(draw, **details)` through the twin, then by hand."""
    title = title_of(story, details)
    rule = " ".join((story.__doc__ or "").split())
    off_limits = tuple(module.chapter.off_limits)
    if unfit := module.unreadable or borrowed_in_source(module.tree, off_limits):
        return Comparison(title, rule, Run(), Run(stopped=unfit), unfit)

    def play(by_hand: bool) -> tuple[Scenario, Stage]:
        # Drawn again for each path, so that neither can change the other's values.
        scenario = draw_scenario(story, seed, details)
        script = scenario.replies if by_hand else scenario.runner_replies or scenario.replies
        stage = Stage(module, script, by_hand=by_hand, seed=seed)
        stage._perform(scenario.play, debug=debug)
        return scenario, stage

    _, runner = play(by_hand=False)
    scenario, by_hand = play(by_hand=True)
    finding = first_finding(scenario, runner.run, by_hand.run)
    return Comparison(title, rule, runner.run, by_hand.run, finding, by_hand._crash, scenario)


def title_of(story: Story, details: Mapping[str, object]) -> str:
    return story.__name__.replace("_", " ") + "".join(f", {k} {v}" for k, v in details.items())


def draw_scenario(story: Story, seed: int, details: Mapping[str, object]) -> Scenario:
    return story(Draw(f"{seed} {title_of(story, details)}"), **details)


def needs(function: Story) -> list[str]:
    """The arguments that have no default."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]
