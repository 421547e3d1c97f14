"""The folder that `--out` names. It only gains, and each file is written whole or not at all.

A student's record is their result and the files that it names in `.work/`. Everything else is made
from the records, so a run that is cut off anywhere is put right by the next.
"""

import fcntl
import hashlib
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from looplab.catalog import Chapter, CourseError
from looplab.files import write_whole
from looplab.sources import helpers_of
from looplab.teaching.latest import PARSING, ChapterWork, Portfolio
from looplab.teaching.outputs.memory import Memory, recalled
from looplab.teaching.results import (
    FORMAT,
    ChapterScore,
    HandIn,
    Origin,
    StudentResult,
    file_name,
    read_result,
)
from looplab.teaching.rosters.records import Member

MARK = ".looplab-grades"
MEMORY = "assignment.json"
WRITTEN = (
    *("grades.csv", "tasks.csv", "gradebook.csv", "report.html", MEMORY),
    *("results", "feedback", "staff", "modules", "history"),
    *("canvas-feedback.zip", "moodle-feedback.zip"),
)


@dataclass
class OutFolder:
    """Nothing is written, and the folder is not made, until it is claimed."""

    path: Path
    keep: ExitStack  # It stays locked for as long as this is open.
    rescued: list[str] = field(default_factory=list)  # What was said of files changed by hand.
    _is_locked: bool = False
    _writing: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise CourseError(f"--out {self.path} is a file. Name a folder.")
        if (self.path / MARK).exists():
            self._lock()
        elif taken := next((name for name in WRITTEN if (self.path / name).exists()), None):
            whose = f"{self.path / taken} is not the grader's"
            raise CourseError(f"{whose}. Name another folder for --out.")

    def claim(self) -> None:
        if not self._is_locked:
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                with (self.path / MARK).open("x", encoding="utf-8") as mark:
                    mark.write(json.dumps({"format": FORMAT}) + "\n")
            except FileExistsError:
                raise CourseError(
                    f"Another run has begun in {self.path}. Run this again."
                ) from None
            self._lock()

    def _lock(self) -> None:
        mark = self.keep.enter_context((self.path / MARK).open("r+b"))
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            wait = "Wait for it to end."
            raise CourseError(f"Another run is grading into {self.path}. {wait}") from None
        self._is_locked = True

    def memory(self) -> Memory:
        file = self.path / MEMORY
        if not file.exists():
            return recalled(self.results())
        try:
            memory = Memory.model_validate_json(file.read_bytes())
        except ValidationError as error:
            advice = "Restore it, or delete it and give every option and file again."
            raise CourseError(f"{file} is damaged. {advice}") from error
        if memory.format > FORMAT:
            raise CourseError(f"{file} is from a newer looplab. Use that one, or another --out.")
        return memory

    def remember(self, memory: Memory) -> None:
        self.write(MEMORY, memory.model_dump_json(indent=1).encode() + b"\n")

    def results(self) -> Iterator[StudentResult]:
        return filter(None, map(read_result, sorted(self.path.glob("results/*.json"))))

    def people(self, memory: Memory) -> Iterator[Member]:
        """Everyone with a record, but those who left the roster with nothing to their name."""
        others = {each.student: each for each in memory.others}
        yield from (each for id, each in others.items() if self._is_damaged(id))
        for each in self.results():
            if each.status != "missing" or each.adjustments or not memory.roster:
                yield others.get(each.student, Member(each.student, each.name))

    def _is_damaged(self, student: str) -> bool:
        return self._result_file(student).exists() and not self.earlier(student)

    def earlier(self, student: str) -> StudentResult | None:
        return read_result(self._result_file(student))

    def result_of(self, student: str) -> StudentResult:
        if not (result := self.earlier(student)):
            raise CourseError(f"The result of {student} has gone from {self.path}. Grade again.")
        return result

    def portfolio(self, student: str, chapters: Sequence[Chapter]) -> Portfolio:
        """The work that was last graded. Where the result is lost, `modules/` still has it."""
        result = self.earlier(student)
        scores = {each.id: each for each in result.chapters} if result else {}
        work = {}
        for chapter in chapters:
            score = scores.get(chapter.id)
            if score and score.files:
                work[chapter.id] = self._work(student, score)
            elif (score and score.file) or not result:
                work |= self._unlisted(student, chapter, result, score)
        hand_in = result.hand_in if result else None
        if result and not hand_in and not result.chapters and result.notes:
            hand_in = HandIn(late=result.late, unsure={c.id: result.notes[-1] for c in chapters})
        return Portfolio(work, hand_in)

    def work_shown(self, student: str, chapters: Sequence[Chapter]) -> Mapping[str, ChapterWork]:
        """The code for a student's pages, if it is still there."""
        try:
            return self.portfolio(student, chapters).chapters
        except FileNotFoundError:
            return {}

    def _unlisted(
        self,
        student: str,
        chapter: Chapter,
        result: StudentResult | None,
        score: ChapterScore | None,
    ) -> dict[str, ChapterWork]:
        name = chapter.student_file.name
        file = self.path / "modules" / file_name(student) / name
        if not result and not file.is_file():
            return {}
        files = {name: file.read_bytes()}
        if not result:
            with PARSING:
                files |= helpers_of(files[name], lambda helper: _bytes_of(file.with_name(helper)))
        origin = Origin(late=bool(result and result.late))
        return {chapter.id: ChapterWork(score.file if score else name, files, origin)}

    def _work(self, student: str, score: ChapterScore) -> ChapterWork:
        files = {name: self._stored(student, name, each) for name, each in score.files.items()}
        return ChapterWork(score.file, files, score.origin or Origin(), tuple(score.replaced))

    def _stored(self, student: str, name: str, digest: str) -> bytes:
        copies = self.path / "modules" / file_name(student)
        for file in (self.path / ".work" / digest, copies / name):
            if (data := _bytes_of(file)) is not None and _digest(data) == digest:
                return data
        raise FileNotFoundError(f"{name}, as it was graded, has gone from the output folder")

    def save(self, result: StudentResult, work: Mapping[str, ChapterWork]) -> None:
        """The work first, then a copy of what is replaced, and only then the result."""
        for data in (data for each in work.values() for data in each.files.values()):
            self.write(f".work/{_digest(data)}", data)
        self.save_result(result)
        copies = f"modules/{file_name(result.student)}"
        wanted = {f"{copies}/{name}": data for name, data in _side_by_side(work).items()}
        for name, data in wanted.items():
            self.write_over(name, data)
        for file in sorted((self.path / copies).rglob("*.py")):
            name = file.relative_to(self.path).as_posix()
            if name not in wanted and (self.path / ".work" / _digest(file.read_bytes())).exists():
                file.unlink()

    def save_result(self, result: StudentResult) -> None:
        earlier = self.earlier(result.student)
        if not earlier or (_essence(earlier) != _essence(result) and _is_of_note(earlier)):
            self._archive(result.student)
        name = f"results/{file_name(result.student)}.json"
        self.write(name, result.model_dump_json(indent=1).encode() + b"\n")

    def retire(self, student: str) -> None:
        """Move to the history a record that has gone on under another id."""
        self._archive(student)
        name = file_name(student)
        self._result_file(student).unlink(missing_ok=True)
        for file in sorted((self.path / "modules" / name).rglob("*.py")):
            file.unlink()
        for page in ("feedback", "staff"):
            (self.path / page / f"{name}.html").unlink(missing_ok=True)

    def _archive(self, student: str) -> None:
        if (record := _bytes_of(self._result_file(student))) is None:
            return
        history = self.path / "history" / file_name(student)
        number = 1
        while _bytes_of(history / str(number) / "result.json") not in (None, record):
            number += 1
        copies = self.path / "modules" / file_name(student)
        files = {f.relative_to(copies).as_posix(): f.read_bytes() for f in copies.rglob("*.py")}
        if (result := self.earlier(student)) and any(each.files for each in result.chapters):
            with suppress(FileNotFoundError):  # `modules/` lags behind if a run was cut off.
                files = _side_by_side({c.id: self._work(student, c) for c in result.chapters})
        for name, data in files.items():
            self.write(f".work/{_digest(data)}", data)
            write_whole(history / str(number) / name, data)
        write_whole(history / str(number) / "result.json", record)

    def write_over(self, name: str, data: bytes) -> None:
        """For a file that someone may have edited. Their version goes to the history."""
        before = _bytes_of(self.path / name)
        if before and before != data and not (self.path / ".work" / _digest(before)).exists():
            copy = Path("history", "edited", _digest(before)[:8], name)
            write_whole(self.path / copy, before)
            self.rescued.append(f"{name} was not as this grader left it. It is kept as {copy}.")
        self.write(f".work/{_digest(data)}", data)
        self.write(name, data)

    def write(self, name: str, data: bytes) -> None:
        with self._writing:  # Two students' work can be one file of `.work/`.
            if _bytes_of(self.path / name) != data:
                write_whole(self.path / name, data)

    def _result_file(self, student: str) -> Path:
        return self.path / "results" / f"{file_name(student)}.json"


def _side_by_side(work: Mapping[str, ChapterWork]) -> dict[str, bytes]:
    """All in one folder, but for a chapter whose helper has the name of another's."""
    files: dict[str, bytes] = {}
    for id, each in work.items():
        clashes = any(files.get(name, data) != data for name, data in each.files.items())
        files |= {f"{id}/" * clashes + name: data for name, data in each.files.items()}
    return files


def _essence(result: StudentResult) -> object:
    keys = [each.key for each in result.chapters]
    return result.status, result.total, result.possible, keys, result.adjustments


def _is_of_note(result: StudentResult) -> bool:
    return result.status in ("graded", "unreadable") or bool(result.adjustments)


def _bytes_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
