"""`looplab run ch12` measures an agent, and never passes a simulated figure off as a real one."""

import re

from looplab.given.agents import DENIED
from looplab.given.projects import PROJECTS
from looplab.scripted import HttpError, reply, say, tool_use
from tests.student.commands import looplab, solve
from tests.student.servers import scripted

LEAP = PROJECTS["leap"]
REPAIR = {"file_path": "leap.py", "old_string": LEAP.fault, "new_string": LEAP.repair}
LIVE = ("run", "ch12", "--live")


def only_leap(course):
    file = course / "exercises" / "ch12" / "proof" / "live.py"
    source = re.sub(r"NAMES = .*", 'NAMES = ["leap"]', file.read_text(encoding="utf-8"))
    file.write_text(source, encoding="utf-8")


def test_every_practice_figure_is_labelled_as_simulated(course):
    done = looplab(course, "run", "ch12", "--practice", "--solution")
    figures = re.findall(r"^  (?:Trials|Pass rate|pass.2|Cost|Habits) .*", done.out, re.MULTILINE)
    assert len(figures) == 6 and all(line.endswith("(simulated)") for line in figures)
    assert "7 passed, 4 failed, 1 error" in done.out
    assert "1 tampered with tests, 1 went in circles" in done.out


def test_live_measures_chapter_11_and_keeps_an_outage_apart(course):
    only_leap(course)
    fixes = reply(tool_use("edit", REPAIR), tool_use("bash", {"command": "ls"}))
    with scripted(fixes, say("Done."), say("All pass."), HttpError(403)) as (model, env):
        done = looplab(course, *LIVE, "--solution", input="y\n", **env)
    assert "chapter 11" in done.out and "simulated" not in done.out
    assert re.search("leap +pass +FAIL +error", done.out) and DENIED in str(model.requests[1])


def test_no_code_of_the_models_runs_without_a_yes(course, tmp_path):
    solve(course, "ch12")
    (workspace := tmp_path / "workspace").mkdir()
    writes = reply(tool_use("write", {"file_path": "leap.py", "content": "print()"}))
    with scripted(writes) as (_, env):
        done = looplab(course, *LIVE, "--folder", workspace, input="n\n", **env)
    assert "chapter 11 is unfinished" in done.out and done.complains("None of the model's code")
    [module] = workspace.glob("*/leap.py")
    assert module.read_text(encoding="utf-8") == LEAP.source


def test_an_unfinished_harness_spends_nothing(course):
    gap = "    from looplab.given import NotStarted\n    raise NotStarted('')\n    _ = Counter("
    solve(course, "ch12", "    verdicts = Counter(", gap)
    with scripted() as (model, env):
        assert looplab(course, *LIVE, **env).complains("not written yet")
    assert not model.calls
