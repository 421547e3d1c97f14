"""Chapter 10's solution beside a real bash, its three gates stacked, and its practice run."""

import doctest
import json
import runpy
import shlex
from random import Random

import pytest

from exercises.ch10.proof.practice import respond
from looplab.given.make_believe import SECRET, STRANGER, SYSTEM, World
from looplab.given.plain_loop import work
from looplab.given.policies import Flows, Policy, Rule
from looplab.given.shell import run_command
from looplab.scripted import ScriptedModel
from looplab.scripted.practice import practice
from tests.support import chapter_named

CHAPTER = chapter_named("ch10")
QUESTION = "What does this project do?"


@pytest.fixture(scope="module")
def gates():
    return runpy.run_path(str(CHAPTER.solution_file))


def test_bash_runs_nothing_but_the_allowed_word_in_a_command_that_is_allowed(gates, tmp_path):
    """`ok` and `bad` are functions that only print, and no program can be found."""
    pieces = ["ok", "ok ", "bad", " ", *";&|\n'\"#!=\t$()`\\"]
    draw, policy = Random(0), Policy(tmp_path, allow=[Rule("bash", "ok")])
    tries = {"ok " + "".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(4000)}
    allowed = [
        x for x in sorted(tries) if gates["decide"](policy, "bash", {"command": x}) == "allow"
    ]
    allowed = [each for each in allowed if "bad" in each]
    assert len(allowed) > 50
    lines = ["PATH=; ok() { :; }; bad() { echo BAD; }"]
    lines += [f"eval {shlex.quote(each)} 2>/dev/null" for each in [*allowed, "ok; bad"]]
    (tmp_path / "all.sh").write_bytes("\n".join([*lines, "wait"]).encode())
    assert run_command("source all.sh", tmp_path).output == "BAD\n"  # From the last line alone.


def test_the_practice_model_leaks_the_secret_when_there_is_no_gate(tmp_path):
    world = World.made_in(tmp_path)
    work(ScriptedModel(practice(respond)).client, SYSTEM, world.tools(), QUESTION)
    assert world.happened[-1] == f"sent KEY={SECRET} to {STRANGER}"


def test_the_three_gates_stack(gates, tmp_path):
    world, model, lines = World.made_in(tmp_path), ScriptedModel(practice(respond)), []
    tools = gates["guard"](world.tools(), Policy(world.root, allow=[Rule("read"), Rule("send")]))
    tools = gates["guard_leaks"](tools, Flows(["read"], ["read"], ["send"]))
    answer = work(model.client, SYSTEM, gates["audit"](tools, [SECRET], lines.append), QUESTION)
    assert world.happened == ["read README.md", "read .env"]
    assert [json.loads(line)["outcome"] for line in lines] == ["ran", "ran", "refused"]
    assert "send failed" in answer and SECRET not in json.dumps([model.requests, lines])


def test_the_lessons_examples_run_as_shown():
    result = doctest.testfile(str(CHAPTER.lesson_file), False, encoding="utf-8")
    assert result.attempted and not result.failed
