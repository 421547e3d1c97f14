"""A module reaches nothing of anyone else's, and what it uses up costs it one task."""

import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from looplab.teaching.sandbox import bubblewrap, launch, proving
from looplab.teaching.sandbox.cores import cores, quietest_core
from looplab.teaching.sandbox.launch import NotReady, Work
from looplab.teaching.sandbox.processes import Limits, Stopwatch
from tests.sandbox.cells import (
    CH02,
    SOLUTION,
    before_each_call,
    in_track_a,
    passed,
    reported,
    verdicts,
)
from tests.support import ROOT, needs

pytestmark = needs("bwrap")

# In a process of its own, where the proof's friendly guards are not, so only the sandbox is tried.
PROBE = """
import os, socket, sys

def works(action):
    try:
        return bool(action())
    except OSError:
        return False

secret, port = sys.argv[1:]
reached = {
    "file": works(lambda: open(secret).read()),
    "writes": works(lambda: open(secret + ".new", "w")),
    "server": works(lambda: socket.create_connection(("127.0.0.1", int(port)), 5)),
}
print(*(name for name in reached if reached[name]))
"""


def limited(settings, **limits):
    """The same settings with other limits. They share the warm processes."""
    other = replace(settings, limits=Limits(**limits))
    vars(other)["nursery"] = settings.nursery
    return other


