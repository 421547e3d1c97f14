"""Every lab runs in a real kernel, and what it displays is true, and is only text."""

import json
import os
import re
import shutil
from html.parser import HTMLParser

import nbformat
import pytest
from anthropic import APIStatusError
from jupyter_client import KernelManager
from nbclient import NotebookClient

from looplab.catalog import CourseError, find_chapter
from looplab.execute.module import read_module
from looplab.judge.comparison import compare_paths, stories
from looplab.lab import Lab, conversation, predicted, request
from looplab.runs.pairing import first_difference, paired
from looplab.scripted import HttpError, ScriptedModel, reply, say, text, tool_use
from looplab.student.notebook.tables import side_by_side
from maintain.edits import edited, solution_of
from tests.student.prompts import followed
from tests.support import chapter_named, environment, every_chapter, needs, some_chapters


def executed(sources, chapter, **options):
    """These code cells after a run from the lab's own folder."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    place = {"metadata": {"path": chapter.lab_file.parent}}
    client = NotebookClient(notebook, timeout=120, resources=place, **options)
    client.km = client.create_kernel_manager()
    client.km.kernel_spec_manager.kernel_dirs = []  # This Python, whatever kernels are installed.
    return client.execute(env=environment(IPYTHONDIR=str(chapter.root / ".ipython"))).cells


def shown(cell, kind="text/plain"):
    return cell.outputs[-1]["data"][kind]


def all_output(cell):
    """One `print` may arrive in several pieces."""
    return "".join(out.get("text") or out["data"]["text/plain"] + "\n" for out in cell.outputs)


def saves(chapter, source):
    """A cell that stands in for the student's editor."""
    return f"with open({str(chapter.student_file)!r}, 'wb') as _: _.write({source.encode()!r})"


def ask(model, *messages):
    roles = ["user", "assistant"] * len(messages)
    history = [{"role": role, "content": each} for role, each in zip(roles, messages, strict=False)]
    return model.client.messages.create(model="any", max_tokens=99, messages=history)


