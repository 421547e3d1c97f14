"""Find bash, and run one command in it with a time limit and a cap on what it prints."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from looplab.given.process_trees import process_tree

__all__ = ["Completed", "find_bash", "run_command"]

OUTPUT_LIMIT = 10_000  # Bytes: half from the start of the output, and half from its end.
WINDOWS = sys.platform == "win32"
# Many Windows programs, Python among them, cannot work without these. None holds a secret.
WINDOWS_NEEDS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP")
# Windows would change the quotes and backslashes of an argument, so the command goes in a variable.
# And its Python is named `python`: `python3` there only opens the Microsoft Store.
WINDOWS_SCRIPT = 'python3() { python "$@"; }; export -f python3; eval "$LOOPLAB_COMMAND"'


@dataclass(frozen=True)
class Completed:
    """How a command ended. `output` is its standard output and error together."""

    status: int
    output: str

    @property
    def passed(self) -> bool:
        return self.status == 0


def find_bash() -> str:
    """The path of bash. If there is none, FileNotFoundError says how to get it."""
    if found := _git_bash() if WINDOWS else shutil.which("bash"):
        return found
    raise FileNotFoundError(how_to_install("bash"))


def how_to_install(program: str) -> str:
    """What to tell someone who lacks bash or git."""
    if WINDOWS:
        return (
            f"This needs {program}, which comes with Git for Windows. Install that with "
            "`winget install --id Git.Git`, and then open a new terminal. (WSL's bash runs in "
            "another system, and cannot be used from Windows' Python.)"
        )
    return (
        f"This needs {program}. Install it: `sudo apt install {program}` on Debian, "
        "Ubuntu or WSL, or `xcode-select --install` on macOS."
    )


def _git_bash() -> str | None:
    """Git for Windows' bash. The `bash` on PATH is often WSL's launcher, so go by git's folder."""
    git = shutil.which("git")
    homes = list(Path(git).resolve().parents[1:3]) if git else []  # From cmd, or mingw64/bin.
    for variable, below in (("PROGRAMFILES", "Git"), ("LOCALAPPDATA", "Programs/Git")):
        if folder := os.environ.get(variable):
            homes.append(Path(folder, below))
    for home in homes:
        if (home / "bin/bash.exe").is_file() and (home / "cmd/git.exe").is_file():
            return str(home / "bin/bash.exe")
    return None


def run_command(
    command: str, folder: Path, *, timeout: float = 60, environment: Mapping[str, str] | None = None
) -> Completed:
    """Run a command in a folder, with no keyboard and none of your environment but PATH.

    Of long output, the start and the end are kept. After `timeout` seconds the status is 124.
    What the command leaves running is ended with it. This is no sandbox.
    """
    variables = {**_bare_environment(), **(environment or {})}
    if WINDOWS:
        command, variables["LOOPLAB_COMMAND"] = WINDOWS_SCRIPT, command
    output = _Output()
    with process_tree([find_bash(), "-c", command, "bash"], folder, variables) as process:
        reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
        reader.start()
        status = _wait(process, reader, timeout)
    reader.join(1)  # The pipe stays open only if a process has escaped from the tree.
    if status is None:
        return Completed(124, f"{output.text()}(stopped after {timeout:g} seconds)\n")
    return Completed(status, output.text())


def _wait(
    process: "subprocess.Popen[bytes]", reader: threading.Thread, timeout: float
) -> int | None:
    """The exit status, or None if time runs out. Short waits let Ctrl-C through on Windows."""
    deadline = time.monotonic() + timeout
    while process.poll() is None and time.monotonic() < deadline:
        if reader.is_alive():
            reader.join(0.05)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
    return process.returncode


class _Output:
    """The start and the end of what comes down a pipe. A test run's verdict is at its end."""

    def __init__(self) -> None:
        self.head, self.tail, self.size = b"", b"", 0

    def read(self, pipe: IO[bytes]) -> None:
        half = OUTPUT_LIMIT // 2
        with pipe:
            while chunk := pipe.read(65536):
                room = half - len(self.head)
                self.head += chunk[:room]
                self.tail = (self.tail + chunk[room:])[-half:]
                self.size += len(chunk)

    def text(self) -> str:
        left_out = self.size - OUTPUT_LIMIT
        gap = f"\n({left_out} bytes left out)\n".encode() if left_out > 0 else b""
        text = (self.head + gap + self.tail).decode("utf-8", errors="replace")
        return text.replace("\r\n", "\n") if WINDOWS else text


def _bare_environment() -> dict[str, str]:
    """No secrets, and nothing of the user's that would change what git prints."""
    return {
        **{name: os.environ[name] for name in WINDOWS_NEEDS if WINDOWS and name in os.environ},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "PYTHONUTF8": "1",
        "GIT_CONFIG_GLOBAL": "/dev/null",  # Git for Windows knows this name too.
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{who}_NAME": "Agent" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "agent@example.invalid" for who in ("AUTHOR", "COMMITTER")},
    }
