"""Run `looplab` in a process of its own, forked from one that has already imported the SDK."""

import multiprocessing
import os
import re
import signal
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from looplab.catalog import find_chapter
from looplab.cli import main
from tests.support import environment

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["looplab.proof.ready", __name__])


@dataclass(frozen=True)
class Done:
    status: int
    out: str
    err: str

    def complains(self, words):
        """Whether it failed with one line, and these words are in it."""
        return self.status != 0 and len(self.err.splitlines()) == 1 and words in self.err


class Started:
    """A command that is running. Use it in a `with`, which ends it and all that it started."""

    def __init__(self, folder, *arguments, input="", terminal=None, prepare=None, **env):
        self._scratch = tempfile.TemporaryDirectory()
        self._files = Path(self._scratch.name)
        for name, text in {"in": input, "out": "", "err": ""}.items():
            (self._files / name).write_text(text, encoding="utf-8")
        self.temporary = self._files / "tmp"
        self.temporary.mkdir()
        kept = {k: v for k, v in environment().items() if not k.lower().endswith("_proxy")}
        env = kept | {"TMPDIR": str(self.temporary), "COLUMNS": "100"} | env
        streams = [terminal or self._files / "in", self._files / "out", self._files / "err"]
        details = (folder, [*map(str, arguments)], streams, env, prepare)
        self.process = PROCESSES.Process(target=_be_looplab, args=details)
        self.process.start()
        self._read = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.is_alive():
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        self._scratch.cleanup()

    def until(self, pattern, seconds=120, stream="out"):
        """What is printed from the last `until` to the end of the next match."""
        deadline = time.monotonic() + seconds
        while True:
            alive, new = self.process.is_alive(), self._text(stream)[self._read :]
            if found := re.search(pattern, new):
                self._read += found.end()
                return new[: found.end()]
            assert alive and time.monotonic() < deadline, (pattern, new, self._text("err"))
            time.sleep(0.01)

    def finish(self, send=None, seconds=120):
        if send:
            os.kill(self.process.pid, send)
        self.process.join(seconds)
        assert not self.process.is_alive(), self._text("out")
        return Done(self.process.exitcode, self._text("out"), self._text("err"))

    def _text(self, name):
        return (self._files / name).read_bytes().decode("utf-8", errors="replace")


def looplab(folder, *arguments, **options):
    with Started(folder, *arguments, **options) as command:
        return command.finish()


def solve(course, name, old="", new=""):
    """Put the solution in place of the student's module, with one change if one is given."""
    chapter = find_chapter(course, name)
    source = chapter.solution_file.read_text(encoding="utf-8")
    assert old in source
    chapter.student_file.write_text(source.replace(old, new, 1), encoding="utf-8")
    return chapter


def _be_looplab(folder, arguments, streams, env, prepare):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_NOCTTY), number)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    if prepare:
        prepare()
    sys.exit(main(arguments))
