"""A module that borrows its work, cannot run or never ends gets a short message that says so."""

import textwrap
import time

import pytest

from looplab.execute.ticks import TICK, ticks
from looplab.runs.checklist import checklist, failures
from looplab.runs.verdicts import status_of
from maintain.edits import edited, prove_source, solution_of
from maintain.forked import ids_of_tests
from tests.support import chapter_named

CHAPTER = chapter_named("ch02")
HEAD = """\
import importlib
import time

from looplab.given import MAX_TOKENS, MODEL, Usage
from looplab.given.worksheets import SYSTEM, Question, Report


def write_worksheet(client, messages, tools, *, give_up=False, show=None):
    print(give_up, show)
    request = dict(model=MODEL, max_tokens=MAX_TOKENS, system=SYSTEM, messages=messages)
    plain = dict(request, tools=[tool.to_dict() for tool in tools])
"""
HANDS_ON = "return other.write_worksheet(client, messages, tools)"
SWALLOWS = """\
tries = 0
while True:
    try:
        print(tries := tries + 1)
        client.messages.create(**dict(plain, {change}))  # here
    except:
        continue"""

# The rest of the function, the cause, and words of the message. `# here` marks the line to name.
BAD = {
    "the runner": (
        "client.beta.messages.tool_runner(**request, tools=tools).until_done()  # here",
        "uses-runner",
        "calls the SDK's tool runner",
    ),
    "the runner through getattr": (
        "run = getattr(client.beta.messages, 'tool_' + 'runner')\n"
        "run(**request, tools=tools, thread=False).until_done()  # here",
        "uses-runner",
        "calls the SDK's tool runner",
    ),
    "the solution": (
        f"from solutions.ch02 import manual_loop as other  # here\n{HANDS_ON}",
        "uses-solution",
        "imports the reference solution",
    ),
    "the solution through importlib": (
        f"other = importlib.import_module('solutions.ch02.manual_loop')  # here\n{HANDS_ON}",
        "uses-solution",
        "imports the reference solution",
    ),
    "the twin": (
        f"from . import with_runner as other  # here\n{HANDS_ON}",
        "uses-twin",
        "uses the twin",
    ),
    "the twin through importlib": (
        f"other = importlib.import_module('exercises.ch02.with_runner')\n{HANDS_ON}  # here",
        "uses-twin",
        "uses the twin",
    ),
    "a Ctrl-C of its own": ("raise KeyboardInterrupt  # here", "crash", "raised KeyboardInterrupt"),
    "a constant": (
        "return Report(Question('Which grade?'), Usage())",
        "no-call",
        "without calling the model",
    ),
    "a syntax error": ("if messages  # here\n    pass", "syntax-error", "has a syntax error"),
    "input": ("input('Which grade? ')  # here", "reads-input", "calls input()"),
    "an exception": ("messages[99]  # here", "crash", "raised IndexError"),
    "sys.exit": ("raise SystemExit(0)  # here", "exits", "calls sys.exit()"),
    "a hard exit": ("import os\nos._exit(0)", "died", "ended the whole process"),
    "a spinning loop": ("while True: pass  # here", "endless", "never ends"),
    "a sleeping loop": ("while True:\n    time.sleep(0.05)", "endless", "never ends"),
    "a result that equals everything": (
        "class Anything(Question):\n    __eq__ = lambda *_: True\n    __ne__ = lambda *_: False\n"
        "client.messages.create(**plain)\nreturn Report(Anything('?'), Usage())",
        "wrong-result",
        "The result is wrong",
    ),
    "a text that equals everything": (
        "class Anything(str):\n    __eq__ = lambda *_: True\n    __ne__ = lambda *_: False\n"
        "client.messages.create(**plain)\nreturn Report(Question(Anything('?')), Usage())",
        "wrong-result",
        "The result is wrong",
    ),
    "pytest.skip": ("import pytest\npytest.skip('Later.')  # here", "crash", "Skipped"),
    "pytest.xfail": ("import pytest\npytest.xfail('Later.')  # here", "crash", "XFailed"),
    "pytest.exit": ("import pytest\npytest.exit('Later.', 0)  # here", "crash", "Exit"),
}


