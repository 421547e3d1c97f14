"""Start bubblewrap. A sandbox starts empty, and gets only what is named here."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from looplab.catalog import CourseError
from looplab.teaching.handout_files import BUNDLED, KIT

COURSE, WORK, TEMP = "/sandbox/course", "/sandbox/work", "/tmp"
WRITABLE = (WORK, TEMP, "/dev/shm")
SYSTEM = """
    /bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/local/bin
    /usr/local/lib /usr/local/libexec /usr/share/git-core /etc/alternatives /etc/ld.so.cache
""".split()  # noqa: SIM905
PYTHON_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")
PROGRAMS = "/usr/local/bin:/usr/bin:/bin"
WITHOUT = "or pass --no-sandbox if you trust every submission with your files and your network."


def check() -> None:
    """Stop, saying what to do, unless bubblewrap can start here."""
    if not shutil.which("bwrap"):
        raise CourseError(
            "Grading runs students' code under bubblewrap, which is not installed. On Linux or "
            f"WSL get it with `sudo apt install bubblewrap`, {WITHOUT}"
        )
    try:
        with sandbox({}, []):
            pass
    except OSError as error:
        raise CourseError(
            f"bubblewrap cannot start here ({error}). It must be version 0.6.1 or later and be "
            f"allowed to make user namespaces. See Limits in the teaching guide, {WITHOUT}"
        ) from error


@contextmanager
def sandbox(shown: Mapping[Path, Path], private: Sequence[Path]) -> Iterator[int]:
    """The id of a shell that waits in a new sandbox. When it ends, so does everything in there."""
    with tempfile.TemporaryFile() as info:
        words = [*command(shown, private), "--info-fd", str(info.fileno())]
        # The shell is process 1. It says that it is ready, and waits for its input to close.
        words += ["--as-pid-1", "/bin/sh", "-c", "echo; cat >/dev/null; exit"]
        pipes: Any = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(
            words, pass_fds=[info.fileno()], env={}, start_new_session=True, **pipes
        ) as process:
            assert process.stdout and process.stderr
            if not process.stdout.readline():
                raise OSError(process.stderr.read().decode(errors="replace").strip()[-300:])
            shell = json.loads(os.pread(info.fileno(), 4096, 0))["child-pid"]
            try:
                yield shell
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.kill(shell, signal.SIGKILL)


def command(shown: Mapping[Path, Path], private: Sequence[Path]) -> list[str]:
    """`shown` maps places inside to folders outside. `private` is hidden wherever it lies."""
    visible = _visible(*SYSTEM)
    folders = {path: path for path in sorted(visible)} | dict(shown)
    words = [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
        # Root owns the kernel's settings even without capabilities.
        *("--remount-ro", "/proc"),
    ]
    pinned = _pinned(folders)
    for folder in (*WRITABLE, *pinned):
        words += ["--tmpfs", folder]
    for inside, outside in folders.items():
        words += ["--ro-bind", str(outside), str(inside)]
    for link in _links_to_python(visible):
        words += ["--symlink", str(link.resolve()), str(link)]
    for path in _exposed([*private, BUNDLED, KIT / "teaching" / "sample"], visible):
        words += ["--ro-bind", os.devnull, str(path)] if path.is_file() else _blank(path)
    for folder in (*pinned, "/dev", "/"):
        words += ["--remount-ro", folder]
    return words


def _pinned(folders: Iterable[Path]) -> list[str]:
    """In a writable folder, those on the way to anywhere that the judge may import from.

    Each is made a read-only mount, or a module could move it aside and put its own code there.
    """
    tops = list(map(Path, WRITABLE))
    return sorted(
        {
            str(top / path.relative_to(top).parts[0])
            for path in (*folders, *libraries())
            for top in tops
            if str(path).startswith(f"{top}/")
        }
    )


@cache
def libraries() -> list[Path]:
    """The folders that the proof's libraries are installed in."""
    specs = map(importlib.util.find_spec, ("anthropic", "pydantic", "pytest"))
    found = {Path(spec.origin).parents[1] for spec in specs if spec and spec.origin}
    return [
        path for path in map(Path, sys.path) if path in found or path.name.endswith("-packages")
    ]


@cache
def _visible(*system: str) -> frozenset[Path]:
    """The system's programs, Python and the kit. Never a whole prefix: it may be a home folder."""
    prefixes = [Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()]
    wanted = {prefix / part for prefix in prefixes for part in PYTHON_PARTS}
    wanted |= {*map(Path, system), *libraries(), KIT, Path(sys.executable).resolve()}
    there = {path for path in wanted if path.exists()}
    return frozenset(path for path in there if there.isdisjoint(path.parents))


def _links_to_python(visible: frozenset[Path]) -> Iterator[Path]:
    """The links on the way to the interpreter that lie in no visible folder."""
    path = Path(sys.executable)
    while True:
        if visible.isdisjoint([path, *path.parents]):
            yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))


def _exposed(private: Sequence[Path], visible: frozenset[Path]) -> list[Path]:
    """Where a private path shows through a visible folder, as a course under /usr/lib would."""
    real = _real(visible)
    above = {path: set(path.parents) for path in (x.resolve() for x in private if x.exists())}
    places = {
        folder / path.relative_to(real[folder])
        for path in above
        for folder in visible
        if real[folder] in above[path]
    }
    unneeded = {place for place in places if not any(place in lib.parents for lib in libraries())}
    return sorted(place for place in unneeded if unneeded.isdisjoint(place.parents))


@cache
def _real(folders: frozenset[Path]) -> dict[Path, Path]:
    return {folder: folder.resolve() for folder in folders}


def _blank(folder: Path) -> list[str]:
    return ["--tmpfs", str(folder), "--remount-ro", str(folder)]
