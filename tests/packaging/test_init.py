"""`looplab init` writes a handout with no answer in it, and updates one without losing work."""

import json
import shutil
import subprocess
import tomllib

import pytest

from looplab.catalog import chapters, find_chapter
from looplab.cli import main
from looplab.teaching import handout as writer
from tests.packaging.leaks import files_of, leaks_in, spoil
from tests.support import CHAPTERS, ROOT, needs


@pytest.fixture
def init(course, monkeypatch, capsys):
    """Run the command as if the kit came from `course`. Gives its status and its words."""
    monkeypatch.setattr(writer, "material_root", lambda: course)

    def init(*arguments):
        status = main(["init", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return init


@pytest.fixture
def handout(init, tmp_path):
    folder = tmp_path / "l'été à Zürich" / "agent loops"
    assert init(folder, "--chapters", "2, ch03")[0] == 0
    return folder


def append(file, words):
    file.write_bytes(file.read_bytes() + words.encode())


def test_the_material_of_a_checkout_is_the_checkout():
    assert writer.material_root() == ROOT.resolve()


def test_a_handout_holds_no_answer_whatever_was_done_in_the_checkout(course, init, tmp_path):
    spoil(course)
    init(tmp_path / "all")
    assert leaks_in(files_of(tmp_path / "all")) == []
    for given, chapter in zip(chapters(tmp_path / "all"), CHAPTERS, strict=True):
        assert given.student_file.read_bytes() == chapter.starter_file.read_bytes()


@needs("git")
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_handout_holds_every_committed_file_of_the_exercises(init, tmp_path):
    init(tmp_path / "all")
    listed = subprocess.check_output(["git", "ls-files", "exercises"], cwd=ROOT, encoding="utf-8")
    assert set(listed.splitlines()) - set(files_of(tmp_path / "all")) == set()


def test_a_handout_holds_only_its_chapters(handout):
    assert [chapter.id for chapter in chapters(handout)] == ["ch02", "ch03"]
    assert not [name for name in files_of(handout) if "ch01" in name or "/01-" in name]
    assert not (handout / "course/starters/chat.py.txt").exists()
    assert not (handout / "course/docs/teaching").exists()
    assert "ch01" not in (handout / "README.md").read_text(encoding="utf-8")


def test_a_handout_needs_what_the_course_needs(handout):
    mine, theirs = (
        tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        for root in (ROOT, handout)
    )
    assert theirs["dependencies"] == mine["dependencies"]
    assert theirs["optional-dependencies"] == {"labs": mine["optional-dependencies"]["labs"]}


def test_a_second_run_changes_nothing_and_adds_no_chapter(handout, init):
    before = files_of(handout)
    assert init(handout) == (0, f"The handout in {handout} (ch02, ch03) is up to date.\n")
    assert files_of(handout) == before


def test_chapters_are_added_and_never_taken_away(handout, init):
    init(handout, "--chapters", "ch01")
    assert [chapter.id for chapter in chapters(handout)] == ["ch01", "ch02", "ch03"]


def test_a_fix_reaches_an_untouched_starter_and_never_a_students_module(course, handout, init):
    untouched, begun = chapters(handout)
    begun.student_file.write_bytes(b"# My work.\n")
    untouched.student_file.write_bytes(untouched.starter_file.read_bytes().replace(b"\n", b"\r\n"))
    (begun.folder / "notes.txt").write_bytes(b"Mine.")
    for chapter in chapters(course):
        append(chapter.starter_file, "# Fixed.\n")

    _, said = init(handout)

    assert untouched.student_file.read_bytes().endswith(b"# Fixed.\n")
    assert begun.starter_file.read_bytes().endswith(b"# Fixed.\n")
    assert begun.student_file.read_bytes() == b"# My work.\n"
    assert (begun.folder / "notes.txt").read_bytes() == b"Mine."
    assert "exercises/ch03/ralph.py was left as it is, but its starter has changed" in said
    assert "up to date" in init(handout)[1]


def test_an_edited_script_is_restored_and_every_edit_is_kept(course, handout, init):
    script = handout / "exercises/ch02/proof/scripts.py"
    for edit in ("first", "second"):
        script.write_bytes(edit.encode())
        assert "You had changed exercises/ch02/proof/scripts.py" in init(handout)[1]
    assert script.read_bytes() == (course / "exercises/ch02/proof/scripts.py").read_bytes()
    assert sorted(files_of(handout / ".looplab/kept").values()) == [b"first", b"second"]


def test_a_handout_with_flat_chapters_is_updated_and_loses_nothing(handout, init):
    manifest = json.loads((handout / ".handout.json").read_bytes())
    for name in [name for name in manifest["files"] if name.startswith("exercises/ch02/proof/")]:
        if not name.endswith("__init__.py"):
            manifest["files"][name.replace("proof/", "")] = manifest["files"][name]
            (handout / name).rename(handout / name.replace("proof/", ""))
        del manifest["files"][name]
    shutil.rmtree(handout / "exercises/ch02/proof")
    (handout / ".handout.json").write_text(json.dumps(manifest))
    (handout / "exercises/ch02/manual_loop.py").write_bytes(b"# My work.\n")
    append(handout / "exercises/ch02/live.py", "# My note.\n")

    init(handout)

    names = {path.name for path in (handout / "exercises/ch02").glob("*.py")}
    assert names == {"__init__.py", "manual_loop.py", "test_proof.py", "with_runner.py"}
    assert (handout / "exercises/ch02/proof/scripts.py").is_file()
    assert (handout / "exercises/ch02/manual_loop.py").read_bytes() == b"# My work.\n"
    (kept,) = files_of(handout / ".looplab/kept").values()
    assert kept.endswith(b"# My note.\n")


def test_an_edited_lab_stays_until_the_course_changes_it(course, handout, init):
    lab, original = (find_chapter(root, "ch02").lab_file for root in (handout, course))
    lab.write_bytes(b"mine")
    init(handout)
    assert lab.read_bytes() == b"mine"

    original.write_bytes(original.read_bytes().replace(b"# Lab 2", b"# Fixed lab 2"))
    init(handout)
    assert b"# Fixed lab 2" in lab.read_bytes()
    assert list(files_of(handout / ".looplab/kept").values()) == [b"mine"]


def test_a_deleted_file_comes_back_and_a_withdrawn_one_goes(course, handout, init):
    for name in ("primer.md", "setup.md"):
        (course / "course/docs" / name).unlink()
    (handout / "course/docs/setup.md").write_bytes(b"my notes")
    shutil.rmtree(handout / "exercises/ch03")
    init(handout)
    assert find_chapter(handout, "3").student_file.is_file()
    assert not {"course/docs/primer.md", "course/docs/setup.md"} & set(files_of(handout))
    assert list(files_of(handout / ".looplab/kept").values()) == [b"my notes"]


def test_a_run_that_was_cut_short_can_be_run_again(init, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(writer, "_deliver", full_disk)
        status, said = init(tmp_path / "new", "--chapters", "1")
    assert status == 1 and "No space left on device" in said
    assert init(tmp_path / "new")[0] == 0
    assert [chapter.id for chapter in chapters(tmp_path / "new")] == ["ch01"]


def test_a_new_repository_counts_as_empty(init, tmp_path):
    (tmp_path / "new/.git").mkdir(parents=True)
    assert init(tmp_path / "new", "--chapters", "1")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["course copy"], "is a checkout of the course"),
        (["course copy/course/docs/new"], "among the course's own files"),
        (["papers"], "is not empty and is not a handout"),
        (["papers/thesis.txt"], "is a file"),
        (["papers/thesis.txt/new"], "Not a directory"),
        (["new", "--chapters", "ch99"], "There is no chapter 'ch99'. Choose from ch01"),
        (["new", "--chapters", ","], "names no chapter"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(arguments, says, init, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/thesis.txt").write_bytes(b"Mine.")
    before = files_of(tmp_path)
    status, said = init(*arguments)
    assert status == 1 and says in said and said.count("\n") == 1
    assert files_of(tmp_path) == before


@pytest.mark.parametrize(
    ("stored", "says"),
    [
        ([], "is damaged"),
        ({"format": 1, "chapters": [], "files": {"../notes.txt": ""}}, "outside the handout"),
        ({"format": 2}, "a newer looplab"),
        ({"format": 1, "chapters": ["ch99"], "files": {}}, "has ch99"),
    ],
)
def test_a_manifest_that_cannot_be_followed_stops_the_update(stored, says, handout, init):
    (handout / ".handout.json").write_text(json.dumps(stored), encoding="utf-8")
    before = files_of(handout)
    status, said = init(handout)
    assert status == 1 and says in said
    assert files_of(handout) == before
