"""Notice when a student saves a module."""

import contextlib
import time
from collections.abc import Generator, Iterator, Sequence

import watchfiles

from looplab.catalog import Chapter
from looplab.student.progress import source_of

TICK = 0.05  # Seconds.
QUIET_TICKS = 20  # With no notice for this long, look at the files anyway.
SETTLE = 0.02  # An editor may empty a file, or move it away, just before it writes the new one.


class Saves:
    """Compares contents, so it does not matter how an editor saves or what a drive's clock says."""

    def __init__(self, chapters: Sequence[Chapter], poll: bool) -> None:
        self.chapters, self.poll = chapters, poll
        self._seen = self._sources()

    def pending(self) -> bool:
        """Whether there is a save that `ticks` has yet to give."""
        return self._sources() != self._seen

    def ticks(self) -> Generator[list[Chapter], None, None]:
        """Many times a second, the chapters that have been saved since the last time."""
        if not self.poll:
            with contextlib.suppress(OSError, RuntimeError):  # The system has no watches left.
                yield from self._while_notices_work()
        while True:
            yield self._saved()
            time.sleep(TICK)

    def _while_notices_work(self) -> Iterator[list[Chapter]]:
        """Ends at a save that came with no notice, which is what happens on a mounted drive."""
        notices = watchfiles.watch(
            *(chapter.folder for chapter in self.chapters),
            step=10,
            debounce=100,
            rust_timeout=int(TICK * 1000),
            yield_on_timeout=True,
            recursive=False,
            force_polling=False,
        )
        with contextlib.closing(notices):
            for tick, noticed in enumerate(notices):
                saved = self._saved() if noticed or tick % QUIET_TICKS == 0 else []
                yield saved
                if saved and tick and not noticed:
                    return

    def _saved(self) -> list[Chapter]:
        now, before = self._sources(), self._seen
        for _ in range(10):
            if all(source or source == before[id] for id, source in now.items()):
                break
            time.sleep(SETTLE)
            now = self._sources()
        self._seen = now
        return [chapter for chapter in self.chapters if now[chapter.id] != before[chapter.id]]

    def _sources(self) -> dict[str, str | None]:
        return {chapter.id: self._source(chapter) for chapter in self.chapters}

    def _source(self, chapter: Chapter) -> str | None:
        """The module's text, and that of each other file beside it, which it may import."""
        module = source_of(chapter.student_file)
        beside = sorted(set(chapter.folder.glob("[!.]*.py")) - {chapter.student_file})
        return module and "\0".join([module, *(source_of(file) or "" for file in beside)])
