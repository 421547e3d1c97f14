"""The grader's side: start the nursery, and have one module proved in a cell of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from looplab.catalog import Chapter
from looplab.teaching.handout_files import KIT, Files
from looplab.teaching.sandbox import bubblewrap, copies
from looplab.teaching.sandbox.cores import quietest_core
from looplab.teaching.sandbox.forking import request
from looplab.teaching.sandbox.messages import Cell, Job, Line, Tests, receive, send
from looplab.teaching.sandbox.processes import Limits, Stopwatch, end, lines_from
from looplab.text import one_line

NURSERY = [sys.executable, "-s", "-P", "-m", "looplab.teaching.sandbox.nursery"]


class NotReady(Exception):
    """Something failed before any of the student's code ran, so the fault is the grader's."""


@dataclass(frozen=True)
class Work:
    """One module, with the student's own files that it imports."""

    chapter: Chapter
    source: bytes
    helpers: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """Where and how modules are run."""

    folder: Path  # Holds a copy of the course named `open`, and perhaps one named `hidden`.
    seed: int
    sandboxed: bool
    private: Sequence[Path] = ()
    limits: Limits = field(default_factory=Limits)
    cancel: threading.Event = field(default_factory=threading.Event)
    user: int | None = None  # For root to become, where there is no sandbox.
    warm: bool = True  # Whether more than one module is coming.

    @cached_property
    def nursery(self) -> "Nursery":
        return Nursery(self.folder, self.seed, self.sandboxed, self.warm)


@dataclass(frozen=True)
class ChapterJudge:
    """A process that has one chapter's open or hidden tests ready."""

    socket: socket.socket
    tests: list[str]
    course: Path
    visible: Files  # What a module may see of that course.
    visible_at: Path


class Nursery:
    """Starts each process when it is first needed. They end with this object, or with `close`."""

    def __init__(self, folder: Path, seed: int, sandboxed: bool, warm: bool) -> None:
        self.folder, self.seed, self.sandboxed, self.warm = folder, seed, sandboxed, warm
        self._lock = threading.Lock()
        self._judges: dict[tuple[str, bool], ChapterJudge] = {}
        self._held = ExitStack()
        self.close = weakref.finalize(self, self._held.close)
        self._scratch = Path(self._held.enter_context(_scratch_folder(folder)))
        self.socket = self._start()

    def judge(self, chapter: Chapter, hidden: bool) -> ChapterJudge:
        with self._lock:
            if (chapter.id, hidden) not in self._judges:
                self._judges[chapter.id, hidden] = self._collect(chapter, hidden)
            return self._judges[chapter.id, hidden]

    def expect(self, end: socket.socket) -> Line:
        """The first line from a process that has just been asked for."""
        try:
            line = receive(end, Line)
        except (EOFError, OSError):
            errors = (self._scratch / "errors").read_text(encoding="utf-8", errors="replace")
            said = errors.strip().rpartition("\n")[2] or "it gave no reason"
            raise NotReady(f"The proof did not start: {one_line(said, 200)}") from None
        if line.broken:
            raise NotReady(one_line(line.broken, 400))
        return line

    def _start(self) -> socket.socket:
        programs = bubblewrap.PROGRAMS if self.sandboxed else os.environ.get("PATH", os.defpath)
        outlying = [path for path in bubblewrap.libraries() if not path.is_relative_to(sys.prefix)]
        environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), programs]),
            "PYTHONPATH": os.pathsep.join(map(str, [KIT.parent, *outlying])),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "HOME": str(self._scratch),
            "TMPDIR": str(self._scratch),
        }
        ours, theirs = socket.socketpair()
        with theirs, (self._scratch / "errors").open("wb") as errors:
            process = subprocess.Popen(
                NURSERY,
                cwd=self._scratch,
                env=environment,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )
        self._held.callback(_wait_for, process)
        return self._held.enter_context(ours)

    def _collect(self, chapter: Chapter, hidden: bool) -> ChapterJudge:
        course = self.folder / ("hidden" if hidden else "open")
        folder = course / ("hidden" if hidden else "exercises") / chapter.id
        tests = Tests(
            root=str(course), chapter=chapter.id, folder=str(folder), seed=self.seed, warm=self.warm
        )
        ours = self._held.enter_context(fork_of(self.socket, b"J", tests))
        visible, at = copies.visible_files(course, chapter), self._scratch / f"{len(self._judges)}"
        copies.write_copy(at, visible)
        return ChapterJudge(ours, self.expect(ours).tests or [], course, visible, at)


