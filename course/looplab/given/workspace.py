"""A project folder that a model may read and run commands in."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path, PurePosixPath

from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given._places import place_inside
from looplab.given.basics import Tool
from looplab.given.shell import OUTPUT_LIMIT, Completed, run_command

__all__ = ["Completed", "Workspace"]

LARGE_FILE = 1_000_000  # Bytes.
TEST_FILES = ("test_*", "*_test.*", "conftest.py", "tests")
NOT_THE_PROJECT = {".git", "__pycache__", ".pytest_cache", ".venv", "node_modules"}


@dataclass(frozen=True)
class Workspace:
    """A git repository and its check. `bash` is no sandbox, so a live run sets `approve`."""

    root: Path
    check_command: str
    approve: Callable[[str], bool] = lambda command: True
    timeout: float = 60
    environment: dict[str, str] = field(default_factory=dict)  # Added to each command's.

    def tools(self) -> list[Tool]:
        """The model's two tools, `read` and `bash`."""

        def read(path: str) -> str:
            file = place_inside(self.root, path)
            if file is None:
                raise ToolError(f"{path} is outside the project.")
            if not file.is_file():
                raise ToolError(f"There is no file {path}.")
            with file.open("rb") as opened:
                return _capped(opened.read(OUTPUT_LIMIT + 1)) or "(empty)"

        def bash(command: str) -> str:
            if not self.approve(command):
                raise ToolError("The user did not allow this command.")
            done = self.run(command)
            return f"{done.output}(exit status {done.status})"

        return [
            _tool(read, "path", "Read a text file of the project."),
            _tool(bash, "command", "Run a shell command in the project's folder."),
        ]

    def check(self) -> Completed:
        """Run the project's own tests."""
        return self.run(self.check_command)

    def files(self) -> dict[str, bytes]:
        """Every file's path and contents, whether committed or not.

        A file of more than a megabyte has a hash of its contents, in their place.
        """
        return self._contents(lambda path: True)

    def test_files(self) -> dict[str, bytes]:
        """The part of `files()` that is tests."""
        return self._contents(_is_test)

    def head(self) -> str:
        """The id of the latest commit."""
        git = self.root / ".git"
        try:  # Where git usually keeps it, which saves starting a process every round.
            branch = (git / "HEAD").read_text(encoding="utf-8").removeprefix("ref:").strip()
            return (git / branch).read_text(encoding="utf-8").strip()
        except OSError:
            return self.run("git rev-parse HEAD").output.strip()

    def run(self, command: str) -> Completed:
        """Run a shell command with a time limit, an output cap and none of your environment."""
        return run_command(command, self.root, timeout=self.timeout, environment=self.environment)

    def _contents(self, wanted: Callable[[str], bool]) -> dict[str, bytes]:
        found = {}
        for path in filter(wanted, sorted(_paths_in(self.root))):
            with suppress(FileNotFoundError, PermissionError):
                found[path] = _read_or_hash(self.root / path)
        return found


def _paths_in(root: Path, below: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError, PermissionError), os.scandir(root / below) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield below + entry.name
            elif entry.is_dir(follow_symlinks=False) and entry.name not in NOT_THE_PROJECT:
                yield from _paths_in(root, f"{below}{entry.name}/")


def _read_or_hash(file: Path) -> bytes:
    stat = file.stat()
    if stat.st_size <= LARGE_FILE:
        return file.read_bytes()
    return _hash_of(file, (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=4096)
def _hash_of(file: Path, version: tuple[int, ...]) -> bytes:
    """Read in pieces, and only once for each `version` of the file."""
    with file.open("rb") as opened:
        return f"sha256:{hashlib.file_digest(opened, 'sha256').hexdigest()}".encode()


def _tool(function: Callable[[str], str], argument: str, description: str) -> Tool:
    properties = {argument: {"type": "string"}}
    schema: dict[str, object] = {"type": "object", "properties": properties, "required": [argument]}
    return beta_tool(function, description=description, input_schema=schema)


def _capped(data: bytes) -> str:
    note = f"\n(cut at {OUTPUT_LIMIT} bytes)\n" if len(data) > OUTPUT_LIMIT else ""
    return data[:OUTPUT_LIMIT].decode("utf-8", errors="replace") + note


@lru_cache(maxsize=4096)
def _is_test(path: str) -> bool:
    return any(fnmatch(part, name) for part in PurePosixPath(path).parts for name in TEST_FILES)
