"""For a `live.py` that is a whole program, with its own screen and parts from other chapters."""

import os
import subprocess
import sys
from typing import Any

from looplab.catalog import Chapter, chapters
from looplab.execute.module import read_module
from looplab.runs.verdicts import status_of
from looplab.student.live import Live
from looplab.student.live.meter import Halt
from looplab.student.progress import progress_of
from looplab.text import one_line, printable

__all__ = ["Halt", "Own", "one_line", "printable"]


class Own:
    """The student's work that has passed its proofs. With `--solution`, the solutions instead."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._chapters = {chapter.id: chapter for chapter in chapters(live.root)}
        self._proved: set[str] = set()

    def module(self, id: str, *functions: str) -> Any:
        """A chapter's module, if every task that writes one of these functions passes."""
        chapter = self._chapters.get(id)
        if not chapter or not (self._live.solution or self._passes(chapter, functions)):
            return None
        source = read_module(
            chapter, chapter.solution_file if self._live.solution else chapter.student_file
        )
        if source.code is None:
            return None
        module = source.blank_module()
        try:
            exec(source.code, vars(module))
        except (Exception, SystemExit) as error:
            self._tell(f"{chapter.student_path} cannot be imported, so it is left out: {error!r}")
            return None
        return module

    def _tell(self, words: str) -> None:
        self._live.show(f"{words}\n")

    def _passes(self, chapter: Chapter, functions: tuple[str, ...]) -> bool:
        if progress_of(chapter).stale and chapter.id not in self._proved:
            self._proved.add(chapter.id)
            self._tell(f"Proving {chapter.student_path}, which has changed since its last proof.")
            _prove(chapter)
        progress = progress_of(chapter)
        tasks = [task for task in chapter.tasks if set(task.writes) & set(functions)]
        passed = all(status_of(task, progress.verdicts) == "passed" for task in tasks)
        return passed and not progress.stale


def _prove(chapter: Chapter) -> None:
    """pytest remembers its verdicts, as it does when the student runs it."""
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", str(chapter.folder)],
        cwd=chapter.root,
        env={name: value for name, value in os.environ.items() if "ANTHROPIC_" not in name},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
