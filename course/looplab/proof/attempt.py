"""One proof test while it runs: the scenarios that it plays, and the verdict that they come to."""

from dataclasses import dataclass, field, replace
from typing import NoReturn

import pytest

from looplab.catalog import Task
from looplab.execute.module import StudentModule
from looplab.judge.compare import FINAL
from looplab.judge.comparison import Comparison, Outcome, Story, compare_paths, draw_scenario
from looplab.judge.report import explanation
from looplab.runs.records import Finding, Run
from looplab.runs.values import plain
from looplab.runs.verdicts import Basis, Verdict
from looplab.text import printable


@dataclass
class Attempt:
    """What stands behind the `play` and `prove` fixtures of one test."""

    module: StudentModule
    task: Task
    seed: int
    debug: bool
    unmet: set[str]  # The chapter's tasks that have not passed so far. Its tests share the set.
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
        self.unmet.add(self.task.id)
        words = printable(report.longreprtext)
        failure = self.failure or Verdict("", self.task.id, "failed", "assertion", words)
        printed = (report.capstdout + report.capstderr)[-2000:]
        return replace(failure, test=report.nodeid, note=note, printed=printed)

    def _compare(self, story: Story, details: dict[str, object]) -> Comparison:
        self.settle()
        if unread := self.module.unread_flag(self.task):
            self._end(self._failed(unread, None))
        if self.unmet and draw_scenario(story, self.seed, details).together_with in self.unmet:
            return Comparison("", "", Run(), Run(), None)
        comparison = compare_paths(self.module, story, self.seed, debug=self.debug, **details)
        finding, scenario = comparison.finding, comparison.scenario
        self.notes += filter(None, [comparison.by_hand.note])
        if not finding:
            self.bases.append(comparison.basis)
        elif scenario and scenario.beyond_contract and finding.cause not in FINAL:
            if not self.unmet:  # Otherwise the cause may be a failure that is already told.
                self.notes.append(f"{scenario.beyond_contract} This costs no points.")
        elif not (scenario and scenario.together_with and finding.cause == "not-started"):
            failure = self._failed(finding, comparison)
            self.failure = replace(failure, story=story.__name__, details=plain(details))
            self.crash = comparison.crash
        return comparison

    def _failed(self, finding: Finding, comparison: Comparison | None) -> Verdict:
        absent = finding.cause == "missing-name" and self.task.is_track
        return Verdict(
            test="",
            task=self.task.id,
            status="not started" if absent or finding.cause == "not-started" else "failed",
            cause=finding.cause,
            explanation=explanation(self.module, self.task, finding, comparison),
            line=finding.line,
            gist=printable(finding.message),
            read=self.module.chapter.section_for(finding.cause, self.task),
        )

    def _end(self, failure: Verdict) -> NoReturn:
        self.failure = failure
        if failure.status == "not started" and self.task.is_track:
            pytest.skip(f"{self.task.label} is not started.")
        if self.crash:
            raise self.crash  # So that --pdb opens in the student's frame.
        pytest.fail(failure.explanation, pytrace=False)
