"""Progress, hints, run, reset and submit, as a student meets them."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
import typer

from looplab.catalog import chapters, find_chapter
from looplab.cli import app
from tests.student.commands import looplab, solve
from tests.support import ROOT, environment, needs, some_chapters

NO_CAP = ("MAX_ITERATIONS = 4", "MAX_ITERATIONS = 9")


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("arguments", [["--help"], ["hint"], ["hint", "2"]])
def test_help_and_hints_import_nothing_slow(course, arguments):
    solve(course, "ch02")
    command = [sys.executable, "-X", "importtime", "-m", "looplab.cli", *arguments]
    done = subprocess.run(
        command, cwd=course, env=environment(), capture_output=True, encoding="utf-8", check=True
    )
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported
    assert not imported & {"anthropic", "pytest", "rich", "jinja2", "watchfiles"}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("hnt", "looplab --help"),
        ("hint 99", "Choose from ch01"),
        ("hint 1 --task 99", "Choose from 1, 2"),
        ("reset", "looplab reset --help"),
        ("run 2 --seed x", "--seed"),
        ("run 2 --scenario overfull_forever", "Did you mean overfull_for_ever?"),
        ("run 2 hello", "needs --live"),
        ("run 2 --live --seed 0", "no script"),
        ("submit --out exercises/ch01/chat.py", ".zip"),
        ("submit --out pyproject.toml/a.zip", "pyproject.toml"),
    ],
)
def test_a_wrong_argument_gets_one_line(course, arguments, says):
    assert looplab(course, *arguments.split()).complains(says)


def test_outside_a_course_it_says_where_to_go(tmp_path):
    assert looplab(tmp_path).complains("No course here")


def test_the_reference_covers_every_command_and_option():
    page = (ROOT / "course/docs/reference/commands.md").read_text(encoding="utf-8")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"looplab {name}" in page
        for option in (each for parameter in command.params for each in parameter.opts):
            assert not option.startswith("--") or option in page, (name, option)


def test_progress_follows_the_work_with_no_proof_run_by_hand(course):
    assert "Next   ch01, Task 1" in looplab(course).out
    solve(course, "ch01")
    out = looplab(course).out
    assert re.search(r"\[x\] ch01 .* track B passed", out) and "Next   ch02, Task 1" in out
    solve(course, "ch02", *NO_CAP)
    done = looplab(course)
    assert "[~] ch02" in done.out and "stops at the cap" in done.out
    assert "ch02" in done.err and "ch01" not in done.err
    assert looplab(course).err == ""
    assert "Next   ch03" in looplab(course / "exercises/ch03").out


def test_hints_come_one_at_a_time(course):
    hints = [words(hint) for hint in chapters(course)[0].tasks[0].hints]
    for given in (1, 2, 3, 3):
        out = words(looplab(course, "hint").out)
        assert [hint for hint in hints if hint in out] == hints[:given]
    assert "Track A, survives a crash: hint 1" in looplab(course, "hint", "--task", "a").out


def test_a_hint_is_for_the_failing_task_and_owns_up_to_doubt(course):
    solve(course, "ch02", *NO_CAP)
    assert "has not been proved yet" in words(looplab(course, "hint").out)
    looplab(course)
    out = looplab(course, "hint").out
    assert "stops at the cap: hint 1" in out and "has changed" not in out
    solve(course, "ch02")
    out = words(looplab(course, "hint").out)
    assert "stops at the cap: hint 2" in out and "has changed since its last proof" in out
    looplab(course)
    assert "Every task of ch02 passes" in looplab(course, "hint", "2").out
    looplab(course, "reset", "2")
    assert "Task 1, makes one call: hint 1" in looplab(course, "hint", "2").out


def test_a_module_that_cannot_run_comes_before_any_hint(course):
    file = course / "exercises/ch01/chat.py"
    file.write_text("\ndef (", encoding="utf-8")
    assert "syntax error in exercises/ch01/chat.py, line 2" in looplab(course, "hint").out
    file.unlink()
    assert "looplab reset ch01" in looplab(course, "hint").out
    assert "looplab reset ch01" in looplab(course).out


@pytest.mark.parametrize("junk", ["", "[]", '{"format": 1, "given": {"1": "x"}}'])
def test_damaged_memories_are_empty_ones(course, junk):
    solve(course, "ch01")
    for kind in ("hints", "progress"):
        (course / ".looplab" / kind).mkdir(parents=True)
        (course / ".looplab" / kind / "ch01.json").write_text(junk, encoding="utf-8")
    assert "hint 1 of 3" in looplab(course, "hint").out


@needs("git")
@some_chapters
def test_run_plays_the_solution_and_meets_a_starter_with_start_here(course, chapter):
    done = looplab(course, "run", chapter.id, "--solution")
    assert done.status == 0 and "Call 1 sends" in done.out and "scenario passes" in done.out
    done = looplab(course, "run", chapter.id)
    assert done.status == 1 and "Start here" in done.out


def test_run_shows_the_conversation_and_then_the_mistake(course):
    solve(course, "ch02", *NO_CAP)
    done = looplab(course, "run", "2", "--scenario", "overfull for ever")
    assert done.status == 1
    assert done.out.index("Call 9 sends 17") < done.out.index("stops at the cap: failed")
    assert "overfull_for_ever" in looplab(course, "run", "2", "--list").out
    assert looplab(course, "run", "2", "--scenario", "generated, size 2").status == 0
    runs = [looplab(course, "run", "2", "--seed", seed).out for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


@needs("git")
def test_run_shows_that_a_round_starts_afresh(course):
    out = looplab(course, "run", "3", "--solution").out
    assert "sends 1 message, a new conversation\n  user   Make" in out


def test_run_says_what_is_missing(course):
    assert looplab(course, "run", "3", "--solution", PATH="").complains("apt install")
    find_chapter(course, "3").solution_file.unlink()
    assert looplab(course, "run", "3", "--solution").complains("no solutions")


def test_reset_keeps_every_version_byte_for_byte(course):
    chapter, versions = find_chapter(course, "2"), [b"caf\xe9\r\n", b"second"]
    for version in versions:
        chapter.student_file.write_bytes(version)
        kept = looplab(course, "reset", "2").out.split("kept in ")[1].strip()
        assert (course / kept).read_bytes() == version
    assert "already the starter" in looplab(course, "reset", "2").out
    assert len(list(course.glob(".looplab/backups/ch02/*"))) == 2
    chapter.student_file.unlink()
    looplab(course, "reset", "2")
    assert chapter.student_file.read_bytes() == chapter.starter_file.read_bytes()


def test_reset_changes_nothing_if_it_cannot_keep_a_copy(course):
    chapter = solve(course, "ch02")
    (course / ".looplab").touch()
    assert looplab(course, "reset", "2").complains(".looplab")
    assert chapter.student_file.read_bytes() == chapter.solution_file.read_bytes()


def test_submit_packs_the_modules_and_says_how_they_stand(course):
    solved = solve(course, "ch02").student_file
    os.utime(solved, (0, 0))  # Older than a zip can say.
    find_chapter(course, "3").student_file.unlink()
    out = looplab(course, "submit").out
    with zipfile.ZipFile(course / "submission.zip") as archive:
        assert archive.read("exercises/ch02/manual_loop.py") == solved.read_bytes()
        assert len(archive.namelist()) == len(chapters(course)) - 1
    assert re.search(r"\[x\] exercises/ch02/manual_loop.py +core (\d)/\1", out)
    assert re.search("chat.py +not started", out) and "missing: exercises/ch03/ralph.py" in out
    looplab(course, "submit", "1", "ch01")
    with zipfile.ZipFile(course / "submission.zip") as archive:
        assert archive.namelist() == ["exercises/ch01/chat.py"]


def test_submit_replaces_no_other_zip(course):
    (course / "photos.zip").write_bytes(b"precious")
    assert looplab(course, "submit", "--out", "photos.zip").complains("not a submission")
    assert (course / "photos.zip").read_bytes() == b"precious"
