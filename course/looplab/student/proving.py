"""Prove a student's module from a command, in a process of its own."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable

import psutil

from looplab.catalog import Chapter, CourseError
from looplab.runs.verdicts import Verdict, died, remember
from looplab.student.terminal import shown

PATIENCE = 0.1  # Seconds between looks for a reason to abandon a proof.


class Prover:
    """A process that gets ready at once, and proves the module as it is when `prove` is called."""

    def __init__(self, chapter: Chapter, *, warm: bool = False) -> None:
        self.chapter = chapter
        # A process that is killed cannot tidy up, so its temporary files go where this one can.
        self._scratch = tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True)
        command = ["-P", "-m", "looplab.proof.standby", str(chapter.root), chapter.id]
        self._process = subprocess.Popen(
            [sys.executable, *command, *["warm"] * warm],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": self._scratch.name, "PYTEST_ADDOPTS": ""},
            start_new_session=True,  # So that Ctrl-C comes to this process alone.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows' way.
        )

    def prove(self, overtaken: Callable[[], bool] = lambda: False) -> list[Verdict] | None:
        """The verdicts, which are also remembered. None if `overtaken()` came true first."""
        chapter = self.chapter
        try:
            source = chapter.student_file.read_bytes()
        except OSError:
            advice = f"`looplab reset {chapter.id}` brings back the starter."
            raise CourseError(f"Cannot read {chapter.student_file.name}. {advice}") from None
        lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._relay, args=[lines], daemon=True).start()
        verdicts: list[Verdict] = []
        running = ""
        # The first endless loop ends the proof, since each later task might wait for it too.
        while not (verdicts and verdicts[-1].cause in ("endless", "died")):
            try:
                news = json.loads(lines.get(timeout=PATIENCE))
            except queue.Empty:
                if overtaken():
                    return None
                if self._process.poll() is None:
                    continue
                news = {"ended": True}
            running = news.get("starts", running)
            if "verdict" in news:
                verdicts.append(Verdict(**news["verdict"]))
            elif "finished" in news:
                break
            elif "ended" in news and running:
                verdicts.append(died(chapter, running))
            elif "ended" in news:
                advice = f"See why with: pytest {shown(chapter.folder)}"
                raise CourseError(f"The proof could not run. {advice}")
        remember(chapter, source, verdicts)
        return verdicts

    def close(self) -> None:
        """End the process, and all that the module has started."""
        children = []
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(self._process.pid).children(recursive=True)
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.kill()
        if sys.platform == "win32":
            with contextlib.suppress(psutil.Error):
                psutil.wait_procs(children, timeout=5)  # Until then, they hold on to their files.
        else:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, 9)  # Those whose parent has ended.
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def _relay(self, lines: "queue.Queue[bytes]") -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.write(b"\n")
            self._process.stdin.flush()
        for line in self._process.stdout:
            lines.put(line)


def prove(chapter: Chapter) -> list[Verdict]:
    with contextlib.closing(Prover(chapter)) as prover:
        return prover.prove() or []
