"""Which of the course's files may leave the repository, in a wheel or in a handout.

The build hook imports this where no dependency is installed, so it uses the standard library alone.
"""

import ast
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from looplab.catalog import Chapter, CourseError, chapters
from looplab.files import is_litter

Files = dict[str, bytes]  # By path from the course's root, with forward slashes.

KIT = Path(__file__).resolve().parents[1]
BUNDLED = KIT / "material"  # In an installed wheel only.

# A chapter is these and whatever they import or name. Any other file may be a student's answer.
CHAPTER_FILES = (
    "chapter.toml",
    "__init__.py",
    "test_proof.py",
    "with_runner.py",
    "proof",
    "workers",
    *("scripts.py", "without.py", "live.py"),  # In a flat chapter.
)
WARM_UP_CHECKS = (
    *("__init__.py", "conftest.py"),
    *("test_closures.py", "test_decorators.py", "test_contextvar.py", "test_asyncio.py"),
)


def material_files(root: Path, chosen: Sequence[Chapter]) -> Files:
    """The course without its kit: these chapters, the warm-ups and the site, all pristine."""
    paths = [root / name for name in ("pyproject.toml", "mkdocs.yml", "exercises/__init__.py")]
    paths += _site_of(root, chosen)
    for chapter in chosen:
        paths += [chapter.starter_file, *_parts_of(chapter)]
    sources = {path: path for path in paths if path.is_file()}
    sources |= {chapter.student_file: chapter.starter_file for chapter in chosen}
    sources |= _warm_ups(root)
    files = {path: source.read_bytes() for path, source in sources.items()}
    files |= {each.lab_file: _unrun(each.lab_file) for each in chosen if each.lab_file.is_file()}
    return {path.relative_to(root).as_posix(): data for path, data in files.items()}


def kit_files() -> Files:
    """The `looplab` package that is running, where a handout keeps it."""
    return {
        f"course/looplab/{path.relative_to(KIT).as_posix()}": path.read_bytes()
        for path in _files_under(KIT)
        if not path.is_relative_to(BUNDLED)
    }


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not is_litter(path, folder):
            yield path


def _warm_ups(root: Path) -> dict[Path, Path]:
    """Each file of the warm-ups, and where its pristine text is."""
    folder = root / "exercises" / "warmups"
    starters = sorted((root / "course" / "starters" / "warmups").glob("*.py.txt"))
    checks = [folder / name for name in WARM_UP_CHECKS]
    sources = {path: path for path in (*starters, *checks) if path.is_file()}
    return sources | {folder / starter.stem: starter for starter in starters}


def _site_of(root: Path, chosen: Sequence[Chapter]) -> Iterator[Path]:
    """All but the teaching guide, the labs' folder, and what is named after another chapter."""
    docs, ids = root / "course" / "docs", {chapter.id for chapter in chosen}
    absent = tuple(
        name for each in chapters(root) if each.id not in ids for name in (each.id, each.page)
    )
    for path in _files_under(docs):
        parts = path.relative_to(docs).parts
        private = parts[0] == "teaching" or (parts[0] == "labs" and path.suffix != ".md")
        if not private and not any(part.startswith(absent) for part in parts):
            yield path


def _parts_of(chapter: Chapter) -> list[Path]:
    names = list(CHAPTER_FILES)
    beside = {path.name: path for path in chapter.folder.iterdir() if path != chapter.student_file}
    found: list[Path] = []
    while names:
        if path := beside.pop(names.pop(), None):
            found += _files_under(path) if path.is_dir() else [path]
            if path.suffix == ".py":
                names += _named_in(path, f"exercises.{chapter.id}")
    return found


def _named_in(module: Path, package: str) -> Iterator[str]:
    """What a module may need from its folder: its imports, and any string that could be a path."""
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise CourseError(f"{module} is damaged ({error}). Restore it from the course.") from error
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value.partition("/")[0]
        elif isinstance(node, ast.ImportFrom) and (node.level or package in (node.module or "")):
            source = (node.module or "").removeprefix(package).lstrip(".").partition(".")[0]
            for name in [source] if source else [each.name for each in node.names]:
                yield from (name, f"{name}.py")


def _unrun(lab: Path) -> bytes:
    """The notebook without outputs, which may show someone's finished work."""
    try:
        notebook = json.loads(lab.read_bytes())
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
    except (ValueError, KeyError, TypeError) as error:
        raise CourseError(f"{lab} is damaged ({error}). Restore it from the course.") from error
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
