"""Grade one submission: pick its modules, prove those that are new, and add up the points."""

import hashlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from looplab.catalog import Chapter, find_chapter
from looplab.runs.verdicts import Verdict, status_of
from looplab.teaching.assignment import Assignment, Plan
from looplab.teaching.intake.entries import Unreadable
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.intake.picking import pick_modules
from looplab.teaching.results import ChapterScore, Outcome, Result, TaskScore
from looplab.teaching.sandbox.launch import Lab, Work
from looplab.teaching.sandbox.processes import Cancelled
from looplab.teaching.sandbox.proving import STOPPED, Proved, Prover, function_of
from looplab.text import one_line, printable

Modules = dict[str, bytes]  # By file name.
# A module can end this way for want of something on the grader's machine, or by foul play.
WORTH_A_LOOK = {
    STOPPED: "was stopped by the grader's limits",
    "died": "ended its own process",
    "garbled": "wrote to the pipe between itself and the grader",
    "endless": "ran on without calling the model, and was stopped",
    "uses-network": "tried to reach the network",
}


class Grader:
    """Grades submissions of one assignment. Threads may share it."""

    def __init__(self, assignment: Assignment, lab: Lab) -> None:
        self.assignment, self.lab = assignment, lab
        self.plans = {plan.chapter: plan for plan in assignment.plans}
        self.chapters = [find_chapter(lab.folder / "open", id) for id in self.plans]
        self._prover = Prover(lab)
        self._reading = threading.Lock()  # Threads cannot safely share the class's zip.

    def grade(
        self, submission: Submission, earlier: Result | None = None
    ) -> tuple[Result, Modules]:
        """A result, whatever goes wrong. What `earlier` holds of unchanged modules is kept."""
        unscored = [_score(chapter, self.plans[chapter.id], []) for chapter in self.chapters]
        result = Result(
            course_version=self.assignment.course_version,
            seed=self.assignment.seed,
            student=printable(submission.student),
            name=printable(submission.name),
            status="missing",
            late=submission.late,
            possible=sum(each.possible for each in unscored),
            notes=list(submission.notes),
        )
        try:
            modules = self._fill_in(result, submission, unscored, earlier)
        except Cancelled:
            raise
        except Unreadable as error:
            result.status, problem = "unreadable", str(error)
        except Exception as error:
            result.status = "error"
            problem = f"The grader failed, and will try again next time: {error!r}"
        else:
            return result, modules
        result.notes.append(one_line(problem, 400))
        result.look.append(result.notes[-1])
        return result, {}

    def _fill_in(
        self,
        result: Result,
        submission: Submission,
        unscored: list[ChapterScore],
        earlier: Result | None,
    ) -> Modules:
        with self._reading:
            picked = pick_modules(submission.entries, self.chapters)
        if picked.is_empty:
            result.total, result.chapters = 0, unscored
            result.notes += ["The submission is empty."] if submission.entries else []
            return {}
        sources = {id: source for id, (_, source) in picked.modules.items()}
        scores = {each.id: each for each in unscored} | self._scores(sources, earlier)
        for id, (entry, _) in picked.modules.items():
            scores[id].file = entry.path
        result.status, result.chapters = "graded", list(scores.values())
        result.total = sum(each.points for each in result.chapters)
        result.notes += [*picked.notes, *picked.doubts]
        result.look += picked.doubts
        for each in result.chapters:
            result.notes += (f"{each.id}: {note}" for note in each.notes)
            result.look += (f"{each.id}: {reason}" for reason in each.look)
        return {
            each.student_file.name: sources[each.id] for each in self.chapters if each.id in sources
        }

    def _scores(
        self, sources: Mapping[str, bytes], earlier: Result | None
    ) -> dict[str, ChapterScore]:
        keys = {id: _key(self.plans[id], source) for id, source in sources.items()}
        kept = earlier.chapters if earlier else []
        scores = {each.id: each for each in kept if each.key == keys.get(each.id)}
        for chapter in self.chapters:
            if (id := chapter.id) in sources and id not in scores:
                plan = self.plans[id]
                proved = self._prover.prove(Work(chapter, sources[id]), plan.open, plan.hidden)
                verdicts = [proved.verdicts[test] for test in (*plan.open, *plan.hidden)]
                scores[id] = _score(chapter, plan, verdicts)
                # With no key, it is proved again the next time.
                scores[id].key = "" if proved.timed_out else keys[id]
                scores[id].shape = proved.scan.shape
                scores[id].notes = _notes(proved)
                scores[id].look = list(_reasons_to_look(proved, plan))
        return scores


def _key(plan: Plan, source: bytes) -> str:
    return hashlib.sha256((plan.digest + plan.reference).encode() + source).hexdigest()


def _score(chapter: Chapter, plan: Plan, verdicts: Sequence[Verdict]) -> ChapterScore:
    """All or nothing by task. A test's task comes from its name, not from what a worker said."""
    verdicts = [replace(each, task=chapter.task_of(function_of(each.test)).id) for each in verdicts]
    tasks = []
    for task in map(chapter.task, plan.tasks):
        status = status_of(task, verdicts) or "not started"
        points = task.points if status == "passed" else 0
        about = {"id": task.id, "label": task.label, "title": task.title}
        tasks.append(TaskScore(**about, status=status, points=points, possible=task.points))
    tests = [
        Outcome(
            test=each.test,
            task=each.task,
            hidden=each.test in plan.hidden,
            status=each.status,
            cause=one_line(each.cause, 40),
            explanation=printable(each.explanation),
        )
        for each in verdicts
    ]
    return ChapterScore(
        id=chapter.id,
        title=chapter.title,
        points=sum(task.points for task in tasks),
        possible=sum(task.possible for task in tasks),
        tasks=tasks,
        tests=tests,
    )


def _notes(proved: Proved) -> list[str]:
    notes = [proved.scan.problem, *(each.note for each in proved.verdicts.values())]
    return [one_line(note, 300) for note in dict.fromkeys(notes) if note][:3]


def _reasons_to_look(proved: Proved, plan: Plan) -> Iterator[str]:
    if plan.reference and proved.scan.shape == plan.reference:
        yield "the module is the reference solution, apart from layout, comments and names."
    if imports := proved.scan.imports:
        names = one_line(", ".join(imports), 100)
        yield f"the module imports {names}, which an answer has no use for."
    causes = {each.cause for each in proved.verdicts.values()}
    yield from (f"the module {what}." for cause, what in WORTH_A_LOOK.items() if cause in causes)
