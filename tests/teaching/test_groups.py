"""Each member gets their group's grade, and feedback goes back as an LMS reads it."""

import io
import re
import zipfile

import pytest

from tests.support import needs
from tests.teaching.classes import zipped
from tests.teaching.practice import (
    EARNS,
    MODULE,
    blank,
    canvas_export,
    canvas_name,
    moodle_name,
    moodle_worksheet,
)

pytestmark = needs("bwrap")

FOUR = blank("101", "102", "103", "104")
PAIRS = {"101": "Otters", "102": "Otters", "103": "Wrens", "104": "Wrens"}
BY_PAIR = {"101": "100", "102": "100", "103": "80", "104": "80"}
# Each group's number is that of a student in the other group.
MOODLE = {moodle_name("103", "Otters"): EARNS[100], moodle_name("101", "Wrens"): EARNS[80]}
CANVAS = {
    canvas_name("102", 900, name="otters"): EARNS[100],
    canvas_name("103", 901, "work.zip", name="wrens_2"): zipped({MODULE: EARNS[80]}),
}
LIST = "student,group\n" + "".join(f"{id},{group}\n" for id, group in PAIRS.items())
EXPORT = (
    "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    + "".join(
        f'"Some, One",{id},s{id},x{id},A,{group},5,\n'
        for id, group in (PAIRS | {"105": ""}).items()
    )
)
METADATA = """---
submission_51:
  :submitters:
  - :name: Ann Abel
    :sid: s101
    :email: ann@example.edu
  - :name: Benjamin Boyd
    :sid:
    :email: BEN@example.edu
  :created_at: 2026-10-02 21:00:00.000000000 Z
  :results:
    tests:
    - name: a test
      output: |-
        :submitters:
  :history:
  - :submitters:
    - :name: Cam Cruz
      :sid: s103
submission_52:
  :submitters:
  - :name: Cam Cruz
    :sid: '0104'
    :email: cam@example.edu
"""
GRADESCOPE = {
    f"assignment_9_export/submission_51/exercises/ch00/{MODULE}": EARNS[100],
    f"assignment_9_export/submission_52/{MODULE}": EARNS[80],
    "assignment_9_export/submission_metadata.yml": METADATA,
}


