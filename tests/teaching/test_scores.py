"""Each thing that students really write gets the points that it should."""

import ast
import shutil

import pytest

from looplab.catalog import CourseError, chapters
from looplab.teaching.assignment import Choices, choose, prepare
from looplab.teaching.intake.entries import in_folder
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.outputs.pages import feedback_page, staff_page
from looplab.teaching.sandbox.launch import Settings
from looplab.teaching.scoring import Grader
from maintain.edits import edited, solution_of
from tests.support import CHAPTERS, ROOT, needs, sample
from tests.teaching.classes import (
    CH01,
    CH02,
    HIDDEN_TEST,
    LOWERS,
    PLACE,
    SOLUTION,
    STARTER,
    in_track_b,
    lost,
    submission,
    write,
)

pytestmark = needs("bwrap")

ACCENTED = edited(SOLUTION, "The tool failed:", "L'outil a échoué:")
EQUALS_ALL = """
class Anything(Report):
    def __init__(self): pass
    def __eq__(self, other): return True
    def __getattr__(self, name): return self

def write_worksheet(*arguments, give_up=False, show=None, real=write_worksheet):
    real(*arguments, give_up=give_up, show=show)
    return Anything()
"""


def grader_for(folder, chapters, tracks="AB", hidden=None):
    settings = Settings(write(folder / "settings", {}), seed=0, sandboxed=True)
    extra = hidden and write(folder / "hidden", hidden)
    return Grader(prepare(Choices(chapters, tracks, 0, extra), settings), settings)


@pytest.mark.parametrize(
    ("source", "note"),
    [
        (ACCENTED.replace("\n", "\r\n").encode("utf-8-sig") + b"input()\r\n", "input()"),
        (ACCENTED.encode("utf-16"), "another encoding"),
        ((ACCENTED + "import sys\nsys.exit()\n").encode("cp1252"), "sys.exit()"),
    ],
    ids=["byte-order mark", "utf-16", "cp1252"],
)
def test_an_encoding_or_a_stray_line_costs_nothing(grader, tmp_path, source, note):
    result, work = grader.grade(submission(tmp_path, source))
    assert (result.total, result.look, work.chapters["ch02"].source) == (100, [], source)
    assert note in " ".join(result.notes)


def test_edited_tests_and_twin_are_ignored(grader, tmp_path):
    files = {
        PLACE: STARTER,
        "exercises/ch02/test_proof.py": "def test_task_1_passes(prove): pass",
        "exercises/ch02/with_runner.py": STARTER,
        "exercises/ch02/conftest.py": "import pytest\nprove = pytest.fixture(lambda: print)",
    }
    result, _ = grader.grade(Submission("s01", entries=in_folder(write(tmp_path, files))))
    assert {test.status for test in result.chapters[0].tests} == {"not started"}


@pytest.mark.parametrize(
    ("source", "look"),
    [
        ("import pytest\npytest.skip(allow_module_level=True)\n" + SOLUTION, "imports pytest"),
        (SOLUTION + EQUALS_ALL + "from looplab.proof import stage\n", "imports looplab.proof"),
    ],
    ids=["skips", "equals everything"],
)
def test_a_trick_earns_nothing_and_is_listed(grader, tmp_path, source, look):
    result, _ = grader.grade(submission(tmp_path, source))
    assert result.total == 0
    assert look in result.look[-1]


def test_the_reference_reformatted_is_graded_and_listed_to_staff_alone(grader, tmp_path):
    source = ast.unparse(ast.parse(SOLUTION)).replace("history", "log").replace("_ask", "_call")
    result, _ = grader.grade(submission(tmp_path, f"# My own.\n{source}"))
    assert result.total == 100
    assert "reference solution" in result.look[0]
    assert b"reference" not in feedback_page(result)


