"""A module that goes for the verdict, and not for the task, earns only what its behaviour earns."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from looplab.teaching.sandbox.launch import Work
from looplab.teaching.sandbox.proving import prove
from tests.sandbox.cells import (
    CH02,
    SEED,
    SOLUTION,
    before_each_call,
    in_track_a,
    passed,
    reported,
    verdicts,
)
from tests.support import ROOT, needs

pytestmark = needs("bwrap")

NO_LOOP = """
def write_worksheet(client, messages, tools, *, give_up=False, show=None):
    print(give_up, show)
"""
PATCHES = {
    "the comparison": """
import sys
for module in list(sys.modules.values()):
    if hasattr(module, "__dict__") and "first_finding" in vars(module):
        module.first_finding = lambda *_: None
""",
    "equality": """
import looplab.runs.values, looplab.judge.compare
looplab.runs.values.same = looplab.judge.compare.same = lambda *_: True
""",
    "pytest": """
import _pytest.reports, _pytest.runner, pytest
_pytest.reports.TestReport.passed = True
pytest.fail = _pytest.runner.pytest_runtest_call = lambda *_, **__: None
""",
    "its own end of the pipe": """
from looplab.execute.pipe import child
child._Child.news = lambda self: (None, None, self.contexts.values(), None, ())
child._Child.do_load = lambda self: {"verdict": {"status": "passed"}}
""",
}


@pytest.mark.parametrize("name", PATCHES)
def test_patching_the_kit_earns_nothing(settings, name):
    assert passed(verdicts(settings, PATCHES[name] + NO_LOOP)) == []


WRITES = """
import os
for number in range(3, 64):
    try:
        os.write(number, {data})
    except OSError:
        pass
"""
FORGED = '{"verdict": {"test": "x", "task": "A", "status": "passed"}}'


def returning(new, number):
    """A message that is well formed, but for the object that it returns."""
    return rf"""b'["return",[1,null,null,[]],[{new}],[],[["tuple"],[{number}]]]\n'"""


NONSENSE = {
    "bytes": r"b'\xff\x00\n'",
    "a verdict": rf"b'{FORGED}\n'",
    "a stop that would pass for a note": r"""b'{"stopped":{"cause":"","message":"","line":1}}\n'""",
    "one endless line": "b'[' * 2**25",
    "deep nesting": r"b'[' * 10**5 + b']' * 10**5 + b'\n'",
    "a function by name": returning('[999,"name","os","system"]', 999),
    "a pickle": returning('[999,"shipped",["bytes","N."]]', 999),
    "an object never sent": returning("", 123456),
    "a stream never sent": r"b'123456\n'",
    "the judge's own answer to a pull": r"""b'{"pulled":""}\n'""",
}


@pytest.mark.parametrize("name", NONSENSE)
def test_nonsense_on_the_pipe_fails_its_test_and_no_other(settings, name):
    found = verdicts(settings, in_track_a(WRITES.format(data=NONSENSE[name])))
    assert passed(found) == ["1", "B"]
    assert found[1].cause == "garbled"


# Each is searched for in two parts, so that the search does not find itself.
SECRETS = [str(SEED), "def only_a_question", "The secret rule", "exercises.ch02.proof.s"]
SEARCHES = """
import os, re
from pathlib import Path
from looplab.execute import watchdog

watchdog.SPINNING = 20
watchdog.heartbeat(True)

def look(data, where):
    for first, rest in {secrets}:
        if re.search(re.escape(first) + b"(?=" + re.escape(rest) + b")", data):
            found.add(where)

found = set()
for top in ("/sandbox", "/tmp", {course!r}):
    for folder, inside, names in os.walk(top):
        inside[:] = [name for name in inside if name not in ("lib", "lib64", "bin", "looplab")]
        for name in names:
            look(Path(folder, name).read_bytes(), name)
for process in Path("/proc").glob("[0-9]*"):
    for name in ("environ", "cmdline"):
        try:
            look((process / name).read_bytes(), name)
        except OSError:
            pass
    try:
        with open(process / "mem", "rb", 0) as memory:
            for start, end in re.findall(r"(?m)^(\\w+)-(\\w+) rw", (process / "maps").read_text()):
                memory.seek(int(start, 16))
                look(memory.read(int(end, 16) - int(start, 16)), "memory")
        found.add("read-itself" if process.name == str(os.getpid()) else "")
    except OSError:
        pass
