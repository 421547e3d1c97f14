"""Run Python as a student would, with its output in the system's code page."""

import io
import queue
import re
import subprocess
import sys
import threading
from dataclasses import dataclass

from looplab.catalog import find_chapter
from looplab.given.process_trees import process_tree
from tests.support import environment

PATIENCE = 900  # Seconds. Only a hang takes this long.


@dataclass(frozen=True)
class Done:
    status: int
    text: str  # Both streams.


class Started:
    """A program that is running. Use it in a `with`, which ends it and all that it started."""

    def __init__(self, folder, *arguments):
        kept = {k: v for k, v in environment().items() if not k.lower().endswith("_proxy")}
        command = [sys.executable, *map(str, arguments)]
        # A job, unlike a list of children, also holds a process that is only half started.
        self._tree = process_tree(command, folder, kept | {"COLUMNS": "100"}, subprocess.PIPE)
        self.process = self._tree.__enter__()
        self._lines = queue.Queue()
        threading.Thread(target=self._relay, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *ending):
        return self._tree.__exit__(*ending)

    def type(self, text):
        self.process.stdin.write(text.encode())

    def until(self, pattern):
        """What is printed from the last `until` to the next line that matches."""
        text = ""
        while line := self._lines.get(timeout=PATIENCE):
            text += line
            if re.search(pattern, line):
                return text
        raise AssertionError(f"It ended without {pattern!r}:\n{text}")

    def finish(self):
        self.process.stdin.close()
        text = "".join(iter(lambda: self._lines.get(timeout=PATIENCE), ""))
        return Done(self.process.wait(PATIENCE), text)

    def _relay(self):
        for line in io.TextIOWrapper(self.process.stdout, "locale", errors="replace"):
            self._lines.put(line)
        self._lines.put("")


def python(folder, *arguments):
    with Started(folder, *arguments) as program:
        return program.finish()


def looplab(folder, *arguments):
    return python(folder, "-m", "looplab.cli", *arguments)


def solve(course, name, old="", new=""):
    """Save the solution as the student's module, as Notepad might, with one change if given."""
    chapter = find_chapter(course, name)
    source = chapter.solution_file.read_text(encoding="utf-8")
    assert old in source
    chapter.student_file.write_text(source.replace(old, new, 1), "utf-8-sig", newline="\r\n")
    return chapter
