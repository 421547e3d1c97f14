"""What an output folder remembers from run to run, as `assignment.json` stores it."""

from collections.abc import Iterable

from pydantic import BaseModel

from looplab.teaching.marks.adjustments import Decisions
from looplab.teaching.marks.weights import Weight
from looplab.teaching.outputs.gradebook import Ledger
from looplab.teaching.results import FORMAT, StudentResult, figure
from looplab.teaching.rosters.records import Member

UNKNOWN = "?"  # The folder of hidden tests, where the results show only that there was one.


class Reported(BaseModel):
    """A student's grade as the last finished run gave it."""

    grade: str
    work: list[str] = []  # The digests of the files that were graded.


class Memory(BaseModel):
    format: int = FORMAT
    chapters: list[str] = []
    tracks: list[str] | None = None
    seed: int = 0
    course: str = ""
    extra_tests: str = ""
    weights: list[Weight] = []
    adjustments: Decisions = {}
    groups: dict[str, str] | None = None  # Empty if the instructor has said that there are none.
    roster: list[Member] = []
    system: str = ""
    others: list[Member] = []  # Those who handed in work and are not on the roster.
    reported: dict[str, Reported] = {}
    ledger: Ledger = Ledger()


def reported(result: StudentResult) -> Reported:
    points = f"{figure(result.total)} of {figure(result.possible)}"
    work = [digest for each in result.chapters for digest in each.files.values()]
    return Reported(grade=points if result.has_grade else result.status, work=work)


def recalled(results: Iterable[StudentResult]) -> Memory:
    """As much as the results say, for a folder that the first release wrote."""
    memory = Memory()
    for result in results:
        memory.reported[result.student] = reported(result)
        if result.status == "graded":
            memory.chapters, memory.seed = [each.id for each in result.chapters], result.seed
            ids = {task.id for each in result.chapters for task in each.tasks}
            memory.tracks = sorted(id for id in ids if not id.isdigit())
            if any(test.hidden for each in result.chapters for test in each.tests):
                memory.extra_tests = UNKNOWN
            memory.ledger.written[result.student] = [(result.total or 0) / result.possible]
    return memory
