"""Weights and adjustments: the right points, or the line that is wrong."""

import shutil

import pytest

from looplab.catalog import CourseError, chapters
from looplab.teaching.assignment import choose
from looplab.teaching.marks.weights import read_weights, weigh
from tests.support import ROOT, needs
from tests.teaching.classes import write
from tests.teaching.practice import (
    EARNS,
    blank,
    canvas_export,
    canvas_name,
    moodle_name,
    moodle_worksheet,
)
from tests.teaching.test_rosters import SAVED

pytestmark = needs("bwrap")

WORK = {canvas_name("101", 900): EARNS[65], canvas_name("102", 901, "a.pdf"): ""}
ROSTER = canvas_export(blank("101", "102", "103"), out_of="10.00")
HEADINGS = "student,chapter,task,set,add,reason\n"


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("101,ch00,3,12.5,,Nearly", "77.5"),
        ("101,,Task 3,,7 1/2,Nearly", "72.5"),
        ("ann@example.edu,0,track b,15,,Fair", "80"),
        ("Ann Abel,ch00.b,,15,,Fair", "80"),
        ("s101,ch00,,,−5,Style", "60"),
        ("101,,,,+40,Extra", "105"),
        ("101,,,,(5),Late", "60"),
        ("101,,,,-90,Late", "0"),
        ("101,,,,,Only a comment", "65"),
        ("101,,,,-5,Late\n101,ch00,,90,,Oral\n101,ch00,3,1,,Lost under the chapter's", "85"),
        ("101,ch00,,,3,One marker\n101,ch00,,,4,Another\n103,,,,,", "72"),
    ],
)
def test_an_adjustment_gives_its_points_and_the_earned_ones_stay_beside_them(desk, rows, total):
    assert desk.grade(WORK, roster=ROSTER, adjustments=HEADINGS + rows)["101"] == total
    assert desk.rows()["101"]["earned"] == "65"
    assert desk.gradebook()["101"] == f"{float(total) / 10:.2f}"
    assert rows.split("\n")[0].rpartition(",")[2] in desk.text("feedback/101.html")


def test_a_person_can_grade_what_the_grader_could_not(desk):
    desk.grade(WORK, roster=ROSTER, adjustments=HEADINGS + "102,,,,5,Neat\n103,,,,-5,Late")
    assert desk.gradebook() == {"101": "6.50", "102": "", "103": ""}
    desk.grade(
        roster=ROSTER, adjustments=HEADINGS + "102,ch00,,70,,Read by hand\n103,,,0,,Nothing came"
    )
    assert desk.gradebook() == {"101": "6.50", "102": "7.00", "103": "0.00"}


def test_a_decision_outlives_later_runs_and_later_work(desk):
    desk.grade(WORK, roster=ROSTER, adjustments=HEADINGS + "101,,,90,,Agreed")
    assert desk.grade({canvas_name("101", 950): EARNS[100]})["101"] == "90"
    assert "set to 90, and the latest of several hand-ins earns 100" in desk.text("report.html")
    assert desk.grade(adjustments=HEADINGS)["101"] == "100"
    assert "was 90 of 100, is 100 of 100" in desk.said


def test_each_marker_may_have_a_file_and_a_renamed_copy_adds_nothing_twice(desk):
    rows = {"a.csv": "101,,,,1,Clear", "b.csv": "101,,,,2,Tested", "a2.csv": "101,,,,4,Clear"}
    write(desk.folder, {name: HEADINGS + row for name, row in rows.items()})
    totals = [desk.grade(WORK, "--adjustments", desk.folder / name)["101"] for name in rows]
    assert totals == ["66", "68", "71"]
    assert desk.grade(None, "--adjustments", "none")["101"] == "65"


def test_moodle_gets_no_grade_above_its_maximum(desk):
    sheet, extra = moodle_worksheet(blank("101")), HEADINGS + "101,,,,5,Extra"
    assert desk.grade({moodle_name("101"): EARNS[100]}, roster=sheet, adjustments=extra) == {
        "101": "105"
    }
    assert desk.gradebook() == {"101": "100.00"}


def test_weights_and_a_rubric_reach_every_sheet(desk):
    weights = "chapter,task,points\nch00,,45\nch00,1,10\n,rubric,5\n"
    marks = HEADINGS + "101,,rubric,3.5,,Explains it well"
    assert desk.grade(WORK, roster=ROSTER, weights=weights, adjustments=marks)["101"] == "31"
    assert desk.gradebook()["101"] == "6.20"
    assert list(desk.rows("tasks.csv")["101"].items())[3:] == [
        *(("ch00.1", "10"), ("ch00.2", "10"), ("ch00.3", "0"), ("ch00.A", "7.5"), ("ch00.B", "0")),
        *(("rubric", "3.5"), ("total", "31"), ("possible", "50")),
    ]
    assert desk.rows("tasks.csv")["102"]["ch00.1"] == ""