@pytest.fixture(scope="module")
def unsandboxed(settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_OWN", "private")
        nursery = (other := replace(settings, sandboxed=False)).nursery
    yield other
    nursery.close()


def test_only_the_sandbox_keeps_files_and_the_network_out_of_reach(settings, unsandboxed, tmp_path):
    (classmate := tmp_path / "manual_loop.py").write_text(SOLUTION)
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = ["-c", PROBE, str(classmate), str(server.getsockname()[1])]
        code = f"""
            import os, subprocess, sys
            found = subprocess.check_output([sys.executable, *{arguments!r}], text=True)
            found += os.environ.get("INSTRUCTORS_OWN", "")
        """
        assert reported(settings, code) == []
        assert reported(unsandboxed, code) == ["file", "writes", "server"]


def test_the_sandbox_has_no_answers_no_capabilities_and_a_course_that_cannot_be_changed(
    settings, tmp_path
):
    private = [CH02.solution_file, CH02.student_file, ROOT / "tests", ROOT / ".git", tmp_path]
    code = f"""
        import os, pathlib, re
        course = pathlib.Path({bubblewrap.COURSE!r})
        found = [path for path in {list(map(str, private))!r} if os.path.exists(path)]
        found += [path.name for path in course.rglob("*") if path.name in ("solutions", "tests")]
        found += [str(path) for path in (course, course.root) if os.access(path, os.W_OK)]
        status = pathlib.Path("/proc/self/status").read_text()
        found = " ".join([*found, *set(re.findall(r"Cap...:\\s+(\\w+)", status))])
    """
    assert reported(settings, code) == ["0" * 16]


def test_a_course_inside_a_visible_folder_or_round_one_stays_hidden(tmp_path, monkeypatch):
    checkout = tmp_path / "checkout"
    for name in (".venv/lib/library", "solutions/answer", ".venv/lib/class/classmate"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).touch()
    monkeypatch.setattr(bubblewrap, "SYSTEM", [*bubblewrap.SYSTEM, str(checkout / ".venv/lib")])
    walls = bubblewrap.command({}, [checkout, checkout / ".venv/lib/class"])
    code = f"import os; print(*(n for _, _, names in os.walk({str(checkout)!r}) for n in names))"
    assert subprocess.check_output([*walls, sys.executable, "-c", code]).split() == [b"library"]


def test_only_options_that_bubblewrap_0_6_1_has_are_used():
    theirs = """--unshare-all --unshare-user --cap-drop --hostname --die-with-parent --new-session
        --proc --dev --remount-ro --tmpfs --ro-bind --symlink"""
    words = bubblewrap.command({Path("/a"): ROOT}, [ROOT])
    assert {word for word in words if word.startswith("--")} <= set(theirs.split())


def running(mark):
    def words(file):
        try:
            return file.read_bytes()
        except OSError:
            return b""

    return [file for file in Path("/proc").glob("*/cmdline") if mark.encode() in words(file)]


def sleepers(mark, number):
    command = f"['sh', '-c', 'sleep 30; :', {mark!r}], start_new_session=True"
    return f"import subprocess\nfor _ in range({number}):\n    subprocess.Popen({command})"


def test_nothing_outlives_its_run(settings):
    mark = uuid.uuid4().hex
    found = verdicts(settings, before_each_call(sleepers(mark, 2)), ["1"])
    assert (passed(found), running(mark)) == (["1"], [])


def test_too_many_processes_cost_one_task(settings):
    mark = uuid.uuid4().hex
    found = verdicts(settings, in_track_a(sleepers(mark, 40) + "\nimport time\ntime.sleep(15)"))
    assert (passed(found), running(mark)) == (["1", "B"], [])
    assert "more than 64 processes" in found[1].explanation


FILLS_THE_DISK = """for n in range(1000):
    with open(f"{n}.log", "wb") as log:
        log.write(bytes(2**24))"""
RUNAWAYS = {
    "endless loop": ("while True: pass  # here", "never ends"),
    "endless printing": ("while True: print('x' * 9999)  # here", "never ends"),
    "inside C": ("import itertools\nsum(itertools.count())  # here", "stuck inside one call"),
    "asleep": ("import time\ntime.sleep(1000)  # here", "never ends"),
    "memory": (
        "import sys\nsys.kept = []\nwhile True: sys.kept.append('x' * 2**22 + str(give_up))",
        "ran out of memory",
    ),
    "disk": (FILLS_THE_DISK, "No space left"),
    "hard exit": ("import os\nos._exit(0)", "ended the whole process"),
    "kills all that it can": (
        "import os\nassert os.getpid() < 99\nos.kill(-1, 9)",
        "ended the process",
    ),
    "recursion": ("write_worksheet(client, messages, tools, give_up=True)", "RecursionError"),
    "skips": ("import pytest\npytest.skip()", "Skipped"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_fails_its_task_and_no_other(settings, name):
    code, says = RUNAWAYS[name]
    # Every test needs a little memory and disk, as a module that keeps a log would.
    logs = "\nwith open('debug.log', 'ab') as log:\n    log.write(bytes(2**20))\n"
    found = verdicts(settings, source := in_track_a(code) + logs)
    assert passed(found) == ["1", "B"]
    assert says in " ".join(found[1].explanation.split())
    if "# here" in code:
        assert source.splitlines()[found[1].line - 1].endswith("# here")


def test_a_thread_that_never_ends_gets_a_note_and_costs_nothing(settings):
    code = """
        import threading, time
        def nap():
            time.sleep(1000)
        threading.Thread(target=nap).start()
    """
    found = verdicts(settings, in_track_a(code))
    assert passed(found) == ["1", "A", "B"]
    assert "left a thread running" in found[1].note


STOPS = "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)"


def test_a_module_that_the_guards_cannot_wake_is_stopped_from_outside(settings):
    found = verdicts(limited(settings, test_seconds=2), in_track_a(STOPS))
    assert (passed(found), found[1].cause) == (["1", "B"], proving.STOPPED)


def test_once_a_chapters_time_is_up_nothing_more_is_started(settings, monkeypatch):
    launched = []
    monkeypatch.setattr(proving, "launch", lambda *a: launched.append(a) or launch.launch(*a))
    found = verdicts(limited(settings, chapter_seconds=1), before_each_call(STOPS), tasks=None)
    assert ({each.cause for each in found}, len(launched)) == ({proving.STOPPED}, 1)


def test_the_stopwatch_counts_neither_a_pause_nor_a_queue_for_the_processor():
    watch = Stopwatch()
    for _ in range(100):
        watch.count(waited=0.1, used=0.01, is_busy=True)
    assert (watch.seconds, watch.paused) == (pytest.approx(1), False)
    watch.count(waited=3600, used=0, is_busy=False)
    assert (watch.seconds, watch.paused) == (pytest.approx(1.2), True)


def test_a_failure_during_a_pause_is_tried_again(settings, monkeypatch):
    sources = iter([before_each_call("raise TimeoutError"), SOLUTION])

    def pausing(settings, work, *rest):
        rest[-1].paused = (source := next(sources)) != SOLUTION
        return launch.launch(settings, replace(work, source=source.encode()), *rest)

    monkeypatch.setattr(proving, "launch", pausing)
    assert passed(verdicts(settings, SOLUTION, ["1"])) == ["1"]


def test_identical_modules_are_proved_once_but_a_time_out_is_never_kept(settings, monkeypatch):
    launched = []
    monkeypatch.setattr(proving, "launch", lambda *a: launched.append(a) or launch.launch(*a))
    prover, tests = (
        proving.Prover(limited(settings, test_seconds=1.5)),
        settings.nursery.judge(CH02, False).tests,
    )
    for source in (SOLUTION, SOLUTION, before_each_call(STOPS), before_each_call(STOPS)):
        prover.prove(Work(CH02, source.encode()), tests[:1], [])
    assert len(launched) == 3


def test_without_the_sandbox_the_caps_stay(unsandboxed):
    assert passed(verdicts(unsandboxed, in_track_a("kept = bytearray(2**30)"))) == ["1", "B"]


def test_a_nursery_that_cannot_start_is_the_graders_fault(settings, monkeypatch):
    monkeypatch.setattr(launch, "NURSERY", [sys.executable, "-m", "absent"])
    with pytest.raises(NotReady, match="No module named absent"):
        verdicts(replace(settings), SOLUTION)


def test_cells_spread_over_the_cores_and_each_keeps_to_its_own(settings):
    with ExitStack() as held:
        assert sorted(held.enter_context(quietest_core()) for _ in cores()) == cores()
    assert reported(settings, "import os; found = len(os.sched_getaffinity(0))") == ["1"]


NEVER_REAPS = """
import sys
from pathlib import Path
import psutil
from looplab.teaching.sandbox.joining import adopt_orphans
from tests.sandbox.cells import CH02, before_each_call, passed, settings_in, verdicts

adopt_orphans()
settings = settings_in(Path(sys.argv[1]), [CH02])
kills_itself = before_each_call("import os; os.kill(0, 9)", only_if="give_up")
print(*passed(verdicts(settings, kills_itself)), len(psutil.Process().children()))
settings.nursery.close()
"""


def test_grading_ends_under_a_first_process_that_never_reaps(tmp_path):
    command = [sys.executable, "-c", NEVER_REAPS, tmp_path]
    said = subprocess.check_output(command, cwd=ROOT, timeout=300)
    assert said.split() == [b"1", b"B", b"1"]  # Its only child is the nursery.
