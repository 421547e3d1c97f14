"""One proof test while it runs: the scenarios that it plays, and the verdict that they come to."""

from dataclasses import dataclass, field, replace
from typing import NoReturn

import pytest

from looplab.catalog import Task
from looplab.execute.module import StudentModule
from looplab.judge.compare import FINAL
from looplab.judge.comparison import (
    Comparison,
    Outcome,
    Setting,
    Story,
    compare_paths,
    draw_scenario,
)
from looplab.judge.report import failure
from looplab.runs.records import Run
from looplab.runs.values import plain
from looplab.runs.verdicts import Basis, Verdict
from looplab.text import printable


@dataclass
class Sitting:
    """One module taking one chapter's tests."""

    module: StudentModule
    seed: int
    setting: Setting
    unmet: set[str] = field(default_factory=set)  # The tasks that have not passed.
    hung: dict[str, Verdict] = field(default_factory=dict)  # By task.


@dataclass
class Attempt:
    """What stands behind the `play` and `prove` fixtures of one test."""

    sitting: Sitting
    task: Task
    notes: list[str] = field(default_factory=list)
    bases: list[Basis] = field(default_factory=list)
    failure: Verdict | None = None
    crash: Exception | None = None

    def prove(self, story: Story, **details: object) -> Comparison:
        comparison = self._compare(story, details)
        self.settle()
        return comparison

    def play(self, story: Story, **details: object) -> tuple[Outcome, Outcome]:
        comparison = self._compare(story, details)
        if comparison.by_hand.stopped:
            self.settle()
        return comparison.outcomes()

    def settle(self) -> None:
        """End the test, if anything was found wrong."""
        if self.failure:
            self._end(self.failure)

    def verdict(self, report: pytest.TestReport) -> Verdict:
        """A test that ends any way but by passing, by a skip or a plain assert too, has failed."""
        note = "\n".join(dict.fromkeys(self.notes))
        if report.passed:
            return Verdict(report.nodeid, self.task.id, "passed", note=note, bases=self.bases)
        self.sitting.unmet.add(self.task.id)
        words = printable(report.longreprtext)
        gist = getattr(getattr(report.longrepr, "reprcrash", None), "message", words)
        failed = self.failure or Verdict(
            "", self.task.id, "failed", "assertion", words, gist=printable(gist)
        )
        printed = (report.capstdout + report.capstderr)[-2000:]
        return replace(failed, test=report.nodeid, note=note, printed=printed)

    def _compare(self, story: Story, details: dict[str, object]) -> Comparison:
        self.settle()
        sitting, module = self.sitting, self.sitting.module
        if not self.bases and (unread := module.unread_flag(self.task)):
            self._end(failure(module, self.task, unread))
        if self.task.id in sitting.hung:  # The task is lost already, so spare everyone the wait.
            self._end(sitting.hung[self.task.id])
        other = sitting.unmet and draw_scenario(story, sitting.seed, details).together_with
        if other and other in sitting.unmet:
            return Comparison("", "", Run(), Run(), None)
        comparison = compare_paths(module, story, sitting.seed, sitting.setting, **details)
        finding, scenario = comparison.finding, comparison.scenario
        self.notes += filter(None, [comparison.by_hand.note])
        if not finding:
            self.bases.append(comparison.basis)
        elif scenario and scenario.beyond_contract and finding.cause not in FINAL:
            # After a failure, the cause of this one may be the same.
            if not any(task.isdigit() or task == self.task.id for task in sitting.unmet):
                self.notes.append(f"{scenario.beyond_contract} This costs no points.")
        elif not (scenario and scenario.together_with and finding.cause == "not-started"):
            failed = failure(module, self.task, finding, comparison)
            self.failure = replace(failed, story=story.__name__, details=plain(details))
            self.crash = comparison.crash
            if comparison.by_hand.stopped and comparison.by_hand.stopped.cause == "endless":
                sitting.hung[self.task.id] = self.failure
        return comparison

    def _end(self, failed: Verdict) -> NoReturn:
        self.failure = failed
        if failed.status == "not started" and self.task.is_track:
            pytest.skip(f"{self.task.label} is not started.")
        if self.crash:
            raise self.crash  # So that --pdb opens in the student's frame.
        pytest.fail(failed.explanation, pytrace=False)
