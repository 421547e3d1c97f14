"""Find the functions of the student's that have passed their proofs."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from looplab.catalog import Chapter, chapters
from looplab.execute.module import read_module
from looplab.runs.verdicts import status_of
from looplab.student.standing import standing_of


class Own:
    """With `solution`, the reference solutions stand for the student's work."""

    def __init__(self, root: Path, solution: bool, tell: Callable[[str], None]) -> None:
        self.solution = solution
        self._chapters = {chapter.id: chapter for chapter in chapters(root)}
        self._tell = tell
        self._proved: set[str] = set()

    def module(self, id: str, *functions: str) -> Any:
        """A chapter's module, if every task that writes one of these functions passes."""
        chapter = self._chapters.get(id)
        if not chapter or not (self.solution or self._passes(chapter, functions)):
            return None
        source = read_module(
            chapter, chapter.solution_file if self.solution else chapter.student_file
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

    def _passes(self, chapter: Chapter, functions: tuple[str, ...]) -> bool:
        if standing_of(chapter).stale and chapter.id not in self._proved:
            self._proved.add(chapter.id)
            self._tell(f"Proving {chapter.student_path}, which has changed since its last proof.")
            _prove(chapter)
        standing = standing_of(chapter)
        tasks = [task for task in chapter.tasks if set(task.writes) & set(functions)]
        passed = all(status_of(task, standing.verdicts) == "passed" for task in tasks)
        return passed and not standing.stale


def _prove(chapter: Chapter) -> None:
    """pytest remembers its verdicts, as it does when the student runs it."""
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", str(chapter.folder)],
        cwd=chapter.root,
        env={name: value for name, value in os.environ.items() if "ANTHROPIC_" not in name},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
