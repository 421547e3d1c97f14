"""The grader's verdict is pytest's, though one has a pipe between the module and its judge."""

from importlib import import_module

import pytest

from maintain.edits import edited, prove_source, solution_of
from maintain.forked import ids_of_tests
from tests.sandbox.cells import CH02, SOLUTION, passed, settings_in, verdicts
from tests.support import ROOT, THOROUGH, every_chapter, needs

pytestmark = needs("bwrap")
EVERY = 1 if THOROUGH else 20


def found(verdicts):
    return [(each.test, each.status, each.cause, each.line, each.note) for each in verdicts]


@every_chapter
def test_the_grader_agrees_with_pytest(chapter, tmp_path):
    settings = settings_in(tmp_path, [chapter], seed=0, warm=True)
    for file in sorted((ROOT / "tests/chapters" / chapter.id).glob("correct_*.py"))[::EVERY]:
        graded = verdicts(settings, file.read_text(encoding="utf-8"), None, chapter)
        assert [each.explanation for each in graded if each.status != "passed"] == [], file
    for wrong in import_module(f"tests.chapters.{chapter.id}.wrong").WRONG[::EVERY]:
        source = solution_of(chapter)
        for old, new in wrong.edits.items():
            source = edited(source, old, new)
        kind = "task" if wrong.task.isdigit() else "track"
        here = prove_source(
            chapter, source, tests=ids_of_tests(chapter, f"test_{kind}_{wrong.task.lower()}_")
        )
        assert found(verdicts(settings, source, chapter=chapter, like=here)) == found(here), (
            wrong.name
        )
    settings.nursery.close()


@pytest.mark.parametrize(
    "imports",
    ["import mine", "from . import mine", "from exercises.ch02 import mine"],
)
def test_a_students_own_files_are_proved_with_the_module(settings, imports):
    source = f"{imports}\nwrite_worksheet = mine.write_worksheet\n"
    helpers = {"mine.py": b"from deeper import write_worksheet", "deeper.py": SOLUTION.encode()}
    assert passed(verdicts(settings, source, helpers=helpers)) == ["1", "A", "B"]
    helpers["deeper.py"] = b"from .with_runner import write_worksheet"
    (verdict,) = verdicts(settings, source, ["1"], helpers=helpers)
    assert (verdict.cause, verdict.gist[:20]) == ("uses-twin", "In deeper.py, line 1")


def test_tools_may_be_run_from_threads(settings):
    source = (
        SOLUTION
        + """
from concurrent.futures import ThreadPoolExecutor
from copy import copy
_solved = write_worksheet

def write_worksheet(client, messages, tools, *, give_up=False, show=None):
    with ThreadPoolExecutor() as pool:
        def threaded(tool):
            other = copy(tool)
            other.call = lambda input: pool.submit(tool.call, input).result()
            return other
        return _solved(client, messages, [*map(threaded, tools)], give_up=give_up, show=show)
"""
    )
    assert passed(verdicts(settings, source, ["2", "3", "4"], CH02)) == ["2", "3", "4"]
