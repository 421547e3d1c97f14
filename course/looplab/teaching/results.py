"""One student's result, as `results/<student>.json` stores it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from looplab.catalog import CourseError
from looplab.runs.verdicts import Status

FORMAT = 1


class Outcome(BaseModel):
    """How one test ended."""

    test: str
    task: str
    hidden: bool
    status: Status
    cause: str = ""
    explanation: str = ""


class TaskScore(BaseModel):
    id: str
    label: str
    title: str
    status: Status
    points: int
    possible: int


class ChapterScore(BaseModel):
    id: str
    title: str
    file: str = ""  # Where the module was in the submission. Empty if there was none.
    key: str = ""  # A digest of the module and of all else that decided this score.
    shape: str = ""  # The same for modules that differ only in layout, comments and local names.
    points: int
    possible: int
    tasks: list[TaskScore]
    tests: list[Outcome] = []
    notes: list[str] = []
    look: list[str] = []


class Result(BaseModel):
    format: int = FORMAT
    course_version: str
    seed: int
    student: str
    name: str = ""
    status: Literal["graded", "missing", "unreadable", "error"]
    late: bool = False
    total: int | None = None  # None unless the work was graded or is missing.
    possible: int
    notes: list[str] = []  # Each repair and choice, the chapters' included.
    look: list[str] = []  # Why a person should look at it. Never shown to the student.
    chapters: list[ChapterScore] = []


def file_name(student: str) -> str:
    """The id, if any file system can take it. Otherwise what is safe of it, and a digest."""
    safe = re.sub(r"[^\w@.+ -]", "_", student).strip(". ")[:50]
    if safe == student and safe:
        return safe
    return f"{safe}-{hashlib.sha256(student.encode(errors='replace')).hexdigest()[:8]}"


def read_result(file: Path) -> Result | None:
    """None if the file is absent or damaged, and the student has to be graded again."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise CourseError(f"{file} is from a newer looplab. Use that one, or another --out.")
        return Result.model_validate(stored)
    except (FileNotFoundError, ValidationError, ValueError, KeyError, TypeError):
        return None
