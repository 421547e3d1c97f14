"""Get a verdict for every test on a fixed list, whatever the module does to its worker."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from looplab.catalog import Chapter
from looplab.runs.verdicts import Verdict
from looplab.teaching.sandbox.launch import Lab, NotReady, Work, launch
from looplab.teaching.sandbox.messages import Survey
from looplab.teaching.sandbox.processes import Overrun

STOPPED = "stopped"  # The cause of a failure that the grader's limits brought about.


@dataclass
class Proved:
    """What is known so far about one module."""

    work: Work
    tests: Sequence[str]
    survey: Survey = field(default_factory=Survey)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    seconds: float = 0

    @property
    def left(self) -> list[str]:
        return [test for test in self.tests if test not in self.verdicts]

    def record(self, verdict: Verdict) -> None:
        """Only listed tests count, and a failure is final."""
        earlier = self.verdicts.get(verdict.test)
        if verdict.test in self.tests and (not earlier or earlier.status == "passed"):
            self.verdicts[verdict.test] = verdict

    def fail(self, tests: Sequence[str], why: str) -> None:
        for test in tests:
            self.record(_stopped(self.work.chapter, test, why))


def prove(
    lab: Lab, work: Sequence[Work], tests: Mapping[str, Sequence[str]], *, hidden: bool
) -> dict[str, Proved]:
    """By chapter. A test that takes its worker down fails, and a new worker takes the rest."""
    proved = {each.chapter.id: Proved(each, tests[each.chapter.id]) for each in work}
    second_chance = True  # For a worker that just vanishes, which may be the machine's doing.
    while waiting := [each for each in proved.values() if each.left]:
        try:
            _attempt(lab, waiting, hidden)
            why = "ended the process that was grading it"
        except Overrun as overrun:
            why, second_chance = str(overrun), False
        if (current := next((each for each in waiting if each.left), None)) and not second_chance:
            out_of_time = current.seconds >= lab.limits.chapter_seconds
            current.fail(current.left if out_of_time else current.left[:1], why)
        second_chance = False
    return proved


def _attempt(lab: Lab, waiting: Sequence[Proved], hidden: bool) -> None:
    by_id = {each.work.chapter.id: each for each in waiting}
    work = [replace(each.work, skip=[*each.work.skip, *each.verdicts]) for each in waiting]
    current, since = waiting[0], time.monotonic()
    lines = launch(lab, work, hidden=hidden)
    try:
        for line in lines:
            now = time.monotonic()
            current.seconds, since = current.seconds + now - since, now
            current = by_id.get(line.chapter, current)
            current.survey = line.survey or current.survey
            if line.verdict:
                current.record(line.verdict)
            if line.broken and current.left == list(current.tests):
                raise NotReady(f"pytest could not run the tests of {line.chapter}.")
            if current.left and current.seconds >= lab.limits.chapter_seconds:
                raise Overrun("ran out of time")
    finally:
        lines.close()
        current.seconds += time.monotonic() - since


def _stopped(chapter: Chapter, test: str, why: str) -> Verdict:
    task = chapter.task_of(function_of(test))
    words = f"{task.label}, {task.title}: failed\nYour code {why}, and was stopped."
    return Verdict(test, task.id, "failed", STOPPED, words)


def function_of(test: str) -> str:
    """The function's name in a pytest node id."""
    return test.partition("[")[0].rpartition("::")[2]
