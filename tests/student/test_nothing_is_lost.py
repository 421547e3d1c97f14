"""`submit` and `reset` on a full disk, and with a student's own files."""

import errno
import zipfile
from pathlib import Path

import pytest

from looplab.catalog import find_chapter
from looplab.student import progress, submit
from looplab.student.reset import reset
from looplab.student.saves import Saves


@pytest.fixture
def chapter(course, monkeypatch):
    monkeypatch.setattr(submit, "up_to_date", progress.progress_of)  # No proof is needed here.
    chapter = find_chapter(course, "ch02")
    chapter.student_file.write_text("from . import mine\nimport json\n")
    (chapter.folder / "mine.py").write_text("from exercises.ch02.deeper import x\n")
    (chapter.folder / "deeper.py").write_text("import mine, manual_loop\ntype x = int\n")
    (chapter.folder / "unused.py").write_text("")
    return chapter


def fill_the_disk(monkeypatch):
    def write_some(path, data):
        with path.open("wb") as file:
            file.write(data[:5])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_some)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_submit_packs_what_the_module_imports_and_says_so(chapter, tmp_path):
    said = "\n".join(submit.submit([chapter], tmp_path / "out.zip"))
    names = [f"exercises/ch02/{name}.py" for name in ("manual_loop", "mine", "deeper")]
    assert zipfile.ZipFile(tmp_path / "out.zip").namelist() == names
    assert all(name in said for name in names)


@pytest.mark.parametrize("command", ["submit", "reset"])
def test_a_full_disk_changes_nothing_and_the_error_names_the_file(chapter, monkeypatch, command):
    out = chapter.root / "submission.zip"
    list(submit.submit([chapter], out))
    before = files_in(chapter.root)
    fill_the_disk(monkeypatch)
    with pytest.raises(OSError, match=r"submission\.zip|backups") as raised:
        list(submit.submit([chapter], out) if command == "submit" else reset(chapter))
    assert raised.value.errno == errno.ENOSPC
    assert files_in(chapter.root) == before


def test_watch_notices_a_save_of_a_students_own_file(chapter):
    saves = Saves([chapter], poll=True)
    (chapter.folder / "deeper.py").write_text("x = 2\n")
    assert next(saves.ticks()) == [chapter]
