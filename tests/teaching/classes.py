"""Make submissions and classes for the grading tests."""

import csv
import io
import stat
import subprocess
import sys
import zipfile

from looplab.teaching.intake.entries import in_folder
from looplab.teaching.intake.layouts import Submission
from maintain.edits import edited, solution_of
from tests.support import chapter_named, environment

CH01, CH02 = chapter_named("ch01"), chapter_named("ch02")
SOLUTION = solution_of(CH02)
STARTER = CH02.starter_file.read_text(encoding="utf-8")
NO_CAP = edited(SOLUTION, CH02.break_it.old, CH02.break_it.new)
PLACE = "exercises/ch02/manual_loop.py"
LOOPLAB = [sys.executable, "-m", "looplab.cli"]

HIDDEN_TEST = '''
from exercises.ch02.scripts import teacher_asks
from looplab.given.worksheets import Question
from looplab.proof import Scenario
from looplab.scripted import say


def a_secret_story(draw):
    """The secret rule."""
    words = "  Secret question?  "
    return Scenario(play=teacher_asks(draw), replies=[say(words)], expect=Question(words))


def test_task_1_keeps_secret_spaces(prove):
    prove(a_secret_story)
'''
LOWERS = "Question(text.replace('Secret', 'secret'))"
ONLY_HIDDEN_FAILS = edited(SOLUTION, "Question(text)", LOWERS)


class Link(str):
    """A symbolic link to this target, as a file's contents."""


def with_body(code, source=SOLUTION):
    """The module, with `code` run at the start of each call of its function."""
    first = "    history, usage = list(messages), Usage()\n"
    return edited(source, first, "".join(f"    {line}\n" for line in code.split("\n")) + first)


def in_track_b(code):
    """The solution, but for `code`, which runs in one test alone."""
    return with_body("if show:\n" + "\n".join(f"    {line}" for line in code.split("\n")))


def in_task_3(code):
    """The solution, but for `code`, which runs in one test near the start."""
    line = "        results = [_answer(call, tools) for call in calls]\n"
    sizes = "[len(call.input.get('items', ())) for call in calls]"
    body = "".join(f"            {each}\n" for each in code.split("\n"))
    return edited(SOLUTION, line, f"        if {sizes} == [5, 9]:\n{body}{line}")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK if isinstance(data, Link) else stat.S_IFREG) << 16
            archive.writestr(info, data, method)
    return packed.getvalue()


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, Link):
            (folder / name).symlink_to(data)
        else:
            (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def submission(folder, source):
    return Submission("s01", entries=in_folder(write(folder, {PLACE: source})))


def lost(result):
    """The tasks that earned nothing."""
    assert result.status == "graded", result.notes
    return [task.id for chapter in result.chapters for task in chapter.tasks if not task.points]


def rows_of(file, delimiter=","):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened, delimiter=delimiter))


def looplab(*arguments, cwd=None, **env):
    return subprocess.run(
        [*LOOPLAB, *map(str, arguments)],
        cwd=cwd,
        env=environment(**env),
        capture_output=True,
        encoding="utf-8",
        timeout=1200,
    )
