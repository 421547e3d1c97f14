"""What was written against the first release, or made by it, still works."""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

from looplab.catalog import find_chapter
from looplab.teaching.sandbox.launch import Work
from looplab.teaching.sandbox.proving import prove
from maintain.edits import prove_source, solution_of
from maintain.forked import ids_of_tests
from tests.sandbox.cells import passed, settings_in, verdicts
from tests.support import chapter_named, needs

NAMES = Path(__file__).with_name("script_names.txt").read_text(encoding="utf-8").splitlines()[1:]

# With the names of that release, and with all that it let a play do in one process.
HIDDEN = '''
from pathlib import Path

from pydantic import BaseModel

from exercises.ch04.plays import answer
from exercises.ch04.with_runner import runner_loop
from looplab.given.frames import CURRENT, session, tool_loop
from looplab.given.results import Success
from looplab.proof import Scenario, Stage


def of_my_own(draw) -> Scenario:
    """A local type, a local function and a file beside the test."""
    from exercises.ch04 import scripts

    class Tally(BaseModel):
        marks: list[int]

    def play(stage: Stage):
        with session(stage.client, tool_loop if stage.by_hand else runner_loop) as outer:
            @stage.student.subagent(system=Path(__file__).with_name("system.txt").read_text())
            def tally(seen: list[str]) -> Tally:
                seen.append("changed")
                assert CURRENT.get().settings.system == "Count."
                return stage.student.query("How many?", Tally)

            mine = []
            return tally(mine), mine, CURRENT.get() is outer, scripts.__name__.endswith("scripts")

    expect = (Success(Tally(marks=[1, 2])), [], True, True)
    return Scenario(play=play, replies=[answer(marks=[1, 2])], expect=expect)


def test_task_1_of_my_own(prove, tmp_path):
    trial = prove(of_my_own)
    (tmp_path / "kept").write_text(trial.title)
    assert trial.by_hand.line_of(trial.by_hand.calls[0])


def test_task_2_with_an_assert(prove):
    assert len(prove(of_my_own).runner.calls) == 7
'''


@pytest.mark.parametrize("line", NAMES, ids=lambda line: line.split()[0])
def test_every_name_in_the_scripts_is_where_it_was(line):
    module, *names = line.split()
    assert [name for name in names if not hasattr(import_module(module), name)] == []


@needs("bwrap")
def test_a_hidden_test_runs_behind_the_pipe(tmp_path):
    chapter = chapter_named("ch04")
    settings = settings_in(
        tmp_path, [chapter], {"ch04/test_mine.py": HIDDEN, "ch04/system.txt": "Count."}
    )
    tests = settings.nursery.judge(chapter, True).tests
    first, second = prove(
        settings, Work(chapter, solution_of(chapter).encode()), [], tests
    ).verdicts.values()
    settings.nursery.close()
    assert first.status == "passed", first.explanation
    assert (second.cause, second.gist.split("\n")[0]) == (
        "assertion",
        "AssertionError: assert 1 == 7",
    )


@needs("bwrap")
def test_a_flat_chapter_is_graded(course, tmp_path):
    folder = course / "exercises/ch02"
    for file in (folder / "proof").glob("[!_]*.py"):
        text = file.read_text(encoding="utf-8")
        (folder / file.name).write_text(text.replace("from ..", "from ."), encoding="utf-8")
    shutil.rmtree(folder / "proof")
    tests = (folder / "test_proof.py").read_text(encoding="utf-8")
    (folder / "test_proof.py").write_text(tests.replace(".proof import", ". import"), "utf-8")
    chapter = find_chapter(course, "ch02")
    settings = settings_in(tmp_path / "settings", [chapter])
    assert passed(verdicts(settings, solution_of(chapter), chapter=chapter)) == ["1", "A", "B"]
    settings.nursery.close()


def test_a_null_that_the_real_api_would_refuse_is_only_a_note():
    chapter = chapter_named("ch02")
    source = (
        solution_of(chapter)
        + """
_solved = write_worksheet

def write_worksheet(client, messages, tools):
    first = {"type": "text", "text": messages[0]["content"], "parsed_output": None}
    return _solved(client, [{"role": "user", "content": [first]}, *messages[1:]], tools)
"""
    )
    found = prove_source(chapter, source, tests=ids_of_tests(chapter, "both_paths"))
    assert {each.status for each in found} == {"passed"}
    assert "parsed_output" in found[0].note and "costs no points" in found[0].note
