"""A roster reads the same however it was saved, and goes back to its LMS with grades in it."""

import pytest

from looplab.catalog import CourseError
from looplab.teaching.assignment import Choices
from looplab.teaching.intake.entries import Entry
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.outputs.gradebook import Ledger, gradebook
from looplab.teaching.outputs.sheets import grades
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.results import ChapterScore, StudentResult
from looplab.teaching.rosters.matching import Enrolment, teams_of
from looplab.teaching.rosters.people import People
from looplab.teaching.rosters.reading import read_roster
from tests.teaching.classes import CH02, rows_of

PLAIN = "student,name,email\n11,Stüdent 01,s01@example.edu\n12,Student 02,s02@example.edu\n"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Loops (501),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
Stüdent 01,11,,s01,A,,
Student 02,12,,s02,A,EX,
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 11,Stüdent 01,s01@example.edu,Submitted for grading - 2 hours late,,20.00,Yes,-,-,Neat.
Participant 12,Student 02,s02@example.edu,No submission,,20.00,Yes,-,-,
"""
GERMAN = """ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;\
Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar
Teilnehmer/in11;Stüdent 01;s01@example.edu;Abgegeben;;20,00;Ja;-;-;
Teilnehmer/in12;Student 02;s02@example.edu;Keine Abgabe;;20,00;Ja;-;-;
"""


def header_in_capitals(text):
    header, _, rest = text.partition("\n")
    return f"{header.upper()}\n{rest}"


SAVED = {
    "clean": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons": lambda text: text.replace(",", ";").replace("20.00", "20,00").encode(),
    "sep line": lambda text: ("sep=;\n" + text.replace(",", ";")).encode(),
    "capitals": lambda text: header_in_capitals(text).encode(),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n,,\n\n")).encode(),
    "title row": lambda text: ("Agent Loops, autumn term,,\n\n" + text).encode(),
    "pasted": lambda text: text.replace("t 0", "t\xa00").replace("11", "１１").encode(),
    "ruled": lambda text: text.replace("\n", "\n-,-\n", 1).encode(),
    "spaces": lambda text: text.replace(",", " , ").encode(),
    "empty columns": lambda text: ("," + text.replace("\n", ",,\n,")).encode(),
    "ids as numbers": lambda text: text.replace("11,", "11.0,").replace("t 11.0", "t 11").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(data, column=None):
        (tmp_path / "roster.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_roster(tmp_path / "roster.csv", column)

    return read


def summary_of(*totals, name=""):
    summary = ClassSummary(Choices([CH02], "AB"))
    for student, total in enumerate(totals, 11):
        chapter = ChapterScore(id="ch02", title="", points=total or 0, possible=100, tasks=[])
        about = {"student": str(student), "name": name, "course_version": "0", "seed": 0}
        status, chapters = ("error", []) if total is None else ("graded", [chapter])
        summary.add(
            StudentResult(**about, status=status, total=total, possible=100, chapters=chapters)
        )
    return summary


@pytest.fixture
def filled(tmp_path):
    ledger = Ledger()

    def filled(roster, *totals):
        (tmp_path / "out.csv").write_bytes(gradebook(roster, summary_of(*totals), ledger, False))
        return rows_of(tmp_path / "out.csv", roster.table.delimiter)

    return filled


def enrol(submissions, roster):
    """Everyone's submission, and the ids of those who are not on the roster."""
    ids = frozenset(member.student for member in roster.members)
    teams = teams_of(submissions, Enrolment(People(roster.members), ids, roster.system))
    everyone = [team.submission for team in teams]
    return everyone, [each.student for each in everyone if each.student not in ids]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [PLAIN, CANVAS, MOODLE], ids=["plain", "canvas", "moodle"])
def test_a_roster_reads_the_same_however_it_was_saved(read, text, saved):
    roster = read(SAVED[saved](text))
    members = [(each.student, each.name) for each in roster.members]
    assert members == [("11", "Stüdent 01"), ("12", "Student 02")]
    assert (roster.slots and roster.slots.out_of) == (None if text is PLAIN else 20)


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ("", "no column of ids"),
        ("11,Student 01\n", "no column of ids"),
        ("student,name\n", "lists no students"),
        (b"PK\3\4", "Save it as CSV"),
        (PLAIN + "11,Student 03\n", "line 4: 11 is on line 2"),
        (PLAIN + ",Student 03\n", "line 4: there is nothing under student"),
        (PLAIN + "13,03,Student,x\n", "line 4: there are more cells"),
        (PLAIN + "1.23457E+11,Student 03\n", "line 4: a spreadsheet has rounded"),
        (PLAIN.replace("Stü", '"Stü'), "stray quote"),
        (CANVAS.replace("Current Score", "Quiz (502)"), r"--column .* Loops \(501\), Quiz"),
        (CANVAS.replace("Loops (501)", "Notes"), "no assignment's column"),
        (CANVAS.replace("20.00", ""), "no Points Possible"),
        (MOODLE.replace("Maximum Grade", "Scale"), "scale"),
    ],
)
def test_a_roster_that_cannot_be_read_names_the_cause(read, data, says):
    with pytest.raises(CourseError, match=says):
        read(data)


