"""`looplab watch`, driven by saves and by keys."""

import os
import signal
import termios
import time

import pytest
import watchfiles

from tests.student.commands import Started, looplab, solve
from tests.support import sample

VERDICT = r"Watching .*\n"
ENDLESS = ("    accepted = None\n", "    while True: pass\n")


def no_notices():
    """As on a mounted drive."""

    def watch(*_, **__):
        while True:
            time.sleep(0.01)
            yield set()

    watchfiles.watch = watch


def no_watches_left():
    def watch(*_, **__):
        raise OSError("OS file watch limit reached")
        yield

    watchfiles.watch = watch


def test_it_outlives_whatever_is_saved(course):
    with Started(course, "watch", "2") as watch:
        assert "Start here" in watch.until(VERDICT)
        file = solve(course, "ch02", "accepted = None", "accepted = (").student_file
        assert "syntax error" in watch.until(VERDICT)
        solve(course, "ch02", *ENDLESS)
        assert "never ends" in watch.until(VERDICT)
        assert "has changed" not in looplab(course, "hint", "2").out
        file.unlink()
        assert "looplab reset ch02" in watch.until(VERDICT)
        solve(course, "ch02")
        assert "Proved" in watch.until(VERDICT)


@pytest.mark.parametrize(
    ("options", "prepare"),
    [([], None), (["--poll"], None), ([], no_notices), ([], no_watches_left)],
)
def test_it_sees_one_atomic_save_after_another(course, options, prepare):
    file = course / "exercises/ch01/chat.py"
    with Started(course, "watch", "1", *options, prepare=prepare) as watch:
        watch.until(VERDICT)
        for line in (1,) if prepare else (1, 2):  # Those fall back on polling.
            file.with_suffix(".tmp").write_text("\n" * (line - 1) + "def (", encoding="utf-8")
            file.with_suffix(".tmp").replace(file)
            assert f"chat.py:{line}\n" in watch.until(VERDICT)


def test_with_no_chapter_it_follows_the_saves(course):
    with Started(course, "watch") as watch:
        assert "Watching chat.py" in watch.until(VERDICT)
        solve(course, "ch02")
        screen = watch.until(VERDICT)
        assert "Watching manual_loop.py" in screen and "Proved" in screen


def hang(course, watch):
    """Save a module that never ends, and give the id of the process that is stuck in it."""
    note = course / "pid"
    stuck = f"    import os; open({str(note)!r}, 'w').write(str(os.getpid()))\n{ENDLESS[1]}"
    watch.until(VERDICT)
    solve(course, "ch02", ENDLESS[0], stuck)
    deadline = time.monotonic() + 60
    while not (note.exists() and note.read_text(encoding="utf-8")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return int(note.read_text(encoding="utf-8"))


def test_a_new_save_takes_over_from_a_proof_that_hangs(course):
    with Started(course, "watch", "2") as watch:
        child = hang(course, watch)
        solve(course, "ch02")
        assert "Proved" in watch.until(VERDICT)
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


@pytest.mark.parametrize("ending", sample([signal.SIGTERM, signal.SIGINT, signal.SIGHUP], 3))
def test_it_leaves_nothing_behind(course, ending):
    with Started(course, "watch", "2") as watch:
        child = hang(course, watch)
        assert watch.finish(send=ending).err == "Stopped.\n"
        assert not any(watch.temporary.iterdir())
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


def test_the_keys(course):
    typing, terminal = os.openpty()
    with Started(course, "watch", terminal=os.ttyname(terminal)) as watch:
        assert "h hint" in watch.until(VERDICT)
        for key, words in {"h": "hint 1 of 3", "r": "Proving ch01", "n": "Proving ch02"}.items():
            os.write(typing, key.encode())
            assert words in watch.until(VERDICT)
        os.write(typing, b"q")
        assert watch.finish().status == 0
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    os.close(typing)
    os.close(terminal)
