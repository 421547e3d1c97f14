"""Answers that keep most of a contract, and break one promise of it.

A chapter's `near_misses.py` lists them. Each is played in this process, and only through the tests
of its own task, which makes it far cheaper than a row of `wrong.py`.
"""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

from looplab.execute.module import read_module
from looplab.judge.comparison import compare_paths
from tests.chapters.cases import source_of
from tests.support import CHAPTERS


def every(table):
    """Run a test for each row of this table, in each chapter that has near misses."""
    rows = [
        pytest.param(chapter, case, id=f"{chapter.id}-{case.name}")
        for chapter in CHAPTERS
        if (Path(__file__).parent / chapter.id / "near_misses.py").exists()
        for case in getattr(import_module(f"tests.chapters.{chapter.id}.near_misses"), table, [])
    ]
    return pytest.mark.parametrize(("chapter", "case"), rows)


def scenarios_of(chapter, task):
    """The story and the details of each scenario that a task's tests prove."""
    found = []
    for name, test in vars(import_module(f"exercises.{chapter.id}.test_proof")).items():
        proves = name.startswith("test_") and "prove" in inspect.signature(test).parameters
        if proves and chapter.task_of(name).id == task:
            test(lambda story, **details: found.append((story, details)))
    return found


def failures(chapter, case, folder):
    """The comparisons of the case's task that find something wrong, in order."""
    (file := folder / chapter.student_file.name).write_text(
        source_of(chapter, case), encoding="utf-8"
    )
    module = read_module(chapter, file)
    for story, details in scenarios_of(chapter, case.task):
        if (comparison := compare_paths(module, story, **details)).finding:
            yield comparison


@every("MISSES")
def test_a_near_miss_is_caught_and_named(chapter, case, tmp_path):
    costly = (x for x in failures(chapter, case, tmp_path) if not x.scenario.beyond_contract)
    failure = next(costly, None)
    assert failure, "The task's scenarios all passed."
    assert case.says in " ".join(failure.finding.message.split())


@every("NOTED")
def test_a_gap_beyond_the_contract_gets_its_own_note_and_no_other(chapter, case, tmp_path):
    [failure] = failures(chapter, case, tmp_path)
    assert case.says in failure.scenario.beyond_contract