def test_a_canvas_gradebook_may_have_first_and_last_names_apart(read, filled):
    text = "LastName,FirstName,ID,SIS Login ID,Loops (5)\n Points Possible,,,,10\nAbel,Ann,11,a,\n"
    assert [(each.student, each.name) for each in read(text).members] == [("11", "Abel, Ann")]
    assert list(filled(read(text), 85)[1].values()) == ["Abel", "Ann", "11", "a", "8.50"]


def test_a_canvas_gradebook_is_scaled_and_keeps_all_else(read, filled):
    rows = filled(read(header_in_capitals(CANVAS).replace("LOOPS", "Loops")), 85, 100)
    assert [row["Loops (501)"] for row in rows] == ["Manual Posting", "20.00", "17.00", "EX"]
    assert [row["SIS Login ID"] for row in rows] == ["", "", "s01", "s02"]


@pytest.mark.parametrize("column", ["quiz", "502", "Quiz (502)"])
def test_column_picks_the_assignment(read, filled, column):
    text = CANVAS.replace("Current Score", "Quiz (502)").replace("(read only)", "5")
    row = filled(read(text, column), 50)[2]
    assert (row["Loops (501)"], row["Quiz (502)"]) == ("", "2.50")


def test_a_moodle_worksheet_gets_grades_and_keeps_the_instructors_comments(read, filled, tmp_path):
    roster = read(MOODLE)
    assert [member.late for member in roster.members] == [True, False]
    filled(roster, 10, None)
    first, second = filled(read((tmp_path / "out.csv").read_bytes()), 85, None)
    assert first["Grade"] == "17.00"
    assert first["Feedback comments"] == "Neat. Autograder: ch02 85 of 100."
    assert (second["Grade"], second["Last modified (grade)"]) == ("", "-")


def test_a_worksheet_in_another_language_keeps_its_decimal_comma(read, filled):
    roster = read(GERMAN)
    assert [(each.student, each.name) for each in roster.members][0] == ("11", "Stüdent 01")
    first, _ = filled(roster, 85)
    assert (first["Bewertung"], first["Bestwertung"]) == ("17,00", "20,00")
    assert "85 of 100" in first["Feedback als Kommentar"]


@pytest.mark.parametrize("handed_in_as", ["11", "0011", "S01", "loops-s01", "01_Stüdent"])
def test_a_submission_finds_its_member(read, handed_in_as):
    found = [Submission(handed_in_as, late=True), Submission("stranger")]
    everyone, strangers = enrol(found, read(PLAIN))
    assert [(each.student, each.late) for each in everyone[:2]] == [("11", True), ("12", False)]
    assert strangers == ["stranger"]


def test_a_guess_never_joins_a_members_own_work(read):
    found = [Submission(id, entries=[Entry((id,))]) for id in ("not-11", "11")]
    everyone, strangers = enrol(found, read(PLAIN))
    assert (everyone[0].entries, strangers) == ([Entry(("11",))], ["not-11"])


@pytest.mark.parametrize(("text", "strangers"), [(PLAIN, []), (CANVAS, ["77"])])
def test_an_lms_name_matches_on_a_plain_roster_alone(read, text, strangers):
    assert enrol([Submission("77", "02student", system="canvas")], read(text))[1] == strangers


def test_a_name_that_two_members_share_matches_neither(read):
    roster = read("id,name\n1,Same Name\n2,Same Name\n")
    assert enrol([Submission("same name")], roster)[1] == ["same name"]


def test_grades_keep_a_formula_as_text_and_show_no_figure_for_an_error(tmp_path):
    (tmp_path / "grades.csv").write_bytes(grades(summary_of(85, None, name="=1+1")))
    first, second = rows_of(tmp_path / "grades.csv")
    assert ",".join(first).startswith("student,name,status,late,ch02,total,possible,notes,")
    assert (first["name"], first["total"], second["total"]) == ("'=1+1", "85", "")