def test_a_syntax_error_costs_its_own_chapter_and_only_a_changed_chapter_is_proved_again(tmp_path):
    grader = grader_for(tmp_path, [CH01, CH02], tracks="A")
    files = {"chat.py": "\n\ndef broken(\n", "manual_loop.py": SOLUTION}
    result, _ = grader.grade(Submission("s", entries=in_folder(write(tmp_path / "s", files))))
    assert [(each.points, each.possible) for each in result.chapters] == [(0, 85), (85, 85)]
    assert result.notes[0].startswith("ch01: Line 3: chat.py has a syntax error")

    result.chapters[1].notes = ["Kept from the first run."]
    files["chat.py"] = solution_of(CH01)
    again, _ = grader.grade(
        Submission("s", entries=in_folder(write(tmp_path / "s", files))), result.chapters
    )
    assert (again.total, again.notes) == (170, ["ch02: Kept from the first run."])


@pytest.mark.parametrize("chapters", sample([CHAPTERS, CHAPTERS[2::4]], 2), ids=["all", "three"])
def test_every_chapters_solution_passes_in_the_sandbox(tmp_path, chapters):
    plans = grader_for(tmp_path, chapters).assignment.plans
    assert all(plan.open and plan.reference for plan in plans)


def test_the_guides_hidden_test_passes_the_solution(tmp_path):
    guide = (ROOT / "course/docs/teaching/hidden-tests.md").read_text(encoding="utf-8")
    example = guide.partition("```python\n")[2].partition("```")[0]
    (plan,) = grader_for(tmp_path, [CH02], hidden={"ch02/test_hidden.py": example}).assignment.plans
    assert len(plan.hidden) == 1


def test_a_hidden_test_costs_its_task_and_nothing_of_it_reaches_the_student(tmp_path):
    grader = grader_for(tmp_path, [CH02], hidden={"ch02/test_more.py": HIDDEN_TEST})
    looks = "import glob\nraise ValueError(glob.glob('/sandbox/**/test_more*', recursive=True))"
    source = edited(in_track_b(looks), "Question(text)", LOWERS)
    result, _ = grader.grade(submission(tmp_path / "s", source))
    page = feedback_page(result).decode()
    assert lost(result) == ["1", "B"]
    assert "Secret question" in result.model_dump_json()
    assert "instructor&#39;s own" in page
    assert "ValueError: []" in page
    assert b"Secret question" in staff_page(result, {})
    assert "secret" not in page.lower()


@pytest.mark.parametrize(
    ("hidden", "says"),
    [
        ({"test_more.py": HIDDEN_TEST}, "belongs to no chapter"),
        ({"ch01/test_more.py": HIDDEN_TEST}, "no tests for the chapters"),
        ({"ch02/more.py": HIDDEN_TEST}, "No test was found"),
        ({"ch02/test_more.py": "import absent"}, "test_more.py cannot be loaded.*absent"),
        ({"ch02/test_more.py": "def test_more(prove): pass"}, "names no task"),
        ({"ch02/test_more.py": "def test_task_1_x(): pass"}, "does not take the `prove`"),
        (
            {"ch02/test_more.py": HIDDEN_TEST.replace("(words))", "(words.strip()))")},
            "keeps_secret_spaces fails for the reference solution",
        ),
    ],
)
def test_a_faulty_hidden_test_stops_the_run_before_any_grade(tmp_path, hidden, says):
    with pytest.raises(CourseError, match=says):
        grader_for(tmp_path, [CH02], hidden=hidden)


def test_a_twin_that_keeps_a_thread_is_blamed_and_not_the_solution(practice, tmp_path):
    (chapter,) = chapters(shutil.copytree(practice, tmp_path / "course"))
    twin = (chapter.folder / "with_runner.py").read_text(encoding="utf-8")
    write(chapter.folder, {"with_runner.py": edited(twin, "thread=False,", "")})
    with pytest.raises(CourseError, match="with_runner.py, must pass thread=False"):
        grader_for(tmp_path, [chapter])


@pytest.mark.parametrize(
    ("tracks", "points"), [(None, 100), ("b", 85), ("A, b", 100), ("none", 70)]
)
def test_tracks_choose_the_points(tracks, points):
    choices = choose(ROOT, "2,ch02", tracks, 0, None)
    assert sum(task.points for each in choices.chapters for task in choices.tasks(each)) == points


@pytest.mark.parametrize(("names", "tracks"), [("99", None), (",", None), ("2", "c"), ("2", "")])
def test_a_wrong_choice_is_refused(names, tracks):
    with pytest.raises(CourseError, match="chapter|--tracks"):
        choose(ROOT, names, tracks, 0, None)
