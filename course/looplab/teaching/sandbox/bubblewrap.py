"""The bubblewrap command line. A sandbox starts empty, and gets only what is named here."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from looplab.catalog import CourseError

COURSE, SUBMISSION, WORK, TEMP = "/sandbox/course", "/sandbox/submission", "/sandbox/work", "/tmp"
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
    command = [*_walls(disk=2**20), sys.executable, "-c", "pass"]
    comparison = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if comparison.returncode:
        why = comparison.stderr.strip().rpartition("\n")[2]
        raise CourseError(
            f"bubblewrap cannot start here ({why}). It must be version 0.7 or later and be allowed "
            f"to make user namespaces. See Limits in the teaching guide, {WITHOUT}"
        )


def command(
    course: Path, submission: Path, private: Sequence[Path], environment: dict[str, str], disk: int
) -> list[str]:
    """The words that put a command in a sandbox. `private` is hidden wherever it lies."""
    words = _walls(disk)
    for path in _exposed(private):
        words += ["--ro-bind", os.devnull, str(path)] if path.is_file() else _blank(path)
    for name, value in environment.items():
        words += ["--setenv", name, value]
    return [
        *words,
        *("--ro-bind", str(course), COURSE, "--ro-bind", str(submission), SUBMISSION),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORK),
        # The shell is process 1. When it ends, so does everything that the module started.
        *("--as-pid-1", "/bin/sh", "-c", '"$@"; exit', "sh"),
    ]


def libraries() -> list[Path]:
    """The folders that the proof's libraries are installed in."""
    specs = map(importlib.util.find_spec, ("anthropic", "pydantic", "pytest"))
    found = {Path(spec.origin).parents[1] for spec in specs if spec and spec.origin}
    return [
        path for path in map(Path, sys.path) if path in found or path.name.endswith("-packages")
    ]


def _walls(disk: int) -> list[str]:
    words = [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--cap-drop", "ALL", "--clearenv", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
        # Root owns the kernel's settings even without capabilities.
        *("--remount-ro", "/proc"),
    ]
    for folder in (TEMP, WORK, "/dev/shm"):
        words += ["--size", str(disk), "--tmpfs", folder]
    for path in _visible():
        words += ["--ro-bind", str(path), str(path)]
    for link in _links_to_python():
        words += ["--symlink", str(link.resolve()), str(link)]
    return words


def _visible() -> list[Path]:
    """The system's programs, and Python. Never a whole prefix, which may be a home folder."""
    prefixes = [Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()]
    wanted = {prefix / part for prefix in prefixes for part in PYTHON_PARTS}
    wanted |= {*map(Path, SYSTEM), *libraries(), Path(sys.executable).resolve()}
    there = {path for path in wanted if path.exists()}
    return sorted(path for path in there if there.isdisjoint(path.parents))


def _links_to_python() -> Iterator[Path]:
    """The links on the way to the interpreter that lie in no visible folder."""
    path, visible = Path(sys.executable), set(_visible())
    while True:
        if visible.isdisjoint([path, *path.parents]):
            yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))


def _exposed(private: Sequence[Path]) -> list[Path]:
    """Where a private path shows through a visible folder, as a course under /usr/lib would."""
    visible = _visible()
    places = {
        folder / path.relative_to(folder.resolve())
        for path in {each.resolve() for each in private if each.exists()}
        for folder in visible
        if folder.resolve() in path.parents
    }
    unneeded = {place for place in places if not any(place in lib.parents for lib in libraries())}
    return sorted(place for place in unneeded if unneeded.isdisjoint(place.parents))


def _blank(folder: Path) -> list[str]:
    return ["--tmpfs", str(folder), "--remount-ro", str(folder)]
