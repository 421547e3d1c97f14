"""`looplab run ch11` is a coding agent: it asks first, names its parts, and loses nothing."""

import os
import pty
import re
import signal
import socket

import pytest

from looplab.catalog import find_chapter
from looplab.given.agents import DENIED, INTERRUPTED, FileJournal, said
from looplab.given.projects import PROJECTS
from looplab.runs.verdicts import Verdict, remember
from looplab.scripted import HttpError, cut, reply, say, tool_use
from tests.student.commands import Started, looplab, solve
from tests.student.servers import pointing_at, scripted
from tests.support import needs

pytestmark = needs("bash")

MARKS = PROJECTS["marks"]
PRACTICE = ("run", "ch11", "--practice", "--solution")
FIXED = MARKS.source.replace(MARKS.fault, MARKS.repair)


@pytest.fixture
def project(tmp_path):
    return MARKS.copy_to(tmp_path / "my project")


@pytest.fixture
def keyboard():
    """A terminal's name, and a function that types a line at it."""
    keys, terminal = pty.openpty()
    yield os.ttyname(terminal), lambda line: os.write(keys, f"{line}\n".encode())
    os.close(keys)
    os.close(terminal)


def source_in(folder):
    return (folder / "marks.py").read_text(encoding="utf-8")


def live(course, project, *arguments, **options):
    return looplab(course, "run", "ch11", *arguments, "--live", "--folder", project, **options)


def passing(course, name, *change, but=()):
    """A solved chapter, with the verdicts that its proof would leave."""
    chapter = solve(course, name, *change)
    statuses = {task.id: "failed" if task.id in but else "passed" for task in chapter.tasks}
    verdicts = [Verdict(f"test_{id}", id, status) for id, status in statuses.items()]
    remember(chapter, chapter.student_file.read_bytes(), verdicts)


def calls(name, **input):
    return reply(tool_use(name, input))


def test_it_fixes_a_project_and_takes_a_second_request(course, project):
    typed = "Fix the bug\ny\ny\ny\nAdd a docstring\nn\nHave a helper find `def mean`\n"
    done = looplab(course, *PRACTICE, "--folder", project, input=typed)
    assert (done.status, done.err) == (0, "")
    assert source_in(project) == FIXED and MARKS.passes(project)
    order = ["FAILED", "+     if len(ordered) % 2", "Make this change?", "its tests pass"]
    order += ['+     """Return the median', "You said no", "helper reports: It is at marks.py:1"]
    assert re.search(".*".join(map(re.escape, order)), done.out, re.DOTALL)
    bills = [float(each) for each in re.findall(r"So far: .* \$([\d.]+)", done.out)]
    assert 0 < bills[0] < bills[1] < bills[2]
    assert sorted(file.name for file in project.iterdir()) == sorted(MARKS.files)


def test_it_survives_ctrl_c_at_a_question_in_a_command_and_at_the_prompt(course, project, keyboard):
    terminal, type_in = keyboard
    with Started(course, *PRACTICE, "Fix it", "--folder", project, terminal=terminal) as agent:
        agent.until(r"Run it\? \[y/N\] ")
        os.kill(agent.process.pid, signal.SIGINT)
        agent.until(r"Interrupted\. Nothing is lost")
        type_in("Run `echo once >> log; sleep 60`\ny")
        while not (project / "log").exists():
            agent.until("")
        os.kill(agent.process.pid, signal.SIGINT)
        agent.until(r"(?s)Interrupted\..*\n> ")
        type_in("")
        agent.until(r"(?s)that call may have run.*\n> ")
        os.kill(agent.process.pid, signal.SIGINT)
        agent.until("Ctrl-C again")
        type_in("/quit")
        assert agent.finish().status == 0
    assert (project / "log").read_text(encoding="utf-8") == "once\n"


def test_the_same_command_resumes_after_a_kill_and_does_nothing_twice(course, keyboard, tmp_path):
    terminal, type_in = keyboard
    with Started(course, *PRACTICE, terminal=terminal) as first:
        type_in("Fix the bug\ny\ny")
        folder = tmp_path / re.search("Working in (.*)", first.until("Working in .*\n"))[1]
        before = first.until(r"(?s)Now I will check it.*\[y/N\]")
        assert looplab(course, *PRACTICE, "--folder", folder).complains("Another agent is at work")
        first.finish(send=signal.SIGKILL)
        second = looplab(course, *PRACTICE, input="y\n")
        assert source_in(folder) == FIXED
    assert "killed in mid-turn" in second.out and "its tests pass" in second.out
    assert "Make this change?" not in second.out
    costs = [re.findall(r"\$([\d.]+)", each) for each in (before, second.out)]
    assert float(costs[1][0]) > float(costs[0][-1])


def test_it_says_which_parts_are_the_students_and_runs_without_the_rest(course, project):
    passing(course, "ch11", but="B")
    passing(course, "ch06", ") / 1_000_000", ") * 0 + 0.25")
    passing(course, "ch09", but="3")
    solve(course, "ch05", "raise StreamCut(", "raise ValueError(")  # It has never been proved.
    done = looplab(course, *PRACTICE[:-1], "Fix it", "--folder", project, input="y\n" * 5)
    whose = dict(re.findall(r"(\w[\w ,]*?) +ch\d\d +(yours|stand-in)", done.out))
    yours = {part for part, owner in whose.items() if owner == "yours"}
    assert yours == {"the loop", "cost, budget", "bash", "compaction"} and len(whose) == 8
    assert "Proving exercises/ch05/streaming.py" in done.out and "$0.2500" in done.out
    assert source_in(project) == FIXED