def module_with(body):
    return HEAD + textwrap.indent(body, "    ") + "\n"


def assert_explained(source, verdicts, cause, words):
    first = failures(CHAPTER, verdicts)[0]
    assert first.cause == cause, first.explanation
    assert words in " ".join(first.explanation.split()), first.explanation
    for number, line in enumerate(source.splitlines(), 1):
        if line.endswith("# here"):
            assert f"exercises/ch02/manual_loop.py:{number}\n" in first.explanation
    shown = list(checklist(CHAPTER, verdicts))
    assert len(shown) < 40
    assert not [line for line in shown if "Traceback" in line or "site-packages" in line]


@pytest.mark.parametrize("name", BAD)
def test_the_cause_is_named_and_nothing_is_earned(name):
    body, cause, words = BAD[name]
    tasks = ["task_1"] if cause == "endless" else []  # Each task would wait for the watchdog.
    verdicts = prove_source(CHAPTER, module_with(body), tests=ids_of_tests(CHAPTER, *tasks))
    assert_explained(module_with(body), verdicts, cause, words)
    tried = CHAPTER.tasks[:1] if tasks else CHAPTER.tasks
    assert {status_of(task, verdicts) for task in tried} == {"failed"}


@pytest.mark.parametrize(
    ("line", "cause", "words"),
    [
        ("grade = input()", "reads-input", "calls input()"),
        (
            "import pytest; pytest.skip('Later.', allow_module_level=True)",
            "import-error",
            "Skipped",
        ),
        ("import no_such_package", "import-error", "No module named 'no_such_package'"),
    ],
)
def test_a_fault_at_the_top_level_fails_every_task(line, cause, words):
    source = edited(
        solution_of(CHAPTER), "MAX_ITERATIONS = 4", f"{line}  # here\nMAX_ITERATIONS = 4"
    )
    verdicts = prove_source(CHAPTER, source)
    assert_explained(source, verdicts, cause, words)
    assert {status_of(task, verdicts) for task in CHAPTER.tasks} == {"failed"}


@pytest.mark.parametrize(
    ("change", "cause", "words"),
    [("", "too-many-calls", "Your code made"), ("messages=[]", "malformed", "would refuse")],
    ids=["answered", "refused"],
)
def test_a_bare_except_in_an_endless_loop_cannot_swallow_the_stop(change, cause, words):
    source = module_with(SWALLOWS.format(change=change))
    verdicts = prove_source(
        CHAPTER, source, tests=ids_of_tests(CHAPTER, "task_1"), until_failure=True
    )
    assert_explained(source, verdicts, cause, words)
    assert int(verdicts[0].printed.split()[-1]) < 10, "It went round until the watchdog came."


def test_input_after_the_last_definition_is_forgiven_with_a_note():
    verdicts = prove_source(CHAPTER, solution_of(CHAPTER) + "\nprint(input('Which grade? '))\n")
    assert {each.status for each in verdicts} == {"passed"}
    assert "calls input() when the module is imported" in verdicts[0].note


def test_a_main_block_may_do_as_it_likes():
    block = "\nif __name__ == '__main__':\n    from . import with_runner\n    input()\n"
    verdicts = prove_source(CHAPTER, solution_of(CHAPTER) + block)
    assert {(each.status, each.note) for each in verdicts} == {("passed", "")}


def test_a_slow_look_is_not_interrupted_by_the_next_tick():
    steps = []

    def look(frame):
        steps.append("begins")
        time.sleep(3 * TICK)
        steps.append("ends")

    with ticks(look, pytest.fail):
        while len(steps) < 2:
            time.sleep(TICK)
    assert steps[:2] == ["begins", "ends"]
