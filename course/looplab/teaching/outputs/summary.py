"""The class in figures, built a student at a time so that no explanation is held for long."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import mean, median

from looplab.teaching.assignment import Choices
from looplab.teaching.outputs.bugs import bugs_in
from looplab.teaching.results import ChapterScore, Outcome, StudentResult, figure

BINS = 10
# A string inside a record, as in `Failed('Too many tries')`, is in the student's own words.
OWN_WORDS = re.compile(r"""(?<=\w[(=])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")""")


@dataclass
class Mistake:
    """One test, failed in the same words by every one of these students."""

    chapter: str
    label: str
    finding: Outcome
    words: str
    students: list[str] = field(default_factory=list)
    also: list["Mistake"] = field(default_factory=list)  # What exactly these students have too.


@dataclass
class ClassSummary:
    choices: Choices
    results: dict[str, StudentResult] = field(default_factory=dict)  # Without their tests.
    facts: list[str] = field(default_factory=list)  # What it was graded with.
    warnings: list[str] = field(default_factory=list)
    changes: dict[str, str] = field(default_factory=dict)  # Since the last run, by student.
    in_lms: dict[str, str] = field(default_factory=dict)  # About grades that were there already.
    failed: list[str] = field(default_factory=list)  # Those on whom the grader itself failed.
    written: dict[str, str] = field(default_factory=dict)  # The files to point to, by purpose.
    _mistakes: dict[tuple[str, ...], Mistake] = field(default_factory=dict)
    _shapes: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, result: StudentResult) -> None:
        for chapter in (each for each in result.chapters if each.file and not each.held):
            self._add_mistakes(result.student, chapter)
            if chapter.shape and any(task.status == "passed" for task in chapter.tasks):
                self._shapes[chapter.id, chapter.shape].append(result.student)
        bare = [each.model_copy(update={"tests": []}) for each in result.chapters]
        self.results[result.student] = result.model_copy(update={"chapters": bare})

    def _add_mistakes(self, student: str, chapter: ChapterScore) -> None:
        for test in (bug.first for bug in bugs_in(chapter) if bug.is_failure):
            task = next(task for task in chapter.tasks if task.id == test.task)
            words = test.gist or test.explanation
            shared = OWN_WORDS.sub("'...'", words)
            new = Mistake(chapter.id, f"{task.label}, {task.title}", test, words)
            known = self._mistakes.setdefault((chapter.id, test.test, test.cause, shared), new)
            known.words = words if known.words == words else shared
            known.students.append(student)

    def mistakes(self) -> list[Mistake]:
        """The commonest first. Two that several students have always together are one row."""
        rows: dict[object, Mistake] = {}
        for key, each in self._mistakes.items():
            each.also = []
            together = (each.chapter, *each.students) if len(each.students) > 1 else key
            if (row := rows.setdefault(together, each)) is not each:
                row.also.append(each)
        return sorted(rows.values(), key=lambda each: -len(each.students))

    @property
    def everyone(self) -> list[StudentResult]:
        return list(self.results.values())

    @property
    def possible(self) -> float:
        return self.everyone[0].possible

    @property
    def statuses(self) -> Counter[str]:
        return Counter(each.status for each in self.everyone)

    @property
    def totals(self) -> list[float]:
        return [each.total or 0 for each in self.everyone if each.has_grade]

    @property
    def middle(self) -> str:
        """The median and the mean of those who have a grade."""
        if not (totals := self.totals):
            return ""
        middle = f"median {figure(median(totals))}, mean {mean(totals):.1f}"
        return f"{middle}, out of {figure(self.possible)}"

    @property
    def to_look_at(self) -> list[StudentResult]:
        return [each for each in self.everyone if each.look]

    def histogram(self) -> list[int]:
        """Students in each tenth of the range. The last bin is for full marks alone."""
        shares = (round(total * BINS / self.possible, 6) for total in self.totals)
        bins = Counter(min(int(share), BINS) for share in shares)
        return [bins[number] for number in range(BINS + 1)]

    def by_status(self, chapter: str, task: str) -> dict[str, list[str]]:
        """The graded students who passed the task, who failed it, and who did not start it."""
        students: dict[str, list[str]] = {"passed": [], "failed": [], "not started": []}
        for result in (each for each in self.everyone if each.status == "graded"):
            for own in (t for c in result.chapters if c.id == chapter for t in c.tasks):
                if own.id == task:
                    students[own.status].append(result.student)
        return students

    def alike(self) -> Iterator[tuple[str, list[str]]]:
        """Each chapter's students who earned points with the same code, and are not one group."""
        for (id, _), students in self._shapes.items():
            if len({self.results[each].group or (each,) for each in students}) > 1:
                yield id, students
