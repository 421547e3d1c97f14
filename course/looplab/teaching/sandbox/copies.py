"""The copies of the course that a judge loads, and the part of one that a module may see."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from looplab.catalog import Chapter, CourseError, chapters
from looplab.teaching.handout_files import Files, kit_files, material_files

# The parts of the kit that have a say in a verdict.
PROOF_PARTS = ("execute/", "given/", "judge/", "proof/", "runs/", "scripted/", "teaching/sandbox/")
PROOF_MATERIAL = ("exercises/", "course/starters/")
SETTINGS = b'[tool.pytest.ini_options]\naddopts = "-p looplab.proof.plugin"\n'


def open_files(chapters: Sequence[Chapter]) -> Files:
    """What every student already has, with pristine starters."""
    material = material_files(chapters[0].root, chapters)
    files = {name: data for name, data in material.items() if name.startswith(PROOF_MATERIAL)}
    return files | {"pyproject.toml": SETTINGS}


def hidden_files(folder: Path, chapters: Sequence[Chapter]) -> Files:
    """The instructor's own tests of these chapters, as `hidden/chNN/...`."""
    if not folder.is_dir():
        raise CourseError(f"--extra-tests {folder}: there is no such folder.")
    layout = f"Hidden tests go in a chapter's folder, as {folder / chapters[0].id}/test_hidden.py."
    for test in (*folder.glob("test_*.py"), *folder.glob("*/test_*.py")):
        if not test.relative_to(folder).match("ch[0-9][0-9]/*"):
            raise CourseError(f"{test} belongs to no chapter. {layout}")
    files = {
        f"hidden/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for chapter in chapters
        for path in sorted((folder / chapter.id).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    if not files:
        raise CourseError(f"{folder} has no tests for the chapters being graded. {layout}")
    return files


def is_secret(name: str) -> bool:
    """Whether a file of a copy may hold a script, a twin or an expected value."""
    path = Path(name)
    is_code = path.suffix in (".py", ".pyc")
    if path.parts[0] == "hidden":
        return is_code
    in_proof = len(path.parts) == 3 or {"proof", "__pycache__"}.intersection(path.parts)
    return bool(path.parts[0] == "exercises" and is_code and in_proof)


def visible_files(copy: Path, chapter: Chapter) -> Files:
    """What a cell shows of a copy: one chapter's data files, and every chapter's starter."""
    folders = (copy / "exercises" / chapter.id, copy / "hidden" / chapter.id)
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    names = [path.relative_to(copy).as_posix() for path in paths]
    packages = ["exercises/__init__.py", *(n for n in names if n.endswith("/__init__.py"))]
    names = [name for name in names if not is_secret(name)]
    names += [each.student_path for each in chapters(copy)]
    return {name: (copy / name).read_bytes() for name in names} | dict.fromkeys(packages, b"")


def write_copy(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def digest_for(chapter: Chapter, files: Files) -> str:
    """Changes when any file that bears on this chapter's verdicts does, the kit's included."""
    bearing = (f"exercises/{chapter.id}/", f"hidden/{chapter.id}/")
    digest = hashlib.sha256(_digest_of_the_kit())
    for name in sorted(name for name in files if name.startswith(bearing)):
        digest.update(name.encode(errors="replace") + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


@cache
def _digest_of_the_kit() -> bytes:
    parts = {name.removeprefix("course/looplab/"): data for name, data in kit_files().items()}
    bearing = [
        each for each in parts.items() if each[0].startswith(PROOF_PARTS) or "/" not in each[0]
    ]
    return hashlib.sha256(repr(bearing).encode()).digest()
