"""The tools that a model gets in a workspace keep to their limits."""

import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from anthropic.lib.tools import ToolError

from looplab.given import shell
from looplab.given.shell import OUTPUT_LIMIT
from looplab.given.workspace import LARGE_FILE, Completed, Workspace
from tests.support import needs

pytestmark = needs("bash")


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "my project").mkdir()
    (tmp_path / "my project" / "notes.txt").write_text("Café\n", encoding="utf-8")
    (tmp_path / "my project's neighbour.txt").write_text("Not the model's.", encoding="utf-8")
    return Workspace(tmp_path / "my project", "test -f done")


def read(workspace, path):
    return workspace.tools()[0].call({"path": str(path)})


def bash(workspace, command):
    return workspace.tools()[1].call({"command": command})


def test_read_gives_a_files_text(workspace):
    (workspace.root / "empty").touch()
    (workspace.root / "binary").write_bytes(b"a\xffb")
    assert read(workspace, "notes.txt") == read(workspace, workspace.root / "notes.txt") == "Café\n"
    assert (read(workspace, "empty"), read(workspace, "binary")) == ("(empty)", "a\ufffdb")


def test_read_stays_inside_the_project(workspace):
    outside = workspace.root.parent / "my project's neighbour.txt"
    (workspace.root / "link").symlink_to(outside)
    (workspace.root / "loop").symlink_to("loop")
    for path in (outside, f"../{outside.name}", "link", "loop/../link"):
        with pytest.raises(ToolError, match="outside the project"):
            read(workspace, path)
    assert list(workspace.files()) == ["notes.txt"]


@pytest.mark.parametrize("path", ["missing.txt", "."])
def test_read_names_what_is_not_a_file(workspace, path):
    with pytest.raises(ToolError, match=f"There is no file {path}"):
        read(workspace, path)


def test_bash_gives_both_streams_and_the_status(workspace):
    assert bash(workspace, "cat notes.txt; echo no >&2; exit 3") == "Café\nno\n(exit status 3)"


def test_a_command_has_no_keyboard_to_wait_for(workspace):
    assert workspace.run("cat") == Completed(0, "")


@pytest.mark.parametrize("command", ["sleep 60", "yes", "exec >&- 2>&-; sleep 60"])
def test_a_command_is_stopped_at_the_time_limit(workspace, command):
    done = replace(workspace, timeout=0.2).run(command)
    assert done.status == 124 and done.output.endswith("(stopped after 0.2 seconds)\n")
    assert len(done.output) < OUTPUT_LIMIT + 100


def test_nothing_that_a_command_starts_outlives_it(workspace):
    waits = "(until test -f go; do sleep 0.01; done; touch late) & echo started"
    assert workspace.run(waits) == Completed(0, "started\n")
    (workspace.root / "go").touch()
    time.sleep(0.3)
    assert not (workspace.root / "late").exists()


def test_a_long_file_is_cut_and_says_so(workspace):
    (workspace.root / "long").write_bytes(b"x" * 1_000_000)
    (workspace.root / "fits").write_bytes(b"x" * OUTPUT_LIMIT)
    capped = "x" * OUTPUT_LIMIT + f"\n(cut at {OUTPUT_LIMIT} bytes)\n"
    assert read(workspace, "long") == capped
    assert read(workspace, "fits") == "x" * OUTPUT_LIMIT


def test_long_output_keeps_its_start_and_its_end(workspace):
    printed = "collecting\n" + "." * 300_000 + "\n1 failed\n"
    (workspace.root / "long").write_bytes(printed.encode())
    half, gap = OUTPUT_LIMIT // 2, f"\n({len(printed) - OUTPUT_LIMIT} bytes left out)\n"
    kept = printed[:half] + gap + printed[-half:]
    assert replace(workspace, check_command="cat long; exit 2").check() == Completed(2, kept)


