"""`looplab`: a line for each chapter, and the next step."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from looplab.catalog import Chapter, CourseError
from looplab.runs.verdicts import status_of
from looplab.student.standing import Standing, current, standing_of
from looplab.student.terminal import shown


def up_to_date(chapter: Chapter) -> Standing:
    """The chapter's standing, proved again if the module has changed since its last proof."""
    standing = standing_of(chapter)
    if not standing.stale:
        return standing
    print(f"Proving {chapter.id}, which has changed...", file=sys.stderr, flush=True)
    from looplab.student.proving import prove

    try:
        return replace(standing, verdicts=prove(chapter), stale=False)
    except CourseError:
        return standing


def progress(standings: Sequence[Standing]) -> Iterator[str]:
    width = max(len(each.chapter.title) for each in standings)
    done = sum(each.core_passes for each in standings)
    yield from (f"Agent Loops: {done} of {len(standings)} proved", "")
    for each in standings:
        yield f"  {mark(each)} {each.chapter.id} {each.chapter.title:{width}}   {summary(each)}"
    yield ""
    yield from _next_step(standings)


def mark(standing: Standing) -> str:
    return "[x]" if standing.core_passes else "[~]" if standing.started else "[ ]"


def summary(standing: Standing) -> str:
    """Such as "core 4/6" or "core 6/6, track A passed"."""
    if standing.source is None:
        return f"{standing.chapter.student_file.name} is missing"
    if not standing.started:
        return "not started"
    if standing.stale:
        return "edited, and not proved since"
    statuses = [(task, status_of(task, standing.verdicts)) for task in standing.chapter.tasks]
    core = [status for task, status in statuses if not task.is_track]
    parts = [f"core {core.count('passed')}/{len(core)}"]
    if any(each.cause == "syntax-error" for each in standing.verdicts):
        return f"{parts[0]}, syntax error"
    for task, status in statuses:
        if task.is_track and status in ("passed", "failed"):
            parts.append(f"track {task.id} {status}")
    return ", ".join(parts)


def _next_step(standings: Sequence[Standing]) -> Iterator[str]:
    standing = current(standings)
    if standing.next_task is None and not standing.stale:
        standing = next((each for each in standings if each.next_task or each.stale), standing)
    chapter, task = standing.chapter, standing.next_task
    if all(each.finished for each in standings):
        yield f"Every {'core' if task else 'task'} is proved. To hand in your work: looplab submit"
    if standing.source is None:
        yield f"Next   looplab reset {chapter.id}, which brings back the starter"
    elif standing.stale:
        yield f"Next   pytest {shown(chapter.folder)}"
    elif task:
        anchor = f"#{task.read}" if standing.started else ""
        yield f"Next   {chapter.id}, {task.label}, {task.title}"
        yield f"Read   looplab read {chapter.id}, or {shown(chapter.lesson_file)}{anchor}"
        yield f"Edit   {shown(chapter.student_file)}"
        yield f"Prove  looplab watch, or pytest {shown(chapter.folder)}"
