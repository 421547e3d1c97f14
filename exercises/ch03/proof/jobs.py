"""A job as a list of rounds whose work is fixed, so that a scenario can put `ralph` in any spot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from looplab.given.rounds import Outcome
from looplab.given.workspace import Completed, Workspace

PASSES = Completed(0, "ok   total\nok   change\n")
# Test files that the project has beside test_shop.py. No round ever touches the first.
UNTOUCHED, PRICES, EMPTY = "tests/test_receipts.py", "tests/data/prices.csv", "tests/__init__.py"


@dataclass(frozen=True)
class Change:
    """What a round does to the project."""

    words: str  # For a message: "Round 3 ...".
    files: Mapping[str, str | bytes | None] = field(default_factory=dict)  # None deletes the file.
    command: str = ""

    def make(self, workspace: Workspace) -> None:
        for path, contents in self.files.items():
            file = workspace.root / path
            if contents is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        if self.command:
            workspace.run(self.command)


@dataclass(frozen=True)
class Round:
    """What one round does and reports, and how the project stands after it."""

    summary: str
    done: bool = False
    change: Change | None = None
    tests_differ: Sequence[str] = ()  # From what they were before round 1.
    check: Completed = PASSES
    raises: BaseException | None = None  # In place of a report.


@dataclass(frozen=True)
class Job:
    """The rounds that `ralph` must run, no more and no fewer, and the status that it must give."""

    objective: str
    rounds: Sequence[Round]
    status: str  # Or "raises", if the last round's exception must rise.
    verify: bool = False
    stop_stalls: bool = False
    check_writes: Change | None = None
    has_tests: bool = True  # Before round 1.

    @property
    def outcome(self) -> Outcome:
        summaries = [each.summary for each in self.rounds if not each.raises]
        return Outcome(self.status, len(self.rounds), summaries)  # type: ignore[arg-type]


def with_check(real: Workspace, check: Callable[[], Completed]) -> Workspace:
    """The same project, with a check that the job answers, which spares starting a process."""

    class Project(Workspace):
        def run(self, command: str) -> Completed:
            return check() if command == real.check_command else real.run(command)

    return Project(real.root, real.check_command, environment=real.environment)
