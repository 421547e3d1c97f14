"""Grade one submission: pick its modules, prove those that are new, and add up the points."""

import hashlib
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from looplab.catalog import Chapter, find_chapter
from looplab.runs.verdicts import Verdict, status_of
from looplab.teaching.assignment import Assignment, Plan
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.latest import ChapterWork, Portfolio, updated
from looplab.teaching.marks.totals import Weights, add_up
from looplab.teaching.outputs.words import Sections, without_paths
from looplab.teaching.remarks import explain_standing
from looplab.teaching.results import Adjustment, ChapterScore, Outcome, StudentResult, TaskScore
from looplab.teaching.sandbox.launch import Settings, Work
from looplab.teaching.sandbox.processes import Cancelled
from looplab.teaching.sandbox.proving import STOPPED, Proved, Prover, function_of
from looplab.text import one_line, printable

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

    def __init__(
        self,
        assignment: Assignment,
        settings: Settings,
        weights: Weights | None = None,
        sections: Sections | None = None,
    ) -> None:
        self.assignment, self.settings = assignment, settings
        self.plans = {plan.chapter: plan for plan in assignment.plans}
        self.chapters = [find_chapter(settings.folder / "open", id) for id in self.plans]
        self.weights = weights or Weights(
            tasks={
                each.id: {id: each.task(id).points for id in self.plans[each.id].tasks}
                for each in self.chapters
            }
        )
        self.discreet = without_paths([settings.folder, *settings.private])
        self.sections = sections or {}
        self._prover = Prover(settings)

    def grade(
        self,
        submission: Submission,
        known: Sequence[ChapterScore] = (),
        kept: Portfolio | None = None,
        adjustments: Sequence[Adjustment] = (),
    ) -> tuple[StudentResult, Portfolio]:
        """A result, whatever goes wrong, for the later of the submission and what is `kept`.

        A module whose score is `known` is not proved again.
        """
        result = StudentResult(
            course_version=self.assignment.course_version,
            seed=self.assignment.seed,
            python=platform.python_version(),
            student=printable(submission.student),
            name=printable(submission.name),
            status="error",
            possible=0,
        )
        portfolio = kept or Portfolio()
        try:
            portfolio = updated(portfolio, submission, self.chapters)
            scores = self._scores(portfolio.chapters, known)
        except Cancelled:
            raise
        except Exception as error:
            problem = f"The grader failed, and will try again next time: {error!r}"
            result.flag(one_line(problem, 400))
        else:
            unscored = (self._score(each, []) for each in self.chapters)
            result.chapters = [scores.get(each.id, each) for each in unscored]
            explain_standing(result, portfolio, submission, self.chapters)
            result.notes = list(map(self.discreet, result.notes))
        add_up(result, self.weights, adjustments)
        return result, portfolio

    def _scores(
        self, modules: Mapping[str, ChapterWork], known: Sequence[ChapterScore]
    ) -> dict[str, ChapterScore]:
        keys = {id: _key(self.plans[id], each) for id, each in modules.items()}
        scores = {
            each.id: each.model_copy(deep=True) for each in known if each.key == keys.get(each.id)
        }
        for chapter in self.chapters:
            if (id := chapter.id) in modules and id not in scores:
                plan = self.plans[id]
                work = Work(chapter, modules[id].source, modules[id].helpers)
                proved = self._prover.prove(work, plan.open, plan.hidden)
                verdicts = [proved.verdicts[test] for test in (*plan.open, *plan.hidden)]
                scores[id] = self._score(chapter, verdicts)
                # With no key, it is proved again the next time.
                scores[id].key = "" if proved.timed_out else keys[id]
                scores[id].shape = proved.scan.shape
                scores[id].notes = _notes(proved)
                scores[id].look = list(_reasons_to_look(proved, plan))
        return scores

    def _score(self, chapter: Chapter, verdicts: Sequence[Verdict]) -> ChapterScore:
        """All or nothing by task. A test's task comes from its name, not from the worker."""
        verdicts = [replace(v, task=chapter.task_of(function_of(v.test)).id) for v in verdicts]
        tasks = [
            TaskScore(
                id=task.id,
                label=task.label,
                title=task.title,
                status=status_of(task, verdicts) or "not started",
                points=0,
                possible=0,
            )
            for task in map(chapter.task, self.plans[chapter.id].tasks)
        ]
        tests = [self._outcome(chapter, each) for each in verdicts]
        about = {"id": chapter.id, "title": chapter.title, "points": 0, "possible": 0}
        return ChapterScore.model_validate({**about, "tasks": tasks, "tests": tests})

    def _outcome(self, chapter: Chapter, verdict: Verdict) -> Outcome:
        hidden = verdict.test in self.plans[chapter.id].hidden
        outcome = Outcome.model_validate({**vars(verdict), "hidden": hidden})
        outcome.cause = one_line(outcome.cause, 40)
        outcome.explanation = self.discreet(printable(outcome.explanation))
        outcome.gist = self.discreet(printable(outcome.gist))
        outcome.rows = [[self.discreet(printable(cell)) for cell in row] for row in outcome.rows]
        anchor = verdict.read or chapter.task(verdict.task).read
        if verdict.status != "passed":
            outcome.section = self.sections.get(chapter.id, {}).get(anchor, "")
        return outcome


def _key(plan: Plan, work: ChapterWork) -> str:
    return hashlib.sha256(f"{plan.digest} {plan.reference} {work.digests}".encode()).hexdigest()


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
