"""One student's result, as `results/<student>.json` stores it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, PlainSerializer, ValidationError

from looplab.catalog import CourseError
from looplab.runs.verdicts import Status

FORMAT = 1
RUBRIC = "rubric"  # Stands where a task would, for the points that a person gives.

Points = Annotated[float, PlainSerializer(lambda n: int(n) if n == int(n) else n)]


class Outcome(BaseModel):
    """How one test ended. A result from the first release has nothing after `explanation`."""

    test: str
    task: str
    hidden: bool
    status: Status
    cause: str = ""
    explanation: str = ""
    gist: str = ""
    line: int | None = None
    scenario: str = ""
    rule: str = ""
    rows: list[list[str]] = []  # The runner's messages beside the student's.
    section: str = ""  # The title of the part of the lesson to read.


class TaskScore(BaseModel):
    id: str
    label: str
    title: str
    status: Status
    points: Points
    possible: Points
    earned: Points | None = None  # What the tests gave, if `points` was adjusted.


class Origin(BaseModel):
    """Where some work came from, and what was remarked on reading it."""

    system: str = ""  # canvas, moodle or gradescope.
    group: str = ""
    order: int = 0  # The system's number for the upload.
    changed: float = 0  # The file's date in the download.
    late: bool = False
    notes: list[str] = []
    look: list[str] = []


class HandIn(Origin):
    """A student's latest submission, whether or not it could be graded."""

    reply_to: str = ""
    absent: dict[str, str] = {}  # By chapter.
    unsure: dict[str, str] = {}


class ChapterScore(BaseModel):
    id: str
    title: str
    file: str = ""  # Where the module was in the submission. Empty if there was none.
    key: str = ""  # A digest of the module and of all else that decided this score.
    shape: str = ""  # The same for modules that differ only in layout, comments and local names.
    points: Points
    possible: Points
    earned: Points | None = None
    held: str = ""  # Why the points do not count until a person has decided.
    tasks: list[TaskScore]
    tests: list[Outcome] = []
    notes: list[str] = []
    look: list[str] = []
    files: dict[str, str] = {}  # The SHA-256 of the module, then of each helper, by name.
    origin: Origin | None = None
    replaced: list[str] = []  # Digests of the work that this took the place of.


class Adjustment(BaseModel, frozen=True):
    """A person's decision about a task, a chapter or the whole. With no points, a comment."""

    chapter: str = ""
    task: str = ""
    set: Points | None = None
    add: Points | None = None
    reason: str

    @property
    def place(self) -> tuple[str, str]:
        return self.chapter, self.task


class StudentResult(BaseModel):
    format: int = FORMAT
    course_version: str
    seed: int
    python: str = ""
    student: str
    name: str = ""
    group: str = ""
    status: Literal["graded", "missing", "unreadable", "error"]
    late: bool = False
    total: Points | None = None  # None while there is no grade.
    possible: Points
    earned: Points | None = None
    notes: list[str] = []  # Each repair and choice, the chapters' included.
    look: list[str] = []  # Why a person should look at it. Never shown to the student.
    chapters: list[ChapterScore] = []
    rubric: TaskScore | None = None
    adjustments: list[Adjustment] = []
    hand_in: HandIn | None = None

    @property
    def has_grade(self) -> bool:
        """Whether the total is for the gradebook. The 0 of someone who is missing is not."""
        if self.status == "missing":
            return bool(self.total) or any(each.set is not None for each in self.adjustments)
        return self.total is not None

    def flag(self, note: str) -> None:
        """Tell the student, and ask staff to look."""
        self.notes.append(note)
        self.look.append(note)


def figure(points: float | None) -> str:
    """Points as people write them: 80, 7.5, 33.33. Nothing for none."""
    return "" if points is None else f"{points + 0.0:.2f}".rstrip("0").rstrip(".")


def file_name(student: str) -> str:
    """The id, if any file system can take it. Otherwise what is safe of it, and a digest."""
    safe = re.sub(r"[^\w@.+ -]", "_", student).strip(". ")[:50]
    if safe == student and safe:
        return safe
    return f"{safe}-{hashlib.sha256(student.encode(errors='replace')).hexdigest()[:8]}"


def read_result(file: Path) -> StudentResult | None:
    """None if the file is absent or damaged, and the student has to be graded again."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise CourseError(f"{file} is from a newer looplab. Use that one, or another --out.")
        return StudentResult.model_validate(stored)
    except (FileNotFoundError, ValidationError, ValueError, KeyError, TypeError):
        return None
