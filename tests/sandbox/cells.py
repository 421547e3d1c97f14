"""Prove modules as the grader does, on as few tests as will make a point."""

import textwrap

from looplab.teaching.sandbox import copies
from looplab.teaching.sandbox.launch import Settings, Work
from looplab.teaching.sandbox.proving import prove
from maintain.edits import solution_of
from tests.support import chapter_named

CH02 = chapter_named("ch02")
SOLUTION = solution_of(CH02)
SEED = 918273645


def settings_in(folder, chapters, hidden=None, **changes):
    files = copies.open_files(chapters)
    copies.write_copy(folder / "open", files)
    if hidden:
        tests = {f"hidden/{name}": text.encode() for name, text in hidden.items()}
        copies.write_copy(folder / "hidden", files | tests)
    return Settings(folder, **{"seed": SEED, "sandboxed": True, "warm": False} | changes)


def before_each_call(code, only_if="True"):
    """Chapter 2's solution, which first runs `code`. That may look at `messages` and `show`."""
    return f"""{SOLUTION}
_solved = write_worksheet


def write_worksheet(client, messages, tools, *, give_up=False, show=None):
    if {only_if}:
{textwrap.indent(textwrap.dedent(code).strip(), " " * 8)}
    return _solved(client, messages, tools, give_up=give_up, show=show)
"""


def in_track_a(code):
    return before_each_call(code, only_if="give_up")


def verdicts(settings, source, tasks=("1", "A", "B"), chapter=CH02, helpers=None):
    """The verdicts of the first test of each of these tasks, or with None of every test."""
    tests = settings.nursery.judge(chapter, False).tests
    if tasks:
        tests = [next(t for t in tests if chapter.task_of(t).id == task) for task in tasks]
    proved = prove(settings, Work(chapter, source.encode(), helpers or {}), tests, [])
    return [proved.verdicts[test] for test in tests]


def passed(verdicts):
    return [each.task for each in verdicts if each.status == "passed"]


def reported(settings, code):
    """The words in `found` once a module has run `code`."""
    source = before_each_call(f"{textwrap.dedent(code).strip()}\nraise ValueError(f'<{{found}}>')")
    (verdict,) = verdicts(settings, source, ["1"])
    assert "ValueError: <" in verdict.gist, verdict.explanation
    return verdict.gist.partition("<")[2].partition(">")[0].split()
