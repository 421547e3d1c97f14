"""Write a handout, a course folder that stands alone, or bring one up to date."""

import json
import shutil
import tempfile
import time
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from looplab.catalog import Chapter, CourseError, find_chapter, find_root
from looplab.catalog import chapters as chapters_in
from looplab.files import write_whole
from looplab.teaching.handout_files import BUNDLED, KIT, Files, kit_files, material_files
from looplab.teaching.handout_manifest import NAME, Manifest, digest, read_manifest

# A folder that holds only these counts as empty.
HARMLESS = {".git", ".venv", "venv", ".DS_Store"}
# Files that are there to be edited. An edit stays in place until the course changes the file too.
WARM_UPS = ("closures", "decorators", "context_vars", "coroutines")
EDITABLE = (".ipynb", "README.md", ".gitignore", *(f"warmups/{name}.py" for name in WARM_UPS))


@dataclass
class Delivery:
    """What `write_handout` did."""

    chapters: list[Chapter]
    is_new: bool
    changed: list[str] = field(default_factory=list)  # Written or removed.
    kept: dict[str, Path] = field(default_factory=dict)  # Edited files, and where the copies are.
    outdated: list[Chapter] = field(default_factory=list)  # Begun from a starter that has changed.
    shelf: Path | None = None  # The folder that holds the copies.


def material_root() -> Path:
    """The course that came with this kit: its checkout, its handout, or the copy in its wheel."""
    if BUNDLED.is_dir():
        return BUNDLED
    if KIT.parent.name == "course":
        return KIT.parents[1]
    return find_root()  # A kit installed from a handout without `-e` brings no copy.


def choose_chapters(folder: Path, names: Sequence[str]) -> list[Chapter]:
    """The named chapters, or else all. A whole course adds none to a handout unasked."""
    root = material_root()
    if not names and not read_manifest(root) and (manifest := read_manifest(folder)):
        return _still_there(root, manifest.chapters, folder)
    return [find_chapter(root, name) for name in names] or chapters_in(root)


def write_handout(folder: Path, chapters: Sequence[Chapter]) -> Delivery:
    """Write these chapters and the kit. A handout that is there keeps its chapters and its work."""
    if not chapters:
        raise CourseError("A handout needs at least one chapter.")
    root = chapters[0].root
    try:
        manifest = read_manifest(folder)
        _refuse_if_unfit(folder, root, is_handout=manifest is not None)
        before = manifest or Manifest()
        by_id = {
            each.id: each for each in (*_still_there(root, before.chapters, folder), *chapters)
        }
        delivery = Delivery([by_id[id] for id in sorted(by_id)], is_new=manifest is None)
        files = material_files(root, delivery.chapters) | kit_files()
        files |= _own_files(root, delivery.chapters)
        # First as well as last, so that a run that is cut short can be run again.
        write_whole(folder / NAME, Manifest(sorted(by_id), before.files).encoded())
        _deliver(folder, files, before, delivery)
        digests = {name: digest(files[name]) for name in sorted(files)}
        write_whole(folder / NAME, Manifest(sorted(by_id), digests).encoded())
    except OSError as error:
        where = error.filename or folder
        raise CourseError(f"Cannot write the handout: {where}: {error.strerror}.") from error
    return delivery


def _still_there(root: Path, ids: Sequence[str], folder: Path) -> list[Chapter]:
    known = {chapter.id: chapter for chapter in chapters_in(root)}
    if missing := ", ".join(id for id in ids if id not in known):
        raise CourseError(f"{folder} has {missing}, and this copy of the course does not.")
    return [known[id] for id in ids]


def _refuse_if_unfit(folder: Path, root: Path, *, is_handout: bool) -> None:
    target, source = folder.resolve(), root.resolve()
    if is_handout and target == source:
        raise CourseError(
            f"This looplab comes from {target} itself, so it has nothing newer. "
            'See "Getting a fix" in README.md.'
        )
    if any(map(target.is_relative_to, (KIT, source / "course", source / "exercises"))):
        raise CourseError(f"{folder} is among the course's own files. Choose a folder elsewhere.")
    if is_handout or not folder.exists():
        return
    if not folder.is_dir():
        raise CourseError(f"{folder} is a file. Name a new or empty folder.")
    if (folder / "solutions").is_dir() and (folder / "exercises").is_dir():
        raise CourseError(f"{folder} is a checkout of the course. Name a new or empty folder.")
    if {path.name for path in folder.iterdir()} - HARMLESS:
        raise CourseError(
            f"{folder} is not empty and is not a handout. Name a new or empty folder."
        )


def _own_files(root: Path, chapters: Sequence[Chapter]) -> Files:
    """The files that a handout does not share with the repository."""
    loader = PackageLoader("looplab.teaching", "handout_templates")
    templates = Environment(
        loader=loader, undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True
    )
    templates.filters["toml"] = json.dumps  # The two agree on strings, numbers and lists of them.
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    return {
        name: templates.get_template(f"{name.lstrip('.')}.jinja")
        .render(settings, build=settings["build-system"], chapters=chapters)
        .encode()
        for name in ("pyproject.toml", "README.md", ".gitignore")
    }


def _deliver(folder: Path, files: Files, before: Manifest, delivery: Delivery) -> None:
    modules = {each.student_path: each for each in delivery.chapters}
    for name in sorted(files.keys() | before.files.keys()):
        path, given = folder / name, before.files.get(name)
        wanted = digest(files[name]) if name in files else None
        found = digest(path.read_bytes()) if path.is_file() else None
        if found == wanted:
            continue
        if found not in (None, given):
            if name in modules and wanted != given:
                delivery.outdated.append(modules[name])
            if name in modules or (name.endswith(EDITABLE) and wanted == given):
                continue
            delivery.kept[name] = _keep(folder, name, delivery)
        if name in files:
            write_whole(path, files[name])
        else:
            path.unlink()
        delivery.changed.append(name)


def _keep(folder: Path, name: str, delivery: Delivery) -> Path:
    """Copy an edited file to the folder that this run keeps its copies in."""
    if delivery.shelf is None:
        shelves = folder / ".looplab" / "kept"
        shelves.mkdir(parents=True, exist_ok=True)
        delivery.shelf = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=shelves))
    copy = delivery.shelf / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / name, copy)
    return copy