@pytest.mark.parametrize(
    ("kind", "text", "says"),
    [
        ("adjustments", HEADINGS + "101,,,,1,Fine\n999,,,,1,Who", "line 3: 999 is no student"),
        ("adjustments", HEADINGS + ",,,,1,Who", "line 2: name the student"),
        ("adjustments", HEADINGS + "101,ch05,,,1,x", "line 2: there is no chapter 'ch05'"),
        ("adjustments", HEADINGS + "101,ch00,9,,1,x", "line 2: ch00 has no task 9"),
        ("adjustments", HEADINGS + "101,ch00,3,21,,x", "line 2: `set` takes from 0 to 20"),
        ("adjustments", HEADINGS + "101,,,-5,,x", "line 2: `set` takes from 0 to 100"),
        ("adjustments", HEADINGS + "101,,,5,5,x", "line 2: fill in `set` or `add`"),
        ("adjustments", HEADINGS + "101,,,,10%,x", "line 2: '10%' is not a number"),
        ("adjustments", HEADINGS + '101,,,,"1,250",x', "line 2: 1,250 can be read in two ways"),
        ("adjustments", HEADINGS + "101,,,,5,", "line 2: give a reason"),
        ("adjustments", HEADINGS + "101,,,5,,x\ns101,,,6,,y", "line 2 sets the same points"),
        ("adjustments", HEADINGS + "101,,,,5,x\n101,,,,5,x", "line 2 says the same"),
        ("adjustments", HEADINGS + "101,,rubric,5,,x", "line 2: the rubric has no points"),
        ("adjustments", HEADINGS + '101,,,,5,"x\n102,,,,5,y', "stray quote"),
        ("adjustments", "student,points,reason\n101,5,x", "`set` or `add`"),
        ("adjustments", "student,bonus,reason\n101,5,x", "a column 'bonus'"),
        ("adjustments", "student,taks,set,reason\n101,3,5,x", "'taks'"),
        ("adjustments", "101,,,5,,x", "must begin with the headings"),
        ("weights", "chapter,task,points\nch00,1,", "line 2: give the points"),
        ("weights", "chapter,task,points\nch00,1,-1", "line 2: give the points"),
        ("weights", "chapter,task,points\nch00,1,5\nch00,1,6", "line 3: ch00 1 has points at"),
        ("weights", "chapter,task,points\nch00,,5\nch00,1,6", "line 2: ch00 is worth 5, but"),
        ("weights", "chapter,task,points\n,,5", "line 2: name a chapter"),
        ("weights", "chapter,points\nch00,0", "no points"),
    ],
)
def test_a_bad_row_stops_the_run_before_anything_is_written(desk, kind, text, says):
    desk.grade(WORK, roster=ROSTER, status=1, **{kind: text})
    assert says in desk.said
    assert desk.said.count("\n") == 1
    assert not desk.out.exists()


def test_a_bad_row_leaves_a_graded_folder_as_it_was(desk):
    desk.grade(WORK, roster=ROSTER)
    before = desk.snapshot()
    desk.grade({canvas_name("103", 950): EARNS[80]}, adjustments=HEADINGS + "9,,,,1,x", status=1)
    assert desk.snapshot() == before


@pytest.mark.parametrize("saved", SAVED)
def test_each_file_reads_the_same_however_it_was_saved(desk, saved):
    files = {
        "groups": "student,group\n11,Pär 1\n12,Pär 1\n",
        "weights": "chapter,task,points\nch00,3,20.00\nch00,1,11\n",
        "adjustments": HEADINGS + "11,ch00,3,20.00,,Très bien\nPär 1,,,,-1,Late\n",
    }
    totals = desk.grade({"11.py": EARNS[80]}, **{n: SAVED[saved](t) for n, t in files.items()})
    assert totals == {"11": "80", "12": "60"}


def test_one_weights_file_serves_a_term_and_thirds_add_up(tmp_path):
    file = write(tmp_path, {"w.csv": "Chapter;Points\n1;33,5\n2;10/3\nch03;1\n"}) / "w.csv"
    choices = choose(ROOT, "1,2", "a", 0, None)
    weights = weigh(choices, read_weights(file, choices))
    assert (list(weights.tasks), weights.of("ch01"), weights.of()) == (
        ["ch01", "ch02"],
        33.5,
        36.8333,
    )


@pytest.mark.parametrize(("points", "total"), [("7.5", 77.5), ('"7,5"', None)])
def test_points_in_a_chapters_own_file_may_be_fractions(practice, tmp_path, points, total):
    root = shutil.copytree(practice, tmp_path / "course")
    file = chapters(root)[0].folder / "chapter.toml"
    file.write_text(file.read_text("utf-8").replace("points = 30", f"points = {points}"), "utf-8")
    if total:
        assert weigh(choose(root, None, None, 0, None)).of() == total
    else:
        with pytest.raises(CourseError, match="must be a number"):
            weigh(choose(root, None, None, 0, None))
