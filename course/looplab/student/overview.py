"""`looplab`: a line for each chapter, and the next step."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from looplab.catalog import Chapter, CourseError
from looplab.runs.verdicts import status_of
from looplab.student.progress import Progress, current, progress_of
from looplab.student.terminal import shown


def up_to_date(chapter: Chapter) -> Progress:
    """The chapter's progress, proved again if the module has changed since its last proof."""
    progress = progress_of(chapter)
    if not progress.stale:
        return progress
    print(f"Proving {chapter.id}, which has changed...", file=sys.stderr, flush=True)
    from looplab.student.proving import prove

    try:
        return replace(progress, verdicts=prove(chapter), stale=False)
    except CourseError:
        return progress


def overview(by_chapter: Sequence[Progress]) -> Iterator[str]:
    width = max(len(each.chapter.title) for each in by_chapter)
    done = sum(each.core_passes for each in by_chapter)
    yield from (f"Agent Loops: {done} of {len(by_chapter)} proved", "")
    for each in by_chapter:
        yield f"  {mark(each)} {each.chapter.id} {each.chapter.title:{width}}   {summary(each)}"
    yield ""
    yield from _next_step(by_chapter)


def mark(progress: Progress) -> str:
    return "[x]" if progress.core_passes else "[~]" if progress.started else "[ ]"


def summary(progress: Progress) -> str:
    """Such as "core 4/6" or "core 6/6, track A passed"."""
    if progress.source is None:
        return f"{progress.chapter.student_file.name} is missing"
    if not progress.started:
        return "not started"
    if progress.stale:
        return "edited, and not proved since"
    statuses = [(task, status_of(task, progress.verdicts)) for task in progress.chapter.tasks]
    core = [status for task, status in statuses if not task.is_track]
    parts = [f"core {core.count('passed')}/{len(core)}"]
    if any(each.cause == "syntax-error" for each in progress.verdicts):
        return f"{parts[0]}, syntax error"
    for task, status in statuses:
        if task.is_track and status in ("passed", "failed"):
            parts.append(f"track {task.id} {status}")
    return ", ".join(parts)


def _next_step(by_chapter: Sequence[Progress]) -> Iterator[str]:
    progress = current(by_chapter)
    if progress.next_task is None and not progress.stale:
        progress = next((each for each in by_chapter if each.next_task or each.stale), progress)
    chapter, task = progress.chapter, progress.next_task
    if all(each.finished for each in by_chapter):
        yield f"Every {'core' if task else 'task'} is proved. To hand in your work: looplab submit"
    if progress.source is None:
        yield f"Next   looplab reset {chapter.id}, which brings back the starter"
    elif progress.stale:
        yield f"Next   pytest {shown(chapter.folder)}"
    elif task:
        anchor = f"#{task.read}" if progress.started else ""
        yield f"Next   {chapter.id}, {task.label}, {task.title}"
        yield f"Read   looplab read {chapter.id}, or {shown(chapter.lesson_file)}{anchor}"
        yield f"Edit   {shown(chapter.student_file)}"
        yield f"Prove  looplab watch, or pytest {shown(chapter.folder)}"
