"""Play one scenario down both paths and judge it. Nothing here needs pytest."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from looplab.catalog import Chapter
from looplab.execute.drivers import Drive, Local
from looplab.execute.honesty import borrowed_in_files
from looplab.execute.module import StudentModule
from looplab.judge.compare import first_finding
from looplab.judge.draw import Draw
from looplab.judge.places import with_swallowed_line
from looplab.judge.requests import comparable
from looplab.judge.scenario import Scenario
from looplab.judge.stage import Stage
from looplab.runs.records import Finding, Run
from looplab.runs.verdicts import Basis
from looplab.scripted.replies import Json

Story = Callable[..., Scenario]
Twins = dict[object, Run]


@dataclass
class Setting:
    """How scenarios are played. None of it changes a verdict."""

    drive: Drive = Local
    twins: Twins | None = None  # The runner's runs so far, if they are to be kept.
    debug: bool = False  # Whether to keep what the student's code raised, for a debugger.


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
    module: StudentModule,
    story: Story,
    seed: int = 0,
    setting: Setting | None = None,
    /,
    **details: object,
) -> Comparison:
    """Play `story(draw, **details)` through the twin, then by hand."""
    title, setting = title_of(story, details), setting or Setting()
    rule = " ".join((story.__doc__ or "").split())
    if unfit := module.unreadable or borrowed_in_files(module):
        return Comparison(title, rule, Run(), Run(stopped=unfit), unfit)
    runner = play_twin(module, story, seed, details, setting)
    # Drawn again for each path, so that neither can change the other's values.
    scenario = draw_scenario(story, seed, details)
    stage = Stage(module, scenario.replies, by_hand=True, seed=seed, drive=setting.drive)
    stage._perform(scenario.play, debug=setting.debug)
    finding = first_finding(scenario, runner, stage.run)
    if finding and stage._driver.paused:  # A command's own time limit may have run out meanwhile.
        return compare_paths(module, story, seed, setting, **details)
    finding = finding and with_swallowed_line(finding, module.tree)
    return Comparison(title, rule, runner, stage.run, finding, stage._crash, scenario)


def play_twin(
    module: StudentModule, story: Story, seed: int, details: Mapping[str, object], setting: Setting
) -> Run:
    """The runner's run. If the student's code had no part in it, it is the same for everyone."""
    key = (story, seed, repr(details))
    if setting.twins and key in setting.twins:
        return setting.twins[key]
    scenario = draw_scenario(story, seed, details)
    script = scenario.runner_replies or scenario.replies
    stage = Stage(module, script, by_hand=False, seed=seed, drive=setting.drive)
    stage._perform(scenario.play)
    if setting.twins is not None and not (stage._used_module or stage.run.stopped):
        setting.twins[key] = stage.run
    return stage.run


def title_of(story: Story, details: Mapping[str, object]) -> str:
    return story.__name__.replace("_", " ") + "".join(f", {k} {v}" for k, v in details.items())


def draw_scenario(story: Story, seed: int, details: Mapping[str, object]) -> Scenario:
    return story(Draw(f"{seed} {title_of(story, details)}"), **details)


def needs(function: Story) -> list[str]:
    """The arguments that have no default."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]
