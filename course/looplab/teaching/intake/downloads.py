"""Find the class in a folder or a zip, however it is wrapped."""

import re
import zipfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from looplab.catalog import CourseError
from looplab.teaching.intake import gradescope_export
from looplab.teaching.intake.entries import Entry, Unreadable, clean, entry_at, in_folder
from looplab.teaching.intake.layouts import Download, Submission, from_lms, is_paperwork, sorted_out
from looplab.teaching.intake.zips import top_of_zip

LITTER = re.compile(r"\._.*|\.(?!\.$|.*_assignsubmission_).*|__MACOSX|Thumbs\.db|desktop\.ini")


def read_download(
    path: Path,
    modules: Sequence[str],
    keep: ExitStack,
    leave_out: Iterable[Path] = (),
    ids: Collection[str] = (),
) -> Download:
    """The submissions at `path`, which may also be one student's folder, zip or module.

    `ids` are the class's, which settle a file name that can be read in two ways.
    """
    try:
        top = _top_of(path, keep, {each.resolve() for each in leave_out})
        entries = _class_in(top, modules, keep) or top
        if gradescope_export.is_one(entries):
            return gradescope_export.read(entries)
    except Unreadable as error:
        raise CourseError(f"{error} Download it again.") from error
    if not entries:
        raise CourseError(f"{path} holds no submissions.")
    if _is_one_students(entries, modules):
        student = clean(path.resolve().name if path.is_dir() else path.stem)
        return Download([Submission(student, entries=entries)], [])
    return sorted_out(entries, ids)


def _top_of(path: Path, keep: ExitStack, leave_out: set[Path]) -> list[Entry]:
    if path.is_dir():
        found = in_folder(path, follow=True)
        wanted = [each for each in found if (path / each.path).resolve() not in leave_out]
        return _tidy(wanted)
    if not path.is_file():
        raise CourseError(f"{path}: there is no such folder or file.")
    if path.suffix == ".py" or from_lms(path.name):
        return [entry_at(path, follow=True)]
    if path.suffix.lower() != ".zip" and not zipfile.is_zipfile(path):
        raise CourseError(f"{path} is neither a folder nor a zip.")
    return _tidy(top_of_zip(entry_at(path, follow=True), keep))


def _tidy(entries: Iterable[Entry]) -> list[Entry]:
    return [each for each in entries if not LITTER.fullmatch(each.path)]


def _class_in(entries: list[Entry], modules: Sequence[str], keep: ExitStack) -> list[Entry] | None:
    """The entries of the class, under any folders or zips that wrap it whole."""
    if _is_one_students(entries, modules):
        return None
    work = [each for each in entries if not is_paperwork(each)]
    if len(work) != 1 or from_lms(work[0].path) or gradescope_export.is_one(entries):
        return entries
    inside = work[0].folder() if work[0].folder else []
    if work[0].is_zip:
        with suppress(Unreadable):
            inside = top_of_zip(work[0], keep)
    inside = _tidy(inside)
    if any(_is_bundle(each) or from_lms(each.path) for each in inside):
        return _class_in(inside, modules, keep)
    return None


def _is_bundle(entry: Entry) -> bool:
    return bool(entry.folder) or entry.is_zip


def _is_one_students(entries: Sequence[Entry], modules: Sequence[str]) -> bool:
    """Whether these are the insides of a submission. A stray file does not make a class one."""
    names = {each.path.lower() for each in entries}
    if any(from_lms(each.path) for each in entries):
        return False
    own = {name for name in names if name in modules or re.fullmatch(r"ch\d\d", name)}
    others = {each.path.lower() for each in entries if _is_bundle(each)}
    return "exercises" in names or (bool(own) and len(others - own) < 2)