def test_a_starter_says_what_to_write_and_makes_nothing(course):
    assert looplab(course, *PRACTICE[:-1]).complains("not written yet")
    assert not (course / ".looplab" / "agent").exists()


def test_a_loop_that_never_asks_still_needs_a_yes(course, project):
    passing(course, "ch11", "not parts.allow(call.name, call.input)", "False")
    with scripted(calls("bash", command="touch made"), say("Oh.")) as (model, env):
        done = live(course, project, "Go", **env)
    assert "Run it?" in done.out and DENIED in str(model.requests[1])
    assert not (project / "made").exists() and "$" not in done.out


@pytest.mark.parametrize("solution", [["--solution"], []], ids=["solutions", "stand-ins"])
def test_refusals_are_explained_and_change_nothing(course, project, solution):
    passing(course, "ch11")
    script = [
        calls("write", file_path="../outside.txt", content="x"),
        calls("bash", command="ls && rm -rf marks.py"),
        calls("write", file_path="marks.py", content="[bold]\x1b[2J"),
        calls("teleport"),
        say("I give up.\x1b[2J"),
    ]
    with scripted(*script) as (model, env):
        done = live(course, project, "Go", *solution, **env)
    assert "../outside.txt is outside the project's folder" in done.out
    assert ("the policy denies this" in done.out) == bool(solution)
    assert "[bold]\\x1b[2J" in done.out and "\x1b" not in done.out
    assert str(model.requests[-1]).count(DENIED) == 3
    assert source_in(project) == MARKS.source and not (project.parent / "outside.txt").exists()


def test_a_server_that_is_dead_or_breaks_off_loses_nothing(course, project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = live(course, project, "Hello", "--solution", **pointing_at(unused.getsockname()[1]))
    assert "Cannot reach http://127.0.0.1" in dead.out and "Nothing is lost" in dead.out
    script = [cut(say("Half of")), HttpError(403, message="No"), say("Hi."), say("Hi again.")]
    with scripted(*script) as (model, env):
        back = live(course, project, "--solution", input="\n\n\n/new\nAgain\n", **env)
    assert "stream ended before" in back.out and "answered 403: No" in back.out
    sent = [each["messages"] for each in model.requests]
    assert sent == [[said(words)] for words in ("Hello", "Hello", "Hello", "Again")]


def test_an_empty_budget_asks_before_more_is_spent(course, project):
    costly = reply(tool_use("read", {"file_path": "marks.py"}), usage={"output_tokens": 200_000})
    with scripted(costly, costly, say("Never.")) as (model, env):
        done = live(course, project, "Go", "--solution", input="y\nn\n", **env)
    assert len(model.calls) == 2 and done.out.count("The budget is used up") == 2


def test_a_long_history_is_counted_and_compacted(course, project):
    (project / "long.txt").write_text("word " * 9000, encoding="utf-8")
    reads = reply(*[tool_use("read", {"file_path": "long.txt"})] * 14)
    with scripted(reads, say("I read it."), say("Done.")) as (model, env):
        live(course, project, "Go", "--solution", **env)
    assert "too long to show" in str(model.requests[1]) and len(model.counts) == 1
    assert [len(each["messages"]) for each in model.requests] == [1, 4, 1]


def test_a_session_of_format_1_opens_and_a_damaged_one_is_left_alone(course, project):
    looplab(course, *PRACTICE, "--folder", project)
    [place] = (course / ".looplab" / "agent" / "practice").iterdir()
    (place / "notes.jsonl").write_bytes(b'{"format": 1, "usage": [9000, 0, 0, 0], "calls": 7}\n')
    call = b'{"type": "tool_use", "id": "t1", "name": "bash", "input": {"command": "ls"}}'
    (place / "journal.jsonl").write_bytes(
        b'{"role": "user", "content": [{"type": "text", "text": "Forgotten"}]}\n'
        b'{"replace": [{"role": "user", "content": [{"type": "text", "text": "Run `ls`"}]}]}\n'
        b'{"role": "assistant", "content": [' + call + b']}\n{"role": "us'
    )
    done = looplab(course, *PRACTICE, "--folder", project, input="\n")
    assert "Forgotten" not in done.out and "may have run" in done.out and "8 calls" in done.out
    assert INTERRUPTED not in str(FileJournal(place / "journal.jsonl").read())
    (place / "journal.jsonl").write_bytes(b"damaged\n")
    assert looplab(course, *PRACTICE, "--folder", project).complains("is damaged")
    assert (place / "journal.jsonl").read_bytes() == b"damaged\n"


def test_a_handout_without_the_other_chapters_runs_it(course, project):
    passing(course, "ch11")
    for name in ("ch05", "ch06", "ch09", "ch10"):
        (find_chapter(course, name).folder / "chapter.toml").unlink()
    done = looplab(course, *PRACTICE[:-1], "Show marks.py", "--folder", project, input="y\n")
    assert done.out.count("stand-in") == 5 and "def median" in done.out
