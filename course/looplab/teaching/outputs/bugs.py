"""Gather a module's failed tests into bugs. One slip can fail every test, in several ways."""

import re
from collections.abc import Iterator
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
    told = []
    for test in lost:
        if test.status != "failed" and test.task in failed:
            continue
        if test.hidden and for_student:
            if test.task in openly:
                continue
            test = Outcome(test="", task=test.task, hidden=True, status="failed", cause="hidden")
        told.append(test)
    bugs: list[Bug] = []
    for new in _by_symptom(told):
        if known := next((bug for bug in bugs if _explains(bug, new)), None):
            known.others += [new.first, *new.others]
        else:
            bugs.append(new)
    return sorted(bugs, key=lambda bug: order[bug.first.task])


def _by_symptom(tests: list[Outcome]) -> list[Bug]:
    bugs: list[Bug] = []
    known: dict[tuple[str, str, object], Bug] = {}
    for test in tests:
        signs = [(test.status, test.cause, each) for each in _symptoms(test)]
        if bug := next((known[sign] for sign in signs if sign in known), None):
            bug.others.append(test)
        else:
            bugs.append(bug := Bug(test))
        known = {**dict.fromkeys(signs, bug), **known}
    return bugs


def _explains(earlier: Bug, later: Bug) -> bool:
    """A second symptom is the same bug's if it begins in its task, or shares half its tasks."""
    shared = set(earlier.tasks) & set(later.tasks)
    goes_with = earlier.first.task == later.first.task or 2 * len(shared) >= len(later.tasks)
    return goes_with and earlier.first.status == later.first.status


def _symptoms(test: Outcome) -> Iterator[object]:
    """Failures of one cause that share any of these are taken for one bug."""
    first, *others = test.gist.split("\n")
    if test.status != "failed":
        yield test.gist or test.task
    elif test.cause in COUNTS:  # The numbers are the scenario's. The rest says where it went wrong.
        yield re.sub(r"\d+( calls?)?", "", first)
    elif test.cause not in BROAD:
        yield None
    elif test.cause == "crash" and test.line:
        yield test.line
    else:
        # `usage.input` goes with `usage.output`, and `title` with `outcome.title`.
        sentence = first.partition(". ")[0].rstrip(".")
        yield re.sub(r"(`\w+)[^`]*`", r"\1", sentence)
        yield re.sub(r"`[^`]*\b(\w+`)", r"`\1", sentence)
        # So do the same two values, or the same two kinds of record, wherever they are found.
        if values := [re.sub(r"(?<=\w)\(.*", "", each) for each in others if each.startswith(" ")]:
            yield tuple(values)
