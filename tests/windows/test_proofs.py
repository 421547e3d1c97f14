"""The proofs give the verdicts that they give on Linux, and their guards hold."""

import locale
import re
import signal
import socket
import textwrap
import threading
import time

import pytest

from looplab.execute import watchdog
from looplab.execute.module import read_module
from looplab.given.shell import _git_bash
from looplab.judge.stage import Stage
from looplab.proof.sentry import SILENT
from looplab.runs.verdicts import recall
from tests.support import CHAPTERS, chapter_named
from tests.windows.programs import Started, python, solve

FIRST_LINE = "    accepted = None\n"  # Of chapter 2's loop.
ONE_TEST = ("-m", "pytest", "exercises/ch02", "-x", "-k", "task_1")


def test_this_is_not_a_machine_with_the_graders_defaults():
    assert locale.getencoding() not in ("utf-8", "cp65001")


def test_every_solution_passes_but_where_it_needs_bash(handout):
    chapters = [solve(handout, chapter.id) for chapter in CHAPTERS]
    done = python(handout, "-m", "pytest", "exercises")
    forgiven = () if _git_bash() else ("ch03", "ch09")
    for chapter in chapters:
        verdicts, fresh = recall(chapter)
        assert verdicts and fresh, done.text
        for each in verdicts:
            lacks_bash = chapter.id in forgiven and "winget install --id Git.Git" in each.gist
            assert (each.status == "passed" and not each.note) or lacks_bash, each.explanation
    assert not re.search(r"(exercises|course)\\\w", done.text.partition("\nch01 ")[2])


def stopped_by(body, folder):
    """What ends a module that is only this, if anything does."""
    file = folder / "module.py"
    file.write_text(textwrap.dedent(body), encoding="utf-8")
    stage = Stage(read_module(chapter_named("ch02"), file), [], by_hand=True, seed=0)
    stage._perform(lambda stage: stage.code and None)
    return stage.run.stopped


SOLUTION = str(chapter_named("ch02").solution_file)
# A module whose last line is at fault, and the cause.
STOPPED = {
    "a loop": ("while True: pass", "endless"),
    "a sleep": ("import time\ntime.sleep(3600)", "endless"),
    "an event loop": ("import asyncio\nasyncio.run(asyncio.sleep(3600))", "endless"),
    "input": ("input()\ndef later(): pass", "reads-input"),
    "the solution": (f"open({SOLUTION!r})", "uses-solution"),
    "the solution, respelt": (
        f"open({SOLUTION.replace('solutions', 'Solutions')!r})",
        "uses-solution",
    ),
}


@pytest.mark.parametrize("name", STOPPED)
def test_a_guard_stops(name, tmp_path):
    body, cause = STOPPED[name]
    stopped = stopped_by(body, tmp_path)
    assert (stopped.cause, stopped.line) == (cause, 2 if "import" in body else 1)


def test_a_bare_except_cannot_swallow_the_stop(tmp_path):
    body = "import time\nwhile True:\n    try: time.sleep(3600)\n    except: pass"
    assert stopped_by(body, tmp_path).cause == "endless"


def test_an_event_loop_is_not_the_network_and_a_connection_is(tmp_path):
    assert stopped_by("import asyncio\nasyncio.run(asyncio.sleep(0))", tmp_path) is None
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = f"import socket\nsocket.socket().connect({server.getsockname()})"
        assert stopped_by(body, tmp_path).cause == "uses-network"


def test_the_users_own_control_c_is_still_an_interrupt(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        stopped_by("import signal\nsignal.raise_signal(signal.SIGINT)", tmp_path)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_heartbeat_goes_on_through_a_short_wait_for_a_lock(monkeypatch):
    looks = threading.Semaphore(0)
    monkeypatch.setattr(watchdog, "heartbeat", lambda _: looks.release())
    with watchdog.Watchdog(pytest.fail).ticking():
        assert all(looks.acquire(timeout=60) for _ in range(5))


def test_text_files_have_the_graders_defaults(tmp_path):
    body = f"""
        from pathlib import Path
        file = Path({str(tmp_path / "notes")!r})
        file.write_text("日本\\n")
        with open(file, "a") as end:
            end.write("語\\r\\n")
        assert file.read_text() == open(file).read() == "日本\\n語\\n"
    """
    assert stopped_by(body, tmp_path) is None
    assert (tmp_path / "notes").read_bytes() == "日本\n語\r\n".encode()
    with (tmp_path / "notes").open() as afterwards:
        assert afterwards.encoding == locale.getencoding()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        # Wine does not tell one process how busy another is, so there this too counts as a wait.
        ("import itertools; sum(itertools.count())  # 日本語", "it is stuck"),
        ("import queue; queue.Queue().get()", "stuck waiting"),
    ],
    ids=["inside C", "waiting"],
)
def test_what_no_signal_can_reach_is_ended_from_outside(handout, line, words):
    solve(handout, "ch02", FIRST_LINE, f"    {line}\n")
    done = python(handout, *ONE_TEST)
    assert done.status != 0 and words in " ".join(done.text.split()), done.text
    assert re.search(r"From   exercises/ch02/manual_loop.py:\d+\n +import", done.text), done.text


def test_the_debugger_may_take_its_time_and_any_letter_may_be_printed(handout):
    solve(handout, "ch02", FIRST_LINE, f"    print('日本語'); breakpoint()\n{FIRST_LINE}")
    with Started(handout, *ONE_TEST, "-s") as proof:
        proof.until("-> accepted = None")
        time.sleep(watchdog.WAITING + SILENT + 2)
        proof.type("continue\n" * 50)
        done = proof.finish()
    assert done.status == 0, done.text