def fork_of(
    parent: socket.socket, letter: bytes, order: Tests | Cell | Job, *more: socket.socket
) -> socket.socket:
    """Our end of a socket to a new fork of `parent`, which has been sent its order."""
    ours, theirs = socket.socketpair()
    with theirs, suppress(OSError):  # If the parent has gone, reading from ours will say so.
        request(parent, letter, theirs, *more)
        send(ours, order)
    return ours


def launch(
    settings: Settings,
    work: Work,
    hidden: bool,
    skip: Sequence[str],
    unmet: Sequence[str],
    watch: Stopwatch,
) -> Generator[Line, None, None]:
    """What the module's judge reports. The open tests and the hidden ones never share a cell."""
    nursery, roots = settings.nursery, list[int]()
    judge = nursery.judge(work.chapter, hidden)
    with _cell(settings, work, judge) as cell, ExitStack() as held:
        held.callback(end, roots)
        with fork_of(nursery.socket, b"K", cell) as keeper:
            roots.append(_pid(nursery.expect(keeper)))
            job = Job(cell=cell, skip=list(skip), unmet=list(unmet))
            reports = held.enter_context(fork_of(judge.socket, b"M", job, keeper))
        roots.append(_pid(nursery.expect(reports)))
        watched = [*roots, *filter(None, [cell.sandbox])]
        for text in lines_from(reports, watched, settings.limits, watch, settings.cancel):
            yield Line.model_validate_json(text)


@contextmanager
def _cell(settings: Settings, work: Work, judge: ChapterJudge) -> Iterator[Cell]:
    with _scratch_folder(None if settings.user else settings.folder) as name, ExitStack() as held:
        scratch, chapter = Path(name).resolve(), work.chapter
        beside = Path(chapter.student_path).parent
        own = {(beside / name).as_posix(): data for name, data in work.helpers.items()}
        files = own | judge.visible | {chapter.student_path: work.source}
        copies.write_copy(root := scratch / "course", files)
        sandbox, places = None, [scratch / "work", scratch / "tmp"]
        if settings.sandboxed:
            root, places = Path(bubblewrap.COURSE), [Path(bubblewrap.WORK), Path(bubblewrap.TEMP)]
            shown = {root: scratch / "course", judge.course: judge.visible_at}
            try:
                sandbox = held.enter_context(bubblewrap.sandbox(shown, settings.private))
            except OSError as error:
                raise NotReady(f"The sandbox did not start: {error}") from error
        else:
            for place in places:
                place.mkdir()
            for path in (scratch, *places) if settings.user else ():
                os.chown(path, settings.user or 0, -1)
        yield Cell(
            root=str(root),
            chapter=chapter.id,
            sandbox=sandbox,
            user=settings.user,
            core=held.enter_context(quietest_core()),
            work=str(places[0]),
            temp=str(places[1]),
            memory=settings.limits.memory,
            file_size=settings.limits.file_size,
            disk=settings.limits.disk,
        )


def _scratch_folder(within: Path | None) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="cell-", dir=within, ignore_cleanup_errors=True)


def _pid(line: Line) -> int:
    assert line.pid
    return line.pid


def _wait_for(nursery: "subprocess.Popen[bytes]") -> None:
    try:
        nursery.wait(2)
    except subprocess.TimeoutExpired:
        end([nursery.pid])
        nursery.wait()
