"""The autograder, unpacked and run in a temporary root as Gradescope would run it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from looplab.cli import main
from looplab.teaching.gradescope import running
from tests.support import needs
from tests.teaching.classes import (
    CH02,
    HIDDEN_TEST,
    ONLY_HIDDEN_FAILS,
    PLACE,
    SOLUTION,
    write,
    zipped,
)
from tests.teaching.practice import blank, canvas_export

pytestmark = [needs("git"), needs("bwrap")]  # Or setup.sh would install them.

FILES = {
    "weights": "chapter,task,points\nch02,A,7.5\n,rubric,5\n",
    "roster": canvas_export(blank("101", "102", "103")),
    "groups": "student,group\n101,Otters\n102,Otters\n",
    "adjustments": "student,task,set,add,reason\nOtters,,,-2,Late\n101,rubric,4,,Clear\n",
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("made"), {"hidden/ch02/test_more.py": HIDDEN_TEST})
    write(folder, {f"{name}.csv": text for name, text in FILES.items()})
    options = ["--chapters", "2", "--tracks", "a", "--extra-tests", str(folder / "hidden")]
    options += (word for name in FILES for word in (f"--{name}", str(folder / f"{name}.csv")))
    assert main(["gradescope", "--out", str(folder / "autograder.zip"), *options]) == 0
    with zipfile.ZipFile(folder / "autograder.zip") as opened:
        yield opened


def run(root, script, programs=None):
    """pip is lent the libraries that are installed here, so that it fetches nothing."""
    env = {
        "AUTOGRADER_ROOT": str(root),
        "PATH": programs or f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PIP_NO_INDEX": "1",
        "PYTHONPATH": sysconfig.get_path("purelib"),
    }
    subprocess.run([root / script], env=env, cwd=root, check=True, timeout=600)


@pytest.fixture(scope="module")
def root(archive, tmp_path_factory):
    root = tmp_path_factory.mktemp("auto grader")
    for info in archive.infolist():
        Path(archive.extract(info, root / "source")).chmod(info.external_attr >> 16)
    shutil.copy(root / "source/run_autograder", root)
    run(root, "source/setup.sh")
    return root


def results(root, files, programs=None, users=()):
    write(root, {"submission_metadata.json": json.dumps({"users": users})})
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    write(root / "submission", files)
    run(root, "run_autograder", programs)
    return json.loads((root / "results/results.json").read_bytes())


def test_the_zip_holds_no_answer(archive):
    line = b"last_problems = problems"
    assert line in CH02.solution_file.read_bytes()
    assert not [name for name in archive.namelist() if line in archive.read(name)]


@pytest.mark.parametrize("bubblewrap", [True, False], ids=["as here", "without bubblewrap"])
def test_a_submission_is_scored_by_task(root, tmp_path, bubblewrap):
    for program in ("bash", "cat", "mkdir", "git"):
        (tmp_path / program).symlink_to(shutil.which(program))
    source = ONLY_HIDDEN_FAILS.replace("MAX_ITERATIONS = 4", "MAX_ITERATIONS = 3")
    found = results(
        root, {"work.zip": zipped({PLACE: source})}, None if bubblewrap else str(tmp_path)
    )
    seen, secret, *others = found["tests"]
    assert (seen["visibility"], seen["status"], seen["max_score"]) == ("visible", "passed", 0)
    assert (secret["visibility"], secret["score"]) == ("after_published", 0)
    assert sum(test["max_score"] for test in found["tests"]) == 82.5
    assert found["score"] == sum(test["score"] for test in found["tests"])
    assert (others[0]["score"], others[0]["status"]) == (10, "passed")
    assert "before the cap" in others[3]["output"]
    assert {each["output_format"] for each in (found, *found["tests"])} == {"text"}
    assert "secret" not in json.dumps(found).lower()


@pytest.mark.parametrize(("files", "says"), [({}, "empty"), ({"a.zip": "cut"}, "a.zip is damaged")])
def test_work_that_cannot_be_graded_is_told_why(root, files, says):
    found = results(root, files)
    assert found["score"] == 0
    assert says in found["output"]


@pytest.mark.parametrize(
    ("users", "score", "says"),
    [
        ([{"email": "ANN@example.edu"}], 79.5, "Clear"),
        ([{"email": "ann@example.edu"}, {"email": "b@x.org", "sid": "s102"}], 75.5, "not in the"),
    ],
    ids=["alone", "in a group"],
)
def test_weights_and_adjustments_apply(root, users, score, says):
    found = results(root, {PLACE: SOLUTION}, users=users)
    assert found["score"] == sum(test["score"] for test in found["tests"]) == score
    assert says in json.dumps(found)
    assert "Late" in found["tests"][-1]["output"]


def test_an_adjustment_that_could_match_nobody_stops_the_build(tmp_path, capsys):
    file = write(tmp_path, {"a.csv": "student,add,reason\n101,1,Neat\n"}) / "a.csv"
    assert main(["gradescope", "--out", str(tmp_path / "a.zip"), "--adjustments", str(file)]) == 1
    assert "line 2: 101 is no mail address" in capsys.readouterr().err


def test_it_says_so_before_gradescope_would_cut_it_off(root, monkeypatch):
    monkeypatch.setattr(running, "MARGIN", 600)
    shutil.rmtree(root / "submission", ignore_errors=True)
    write(root, {f"submission/{PLACE}": SOLUTION, "results/results.json": ""})
    running.main(root)
    assert "ran out of time, so this is not your grade" in (
        root / "results/results.json"
    ).read_text("utf-8")


def test_there_is_a_result_even_without_python(root, tmp_path):
    shutil.copy(root / "run_autograder", tmp_path)
    assert "not your grade" in results(tmp_path, {})["output"]


def test_another_file_is_not_written_over(tmp_path, capsys):
    file = write(tmp_path, {"submissions.zip": zipped({"s01.py": ""})}) / "submissions.zip"
    assert main(["gradescope", "--out", str(file)]) == 1
    assert "is not an autograder" in capsys.readouterr().err


def test_it_imports_no_library_that_setup_leaves_out():
    """`run` lends it every library here, and so would not notice."""
    code = f"import sys, {running.__name__}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert not {b"jinja2", b"markupsafe", b"yaml", b"rich", b"typer"} & set(done.stdout.split())
