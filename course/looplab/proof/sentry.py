"""A second process that ends pytest, with an explanation, when the module is stuck inside C.

No Python code runs during such a hang, so no guard in pytest's own process can end it.
"""

import contextlib
import faulthandler
import json
import os
import queue
import subprocess
import sys
import threading
from dataclasses import asdict, replace
from pathlib import Path

TICK = 0.25
SPINNING = 2.0  # Seconds of the processor's time with no heartbeat.
# Seconds of any kind. They are counted in ticks, so a pause counts as one. On Windows a wait that
# cannot be interrupted ends this way too, and the watchdog has already given it its time.
SILENT = 10.0 if sys.platform == "win32" else 30.0


class Sentry:
    """Pytest's end. The process starts at the first heartbeat, and writes to `output`."""

    def __init__(self, output: int, *, as_json: bool = False) -> None:
        self._output, self._as_json = os.dup(output), as_json
        self._process: subprocess.Popen[bytes] | None = None
        self._test = ""

    def begin(self, root: Path, chapter: str, file: Path, test: str) -> None:
        self._test = json.dumps([str(root), chapter, str(file), test])

    def heartbeat(self, running: bool) -> None:
        if not self._process:
            command = [sys.executable, "-P", __file__, str(os.getpid()), "json" * self._as_json]
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, stdout=self._output
            )
        assert self._process.stdin
        try:
            self._process.stdin.write(f"+{self._test}\n".encode() if running else b"-\n")
        except OSError:
            return  # Something has killed it, and the other guards remain.
        if running:
            faulthandler.dump_traceback_later(SPINNING / 2, file=self._process.stdin)
        else:
            faulthandler.cancel_dump_traceback_later()

    def close(self) -> None:
        os.close(self._output)
        if self._process and self._process.stdin:
            self._process.kill()
            self._process.stdin.close()
            self._process.wait()


def main(pid: int, as_json: bool) -> None:
    lines: queue.Queue[str] = queue.Queue()
    threading.Thread(target=_read_into, args=[lines], daemon=True).start()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    test, dump, silence, began = "", "", 0.0, None
    while True:
        try:
            line = lines.get(timeout=TICK)
        except queue.Empty:
            silence += TICK * bool(test)
        else:
            if not line:
                return
            if line[0] in "+-":
                test, dump, silence, began = line[1:].strip(), "", 0.0, None
            dump += line
        if silence > TICK:
            import psutil  # Only now, since every proof starts this process.

            process = psutil.Process(pid)
            used = sum(process.cpu_times()[:2])
            began = used if began is None else began
            silence -= TICK * (process.status() == psutil.STATUS_STOPPED)
            if used - began > SPINNING or silence > SILENT:
                waits = used - began < TICK
                print(_last_words(json.loads(test), dump, waits, as_json), flush=True)
                for each in (*process.children(recursive=True), process):
                    # On Windows, this one's parent is a launcher, and takes it along if ended.
                    if each.pid not in (os.getpid(), os.getppid()) or each is process:
                        with contextlib.suppress(psutil.Error):
                            each.terminate()
                return


def _read_into(lines: "queue.Queue[str]") -> None:
    for line in open(0, encoding="utf-8", errors="replace"):  # noqa: SIM115
        lines.put(line)
    lines.put("")


def _last_words(begun: list[str], dump: str, waits: bool, as_json: bool) -> str:
    from looplab.catalog import find_chapter
    from looplab.execute.frames import line_in_dump
    from looplab.execute.module import read_module
    from looplab.execute.watchdog import STUCK_IN_C, STUCK_WAITING
    from looplab.judge.report import failure

    root, name, file, test = begun
    module = read_module(find_chapter(Path(root), name), Path(file))
    finding = replace(
        STUCK_WAITING if waits else STUCK_IN_C, line=line_in_dump(dump, module.file.name)
    )
    verdict = replace(failure(module, module.chapter.task_of(test), finding), test=test)
    if as_json:
        return json.dumps({"verdict": asdict(verdict)})
    return f"\n\n{verdict.explanation}\n\nPython cannot interrupt that call, so pytest has to end."


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main(int(sys.argv[1]), sys.argv[2] == "json")
