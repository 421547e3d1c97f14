"""The grader's verdict is pytest's, though one has a pipe between the module and its judge."""

import pytest

from looplab.execute.pipe.errors import describe, rebuild
from looplab.teaching.sandbox.launch import Work
from looplab.teaching.sandbox.proving import prove
from maintain.edits import prove_source
from tests.chapters.cases import correct_in, source_of, table
from tests.sandbox.cells import CH02, SOLUTION, passed, settings_in, verdicts
from tests.support import CHAPTERS, THOROUGH, chapter_named, needs, sample

pytestmark = needs("bwrap")
# Decorators, kills and asyncio ask the most of the pipe.
HARDEST = [chapter_named(name) for name in ("ch04", "ch07", "ch08")]
# Mistakes that reach for something on the other side of the pipe.
ASTRIDE = {"ch08": ["cancels its caller's tasks too"]}
# How many tasks this fails depends on whether the working and temporary folders share a disk.
UP_TO_THE_MACHINE = {"drafts in the working folder"}
# This fails the same tests either way, but its workers race to the first symptom.
UP_TO_THE_MACHINE |= {"workers share a history"}


def found(verdicts):
    return [(each.test, each.status, each.cause, each.line, each.note) for each in verdicts]


@pytest.mark.parametrize(
    "chapter", CHAPTERS if THOROUGH else sample(HARDEST, 3), ids=lambda each: each.id
)
def test_the_grader_agrees_with_pytest(chapter, tmp_path):
    """The sample is one mistake in the last track, so all other tests are played to the end."""
    rows = table(chapter, "WRONG")
    sources = {
        row.name: source_of(chapter, row) for row in rows if row.name not in UP_TO_THE_MACHINE
    }
    sources |= {file.name: file.read_text(encoding="utf-8") for file in correct_in(chapter)}
    few = [max(rows, key=lambda row: row.task).name, *ASTRIDE.get(chapter.id, ())]
    settings = settings_in(tmp_path, [chapter], seed=0, warm=THOROUGH)
    differ = {}
    for name in sources if THOROUGH else few:
        graded = found(verdicts(settings, sources[name], None, chapter))
        if different := set(graded) ^ set(found(prove_source(chapter, sources[name]))):
            differ[name] = sorted(different, key=str)
    settings.nursery.close()
    assert not differ


def test_an_exception_crosses_the_pipe_with_all_its_bases():
    class Both(KeyError, AttributeError):
        pass

    crossed = rebuild(*describe(Both("a")))
    assert isinstance(crossed, KeyError) and isinstance(crossed, AttributeError)


@pytest.mark.parametrize(
    "imports",
    ["import mine", "from . import mine", "from exercises.ch02 import mine"],
)
def test_a_students_own_files_are_proved_with_the_module(settings, imports):
    source = f"{imports}\nwrite_worksheet = mine.write_worksheet\n"
    helpers = {"mine.py": b"from deeper import write_worksheet", "deeper.py": SOLUTION.encode()}
    assert passed(verdicts(settings, source, helpers=helpers)) == ["1", "A", "B"]
    helpers["deeper.py"] = b"from .with_runner import write_worksheet"
    (verdict,) = verdicts(settings, source, ["1"], helpers=helpers)
    assert (verdict.cause, verdict.gist[:20]) == ("uses-twin", "In deeper.py, line 1")


def test_tools_may_be_run_from_threads(settings):
    source = (
        SOLUTION
        + """
from concurrent.futures import ThreadPoolExecutor
from copy import copy
_solved = write_worksheet

def write_worksheet(client, messages, tools, *, give_up=False, show=None):
    with ThreadPoolExecutor() as pool:
        def threaded(tool):
            other = copy(tool)
            other.call = lambda input: pool.submit(tool.call, input).result()
            return other
        return _solved(client, messages, [*map(threaded, tools)], give_up=give_up, show=show)
"""
    )
    assert passed(verdicts(settings, source, ["2", "3", "4"], CH02)) == ["2", "3", "4"]


THROUGH_A_PART = """
from looplab.proof import Scenario
from looplab.scripted import say


def a_part_that_calls_the_model(draw):
    def play(stage):
        request = {"model": "a", "max_tokens": 9, "messages": [{"role": "user", "content": "b"}]}
        return stage.student.work(lambda: stage.client.messages.create(**request) and None)

    return Scenario(play=play, replies=[say("c")] * 4, expect=None)


def test_task_1_through_a_part(prove):
    prove(a_part_that_calls_the_model)
"""
WORKS_BETWEEN_CALLS = """
import time
from looplab.execute import watchdog

watchdog.SPINNING = 0.5

def work(part):
    for _ in range(4):
        until = time.thread_time() + 0.2
        while time.thread_time() < until:
            pass
        part()
"""


def test_a_call_that_the_judge_makes_for_the_module_counts_as_progress(tmp_path):
    settings = settings_in(tmp_path, [CH02], {"ch02/test_part.py": THROUGH_A_PART})
    tests = settings.nursery.judge(CH02, True).tests
    proved = prove(settings, Work(CH02, WORKS_BETWEEN_CALLS.encode()), [], tests)
    settings.nursery.close()
    assert passed(proved.verdicts.values()) == ["1"]


OWN_TRANSPORT = """
import anthropic, httpx2
from looplab.proof import Scenario

PING = b'event: ping\\ndata: {"type": "ping"}\\n\\n'


def a_client_of_the_instructors_own(draw):
    def play(stage):
        seen = []

        class Pings(httpx2.SyncByteStream):
            def __iter__(self):
                yield PING

            def close(self):
                seen.append("closed")

        def answer(request):
            seen.append(request.url.path)
            if request.url.path.endswith("count_tokens"):
                return httpx2.Response(200, json={"input_tokens": 7})
            return httpx2.Response(200, stream=Pings())

        http = httpx2.Client(transport=httpx2.MockTransport(answer))
        client = anthropic.Anthropic(api_key="a", base_url="http://127.0.0.1:9", http_client=http)
        return stage.student.work(client), seen

    paths = ["/v1/messages/count_tokens", "/v1/messages"]
    return Scenario(play=play, replies=[], expect=(7, [*paths, "closed"]))


def test_task_1_with_a_transport(prove):
    prove(a_client_of_the_instructors_own)
"""
COUNTS_AND_STREAMS = """
def work(client):
    request = {"model": "a", "messages": [{"role": "user", "content": "b"}]}
    tokens = client.messages.count_tokens(**request).input_tokens
    with client.messages.stream(**request, max_tokens=9):
        return tokens
"""


def test_an_instructors_own_transport_hears_of_each_request_and_of_a_close(tmp_path):
    settings = settings_in(tmp_path, [CH02], {"ch02/test_own.py": OWN_TRANSPORT})
    tests = settings.nursery.judge(CH02, True).tests
    proved = prove(settings, Work(CH02, COUNTS_AND_STREAMS.encode()), [], tests)
    settings.nursery.close()
    assert [each.explanation for each in proved.verdicts.values()] == [""]
    assert passed(proved.verdicts.values()) == ["1"]
