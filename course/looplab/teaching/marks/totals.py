"""Work out a result's points from its tasks' statuses, the weights and any adjustments."""

from collections.abc import Sequence

from pydantic import BaseModel

from looplab.teaching.results import (
    RUBRIC,
    Adjustment,
    ChapterScore,
    StudentResult,
    TaskScore,
    figure,
)


class Weights(BaseModel):
    """What each task is worth, by chapter and task, and the points that a person gives."""

    tasks: dict[str, dict[str, float]]
    rubric: float = 0

    def of(self, chapter: str = "", task: str = "") -> float:
        """The points of a task, of a chapter, or of the whole assignment."""
        if task:
            return self.rubric if task == RUBRIC else self.tasks[chapter][task]
        if chapter:
            return _tidy(sum(self.tasks[chapter].values()))
        return _tidy(sum(map(self.of, self.tasks)) + self.rubric)


def add_up(result: StudentResult, weights: Weights, adjustments: Sequence[Adjustment] = ()) -> None:
    """Fill in all of the points, whatever they were. At each level, `set` comes before `add`."""
    result.adjustments, result.possible = list(adjustments), weights.of()
    chapters = [_chapter(each, weights, result) for each in result.chapters]
    result.rubric = None
    if weights.rubric:
        given = _adjusted(0, result, "", RUBRIC) or 0
        is_marked = any(each.task == RUBRIC for each in adjustments)
        result.rubric = TaskScore(
            id=RUBRIC,
            label="Rubric",
            title="marked by hand",
            status="passed" if is_marked else "not started",
            points=given,
            possible=weights.rubric,
        )
    total = None
    if result.status != "error" and None not in chapters:
        total = _tidy(sum(filter(None, chapters)) + (result.rubric.points if result.rubric else 0))
    result.total = _adjusted(total, result, "", "")
    is_adjusted = any(each.set is not None or each.add for each in adjustments)
    is_known = result.status in ("graded", "missing")
    earned = (each.points if each.earned is None else each.earned for each in result.chapters)
    result.earned = _tidy(sum(earned)) if is_adjusted and is_known else None


def _chapter(chapter: ChapterScore, weights: Weights, result: StudentResult) -> float | None:
    """Its points, unless they wait for a person."""
    earned = 0.0
    for task in chapter.tasks:
        task.possible = weights.of(chapter.id, task.id)
        own = task.possible if task.status == "passed" else 0
        task.points = _adjusted(own, result, chapter.id, task.id) or 0
        task.earned = own if task.points != own else None
        earned += own
    subtotal = None if chapter.held else _tidy(sum(task.points for task in chapter.tasks))
    points = _adjusted(subtotal, result, chapter.id, "")
    chapter.points, chapter.possible = points or 0, weights.of(chapter.id)
    chapter.earned = _tidy(earned) if chapter.points != _tidy(earned) else None
    return points


def is_decided(chapter: ChapterScore, result: StudentResult) -> bool:
    """Whether the chapter has points: the grader's, or a person's in their place."""
    own = (each for each in result.adjustments if each.place == (chapter.id, ""))
    return not chapter.held or any(each.set is not None for each in own)


def _adjusted(points: float | None, result: StudentResult, chapter: str, task: str) -> float | None:
    own = [each for each in result.adjustments if each.place == (chapter, task)]
    for each in (each for each in own if each.set is not None):
        assert each.set is not None
        if points and points > each.set and any(one.replaced for one in result.chapters):
            what = " ".join(filter(None, (chapter, task))) or "The total"
            earns = f"the latest of several hand-ins earns {figure(points)}"
            result.look.append(f"{what} is set to {figure(each.set)}, and {earns}.")
        points = each.set
    if points is None or not own:
        return points
    points += sum(each.add or 0 for each in own)
    # A penalty on one task comes out of the others. Only the total stops at 0.
    return _tidy(points if chapter or task else max(points, 0))


def _tidy(points: float) -> float:
    """Three thirds make one."""
    return round(points, 4)
