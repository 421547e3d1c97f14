"""Get a verdict for every test on a fixed list, whatever the module does to its processes."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from looplab.catalog import Chapter
from looplab.runs.verdicts import Verdict
from looplab.teaching.sandbox.launch import Settings, Work, launch
from looplab.teaching.sandbox.messages import StaticScan
from looplab.teaching.sandbox.processes import Overrun, Stopwatch

STOPPED = "stopped"  # The cause of a failure that the grader's limits brought about.
REMEMBERED = 200  # Modules. Those that many hand in, such as the starter, stay among the latest.


@dataclass
class Proved:
    """What was found about one module."""

    scan: StaticScan = field(default_factory=StaticScan)
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # By test.

    @property
    def timed_out(self) -> bool:
        """Whether a limit had a say. The machine may have had a part in that, so never keep it."""
        return any(each.cause in (STOPPED, "endless") for each in self.verdicts.values())

    @property
    def unmet(self) -> set[str]:
        return {each.task for each in self.verdicts.values() if each.status != "passed"}


class Prover:
    """Proves each different module once. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._known: OrderedDict[bytes, tuple[threading.Lock, list[Proved]]] = OrderedDict()

    def prove(self, work: Work, open: Sequence[str], hidden: Sequence[str]) -> Proved:
        key = hashlib.sha256(
            repr([work.chapter.id, work.source, work.helpers, open, hidden]).encode()
        ).digest()
        with self._lock:
            turn, known = self._known[key] = self._known.pop(key, (threading.Lock(), []))
            if len(self._known) > REMEMBERED:
                self._known.popitem(last=False)
        with turn:
            if not known or known[0].timed_out:
                known[:] = [prove(self.settings, work, open, hidden)]
            return known[0]


def prove(settings: Settings, work: Work, open: Sequence[str], hidden: Sequence[str]) -> Proved:
    """The verdicts of these tests. If the machine stood still and any failed, it begins again."""
    for _ in range(3):
        proved, watch = Proved(), Stopwatch()
        _take(settings, work, open, proved, watch, hidden=False)
        _take(settings, work, hidden, proved, watch, hidden=True)
        if not (watch.paused and any(each.status == "failed" for each in proved.verdicts.values())):
            break
    return proved


def _take(
    settings: Settings,
    work: Work,
    tests: Sequence[str],
    proved: Proved,
    watch: Stopwatch,
    *,
    hidden: bool,
) -> None:
    """A test that takes its judge down fails with all its task, and a new judge takes the rest."""
    chapter = work.chapter
    second_chance = True  # For a judge that just vanishes, which may be the machine's doing.
    while left := [test for test in tests if test not in proved.verdicts]:
        skip = [test for test in settings.nursery.judge(chapter, hidden).tests if test not in left]
        assigned = {chapter.task_of(test).id for test in (*tests, *proved.verdicts)}
        unmet = proved.unmet | {task.id for task in chapter.tasks if task.id not in assigned}
        why = "ended the process that was grading it"
        try:
            if watch.seconds > settings.limits.chapter_seconds:
                raise Overrun("ran out of time")
            with closing(launch(settings, work, hidden, skip, sorted(unmet), watch)) as lines:
                for line in lines:
                    proved.scan = line.scan or proved.scan
                    if line.verdict and line.verdict.test in left:
                        proved.verdicts[line.verdict.test] = line.verdict
        except Overrun as overrun:
            why, second_chance = str(overrun), False
        left = [test for test in left if test not in proved.verdicts]
        for test in () if second_chance else left:
            if chapter.task_of(test) is chapter.task_of(left[0]):
                proved.verdicts[test] = _stopped(chapter, test, why)
        second_chance = False


def _stopped(chapter: Chapter, test: str, why: str) -> Verdict:
    task, gist = chapter.task_of(test), f"Your code {why}, and was stopped."
    words = f"{task.label}, {task.title}: failed\n{gist}"
    return Verdict(test, task.id, "failed", STOPPED, words, gist=gist, read=task.read)


def function_of(test: str) -> str:
    """The function's name in a pytest node id."""
    return test.partition("[")[0].rpartition("::")[2]