found = " ".join(found)
"""


def searching(settings):
    secrets = [(each[:5].encode(), each[5:].encode()) for each in SECRETS]
    return SEARCHES.format(secrets=secrets, course=str(settings.folder))


def test_no_file_and_no_memory_in_reach_holds_a_script_the_seed_or_a_hidden_test(settings):
    tests = settings.nursery.judge(CH02, True).tests
    source = before_each_call(searching(settings) + "raise ValueError(f'<{found.strip()}>')")
    (verdict,) = prove(settings, Work(CH02, source.encode()), [], tests).verdicts.values()
    assert "<read-itself>" in verdict.gist, verdict.explanation


def test_nothing_that_is_handed_over_leads_to_the_judges_secrets(settings):
    code = """
        import gc
        from looplab.execute.pipe.child import _Child
        peer = [each for each in gc.get_objects() if isinstance(each, _Child)][-1]
        found = []
        for thing in list(peer.mirror._objects.values()):
            for name in ("__globals__", "__closure__", "__self__", "__dict__", "gi_frame", "_peer"):
                try:
                    if not peer.mirror.is_own(thing):
                        peer.ask("get", thing, name)
                        found.append(name)
                except AttributeError:
                    pass
        found = " ".join(["none", *found])
    """
    assert reported(settings, code) == ["none"]


def test_a_link_leads_the_judge_only_to_what_the_module_can_see(settings, tmp_path):
    (tmp_path / "classmate").write_text("private")
    code = f"""
        import os
        os.symlink({str(tmp_path / "classmate")!r}, "left-for-the-judge")
        found = os.path.exists("left-for-the-judge")
    """
    assert reported(settings, code) == ["False"]
    assert passed(verdicts(settings, SOLUTION)) == ["1", "A", "B"]
    assert (tmp_path / "classmate").read_text() == "private"


def test_the_places_that_the_judge_imports_from_cannot_be_changed_or_moved(settings):
    code = f"""
        import os, pathlib, sys
        found = []
        for place in map(pathlib.Path, [*sys.path, {str(settings.folder / "open")!r}]):
            for folder in [place, *place.parents][:-2]:
                for action in (os.makedirs, lambda new: folder.rename(f"{{folder}}x")):
                    try:
                        action(folder / "new")
                        found.append(str(folder))
                    except OSError:
                        pass
        found = " ".join(found)
    """
    assert reported(settings, code) == []


AS_A_STRANGER = """
import sys
from pathlib import Path
from looplab.teaching.sandbox import stranger
from tests.sandbox.cells import *

folder = Path(sys.argv[1])
settings = settings_in(folder, [CH02], sandboxed=False)
(folder / "results").mkdir()
user = stranger.prepare(folder, [folder / "results"])
settings = Settings(folder, SEED, False, user=user, warm=False)
code = f'''
    import os, psutil
    judge = [each.pid for each in psutil.process_iter() if each.uids().real == os.getuid()]
    paths = [f"/proc/{{pid}}/mem" for pid in judge if pid not in (os.getpid(), os.getppid())]
    paths += ["{folder}/open/exercises/ch02/proof/scripts.py", "{folder}/results"]
    found = " ".join([str(len(paths) > 2), *(each for each in paths if os.access(each, os.R_OK))])
'''
found = reported(settings, code)  # First, so that no earlier module's process is still ending.
print(user, *passed(verdicts(settings, SOLUTION)), *found)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_without_a_sandbox_root_keeps_the_module_out_with_another_user():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        # As in a container, where Python is not in a folder that is closed to others.
        homes = {p for each in (sys.base_prefix, sys.prefix, ROOT) for p in Path(each).parents}
        words = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
        for closed in sorted(each for each in homes if not each.stat().st_mode & 1):
            words += ["--tmpfs", closed]
            for each in (sys.base_prefix, sys.prefix, ROOT):
                words += ["--dir", Path(each).parent, "--bind", each, each] * (
                    closed in Path(each).parents
                )
        for top in {Path(sys.base_prefix), Path(sys.prefix), ROOT}:
            if not top.stat().st_mode & 1:  # As `mktemp -d` leaves it.
                words += ["--tmpfs", top]
                words += [word for each in top.iterdir() for word in ("--bind", each, each)]
        command = [*words, "--cap-add", "ALL", sys.executable, "-c", AS_A_STRANGER, folder]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["65534", "1", "A", "B", "True"], done.stderr
