"""What the tests share."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from looplab.catalog import chapters, find_chapter

ROOT = Path(__file__).parents[1]
CHAPTERS = chapters(ROOT)
# With LOOPLAB_TEST_THOROUGH=1, the tests that take a sample or a short cut do not.
THOROUGH = bool(os.environ.get("LOOPLAB_TEST_THOROUGH"))
every_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.id)


def sample(cases, step):
    """A slow test's cases. One in `step` always runs, and `pytest -m further` runs the others."""
    params = (case if hasattr(case, "marks") else pytest.param(case) for case in cases)
    return [
        pytest.param(*case.values, id=case.id, marks=[] if n % step == 1 else pytest.mark.further)
        for n, case in enumerate(params)
    ]


some_chapters = pytest.mark.parametrize("chapter", sample(CHAPTERS, 4), ids=lambda x: x.id)


@dataclass(frozen=True)
class Wrong:
    """A mistake, as edits to the solution, and the first failure that it must bring."""

    name: str
    task: str
    says: str  # Words that the message must hold.
    edits: dict[str, str]
    read: str | None = None  # The lesson section that it must point to, if not the task's own.


def chapter_named(name):
    return find_chapter(ROOT, name)


def fresh_copy(folder):
    """The checkout as it is when cloned, whatever a student has done to this one."""
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("exercises", "solutions", "course/starters", "course/docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", folder)
    for chapter in chapters(folder):
        shutil.copy(chapter.starter_file, chapter.student_file)
    for starter in (folder / "course/starters/warmups").glob("*.py.txt"):
        shutil.copy(starter, folder / "exercises/warmups" / starter.stem)
    return folder


def environment(**extra):
    """This process's environment, less all that could steer a child towards a real server."""
    steering = ("ANTHROPIC_", "LOOPLAB_", "PYTEST_")
    return {k: v for k, v in os.environ.items() if not k.startswith(steering)} | extra


def run_pytest(folder, *arguments, input="", **env):
    return subprocess.run(
        [sys.executable, "-m", "pytest", *map(str, arguments)],
        cwd=folder,
        env=environment(**env),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def needs(program):
    """Skip where a system program is missing. In CI it must be there."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"{program} is not installed")