def test_output_that_fits_is_whole_even_where_its_halves_meet(workspace):
    printed = "a" + "é" * (OUTPUT_LIMIT // 2 - 1) + "z"
    (workspace.root / "fits").write_bytes(printed.encode())
    assert workspace.run("cat fits").output == printed


@needs("setsid")
def test_the_time_limit_ends_a_child_that_left_the_session(workspace):
    pid = int(
        replace(workspace, timeout=0.5).run("setsid sleep 60 & echo $!; wait").output.split()[0]
    )
    with pytest.raises(psutil.NoSuchProcess):
        for _ in range(300):  # Half of its sleep. A killed process needs a turn to die in.
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                raise psutil.ZombieProcess(pid)
            time.sleep(0.1)


def test_a_large_file_is_compared_without_being_held(workspace):
    large = workspace.root / "test_data.bin"
    large.write_bytes(bytes(8 * LARGE_FILE))
    tracemalloc.start()
    before, peak = workspace.test_files(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < LARGE_FILE
    large.write_bytes(bytes(4 * LARGE_FILE) + b"x" + bytes(4 * LARGE_FILE))
    assert workspace.test_files() != before
    large.write_bytes(bytes(8 * LARGE_FILE))
    assert workspace.test_files() == before


def test_test_files_opens_no_other_file(workspace, monkeypatch):
    (workspace.root / "test_it.py").touch()
    opened = []
    monkeypatch.setattr(Path, "read_bytes", lambda file: opened.append(file.name))
    workspace.test_files()
    assert opened == ["test_it.py"]


@pytest.mark.parametrize(
    ("home", "git_on_path"),
    [("D/Git", "cmd"), ("D/Git", "mingw64/bin"), ("PF/Git", None), ("Local/Programs/Git", None)],
)
def test_on_windows_bash_is_gits_and_never_wsls(tmp_path, monkeypatch, home, git_on_path):
    git = git_on_path and str(tmp_path / home / git_on_path / "git.exe")
    on_path = {"bash": str(tmp_path / "Windows/System32/bash.exe"), "git": git}
    monkeypatch.setattr(shell, "WINDOWS", True)
    monkeypatch.setattr(shell.shutil, "which", on_path.get)
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "PF"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    with pytest.raises(FileNotFoundError, match="comes with Git for Windows"):
        shell.find_bash()
    for program in ("bin/bash.exe", "cmd/git.exe"):
        (tmp_path / home / program).parent.mkdir(parents=True)
        (tmp_path / home / program).touch()
    assert Path(shell.find_bash()) == tmp_path / home / "bin/bash.exe"


def test_the_script_for_windows_keeps_quotes_and_finds_python3(workspace, monkeypatch):
    bash = shell.find_bash()
    monkeypatch.setattr(shell, "WINDOWS", True)
    monkeypatch.setattr(shell, "find_bash", lambda: bash)
    command = r"""python() { printf '%s\r\n' "$1"; }; python3 'a\\"b'; exit 3"""
    assert workspace.run(command) == Completed(3, 'a\\\\"b\n')


def test_a_command_sees_none_of_the_users_secrets(workspace, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "SOME_TOKEN"):
        monkeypatch.setenv(name, "made-up-secret")
    printed = replace(workspace, environment={"GIVEN": "yes"}).run("env").output
    assert "GIVEN=yes" in printed and "made-up-secret" not in printed


def test_a_command_runs_only_if_approved(workspace):
    careful = replace(workspace, approve=lambda command: command == "touch yes")
    bash(careful, "touch yes")
    with pytest.raises(ToolError, match="did not allow"):
        bash(careful, "touch no")
    assert list(workspace.files()) == ["notes.txt", "yes"]


def test_the_check_needs_no_approval(workspace):
    careful = replace(workspace, approve=lambda command: False)
    assert not careful.check().passed
    (workspace.root / "done").touch()
    assert careful.check().passed


@needs("git")
def test_files_and_commits_show_what_changed(workspace):
    workspace.run("mkdir tests __pycache__; touch tests/data a_test.py test_b.py __pycache__/c")
    assert workspace.run("git init -q && git add . && git commit -qm One").passed
    head, files = workspace.head(), workspace.files()
    assert list(workspace.test_files()) == ["a_test.py", "test_b.py", "tests/data"]
    assert files == {**workspace.test_files(), "notes.txt": "Café\n".encode()}
    workspace.run("git commit -qm Two --allow-empty")
    assert workspace.head() != head and workspace.files() == files
