"""Gather a module's failed tests into bugs. One slip can fail every test, in several ways."""

import re
from dataclasses import dataclass, field

from looplab.teaching.results import ChapterScore, Outcome

# Many different mistakes have these causes, so their words have to agree too.
BROAD = ("wrong-result", "wrong-display", "wrong-setting", "crash", "assertion")
COUNTS = ("too-many-calls", "too-few-calls")


@dataclass
class Bug:
    """The first test that shows it, and those that probably fail for the same reason."""

    first: Outcome
    others: list[Outcome] = field(default_factory=list)

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(test.task for test in (self.first, *self.others)))

    @property
    def is_failure(self) -> bool:
        """If not, it is work that was not begun."""
        return self.first.status == "failed"


def bugs_in(chapter: ChapterScore, *, for_student: bool = False) -> list[Bug]:
    """In the order in which to fix them: by task, and the course's tests before hidden ones.

    A student learns of a hidden test only that it failed, and only where the course's all pass.
    """
    order = {task.id: number for number, task in enumerate(chapter.tasks)}
    lost = [test for test in chapter.tests if test.status != "passed" and test.task in order]
    lost.sort(key=lambda test: (test.status != "failed", test.hidden, order[test.task]))
    openly = {test.task for test in lost if not test.hidden}
    failed = {test.task for test in lost if test.status == "failed"}
    bugs: list[Bug] = []
    for test in lost:
        if test.status != "failed" and test.task in failed:
            continue
        if test.hidden and for_student:
            if test.task in openly:
                continue
            test = Outcome(test="", task=test.task, hidden=True, status="failed", cause="hidden")
        if known := _bug_of(test, bugs):
            known.others.append(test)
        else:
            bugs.append(Bug(test))
    return sorted(bugs, key=lambda bug: order[bug.first.task])


def _bug_of(test: Outcome, bugs: list[Bug]) -> Bug | None:
    """One that has shown the same symptom, or else one that already fails the test's task."""
    alike = [bug for bug in bugs if bug.first.status == test.status]
    for bug in alike:
        if any(_symptom(each) == _symptom(test) for each in (bug.first, *bug.others)):
            return bug
    return next((bug for bug in alike if test.task in bug.tasks), None)


def _symptom(test: Outcome) -> tuple[object, ...]:
    if test.status != "failed":
        return (test.gist or test.task,)
    if test.cause in COUNTS:  # The numbers are the scenario's. The rest says where it went wrong.
        return test.cause, re.sub(r"\d+( calls?)?", "", test.gist.partition("\n")[0])
    if test.cause not in BROAD:
        return (test.cause,)
    if test.cause == "crash" and test.line:
        return test.cause, test.line
    # The first sentence, in which `usage.input` and `usage.output` are wrong for one reason.
    return test.cause, re.sub(r"(`\w+)[^`]*`", r"\1", re.split(r"\.?\n|\. ", test.gist)[0])
