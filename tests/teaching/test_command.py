"""`looplab grade` from end to end, as an instructor runs it."""

import json
import os
import pty
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from xml.etree import ElementTree

import pytest

from looplab.cli import main
from looplab.teaching import scoring
from looplab.teaching.handout import write_handout
from looplab.teaching.results import file_name
from tests.support import environment, needs, run_pytest, sample
from tests.teaching.classes import (
    CH02,
    HIDDEN_TEST,
    LOOPLAB,
    NO_CAP,
    ONLY_HIDDEN_FAILS,
    PLACE,
    SOLUTION,
    looplab,
    rows_of,
    write,
    zipped,
)
from tests.teaching.practice import EARNS

pytestmark = needs("bwrap")


def grade(folder, *options):
    """In this process, which is quicker."""
    words = ["grade", folder / "class", "--out", folder / "out", "--chapters", "2", *options]
    return main(list(map(str, words)))


def totals(out):
    return {row["student"]: (row["status"], row["total"]) for row in rows_of(out / "grades.csv")}


def test_a_grade_is_what_pytest_shows_and_the_working_module_has_no_say(course, tmp_path):
    (course / PLACE).write_text("raise SystemExit(", encoding="utf-8")
    hidden = write(tmp_path / "hidden", {"ch02/test_more.py": HIDDEN_TEST})
    source = ONLY_HIDDEN_FAILS.replace(CH02.break_it.old, CH02.break_it.new)
    write(tmp_path / "class", {"s01.zip": zipped({PLACE: source}), "s02.zip": "cut short"})
    roster = write(tmp_path, {"roster.csv": "student\ns01\ns03\n"}) / "roster.csv"
    options = ("--course", course, "--seed", 41, "--extra-tests", hidden, "--roster", roster)
    assert grade(tmp_path, *options) == 0

    out, junit = tmp_path / "out", tmp_path / "junit.xml"
    module = out / "modules/s01/manual_loop.py"
    run_pytest(
        course,
        "exercises/ch02",
        hidden / "ch02",
        "--module",
        module,
        "--seed",
        41,
        "--junitxml",
        junit,
    )
    cases = ElementTree.parse(junit).iter("testcase")
    shown = {case.get("name"): case.find("failure") is None for case in cases}
    result = json.loads((out / "results/s01.json").read_bytes())
    tests = result["chapters"][0]["tests"]
    assert shown == {test["test"].split("::")[1]: test["status"] == "passed" for test in tests}
    assert not shown["test_task_1_keeps_secret_spaces"]
    assert (result["seed"], module.read_text(encoding="utf-8")) == (41, source)
    failed = {CH02.task_of(name).id for name, passed in shown.items() if not passed}
    assert totals(out) == {
        "s01": ("graded", str(sum(task.points for task in CH02.tasks if task.id not in failed))),
        "s03": ("missing", "0"),
        "s02": ("unreadable", ""),
    }
    assert "Not on the roster" in rows_of(out / "grades.csv")[2]["notes"]


@pytest.mark.parametrize("stop", sample([signal.SIGINT, signal.SIGKILL], 2))
def test_a_run_that_is_killed_resumes(tmp_path, monkeypatch, stop):
    write(tmp_path / "class", {f"s{n}.py": f"{SOLUTION}# {n}\n" for n in range(3)})
    words = ["grade", "class", "--out", "out", "--chapters", "2", "--jobs", "1"]
    env = environment(TMPDIR=str(write(tmp_path / "tmp", {})))
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would not.
    with subprocess.Popen([*LOOPLAB, *words], cwd=tmp_path, env=env, preexec_fn=listen) as process:
        while not (tmp_path / "out/results/s0.json").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)
    assert not (tmp_path / "out/results/s2.json").exists()

    proved, prove = [], scoring.Prover.prove

    def watched(prover, work, *tests):
        proved.append(work.source[-2:])
        return prove(prover, work, *tests)

    monkeypatch.setattr(scoring.Prover, "prove", watched)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    assert grade(tmp_path) == 0
    assert b"0\n" not in proved
    assert b"2\n" in proved
    assert not list((tmp_path / "tmp").glob("looplab-grade-*"))
    assert set(totals(tmp_path / "out").values()) == {("graded", "100")}


def test_a_new_seed_grades_everyone_again_from_the_folder(desk):
    desk.grade({"s01.py": EARNS[80]})
    assert desk.grade(None, "--seed", 1) == {"s01": "80"}
    assert desk.result("s01")["seed"] == 1
    assert json.loads(desk.text("history/s01/1/result.json"))["seed"] == 0


def test_a_handout_grades_with_its_own_kit_and_shows_a_bar(tmp_path):
    write_handout(tmp_path / "handout", [CH02])
    write(tmp_path / "class", {"s01.py": SOLUTION})
    env = environment(PYTHONPATH=str(tmp_path / "handout/course"), TERM="xterm")
    screen, terminal = pty.openpty()
    command = [*LOOPLAB, "grade", "class", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=terminal):
        os.close(terminal)
        drawn = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                drawn += more
    os.close(screen)
    assert b"Grading" in drawn
    assert b"1/1" in drawn
    assert totals(tmp_path / "out") == {"s01": ("graded", "100")}
    assert "reference" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("program", "says"),
    [
        (None, "apt install bubblewrap"),
        ("#!/bin/sh\necho no namespaces >&2; exit 1", "no namespaces"),
    ],
)
def test_without_bubblewrap_it_stops_and_says_what_to_do(tmp_path, program, says):
    write(tmp_path / "class", {"s01.py": NO_CAP})
    programs = write(tmp_path / "bin", {"bwrap": program} if program else {})
    for file in programs.iterdir():
        file.chmod(0o755)
    done = looplab("grade", "class", "--out", "out", cwd=tmp_path, PATH=str(programs))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert says in done.stderr
    assert "--no-sandbox" in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_instructors_own_file_is_not_written_over(tmp_path, capsys):
    write(tmp_path, {"class/s01.py": SOLUTION, "out/grades.csv": "mine"})
    assert grade(tmp_path) == 1
    assert "is not the grader's" in capsys.readouterr().err
    assert (tmp_path / "out/grades.csv").read_text(encoding="utf-8") == "mine"


def test_no_id_names_a_file_outside_the_folder_or_anothers_file():
    ids = ["../s01", "..", "a/b", "a\\b", "a_b", "x" * 300, "x" * 301, ".", "学生"]
    names = [file_name(id) for id in ids]
    assert len(set(names)) == len(ids)
    assert not [name for name in names if "/" in name or name.startswith(".") or len(name) > 60]
