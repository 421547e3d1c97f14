"""The course as its `chapter.toml` files describe it. Light to import: no SDK, no pytest."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path


class CourseError(Exception):
    """Something the user can put right. The message is one line that says how."""


@dataclass(frozen=True)
class Task:
    """A numbered task of the core, or track A or B."""

    id: str
    title: str
    points: float
    writes: list[str]  # The functions whose bodies the starter leaves out.
    read: str  # The anchor of the lesson section that states it.
    hints: list[str]
    flag: str | None = None  # For a track that is a keyword argument of `writes[0]`.

    @property
    def is_track(self) -> bool:
        return not self.id.isdigit()

    @property
    def label(self) -> str:
        return f"{'Track' if self.is_track else 'Task'} {self.id}"


@dataclass(frozen=True)
class BreakIt:
    """The lesson's one-line change to a finished module, and the test that it must fail."""

    old: str
    new: str
    test: str


@dataclass(frozen=True)
class Chapter:
    """One folder of `exercises/`."""

    root: Path
    id: str
    title: str
    module: str  # The name of the student's module, without `.py`.
    page: str  # The name of the lesson and of the lab, without an extension.
    demo: str  # The scenario that is played when none is named.
    tasks: list[Task]
    break_it: BreakIt
    off_limits: list[str] = field(default_factory=list)  # Helpers that would do the task.
    sections: dict[str, list[str]] = field(default_factory=dict)  # Anchor: causes it explains.
    offers: list[str] = field(default_factory=list)  # Given helpers that only the starter imports.

    @property
    def folder(self) -> Path:
        return self.root / "exercises" / self.id

    @property
    def proof_folder(self) -> Path:
        """Where the scripts are: `proof/`, or the folder itself in a flat chapter."""
        return self.folder / "proof" if (self.folder / "proof").is_dir() else self.folder

    @property
    def proof_package(self) -> str:
        return ".".join(self.proof_folder.relative_to(self.root).parts)

    @property
    def student_file(self) -> Path:
        return self.folder / f"{self.module}.py"

    @property
    def student_path(self) -> str:
        """Where the student's file is from the root, as messages and zips name it."""
        return self.student_file.relative_to(self.root).as_posix()

    @property
    def solution_file(self) -> Path:
        return self.root / "solutions" / self.id / f"{self.module}.py"

    @property
    def starter_file(self) -> Path:
        """The pristine copy of the starter, which students never edit."""
        return self.root / "course" / "starters" / f"{self.module}.py.txt"

    @property
    def lesson_file(self) -> Path:
        return self.root / "course" / "docs" / "chapters" / f"{self.page}.md"

    @property
    def lab_file(self) -> Path:
        return self.root / "course" / "docs" / "labs" / f"{self.page}.ipynb"

    def task(self, id: str) -> Task:
        return next(task for task in self.tasks if task.id == id)

    def task_of(self, test: str) -> Task:
        """The task that a test's name or node id gives: `test_task_2_…` or `test_track_a_…`."""
        test = test.partition("[")[0].rpartition("::")[2]
        named = re.match(r"test_(?:task|track)_(\d+|[a-z])_", test)
        if not named or named[1].upper() not in [task.id for task in self.tasks]:
            raise CourseError(
                f"{test} names no task of {self.id}. Begin it like test_task_1_ or test_track_a_."
            )
        return self.task(named[1].upper())

    def section_for(self, cause: str, task: Task) -> str:
        """The anchor of the lesson section that explains a cause."""
        return next((name for name, causes in self.sections.items() if cause in causes), task.read)


def find_root(start: Path | None = None) -> Path:
    """The checkout or handout that holds `start`, by default the current folder."""
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        if any(folder.glob("exercises/*/chapter.toml")):
            return folder
    raise CourseError("No course here. Go to the course folder, or make one: looplab init DIR")


def chapters(root: Path) -> list[Chapter]:
    """Every chapter under `root`, in order."""
    return [_read(path) for path in sorted(root.glob("exercises/*/chapter.toml"))]


def find_chapter(root: Path, name: str) -> Chapter:
    """The chapter that `3`, `03`, `ch03` or `exercises/ch03` names."""
    number = re.fullmatch(r"(?:ch)?(\d+)", Path(name.strip()).name.lower())
    path = root / "exercises" / (f"ch{int(number[1]):02}" if number else "") / "chapter.toml"
    if not path.is_file():
        known = ", ".join(chapter.id for chapter in chapters(root))
        raise CourseError(f"There is no chapter {name!r}. Choose from {known}.")
    return _read(path)


def _read(path: Path) -> Chapter:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        tasks = [Task(**task) for task in fields.pop("task")]
        break_it = BreakIt(**fields.pop("break_it"))
        return Chapter(path.parents[2], path.parent.name, tasks=tasks, break_it=break_it, **fields)
    except (ValueError, TypeError, KeyError) as error:
        raise CourseError(f"{path} is damaged ({error}). Restore it from the course.") from error
