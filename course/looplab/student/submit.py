"""`looplab submit`: the zip to hand in."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from looplab.catalog import Chapter, CourseError
from looplab.files import write_whole
from looplab.newer_python import python_needed
from looplab.sources import helpers_beside
from looplab.student.overview import mark, summary, up_to_date
from looplab.student.terminal import shown
from looplab.text import count

FORMAT = b"looplab submission, format 1"


def submit(chapters: Sequence[Chapter], out: Path) -> Iterator[str]:
    """Write the chapters' modules to `out`, then say what it holds and how each one stands."""
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise CourseError(f"--out {shown(out)}: give a file name that ends in .zip.")
    if out.exists() and not _is_submission(out):
        raise CourseError(f"{shown(out)} exists and is not a submission. Name another with --out.")
    present = {each.student_path: each for each in chapters if each.student_file.is_file()}
    if not present:
        raise CourseError(f"There is nothing to hand in: {chapters[0].student_path} is missing.")
    files = {name: file for each in present.values() for name, file in _files_of(each).items()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.comment = FORMAT
        for name, file in files.items():
            archive.write(file, name)
    write_whole(out, packed.getvalue())

    by_file = {name: up_to_date(chapter) for name, chapter in present.items()}
    yield from (f"Wrote {shown(out)}, which holds {count(len(files), 'file')}:", "")
    for name, progress in by_file.items():
        yield f"  {mark(progress)} {name:{max(map(len, present))}}   {summary(progress)}"
        yield from (f"      {each}" for each in _files_of(present[name]) if each != name)
    yield ""
    for name, file in files.items():
        if needed := python_needed(file.read_bytes()):
            yield f"{name} needs Python {needed[0]}.{needed[1]}. Ask whether the grader has it."
    for name in [each.student_path for each in chapters if each.student_path not in present]:
        yield f"Left out, because it is missing: {name}"
    yield "Nothing has been sent. Hand this file in as your instructor asks."


def _files_of(chapter: Chapter) -> dict[str, Path]:
    """The module and the student's own files that it imports, by their names in the zip."""
    module = chapter.student_file
    files = [module, *map(module.with_name, helpers_beside(module, module.read_bytes()))]
    return {file.relative_to(chapter.root).as_posix(): file for file in files}


def _is_submission(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.comment.startswith(b"looplab submission")
    except zipfile.BadZipFile:
        return False
