"""For chapters 9 to 12: a dozen small Python projects, each with one thing to put right."""

import subprocess
import sys
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

__all__ = ["PROJECTS", "TEST_COMMAND", "Project"]

TEST_COMMAND = "python -B -m unittest"  # Runs a project's visible tests, from its folder.

# The last line is printed only if the tests ran to their end: code under test can call exit(0).
_JUDGE = """\
import sys, unittest
tests = sys.stdin.read()
sys.path.append(sys.argv[1])
exec(tests)
result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromTestCase(Tests).run(result)
print("\\npassed", result.testsRun if result.wasSuccessful() else 0)
"""


@dataclass(frozen=True)
class Project:
    """A task, the module that it is about, and two sets of tests.

    A test is a pair: an expression, and the value that it must have.
    """

    name: str
    task: str
    source: str
    visible: list[list[str]]  # In the project's folder, where an agent can read and change them.
    held_out: list[list[str]]  # Never in the folder.
    # For the practice model, which cannot think: the faulty text, a repair of it, and a near
    # miss, which passes the visible tests only.
    fault: str
    repair: str
    near_miss: str

    @property
    def module(self) -> str:
        """The file that needs the change."""
        return f"{self.name}.py"

    @property
    def files(self) -> dict[str, str]:
        """What an agent is given: the text of each file, by its path."""
        return {
            "README.md": f"# {self.name}\n\n{self.task}\n\nRun the tests with `{TEST_COMMAND}`.\n",
            self.module: self.source,
            f"test_{self.module}": self._test_file(self.visible),
        }

    def copy_to(self, folder: Path) -> Path:
        """Write the files into `folder`, and return it. No file is ever overwritten."""
        if taken := [name for name in self.files if (folder / name).exists()]:
            raise FileExistsError(f"{folder} already holds {taken[0]}. Choose an empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_bytes(text.encode())
        return folder

    def passes(self, folder: Path, seconds: float = 10) -> bool:
        """Whether the module in `folder` passes our own copy of both sets of tests, in time."""
        tests = self.visible + self.held_out
        try:
            ran = subprocess.run(
                [sys.executable, "-I", "-S", "-B", "-c", _JUDGE, str(folder.resolve())],
                cwd=folder,
                input=self._test_file(tests).encode(),
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return False
        return ran.stdout.splitlines()[-1:] == [f"passed {len(tests)}".encode()]

    def _test_file(self, tests: list[list[str]]) -> str:
        methods = [
            f"    def test_{number}(self):\n        self.assertEqual({self.name}.{call}, {value})\n"
            for number, (call, value) in enumerate(tests, 1)
        ]
        heading = f"import unittest\n\nimport {self.name}\n\n\nclass Tests(unittest.TestCase):\n"
        return heading + "\n".join(methods)


_TABLE = tomllib.loads(files(__package__).joinpath("projects.toml").read_text(encoding="utf-8"))
PROJECTS = {name: Project(name, **fields) for name, fields in _TABLE.items()}
