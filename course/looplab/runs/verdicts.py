"""What a proof decided about each test, and the memory of it that `looplab hint` reads."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from looplab.catalog import Chapter, Task
from looplab.sources import helpers_beside

Status = Literal["passed", "failed", "not started"]
# What a scenario's runs were compared on: all of them, their first calls, or nothing.
Basis = Literal["equal", "prefix", "no call"]

DIED = "Your code ended the whole process, as `os._exit` or a crash inside C does."


@dataclass(frozen=True)
class Verdict:
    """The outcome of one test."""

    test: str  # Its pytest node id.
    task: str
    status: Status
    cause: str = ""  # A short name for the kind of mistake, such as "unanswered-call".
    explanation: str = ""
    note: str = ""  # Something that was forgiven, such as a stray `input()`.
    printed: str = ""  # The end of what the module printed during a test that failed.
    line: int | None = None  # In the module, where the mistake showed.
    gist: str = ""  # The finding's own words, without the task, the rule or the footer.
    read: str = ""  # The anchor of the lesson section that explains it.
    scenario: str = ""  # The title of the scenario, unless the fault is of the whole module.
    rule: str = ""  # The rule that this scenario tests.
    rows: list[list[str]] = field(default_factory=list)  # The runner's messages and the student's.
    story: str = ""  # The name of the scenario that failed.
    details: dict[str, Any] = field(default_factory=dict)  # And its further arguments.
    bases: list[Basis] = field(default_factory=list)  # One for each scenario that passed.


def died(chapter: Chapter, test: str) -> Verdict:
    """For the test during which a proof's process vanished."""
    task = chapter.task_of(test)
    words = f"{task.label}, {task.title}: failed\n{DIED}"
    return Verdict(test, task.id, "failed", "died", words, gist=DIED, read=task.read)


def status_of(task: Task, verdicts: Sequence[Verdict]) -> Status | None:
    """All or nothing over the task's tests. None if none of them ran."""
    seen = {verdict.status for verdict in verdicts if verdict.task == task.id}
    worst_first: tuple[Status, ...] = ("failed", "not started", "passed")
    return next((status for status in worst_first if status in seen), None)


def remember(chapter: Chapter, source: bytes, verdicts: Sequence[Verdict]) -> None:
    """Keep the verdicts of a whole proof of `source`, if the folder can be written."""
    with contextlib.suppress(OSError):
        kept = {"module": _digest(chapter, source), "verdicts": [asdict(each) for each in verdicts]}
        _memory(chapter).parent.mkdir(parents=True, exist_ok=True)
        _memory(chapter).write_text(json.dumps(kept), encoding="utf-8")


def recall(chapter: Chapter) -> tuple[list[Verdict], bool]:
    """The last verdicts, and whether the module is unchanged since. A cache: it may be empty."""
    try:
        kept = json.loads(_memory(chapter).read_text(encoding="utf-8"))
        fresh = kept["module"] == _digest(chapter, chapter.student_file.read_bytes())
        return [Verdict(**each) for each in kept["verdicts"]], fresh
    except (OSError, ValueError, TypeError, KeyError):
        return [], False


def _memory(chapter: Chapter) -> Path:
    return chapter.root / ".looplab" / "progress" / f"{chapter.id}.json"


def _digest(chapter: Chapter, source: bytes) -> str:
    helpers = helpers_beside(chapter.student_file, source)
    return hashlib.sha256(b"\0".join([source, *helpers.values()])).hexdigest()
