"""Chapter 9's solution against what its proof only imitates, and its practice run."""

import doctest
import runpy
import sys
from pathlib import Path

import psutil
import pytest
from anthropic.lib.tools import ToolError

from exercises.ch09.proof.practice import PROJECT, respond
from looplab.given.plain_loop import work
from looplab.scripted import ScriptedModel, blocks_in, reply, say, tool_use
from looplab.scripted.practice import practice
from tests.support import chapter_named, needs

CHAPTER = chapter_named("ch09")


@pytest.fixture(scope="module")
def toolbox():
    return runpy.run_path(str(CHAPTER.solution_file))


def test_the_client_works_with_a_server_made_with_the_mcp_package(toolbox):
    names = ["echo", "photo", "sold_out", "refused", "crash"]
    calls = [tool_use(name, {"text": "thé\n€"} if name == "echo" else {}) for name in names]
    model = ScriptedModel([reply(*calls), say("Done.")])
    server = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
    with toolbox["mcp_tools"](server) as tools:
        work(model.client, "Use the tools.", tools, "Go.")
    assert [tool["name"] for tool in model.requests[0]["tools"]] == names
    echo, photo, *errors = blocks_in(model.requests[1]["messages"], "tool_result")
    assert echo["content"] == [{"type": "text", "text": "thé\n€"}] and "is_error" not in echo
    assert photo["content"][1]["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": "YWJj",
    }
    for error, words in zip(errors, ["No tea.", "Not on Sundays.", "stopped"], strict=True):
        assert error["is_error"] and words in error["content"][0]["text"]


def test_a_server_that_will_not_end_is_killed(toolbox):
    answer = '{"id": 0, "result": {"tools": []}}'
    program = f"import time; input(); print({answer!r}, flush=True); time.sleep(60)"
    before = psutil.Process().children()
    with toolbox["mcp_tools"]([sys.executable, "-c", program]):
        [server] = set(psutil.Process().children()) - set(before)
    assert not server.is_running()


@needs("git")
def test_git_sees_one_changed_line_in_a_file_from_windows(toolbox, tmp_path):
    (tmp_path / "a.py").write_bytes(b"".join(b"x = %d\r\n" % n for n in range(500)))
    bash, edit = toolbox["bash_tool"](tmp_path), toolbox["edit_tool"](tmp_path)
    bash.call({"command": "git init -q && git add . && git commit -qm Start"})
    edit.call({"file_path": "a.py", "old_string": "x = 7\nx = 8\n", "new_string": "y\nx = 8\n"})
    assert bash.call({"command": "git diff --numstat"}).split() == ["1", "1", "a.py"]
    assert bash.call({"command": "git status --short"}).split() == ["M", "a.py"]


def test_a_command_is_not_given_the_api_key(toolbox, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "make-believe")
    with pytest.raises(ToolError, match="unbound variable"):
        toolbox["bash_tool"](tmp_path).call({"command": "set -u; echo $ANTHROPIC_API_KEY"})


@pytest.mark.parametrize(
    ("names", "ending"),
    [(["read", "edit", "grep", "bash"], "The tests pass."), (["read", "edit"], "run the tests.")],
)
def test_the_practice_model_mends_the_project(toolbox, tmp_path, names, ending):
    PROJECT.copy_to(tmp_path)
    tools = [toolbox[f"{name}_tool"](tmp_path) for name in names]
    client = ScriptedModel(practice(respond)).client
    assert work(client, "Work.", tools, PROJECT.task).endswith(ending)
    assert PROJECT.passes(tmp_path)
    assert "changed nothing" in work(client, "Work.", tools, PROJECT.task)
    assert "outside the project" in work(client, "Work.", tools, "Read ../secret.txt")


def test_the_lessons_examples_run_as_shown():
    result = doctest.testfile(str(CHAPTER.lesson_file), False, encoding="utf-8")
    assert result.attempted and not result.failed


@pytest.mark.skipif(sys.platform == "win32", reason="Links need Developer Mode.")
def test_a_link_to_itself_does_not_hide_a_link_that_leads_out(toolbox, tmp_path):
    (root := tmp_path / "shop").mkdir()
    (tmp_path / "private.txt").write_bytes(b"private")
    (root / "me").symlink_to("me")
    (root / "note.txt").symlink_to("../private.txt")
    with pytest.raises(ToolError, match="outside"):
        toolbox["inside"](root, "me/../note.txt")
