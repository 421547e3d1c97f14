"""Where a student stands in each chapter, from their files and the last proof. Runs no proof."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from looplab.catalog import Chapter, Task
from looplab.runs.verdicts import Verdict, recall, status_of
from looplab.sources import decode_source


@dataclass(frozen=True)
class Progress:
    """What is known about one chapter."""

    chapter: Chapter
    source: str | None  # None if the module is missing.
    started: bool  # Whether the module differs from the starter.
    verdicts: list[Verdict]
    stale: bool  # Whether the module has been edited since those verdicts, or never proved.

    @property
    def next_task(self) -> Task | None:
        """The first core task that does not pass, else a failing track, else an unstarted one."""
        status = {task.id: status_of(task, self.verdicts) for task in self.chapter.tasks}
        left = [task for task in self.chapter.tasks if status[task.id] != "passed"]
        return min(left, key=lambda t: t.is_track * (1 + (status[t.id] != "failed")), default=None)

    @property
    def core_passes(self) -> bool:
        return not self.stale and (self.next_task is None or self.next_task.is_track)

    @property
    def finished(self) -> bool:
        """Whether the core passes and no track is half done."""
        return self.core_passes and all(each.status != "failed" for each in self.verdicts)


def progress_of(chapter: Chapter) -> Progress:
    source = source_of(chapter.student_file)
    if source is None or source == source_of(chapter.starter_file):
        return Progress(chapter, source, started=False, verdicts=[], stale=False)
    verdicts, fresh = recall(chapter)
    return Progress(chapter, source, started=True, verdicts=verdicts, stale=not fresh)


def source_of(file: Path) -> str | None:
    """A module's text, whatever its line ends and encoding. None if it cannot be read."""
    try:
        return decode_source(file.read_bytes())
    except OSError:
        return None


def current(by_chapter: Sequence[Progress]) -> Progress:
    """The chapter that the student is on.

    It is the one whose folder they are in, else the one last saved, or if that is finished, the
    next that is not.
    """
    for each in by_chapter:
        if Path.cwd().is_relative_to(each.chapter.folder):
            return each
    started = [each for each in by_chapter if each.started]
    latest = max(started, key=_order_of_saving, default=by_chapter[0])
    at = by_chapter.index(latest)
    return next(
        (each for each in (*by_chapter[at:], *by_chapter[:at]) if not each.finished), latest
    )


def _order_of_saving(progress: Progress) -> tuple[int, str]:
    return progress.chapter.student_file.stat().st_mtime_ns, progress.chapter.id