@pytest.mark.skipif(not os.environ.get("CI"), reason="whoever runs a lab saves its outputs")
@every_chapter
def test_a_lab_is_stored_without_outputs(chapter):
    notebook = nbformat.read(chapter.lab_file, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@needs("git")
@some_chapters
def test_a_lab_keeps_its_promises_in_order_and_runs_again_once_it_is_solved(chapter, course):
    solution, chapter = solution_of(chapter), find_chapter(course, chapter.id)
    shutil.rmtree(course / "solutions")
    stored = nbformat.read(chapter.lab_file, 4).cells
    assert any("predicted(" in cell.source for cell in stored)
    runs, lab = followed([cell.source for cell in stored if "outputs" in cell], chapter.id)

    cells = executed([*(source for source, _ in runs), saves(chapter, solution), *lab], chapter)

    for cell, (_, prompt) in zip(cells, runs, strict=False):
        assert not prompt or re.search(prompt.shows, all_output(cell), re.DOTALL), all_output(cell)
    compared = [cell for cell in cells if cell.source.startswith("lab.compare(")]
    before, after = compared[: len(compared) // 2], compared[len(compared) // 2 :]
    assert all(shown(cell).startswith("This part is not written yet.") for cell in before)
    assert all(shown(cell).startswith("Your code passes") for cell in after)
    assert all(f"`{name}`" in shown(before[-1]) for name in chapter.tasks[0].writes[:1])
    assert "<table" in shown(after[-1], "text/html")
    assert not [out for cell in cells for out in cell.outputs if out.get("name") == "stderr"]


def test_a_kernel_survives_whatever_the_module_or_the_scenario_does(course):
    chapter = find_chapter(course, "ch02")
    awaits = """
import asyncio
from looplab.proof import Scenario
def awaits(draw):
    return Scenario(lambda stage: asyncio.run(asyncio.sleep(0, "slept")), [], "slept")
lab.compare(awaits)"""
    cells = [
        "from looplab.lab import Lab; lab = Lab('2')",
        saves(chapter, "def write_worksheet(:"),
        "lab.compare()",
        saves(chapter, edited(solution_of(chapter), chapter.break_it.old, chapter.break_it.new)),
        "lab.compare('overfull_for_ever')",
        saves(chapter, edited(solution_of(chapter), ": reply.content}", ": reply.content[1:]}")),
        "lab.compare()",
        awaits,
        "await asyncio.sleep(0.01, 'the loop is back')",
        "lab.compare('nonsense')",
    ]
    _, _, syntax, _, wrong, _, drops, waited, after, unknown = executed(
        cells, chapter, allow_errors=True
    )
    assert "has a syntax error" in shown(syntax)
    assert shown(wrong).startswith('Your code fails "overfull for ever" at call 5.')
    assert "≠" in shown(wrong, "text/html")
    second_call = shown(drops).partition("\nCall 2")[2].splitlines()
    assert re.fullmatch(r" +model thinking: .* ≠ +\(nothing\)", second_call[1])
    assert shown(waited).startswith('Your code passes "awaits"')
    assert shown(after) == "'the loop is back'"
    [line] = unknown.outputs[0].traceback
    assert (
        line.startswith("There is no scenario 'nonsense'. Choose from ")
        and "only_a_question" in line
    )


def test_a_loop_that_never_ends_or_asks_gets_the_proofs_verdict_first(course):
    chapter = find_chapter(course, "ch02")
    opening = "def write_worksheet(client, messages, tools, **_):\n    while True:\n        "
    bodies = ["print('again')", "tools[0].call({'title': 'A', 'items': ['B']})", "input('More?')"]
    cells = ["from looplab.lab import Lab; lab = Lab('2')"]
    for body in bodies:
        cells += [saves(chapter, opening + body), "lab.compare()"]
    prints, runs_tools, asks = executed(cells, chapter)[2::2]
    for cell in (prints, runs_tools):
        assert len(cell.outputs) == 1 and "never ends" in shown(cell)
        assert re.search(r"manual_loop.py:[23] ", shown(cell))
        assert len(shown(cell).splitlines()) < 50 and len(shown(cell, "text/html")) < 500_000
    assert "again" in shown(prints, "text/html")
    assert "calls input()" in shown(asks)


def test_the_guards_are_back_once_the_debugger_is_turned_off(course):
    chapter = find_chapter(course, "ch02")
    endless = "def write_worksheet(*given, **named):\n    while True:\n        given = ()"
    chapter.student_file.write_text(endless, encoding="utf-8")
    manager = KernelManager()
    manager.kernel_spec_manager.kernel_dirs = []
    manager.start_kernel(cwd=course, env=environment(IPYTHONDIR=str(course / ".ipython")))
    kernel, heard = manager.client(), []
    try:
        kernel.start_channels()
        kernel.wait_for_ready(120)
        kernel.execute_interactive("from looplab.lab import Lab; lab = Lab('2')", timeout=120)
        requests = {"initialize": {"adapterID": "python"}, "attach": {}, "configurationDone": {}}
        requests["disconnect"] = {"restart": False, "terminateDebuggee": False}
        for number, (command, arguments) in enumerate(requests.items(), 1):
            body = {"type": "request", "seq": number, "command": command, "arguments": arguments}
            kernel.control_channel.send(kernel.session.msg("debug_request", body))
            assert kernel.get_control_msg(timeout=120)["content"]["success"]
        kernel.execute_interactive("lab.compare()", timeout=120, output_hook=heard.append)
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    assert "Your code never ends" in str(heard)


def test_an_edit_to_a_helper_module_is_seen(course):
    chapter = find_chapter(course, "ch02")
    module = edited(solution_of(chapter), "MAX_ITERATIONS = 4", "from .mine import MAX_ITERATIONS")
    writes = f"open({str(chapter.folder / 'mine.py')!r}, 'w').write('MAX_ITERATIONS = %d')"
    compare = "lab.compare('overfull for ever')"
    cells = ["from looplab.lab import Lab; lab = Lab('2')", saves(chapter, module)]
    *_, wrong, _, right = executed([*cells, writes % 9, compare, writes % 4, compare], chapter)
    assert shown(wrong).startswith("Your code fails") and "passes" in shown(right)


def test_results_in_the_wrong_order_mark_only_the_result(tmp_path):
    chapter = chapter_named("ch08")
    source = solution_of(chapter) + (
        "\n_right = fan_out\nasync def fan_out(*given):\n    return (await _right(*given))[::-1]"
    )
    (file := tmp_path / "fan_out.py").write_text(source, encoding="utf-8")
    both = compare_paths(read_module(chapter, file), stories(chapter)["three_at_once"])
    pairs = paired(both.runner, both.by_hand)
    rows = side_by_side(pairs, first_difference(pairs, both.finding))
    assert [row.right.kind for row in rows if row.marked] == ["result"]
    assert sum(pair.differs for pair in pairs) == 1


def test_a_conversation_tells_a_follow_up_from_a_retry_and_a_fresh_start():
    model = ScriptedModel([say("One."), HttpError(529), say("Two."), say("Three.")])
    first = ask(model, "Count.")
    with pytest.raises(APIStatusError):
        ask(model, "Count.", first.content, "More.")
    ask(model, "Count.", first.content, "More.")
    ask(model, "Count.")
    lines = repr(conversation(model)).splitlines()
    assert [line for line in lines if line.startswith("Call")] == [
        "Call 1 sends 1 message",
        "Call 2 sends 3 messages. All of call 1, its reply, and 1 more.",
        "Call 3 sends 3 messages, the same again. Call 2 failed, so it is tried again.",
        "Call 4 sends 1 message, a new conversation. No earlier request is a part of this one.",
    ]
    assert lines.count("  user text: More.") == 1
    assert "  api call 2 fails: The API answered with status 529." in lines


class Page(HTMLParser):
    def __init__(self, view):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(view._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("padding", ["", "long " * 100], ids=["short", "folded"])
def test_text_stays_text(padding):
    markup = "</pre><img src=x><script>1</script>"
    words = f"{markup} \x1b[2J \u202e {padding}"
    model = ScriptedModel([reply(text(words), tool_use(markup, {markup: words}))])
    ask(model, words)
    for view in (conversation(model), request(model, 1), predicted(words, 1)):
        page = Page(view)
        assert markup in page.text and not page.tags & {"img", "script"}
        assert not {"\x1b", "\u202e"} & set(page.text + repr(view))


def test_a_request_shows_the_json_that_was_sent():
    model = ScriptedModel([say("Hello.")])
    ask(model, "Hi.")
    assert json.dumps(model.calls[0].body, indent=2) in Page(request(model, 1)).text


def test_a_prediction_is_judged_only_once_it_is_made():
    assert "41" not in repr(predicted(..., 41))
    assert repr(predicted(41, 41)) == "As you predicted.\n41"
    assert repr(predicted(9, 9.7, within=1)).startswith("A good estimate.")
    assert repr(predicted(3, 41)).startswith("Not as you predicted.")


def test_a_wrong_argument_gets_one_line(tmp_path, monkeypatch):
    model = ScriptedModel([])
    with pytest.raises(CourseError, match="no request 0. This model has had 0 calls"):
        request(model, 0)
    with pytest.raises(CourseError, match="Pass the ScriptedModel itself, not this Anthropic"):
        conversation(model.client)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CourseError, match="No course here"):
        Lab("ch01")