def returned(desk, system):
    with zipfile.ZipFile(desk.out / f"{system}-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_canvas_reads(name):
    """The user and the attachment: the first two parts that are numbers."""
    return tuple(part for part in name.split("_") if part.isdigit())[:2]


def as_moodle_reads(name):
    """The participant or the group, the plugin and the file."""
    assert not name.startswith((".", "~"))
    return tuple(name.split("_", 4)[1:])


def test_moodles_group_column(desk):
    assert desk.grade(MOODLE, roster=moodle_worksheet(FOUR, PAIRS)) == BY_PAIR
    assert desk.gradebook()["104"] == "80.00"
    assert "80</strong> of 100" in desk.text("feedback/104.html")
    pages = {as_moodle_reads(name)[0]: page for name, page in returned(desk, "moodle").items()}
    assert b"Feedback for Otters" in pages["103"]
    assert b"Feedback for Wrens" in pages["101"]
    assert "The same code" not in desk.text("report.html")


def test_an_older_moodle_has_a_folder_for_each_member(desk):
    work = {
        moodle_name("101", "Otters-Ann Abel"): EARNS[80],
        moodle_name("102", "Otters-Ben Boyd"): EARNS[80],
    }
    totals = desk.grade(work, roster=moodle_worksheet(blank("101", "102"), PAIRS))
    assert totals == {"101": "80", "102": "80"}
    assert [as_moodle_reads(name)[0] for name in returned(desk, "moodle")] == ["101", "102"]


@pytest.mark.parametrize("groups", [LIST, EXPORT], ids=["list", "export"])
@pytest.mark.parametrize("roster", [True, False])
def test_canvas_exports_one_member_and_the_groups_give_the_rest(desk, groups, roster):
    files = {"roster": canvas_export(FOUR)} if roster else {}
    assert desk.grade(CANVAS, groups=groups, **files) == BY_PAIR
    assert set(map(as_canvas_reads, returned(desk, "canvas"))) == {("102", "900"), ("103", "901")}


def test_a_plain_folder_may_be_named_for_the_group_or_a_member(desk):
    groups = "Team;Member 1;Member 2\nOtters;101;ben@example.edu\nWrens;Cam Cruz;s104\n"
    work = {"otters.py": EARNS[100], "104.py": EARNS[80]}
    assert desk.grade(work, groups=groups, roster=canvas_export(FOUR)) == BY_PAIR


def test_partners_who_hand_in_different_work_are_left_to_a_person(desk):
    totals = desk.grade({"101.py": EARNS[100], "102.py": EARNS[80]}, groups=LIST)
    assert (totals["101"], totals["102"]) == ("", "")


@pytest.mark.parametrize(
    ("work", "roster"),
    [
        (MOODLE, moodle_worksheet(FOUR)),
        (CANVAS, canvas_export(FOUR)),
        ({moodle_name("3", "Group A"): EARNS[80]}, None),
        ({canvas_name("101", 900, name="projectteam_4"): EARNS[80]}, None),
        ({f"Default group_assignsubmission_file/{MODULE}": EARNS[80]}, None),
    ],
)
def test_group_work_without_groups_stops_before_anything_is_written(desk, work, roster):
    desk.grade(work, status=1, **({"roster": roster} if roster else {}))
    assert "--groups" in desk.said
    assert not desk.out.exists()


def test_a_moodle_number_that_happens_to_fit_matches_nobody(desk):
    totals = desk.grade(MOODLE, "--groups", "none", roster=moodle_worksheet(FOUR))
    assert totals == dict.fromkeys(FOUR, "missing") | {"Otters_103": "100", "Wrens_101": "80"}


def test_a_student_who_is_moved_gets_the_new_groups_grade_without_the_download(desk):
    desk.grade(CANVAS, groups=LIST, roster=canvas_export(FOUR))
    assert desk.grade(groups=LIST.replace("104,Wrens", "104,Otters")) == BY_PAIR | {"104": "100"}
    assert desk.grade(groups=LIST.replace("104,Wrens", "")) == BY_PAIR | {"104": "100"}
    assert "work of Otters" in desk.result("104")["look"][0]


@pytest.mark.parametrize(
    ("groups", "says"),
    [
        (LIST + "101,Wrens\n", "line 6: 101 is in Otters on line 2"),
        (LIST + "999,Wrens\n", "line 6: 999 is not on the roster"),
        (LIST + ",Wrens\n", "line 6: name the student"),
        ("101,Otters\n", "student,group"),
        ("student,group\n", "nobody"),
    ],
)
def test_a_bad_groups_file_stops_the_run(desk, groups, says):
    desk.grade(CANVAS, groups=groups, roster=canvas_export(FOUR), status=1)
    assert says in desk.said
    assert not desk.out.exists()


def test_gradescopes_export_is_matched_by_its_metadata_and_never_by_canvass_id(desk):
    totals = desk.grade(GRADESCOPE, roster=canvas_export(FOUR))
    assert totals == BY_PAIR | {"104": "missing"}
    assert desk.grade() == totals
    assert desk.result("102")["group"] == "Abel, Ann & Boyd, Ben"


def test_gradescopes_export_needs_no_roster(desk):
    assert desk.grade(GRADESCOPE) == {"s101": "100", "BEN@example.edu": "100", "0104": "80"}
    assert desk.grade(adjustments="email,add,reason\ncam@example.edu,1,Neat")["0104"] == "81"


def test_work_that_two_students_could_own_leaves_both_blank(desk):
    totals = desk.grade(
        {"Sam Lee.py": EARNS[80], "3.py": EARNS[85]},
        roster="id,name\n1,Sam Lee\n2,Sam Lee\n3,Al Ito",
    )
    assert totals == {"1": "", "2": "", "3": "85", "Sam Lee": "80"}
    assert desk.grade() == totals


def test_canvas_gets_back_a_file_of_the_kind_that_it_will_call_it(desk):
    work = {
        canvas_name("101", 900, "a.zip", late=True): zipped({MODULE: EARNS[80]}),
        canvas_name("102", 901, name="boydben_2"): EARNS[85],
        "cruzcam_103_text.html": "",
    }
    desk.grade(work)
    files = {as_canvas_reads(name): data for name, data in returned(desk, "canvas").items()}
    assert set(files) == {("101", "900"), ("102", "901")}
    page = zipfile.ZipFile(io.BytesIO(files["101", "900"])).read("feedback.html")
    assert page.decode() == desk.text("feedback/101.html")
    text = files["102", "901"].decode()
    assert "85 of 100" in text
    assert not re.search("^[^#]", text, re.M)
    assert "no uploaded file to answer: cruzcam" in desk.said


def test_moodle_gets_a_page_for_everyone_with_a_grade(desk):
    work = {moodle_name("101", ". Ann_Abel"): EARNS[80]}
    sheet = moodle_worksheet(blank("101", "102", "103"))
    desk.grade(work, roster=sheet, adjustments="student,set,reason\n102,70,Shown in person")
    files = {
        as_moodle_reads(name): data.decode() for name, data in returned(desk, "moodle").items()
    }
    assert files == {
        (id, "assignsubmission", "file", "feedback.html"): desk.text(f"feedback/{id}.html")
        for id in ("101", "102")
    }


def test_a_groups_file_holds_nothing_that_is_one_members_alone(desk):
    decisions = "student,add,reason\nOtters,-5,Two days late\n101,-20,A private matter\n"
    totals = desk.grade(MOODLE, roster=moodle_worksheet(FOUR, PAIRS), adjustments=decisions)
    assert (totals["101"], totals["102"]) == ("75", "95")
    page = returned(desk, "moodle")["Otters_103_assignsubmission_file_feedback.html"].decode()
    assert "Two days late" in page
    assert "95</strong>" in page
    assert "private" not in page
