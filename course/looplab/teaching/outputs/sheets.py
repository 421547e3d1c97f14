"""`grades.csv` and `tasks.csv`. Work with no grade has no figures, so it passes for no zero."""

from looplab.teaching.marks.totals import is_decided
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.words import decision
from looplab.teaching.results import RUBRIC, StudentResult, figure
from looplab.teaching.rosters.tables import encode_table


def grades(summary: ClassSummary) -> bytes:
    ids = [chapter.id for chapter in summary.choices.chapters]
    last = ["total", "possible", "notes", "earned", "adjustments", "group"]
    rows = [["student", "name", "status", "late", *ids, *last]]
    for each in summary.everyone:
        points = {c.id: c.points for c in each.chapters if is_decided(c, each)}
        about = [each.student, each.name, each.status, "yes" if each.late else ""]
        figures = map(figure, [*map(points.get, ids), each.total, each.possible])
        decisions = " | ".join(f"{decision(a)}. {a.reason}" for a in each.adjustments)
        remarks = [" | ".join(each.notes), figure(_earned(each)), decisions, each.group]
        rows.append([*about, *figures, *remarks])
    return encode_table(rows)


def tasks(summary: ClassSummary) -> bytes:
    choices = summary.choices
    ids = [f"{each.id}.{task.id}" for each in choices.chapters for task in choices.tasks(each)]
    ids += [RUBRIC] if any(each.rubric for each in summary.everyone) else []
    rows = [["student", "name", "status", *ids, "total", "possible"]]
    for each in summary.everyone:
        points = {f"{c.id}.{t.id}": t.points for c in each.chapters if not c.held for t in c.tasks}
        if each.rubric and each.rubric.status == "passed":
            points[RUBRIC] = each.rubric.points
        figures = map(figure, [*map(points.get, ids), each.total, each.possible])
        rows.append([each.student, each.name, each.status, *figures])
    return encode_table(rows)


def _earned(result: StudentResult) -> float | None:
    """What the tests alone gave."""
    if result.status not in ("graded", "missing"):
        return None
    return result.total if result.earned is None else result.earned
