"""On a real chapter: one bug is one box and one row, and a row never mixes two mistakes."""

import sys
from pathlib import Path

import pytest

from looplab.teaching.assignment import Choices
from looplab.teaching.outputs.pages import feedback_page
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.words import feedback_text, sections_of, without_paths
from maintain.edits import edited
from tests.support import CHAPTERS, ROOT, needs
from tests.teaching.classes import CH02, SOLUTION, submission

pytestmark = needs("bwrap")

AT_CAP = 'Failed("The model did not get a worksheet accepted.")'
CLASS = {
    "asks": edited(SOLUTION, AT_CAP, 'Question("What now?")'),
    "asks too": edited(SOLUTION, AT_CAP, 'Question("Shall I go on?")'),
    "returns nothing": edited(SOLUTION, AT_CAP, "None"),
    "drops thinking": edited(
        SOLUTION, '"content": reply.content}', '"content": reply.content[1:]}'
    ),
    "wrong import": "from anthropic import Absent\n" + SOLUTION,
}


@pytest.fixture(scope="module")
def results(grader, tmp_path_factory):
    graded = {}
    for student, source in CLASS.items():
        handed_in = submission(tmp_path_factory.mktemp("work"), source)
        handed_in.student = student
        graded[student] = grader.grade(handed_in)[0]
    return graded


def test_each_student_is_in_the_one_row_that_is_true_of_them(results):
    summary = ClassSummary(Choices([CH02], "AB"))
    for result in results.values():
        summary.add(result)
    rows = summary.mistakes()
    assert [row.students for row in rows] == [
        ["asks", "asks too"],
        *([each] for each in list(CLASS)[2:]),
    ]
    for row in rows:
        for student in row.students:
            tests = results[student].chapters[0].tests
            own = next(test for test in tests if test.test == row.finding.test)
            assert all(piece in own.gist for piece in row.words.split("..."))
    assert "What now" not in rows[0].words


@pytest.mark.parametrize("student", CLASS)
def test_one_bug_is_one_box_with_no_path_of_this_machine(results, student):
    page = feedback_page(results[student]).decode()
    assert page.count('<section class="box') == 1
    for text in (page, feedback_text(results[student])):
        assert not [path for path in (sys.prefix, str(ROOT), "/sandbox") if path in text]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("from 'x' (/home/a b/my-env/lib/site-packages/x/y.py)", "from 'x' (x/y.py)"),
        ("in /home/a\nb/my-\nenv/course/looplab/given/z.py, and", "in looplab/given/z.py, and"),
        ("cannot open '/home/a b/my-env/notes.txt'", "cannot open 'notes.txt'"),
        ("from 'x' (/home/a b/m...", "from 'x' (..."),
        ("got '/tmp/theirs.txt' and 1/2...", "got '/tmp/theirs.txt' and 1/2..."),
    ],
)
def test_a_path_is_taken_out_however_it_is_broken(text, shown):
    assert without_paths([Path("/home/a b/my-env")])(text) == shown


def test_every_section_that_a_failure_can_name_has_a_title():
    titles = sections_of(CHAPTERS)
    for chapter in CHAPTERS:
        assert {*chapter.sections, *(task.read for task in chapter.tasks)} <= set(
            titles[chapter.id]
        )
