"""An output folder only gains, and a grade that a person gave is never replaced in silence."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from looplab.teaching.scoring import Grader
from looplab.teaching.scratch import LOCK, PREFIX, scratch_folder
from tests.support import needs
from tests.teaching.classes import rows_of, write, zipped
from tests.teaching.practice import (
    ANSWER,
    EARNS,
    MODULE,
    blank,
    canvas_export,
    canvas_name,
    module,
    moodle_name,
    moodle_worksheet,
)

pytestmark = needs("bwrap")

FIRST = {canvas_name("101", 900): EARNS[80]}
AGAIN = {canvas_name("101", 950, "whole_answer-1.py", late=True): EARNS[100]}
STORED = Path(__file__).parent / "fixtures" / "result-format-1.json"


def test_a_late_file_is_added_and_the_rest_stay(desk):
    desk.grade(FIRST, roster=canvas_export(blank("101", "102", "103")))
    late = canvas_name("102", 940, late=True)
    totals = desk.grade(write(desk.folder, {late: EARNS[85]}) / late)
    assert totals == {"101": "80", "102": "85", "103": "missing"}
    assert desk.text(f"modules/101/{MODULE}") == EARNS[80]
    assert "last run:\n  Boyd, Ben (102): was missing, is 85 of 100.\n\n" in desk.said
    assert [row["late"] for row in desk.rows().values()] == ["", "yes", ""]


def test_a_replaced_result_is_kept_with_its_code_and_an_old_download_cannot_undo_it(desk):
    desk.grade(FIRST)
    assert desk.grade(AGAIN) == {"101": "100"}
    assert "was 80 of 100, is 100 of 100, with new work" in desk.said
    assert json.loads(desk.text("history/101/1/result.json"))["total"] == 80
    assert desk.text(f"history/101/1/{MODULE}") == EARNS[80]
    assert desk.grade(FIRST) == {"101": "100"}
    assert "the folder has later work" in desk.said
    assert desk.result("101")["late"]


def test_in_a_plain_folder_replaced_work_comes_back_only_if_it_is_saved_again(desk):
    first = write(desk.folder / "first", {"s1.py": EARNS[80], "s2.py": EARNS[80]})
    os.utime(first / "s1.py", (1e9, 1e9))
    desk.grade(first)
    desk.grade(write(desk.folder / "mended", {"s1.py": EARNS[100]}))
    assert desk.grade(first) == {"s1": "100", "s2": "80"}
    os.utime(first / "s1.py", (4e9, 4e9))
    assert desk.grade(first) == {"s1": "80", "s2": "80"}


def test_running_again_changes_nothing(desk):
    files = {"roster": canvas_export(blank("101", "102")), "weights": "chapter,points\nch00,10"}
    desk.grade(FIRST, **files, adjustments="student,add,reason\n101,1,Neat")
    desk.grade(FIRST, **files)
    before = desk.snapshot()
    desk.grade(FIRST, **files)
    changed = {file.name for file, data in desk.snapshot().items() if before.get(file) != data}
    assert changed <= {"canvas-feedback.zip"}  # It has the time in it.
    assert not (desk.out / "history").exists()


@pytest.mark.parametrize("later", [{"work.zip": "cut short"}, {"work.ipynb": "{}"}])
def test_a_later_hand_in_that_cannot_be_graded_costs_no_grade(desk, later):
    desk.grade(FIRST)
    assert desk.grade({canvas_name("101", 950, n): data for n, data in later.items()}) == {
        "101": "80"
    }
    desk.grade()
    assert next(iter(later)) in desk.result("101")["look"][0]


def test_the_graders_own_fault_costs_no_grade_and_gives_no_zero(desk, monkeypatch):
    desk.grade(FIRST)
    both = AGAIN | {canvas_name("102", 951): EARNS[85]}
    with monkeypatch.context() as broken:
        broken.setattr(Grader, "_scores", None)
        desk.grade(both, status=1)
    assert "The grader failed on 2 submissions" in desk.said
    assert desk.totals() == {"101": "80", "102": ""}
    assert desk.grade() == {"101": "80", "102": ""}
    assert desk.grade(both) == {"101": "100", "102": "85"}
    assert desk.result("101")["look"] == []


def test_options_that_are_left_out_stay_as_they_were(desk):
    desk.grade(FIRST, "--tracks", "a", weights="chapter,task,points\nch00,1,5")
    assert desk.grade({canvas_name("102", 940): EARNS[85]}) == {"101": "40", "102": "60"}
    assert "tracks A; seed 0" in desk.said
    assert "From earlier runs: the weights" in desk.said
    assert desk.grade(None, "--weights", "none") == {"101": "65", "102": "85"}


def test_another_assignment_is_not_graded_over_this_one(desk):
    desk.grade(FIRST)
    memory = desk.out / "assignment.json"
    memory.write_text(desk.text(memory.name).replace('"ch00"', '"ch00", "ch07"'), encoding="utf-8")
    before = desk.snapshot()
    desk.grade(FIRST, "--chapters", "0", status=1)
    assert "holds grades for ch07" in desk.said
    assert desk.snapshot() == before


def test_the_summary_says_which_course_was_not_used(desk, course, monkeypatch):
    monkeypatch.chdir(course)
    monkeypatch.setattr("looplab.teaching.options.material_root", lambda: desk.course)
    desk.grade(FIRST, "--course", "none")
    assert f"Course: {desk.course}" in desk.said
    assert f"Python {sys.version.split()[0]}" in desk.said
    assert f"The course in {course} was not used" in desk.said


def test_files_that_were_edited_by_hand_are_kept_and_have_no_say(desk):
    desk.grade(FIRST)
    write(desk.out, {"grades.csv": "mine", f"modules/101/{MODULE}": EARNS[85] + "# Tried."})
    assert desk.grade() == {"101": "80"}
    kept = {file.name: file.read_text("utf-8") for file in desk.out.glob("history/edited/**/*.*")}
    assert kept == {"grades.csv": "mine", MODULE: EARNS[85] + "# Tried."}
    assert "grades.csv was not as this grader left it" in desk.said


def test_a_damaged_result_is_made_again_from_the_saved_module(desk):
    desk.grade(FIRST | {canvas_name("102", 901): EARNS[85]})
    write(desk.out, {"results/101.json": '{"form'})
    assert desk.grade() == {"101": "80", "102": "85"}


def test_a_result_whose_work_is_gone_stays(desk):
    desk.grade(FIRST)
    shutil.rmtree(desk.out / "modules"), shutil.rmtree(desk.out / ".work")
    assert desk.grade(adjustments="student,add,reason\n101,5,Neat") == {"101": "85"}


def test_a_folder_from_the_first_release_is_carried_on(desk):
    stored = STORED.read_text(encoding="utf-8").replace('"1003"', '"103"')
    files = {"results/103.json": stored, f"modules/103/{MODULE}": EARNS[80]}
    write(desk.out, files | {".looplab-grades": '{"format": 1}'})
    export = canvas_export({"101": "", "103": "80.00"})
    assert desk.grade(FIRST, roster=export) == {"101": "80", "103": "80"}
    assert desk.text("history/103/1/result.json") == stored
    desk.grade({canvas_name("103", 960): EARNS[100]}, roster=export)
    assert desk.gradebook()["103"] == "100.00"


def test_work_that_a_roster_names_later_moves_to_its_student(desk):
    work = {"loops-ann.py": EARNS[80], "loops-ben.py": EARNS[85]}
    desk.grade(work, adjustments="student,add,reason\nloops-ann,1,Neat")
    assert desk.grade(work, roster="id,login\n101,ann\n102,ben") == {"101": "81", "102": "85"}
    assert desk.grade() == {"101": "81", "102": "85"}
    assert (desk.out / "history/loops-ann/1" / MODULE).exists()


def test_the_folder_of_a_killed_run_is_removed_and_that_of_a_live_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write(tmp_path, {f"{PREFIX}dead/{LOCK}": "", f"{PREFIX}notes/mine.txt": ""})
    with ExitStack() as keep:
        folders = {scratch_folder(keep), scratch_folder(keep), tmp_path / f"{PREFIX}notes"}
        assert set(tmp_path.iterdir()) == folders


# Grades that are in the LMS already.

LMS = {
    "canvas": (canvas_export, lambda id, n: canvas_name(id, n)),
    "moodle": (moodle_worksheet, lambda id, n: moodle_name(id)),
}


@pytest.mark.parametrize("lms", LMS)
def test_a_grade_entered_by_hand_is_kept_and_listed_until_it_is_overwritten(desk, lms):
    export, name = LMS[lms]
    work = {name("101", 900): EARNS[0], name("102", 901): EARNS[80]}
    desk.grade(work, roster=export(blank("101", "102")))
    work[name("102", 901)] = EARNS[85]
    desk.grade(work, roster=export({"101": "90", "102": "80.00"}))
    assert desk.gradebook() == {"101": "90", "102": "85.00"}
    assert "(101): kept 90" in desk.said
    assert "kept 90" in desk.text("report.html")
    desk.grade(work, roster=export(blank("101", "102")))  # The first export, by mistake.
    assert desk.gradebook()["101"] == "90"
    desk.grade(work, "--overwrite-grades", roster=export({"101": "90", "102": "85.00"}))
    assert desk.gradebook()["101"] == "0.00"
    assert "overwrote 90 with 0" in desk.said


def test_a_persons_grade_that_happens_to_be_ours_stays_theirs(desk):
    desk.grade({canvas_name("101", 900): EARNS[100]}, roster=canvas_export({"101": "100.00"}))
    desk.grade({canvas_name("101", 950): EARNS[80]}, roster=canvas_export({"101": "100.00"}))
    assert desk.gradebook() == {"101": "100.00"}


def test_a_grade_that_a_person_put_back_stays(desk):
    desk.grade(FIRST, roster=canvas_export({"101": ""}))
    desk.grade(AGAIN, roster=canvas_export({"101": "80.00"}))
    desk.grade(roster=canvas_export({"101": "100.00"}))
    desk.grade(roster=canvas_export({"101": "80.00"}))
    assert desk.gradebook() == {"101": "80.00"}


@pytest.mark.parametrize("word", ["EX", "N/A"])
def test_excused_is_never_overwritten(desk, word):
    desk.grade(FIRST, "--overwrite-grades", roster=canvas_export({"101": word}))
    assert desk.gradebook() == {"101": word}


# Work that cannot be read for certain.


def test_what_is_no_module_is_left_blank_and_a_draft_is_noted(desk):
    work = {
        moodle_name("101", file="work.ipynb"): "{}",
        "Ben Boyd_102_assignsubmission_onlinetext/onlinetext.html": ANSWER,
        moodle_name("103", file="a.py"): EARNS[80],
        moodle_name("103", file="b.py"): EARNS[85],
        moodle_name("104"): EARNS[80],
    }
    statuses = {"104": "Draft (not submitted)"}
    desk.grade(work, roster=moodle_worksheet(blank("101", "102", "103", "104"), None, statuses))
    assert desk.gradebook() == blank("101", "102", "103") | {"104": "80.00"}
    assert desk.totals() == blank("101", "102", "103") | {"104": "80"}
    reasons = [desk.result(id)["look"][0] for id in desk.totals()]
    for reason, says in zip(reasons, ("work.ipynb", "onlinetext", "b.py", "draft"), strict=True):
        assert says in reason
    assert "Left with no grade:\n  Ann Abel (101)" in desk.said


def test_syntax_of_a_newer_python_is_never_a_zero(desk):
    totals = desk.grade({"s1.py": EARNS[80] + 'def same[T = int](x: T): return f"{x["a"]}"\n'})
    if sys.version_info >= (3, 13):
        assert totals == {"s1": "80"}
    else:
        assert totals == {"s1": ""}
        assert f"needs Python 3.13, and the grader has Python 3.{sys.version_info[1]}" in desk.said


def test_a_helper_that_was_left_out_is_no_zero(desk):
    needs_one = module(("MAX_CALLS = 3", "from exercises.ch00.mine import MAX_CALLS"))
    assert desk.grade({"s1.py": needs_one}) == {"s1": ""}
    assert "imports mine.py, which was not handed in" in desk.said


def test_a_helper_is_graded_and_kept_with_its_module(desk):
    def packed(calls):
        source = module(("MAX_CALLS = 3", "from exercises.ch00.mine import MAX_CALLS"))
        files = {MODULE: source, "mine.py": f"MAX_CALLS = {calls}", "unused.py": ""}
        return {canvas_name("101", 900 + calls, "a.zip"): zipped(files)}

    assert desk.grade(packed(2)) == {"101": "80"}
    assert desk.grade(packed(3)) == {"101": "100"}
    assert {file.name for file in (desk.out / "modules/101").iterdir()} == {MODULE, "mine.py"}
    assert "MAX_CALLS = 3" in desk.text("staff/101.html")


def test_the_instructors_other_cells_go_back_as_they_came(desk):
    cells = ["+2 days", "=late", " - see me ", "two\r\nlines", "１２\xa0x"]
    export = canvas_export({"101": ""}).split("\n")
    export[0] += "," + ",".join(f"Notes {n}" for n in range(len(cells)))
    export[2] += "," + ",".join(f'"{cell}"' for cell in cells)
    desk.grade(FIRST, roster="\n".join(export))
    possible, row = rows_of(desk.out / "gradebook.csv")
    assert list(row.values())[-len(cells) :] == cells
    assert possible["Student"] == "    Points Possible"
