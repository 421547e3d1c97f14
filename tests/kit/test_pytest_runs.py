"""What a student sees from the real `pytest` command, in a fresh copy of the course."""

import re
import shutil
import socket
from xml.etree import ElementTree

import pytest

from looplab.catalog import chapters, find_chapter
from maintain.edits import edited, solution_of
from maintain.starters import with_gaps
from tests.support import run_pytest

FIRST_LINE = "    history, usage = list(messages), Usage()\n"


def write(course, name, change=lambda solution: solution):
    chapter = find_chapter(course, name)
    chapter.student_file.write_text(change(solution_of(chapter)), encoding="utf-8")
    return chapter


def write_with(course, line):
    """A finished chapter 2 with one more line at the start of its loop's function."""
    return write(course, "ch02", lambda it: edited(it, FIRST_LINE, f"{FIRST_LINE}    {line}\n"))


def assert_ends(run, status, *words):
    """The run has this status and these words, and reads as a checklist with no traceback."""
    output = run.stdout + run.stderr
    assert run.returncode == status, output
    assert not [each for each in words if each not in output], output
    assert not re.search("Traceback|site-packages|looplab/proof|Warning", output), output


@pytest.fixture
def listener():
    """A server on this machine, and the variables that would steer a client to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        steering = ("ANTHROPIC_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
        secrets = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
        yield server, dict.fromkeys(steering, address) | dict.fromkeys(secrets, "made-up-secret")


def assert_nobody_came(server):
    with pytest.raises(BlockingIOError):
        server.accept()


def test_a_real_ctrl_c_ends_pytest_and_a_task_that_it_cuts_short_has_not_passed(course):
    # A shell's background job starts with the signal ignored.
    listens = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    write_with(course, f"{listens}; give_up and show and signal.raise_signal(signal.SIGINT)")
    run = run_pytest(course, "exercises/ch02")
    assert run.returncode == pytest.ExitCode.INTERRUPTED
    assert "core 7/7   track A passed   track B not run" in run.stdout


def test_an_untouched_starter_says_where_to_start(course):
    run = run_pytest(course, "exercises/ch03")
    lesson = "course/docs/chapters/03-ralph-loops.md"
    assert_ends(run, 1, "Start here. Task 1", "Edit   exercises/ch03/ralph.py", lesson)
    assert len(run.stdout.splitlines()) < 50


@pytest.mark.parametrize("name", ["ch01", "ch02", "ch03"])
def test_one_solution_over_its_starter_passes_from_the_chapters_folder(course, name):
    chapter = write(course, name)
    shutil.rmtree(course / "solutions")
    run = run_pytest(chapter.folder, "--seed", 41)
    assert_ends(run, 0, "track A passed   track B passed", "Proved:")


def test_every_core_alone_passes_from_the_root_with_its_tracks_not_started(course):
    for chapter in (first_three := chapters(course)[:3]):
        core = with_gaps(chapter, [task for task in chapter.tasks if task.is_track])
        chapter.student_file.write_text(core, encoding="utf-8")
    run = run_pytest(course, *(chapter.folder for chapter in first_three), "--seed", 7)
    assert_ends(run, 0)
    assert run.stdout.count("track A not started   track B not started") == 3


def test_no_socket_opens_whatever_the_environment_says(course, listener):
    server, variables = listener
    run = run_pytest(course, "exercises/ch03", "--solutions", **variables)
    assert_ends(run, 0, "Proved:")
    assert_nobody_came(server)


def test_a_client_of_the_students_own_is_stopped_before_it_connects(course, listener):
    server, variables = listener
    write_with(course, "client = Anthropic()")
    run = run_pytest(course, "exercises/ch02", "-x", **variables)
    assert_ends(run, 1, "Use the `client` that is passed in")
    assert "made-up-secret" not in run.stdout
    assert_nobody_came(server)


def test_a_raised_cap_fails_the_cap_test_and_x_stops_there(course):
    write(course, "ch02", lambda it: edited(it, "MAX_ITERATIONS = 4", "MAX_ITERATIONS = 9"))
    run = run_pytest(course, "exercises/ch02", "-x")
    assert_ends(run, 1, "[x] Task 4", "[!] Task 5", "[-] Task 6", "test_task_5_stops_at_the_cap")


def test_k_runs_one_task_and_claims_no_proof(course):
    run = run_pytest(course, "exercises/ch02", "--solutions", "-k", "task_2")
    assert_ends(run, 0, "[-] Task 1", "[x] Task 2", "track A not run")
    assert "Proved" not in run.stdout


def test_v_explains_every_failure_and_junitxml_holds_them(course):
    write_with(course, "1 / 0")
    options = ["-k", "task_1 or task_2", "--junitxml=report.xml"]
    run = run_pytest(course, "exercises/ch02", "-v", *options)
    assert_ends(run, 1)
    failures = [each.text for each in ElementTree.parse(course / "report.xml").iter("failure")]
    assert run.stdout.count("your code raised ZeroDivisionError") == len(failures) > 1
    assert all("From   exercises/ch02/manual_loop.py:" in each for each in failures)


def test_a_loop_that_never_ends_is_stopped_under_the_real_limits(course):
    write_with(course, "while True: pass")
    run = run_pytest(course, "exercises/ch02", "-k", "task_1 or task_2")
    assert_ends(run, 1, "never ends", "while True: pass")
    assert len(run.stdout.splitlines()) < 50


def test_a_hang_inside_c_ends_pytest_with_its_line(course):
    write_with(course, "sum(__import__('itertools').count())")
    run = run_pytest(course, "exercises/ch02")
    assert run.returncode != 0
    assert "stuck inside one call" in run.stderr and "sum(__import__" in run.stderr


def test_a_thread_that_never_ends_does_not_keep_pytest_from_ending(course):
    write_with(course, "import threading as t; t.Thread(target=lambda: t.Event().wait()).start()")
    run = run_pytest(course, "exercises/ch02", "-k", "task_1")
    assert_ends(run, 0, "[x] Task 1", "left a thread running")


def test_a_pause_longer_than_the_wait_that_is_allowed_changes_no_verdict(course):
    pause = "[ -e once ] || (>once; kill -STOP $PPID; sleep 6; kill -CONT $PPID)"
    write_with(course, f"import os; os.system({pause!r})")
    assert_ends(run_pytest(course, "exercises/ch02", "-k", "task_1"), 0, "[x] Task 1")


def test_a_students_own_file_is_found_beside_any_module(course, tmp_path):
    solution = solution_of(find_chapter(course, "ch02"))
    (tmp_path / "mine.py").write_text(solution, encoding="utf-16")
    (tmp_path / "loop.py").write_text("from mine import write_worksheet")
    run = run_pytest(course, "exercises/ch02", "-k", "task_1", "--module", tmp_path / "loop.py")
    assert_ends(run, 0, "[x] Task 1")


def test_pdb_opens_in_the_students_frame_and_the_failure_is_still_explained(course):
    write_with(course, "1 / 0")
    run = run_pytest(course, "exercises/ch02", "-x", "--pdb", input="p len(history) + 700\nc\n")
    assert run.returncode == 1 and "(Pdb) 701" in run.stdout, run.stdout
    assert re.search(r"> .*manual_loop\.py\(\d+\)write_worksheet", run.stdout)
    after_the_debugger = run.stdout.partition("PDB continue")[2]
    assert "your code raised ZeroDivisionError" in after_the_debugger, after_the_debugger
    assert "looplab/proof" not in run.stdout, run.stdout


def test_breakpoint_pauses_and_the_proof_then_passes(course):
    write_with(course, "breakpoint()")
    keys = "p len(history) + 700\nn\nc\n" + "c\n" * 9
    run = run_pytest(course, "exercises/ch02", "-k", "task_1", input=keys)
    assert_ends(run, 0, "(Pdb) 701", "[x] Task 1")


def test_module_proves_any_file_from_where_the_command_is_typed(course):
    chapter = find_chapter(course, "ch02")
    shutil.copy(chapter.solution_file, chapter.folder / "my attempt.py")
    assert_ends(run_pytest(chapter.folder, "--module", "my attempt.py"), 0, "Proved:")
    assert not (course / ".looplab" / "progress").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["exercises/ch02", "--module", "missing.py"], "missing.py: there is no such file"),
        (["exercises", "--module", "solutions/ch02/manual_loop.py"], "takes one chapter"),
    ],
)
def test_a_wrong_module_gets_one_line(course, arguments, words):
    run = run_pytest(course, *arguments)
    assert_ends(run, 4, words)
    assert len(run.stderr.strip().splitlines()) == 1


def test_another_project_meets_none_of_the_options(tmp_path):
    (tmp_path / "pytest.ini").touch()
    run = run_pytest(tmp_path, "--help")
    assert run.returncode == 0 and "--solutions" not in run.stdout
