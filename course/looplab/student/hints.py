"""`looplab hint`: one more hint each time, for the task that the student is on."""

import ast
import contextlib
import json
import re
import warnings
from pathlib import Path

from looplab.catalog import Chapter, CourseError, Task
from looplab.student.progress import Progress
from looplab.student.terminal import shown, wrapped

FORMAT = 1


def next_hint(progress: Progress, asked_for: str | None = None) -> list[str]:
    """The hints given so far for a task, and one more. It is counted as given."""
    chapter, module = progress.chapter, progress.chapter.student_file.name
    if asked_for is not None:
        return _hints(chapter, _task_named(chapter, asked_for))
    if progress.source is None:
        return [f"{module} is missing. `looplab reset {chapter.id}` brings back the starter."]
    if broken := _syntax_error(progress.source):
        return wrapped(f"First mend the syntax error in {shown(chapter.student_file)}{broken}.")
    task, proof = progress.next_task, f"`pytest {shown(chapter.folder)}`"
    if task is None and progress.stale:
        return wrapped(f"Every task passed, but {module} has changed since. Run {proof}.")
    if task is None:
        return [f"Every task of {chapter.id} passes. `looplab` shows what is next."]
    if not progress.stale:
        return _hints(chapter, task)
    doubt = "has changed since its last proof" if progress.verdicts else "has not been proved yet"
    advice = f"If you are past this task, run {proof} and ask again, or name one with --task."
    return [*_hints(chapter, task), "", *wrapped(f"{module} {doubt}. {advice}")]


def forget_hints(chapter: Chapter) -> None:
    with contextlib.suppress(OSError):
        _memory(chapter).unlink()


def _hints(chapter: Chapter, task: Task) -> list[str]:
    given = _recall(chapter)
    number = given[task.id] = min(given.get(task.id, 0) + 1, len(task.hints))
    with contextlib.suppress(OSError):
        _memory(chapter).parent.mkdir(parents=True, exist_ok=True)
        kept = json.dumps({"format": FORMAT, "given": given})
        _memory(chapter).write_text(kept, encoding="utf-8")
    lines = [f"{chapter.id}, {task.label}, {task.title}: hint {number} of {len(task.hints)}", ""]
    for each, hint in enumerate(task.hints[:number], 1):
        lines += wrapped(hint, f"  {each}. ")
    if number < len(task.hints):
        return [*lines, "", "Ask again for the next hint."]
    return [*lines, "", f"Read   {shown(chapter.lesson_file)}#{task.read}"]


def _task_named(chapter: Chapter, name: str) -> Task:
    id = re.sub(r"^(TASK|TRACK)[ _]?", "", name.strip().upper())
    ids = [task.id for task in chapter.tasks]
    if id not in ids:
        raise CourseError(f"{chapter.id} has no task {name!r}. Choose from {', '.join(ids)}.")
    return chapter.task(id)


def _syntax_error(source: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError as error:
        return f", line {error.lineno or 1}: {error.msg}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f": {error}"
    return None


def _recall(chapter: Chapter) -> dict[str, int]:
    """How many hints each task has had. A damaged memory is an empty one."""
    try:
        kept = json.loads(_memory(chapter).read_text(encoding="utf-8"))
        counts = kept["given"].items() if kept["format"] == FORMAT else ()
        return {task: max(0, int(number)) for task, number in counts}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}


def _memory(chapter: Chapter) -> Path:
    return chapter.root / ".looplab" / "hints" / f"{chapter.id}.json"
