"""Each command that a student uses, in a handout."""

import http.client
import json
import re
import sys
import zipfile

import psutil
import pytest

from looplab.cli import main
from looplab.given.process_trees import process_tree
from looplab.student import keys
from tests.support import ROOT
from tests.windows.programs import Started, looplab, solve

VERDICT = "Watching "
FIRST_LINE = "    accepted = None\n"  # Of chapter 2's loop.


@pytest.fixture
def command(handout, monkeypatch, capsys):
    """Runs `looplab` in this process, and gives what it printed."""
    monkeypatch.chdir(handout)

    def run(*arguments, status=0):
        ended, said = main(arguments), "".join(capsys.readouterr())
        assert ended == status, said
        return said

    return run


def test_from_the_starter_to_the_zip(handout, command):
    for starter in handout.glob("exercises/ch*"):
        command("reset", starter.name)
    assert "Edit   exercises/ch01/chat.py" in command()
    assert "hint 1 of 3" in command("hint", "2")
    file = solve(handout, "ch02").student_file
    work = file.read_bytes()
    assert re.search(r"\[x\] ch02 .* track B passed", command())
    assert "[x] exercises/ch02/manual_loop.py" in command("submit", "2")
    with zipfile.ZipFile(handout / "submission.zip") as archive:
        assert archive.read("exercises/ch02/manual_loop.py") == work
    kept = command("reset", "2").split()[-1]
    assert (handout / kept).read_bytes() == work != file.read_bytes()


def test_init_takes_no_line_end_for_an_edit(handout):
    assert "You had changed" not in (done := looplab(ROOT, "init", handout)).text
    assert done.status == 0


def test_init_gives_commands_for_powershell(tmp_path, command):
    said = command("init", str(tmp_path / "Ann's course"), "--chapters", "1")
    assert "Ann''s course'\n" in said and r".venv\Scripts\Activate.ps1" in said


@pytest.mark.parametrize(
    "arguments", [["2"], ["2", "--practice"], ["8", "--practice"]], ids=" ".join
)
def test_run(handout, arguments):
    done = looplab(handout, "run", *arguments, "--solution")
    assert done.status == 0 and "Result" in done.text, done.text


def test_watch_outlives_whatever_is_saved(handout):
    solve(handout, "ch02", FIRST_LINE, "    accepted = (\n")
    with Started(handout, "-m", "looplab.cli", "watch", "2") as watch:
        assert "syntax error" in watch.until(VERDICT)
        note = handout / "pid"
        telling = f"import os; open({str(note)!r}, 'w').write(str(os.getpid()))"
        solve(handout, "ch02", FIRST_LINE, f"    {telling}\n    while True: pass\n")
        assert "never ends" in watch.until(VERDICT)
        stuck = [each for each in psutil.process_iter() if each.pid == int(note.read_text())]
        solve(handout, "ch02")
        assert "Proved" in watch.until(VERDICT)
        assert not any(each.is_running() for each in stuck)


@pytest.mark.parametrize(("typed", "key"), [("", ""), ("H", "h"), ("qq", "q"), ("\xe0H", "")])
def test_a_key_is_read_from_a_stand_in_for_the_console(monkeypatch, typed, key):
    waiting = list(typed)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(keys.msvcrt, "kbhit", lambda: bool(waiting))
    monkeypatch.setattr(keys.msvcrt, "getwch", lambda: waiting.pop(0))
    with keys.keyboard() as has_keys:
        assert has_keys and keys.pressed() == key


def fetch(port, method, path, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
    connection.request(method, path, body, {"content-type": "application/json", "x-api-key": "a"})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_read(handout, command):
    arguments = ("read", "2", "--no-browser", "--port")
    with Started(handout, "-m", "looplab.cli", *arguments, "0") as site:
        port, path = re.search(r"127.0.0.1:(\d+)(/[^#\s]*)", site.until("http://")).groups()
        status, page = fetch(int(port), "GET", path)
        assert status == 200 and "The manual tool loop" in page
        with Started(handout, "-m", "looplab.cli", *arguments, port) as second:
            assert "Cannot use port" in second.until("http://|Cannot")


def test_serve(handout):
    with Started(handout, "-m", "looplab.cli", "serve", "--port", "0") as server:
        port = re.search(r'\$env:ANTHROPIC_BASE_URL=".*:(\d+)"', server.until("Ctrl-C"))[1]
        messages = [{"role": "user", "content": "Hello"}]
        body = json.dumps({"model": "a", "max_tokens": 99, "messages": messages})
        status, reply = fetch(int(port), "POST", "/v1/messages", body)
        assert (status, json.loads(reply)["stop_reason"]) == (200, "end_turn")


@pytest.mark.parametrize("name", ["grade", "gradescope", "sample-class"])
def test_an_instructors_command_says_what_it_needs(command, name):
    [line] = command(name, status=1).splitlines()
    assert f"looplab {name} needs Linux" in line and "WSL" in line


def test_a_command_is_ended_with_all_that_it_started(tmp_path):
    orphan = "import time; time.sleep(900)"
    parent = f"import subprocess as s, sys; print(s.Popen([sys.executable, '-c', {orphan!r}]).pid)"
    with process_tree([sys._base_executable, "-c", parent], tmp_path, None) as process:
        left = psutil.Process(int(process.stdout.readline()))
        process.wait()
    process.stdout.close()
    assert not psutil.wait_procs([left], timeout=60)[1]
