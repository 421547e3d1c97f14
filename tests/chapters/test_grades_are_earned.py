"""In every chapter, correct code passes, and wrong code fails with a message that says why.

A chapter's folder here holds `wrong.py`, with its list of mistakes, and `correct_*.py`.
"""

import re

import pytest

from looplab.judge.report import UNLOADED
from looplab.runs.checklist import failures
from looplab.runs.verdicts import status_of
from maintain.edits import edited, prove_source, solution_of
from maintain.forked import ids_of_tests
from maintain.starters import starter_of, with_gaps
from tests.chapters.cases import Blamed, Noted, correct_in, source_of, table
from tests.support import CHAPTERS, THOROUGH, every_chapter, sample, some_chapters

GAP = re.compile(r'raise NotStarted\(\s*"Replace[^)]*\)')


def wrong_in(chapter):
    return [each for each in table(chapter, "WRONG") if not isinstance(each, Noted)]


def noted_in(chapter):
    return [each for each in table(chapter, "WRONG") if isinstance(each, Noted)]


def every(cases, step=None):
    """Run a test for each chapter, and each of the cases that `cases(chapter)` gives."""
    rows = [pytest.param(c, case, id=f"{c.id}-{case.name}") for c in CHAPTERS for case in cases(c)]
    return pytest.mark.parametrize(("chapter", "case"), sample(rows, step) if step else rows)


def statuses(chapter, source):
    verdicts = prove_source(chapter, source)
    return {task.id: status_of(task, verdicts) for task in chapter.tasks}


def assert_passes(chapter, source, seed):
    verdicts = prove_source(chapter, source, seed)
    assert not [each.explanation for each in verdicts if each.status != "passed"]
    assert {each.task for each in verdicts} == {task.id for task in chapter.tasks}
    return verdicts


@every_chapter
def test_the_solution_passes_with_no_note(chapter, seeds):
    for seed in seeds:
        verdicts = assert_passes(chapter, solution_of(chapter), seed)
        assert not [each.note for each in verdicts if each.note]


@every(lambda chapter: table(chapter, "RIGHT"))
def test_a_harmless_change_passes(chapter, case):
    assert_passes(chapter, source_of(chapter, case), 0)


@every(noted_in, step=3)
def test_a_gap_beyond_the_contract_is_noted_and_costs_nothing(chapter, case):
    verdicts = assert_passes(chapter, source_of(chapter, case), 0)
    notes = " ".join(each.note for each in verdicts if each.task == case.task)
    assert case.says in " ".join(notes.split())


@pytest.mark.parametrize(
    ("chapter", "file"),
    sample([pytest.param(c, f, id=f"{c.id}-{f.stem}") for c in CHAPTERS for f in correct_in(c)], 3),
)
def test_a_differently_written_solution_passes(chapter, file, seeds):
    for seed in seeds[:-1]:  # By default only 0, whose twins have been played already.
        assert_passes(chapter, file.read_text(encoding="utf-8"), seed)


@every_chapter
def test_the_core_alone_passes_and_leaves_the_tracks_not_started(chapter):
    source = with_gaps(chapter, [task for task in chapter.tasks if task.is_track])
    assert statuses(chapter, source) == {
        task.id: "not started" if task.is_track else "passed" for task in chapter.tasks
    }


@every_chapter
def test_the_starter_is_not_started(chapter):
    assert set(statuses(chapter, starter_of(chapter)).values()) == {"not started"}


@every_chapter
@pytest.mark.parametrize("stub", ["return None", "return 'ok'"])
def test_a_stub_earns_nothing(chapter, stub):
    source, gaps = GAP.subn(stub, starter_of(chapter))
    assert gaps
    assert "passed" not in statuses(chapter, source).values()


@pytest.mark.parametrize(
    ("chapter", "task"),
    [pytest.param(c, t, id=f"{c.id}-{t.id}") for c in CHAPTERS for t in c.tasks if t.flag],
)
def test_an_ignored_flag_earns_nothing(chapter, task):
    guard = re.compile(rf'    if {task.flag}.*:\n        raise NotStarted\("Track[^\n]*')
    source, guards = guard.subn(f"    {task.flag} = None", with_gaps(chapter, [task]))
    assert guards == 1
    verdicts = prove_source(
        chapter, source, tests=ids_of_tests(chapter, f"track_{task.id.lower()}_")
    )
    assert status_of(task, verdicts) == "failed"


@every(wrong_in, step=2)
def test_a_mistake_is_caught_and_named(chapter, case):
    tests = sorted(
        ids_of_tests(chapter), key=lambda test: chapter.tasks.index(chapter.task_of(test))
    )
    tests = [test for test in tests if THOROUGH or chapter.task_of(test).id == case.task]
    verdicts = prove_source(chapter, source_of(chapter, case), tests=tests, until_failure=True)
    failed = failures(chapter, verdicts)
    assert failed, "The proof passed."
    first, message = failed[0], " ".join(failed[0].explanation.split())
    assert first.task == case.task, first.explanation
    assert case.says in message.partition("The rule:")[0], first.explanation
    if first.cause not in UNLOADED:
        assert f".md#{case.read or chapter.task(case.task).read} " in message, first.explanation
    if isinstance(case, Blamed):
        assert re.search(rf"From \S+ {re.escape(case.at)}", message), first.explanation
        assert not case.never or case.never not in message, first.explanation


@every_chapter
def test_every_task_has_a_mistake_and_the_chapter_three_correct_solutions(chapter):
    assert {wrong.task for wrong in wrong_in(chapter)} == {task.id for task in chapter.tasks}
    assert len(correct_in(chapter)) >= 3


@some_chapters
def test_break_it_fails_the_test_that_the_lesson_names(chapter):
    change = chapter.break_it
    verdicts = prove_source(chapter, edited(solution_of(chapter), change.old, change.new))
    assert failures(chapter, verdicts)[0].test.endswith(f"::{change.test}")
    section = chapter.lesson_file.read_text(encoding="utf-8").split("## Break it")[1]
    changed = set(change.new.splitlines()) - set(change.old.splitlines())
    assert all(words.strip() in section for words in [*changed, change.test])
