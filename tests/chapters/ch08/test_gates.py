"""Chapter 8's proof is fair to each way of waiting, and leaves nothing behind it."""

import asyncio
import gc

import pytest

from looplab.execute.module import read_module
from looplab.judge.comparison import compare_paths, stories
from maintain.edits import edited, prove_source, solution_of
from tests.chapters.ch08.wrong import GROUP, TASKS, WRONG
from tests.support import chapter_named

CHAPTER = chapter_named("ch08")
WAYS = {
    "gather": "    return await asyncio.gather(*map(when_there_is_room, jobs))\n",
    "spinning": TASKS + "    try:\n"
    "        while not all(task.done() for task in tasks):\n"
    "            await asyncio.sleep(0)\n"
    "    finally:\n"
    "        [task.cancel() for task in tasks]\n"
    "        await asyncio.gather(*tasks, return_exceptions=True)\n"
    "    return [task.result() for task in tasks]\n",
}


@pytest.mark.parametrize("way", WAYS)
def test_another_way_of_waiting_passes(way):
    verdicts = prove_source(CHAPTER, edited(solution_of(CHAPTER), GROUP, WAYS[way]))
    assert not [each.explanation for each in verdicts if each.status != "passed"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("mistake", "scenario"),
    [
        ("the cancellation stops at the parent", "cancelled"),
        ("a pool that takes a cancellation for a failure", "cancelled"),
        ("one failure ends them all", "some_jobs_fail"),
        ("a limit of 0 hangs", "no_room_at_all"),
        ("orphans its workers", "the_lead_is_cancelled"),
        ("forgets to await the call", "two_workers"),
    ],
)
def test_a_failure_leaves_no_task_and_no_warning(mistake, scenario, tmp_path, caplog):
    source = solution_of(CHAPTER)
    for old, new in next(each for each in WRONG if each.name == mistake).edits.items():
        source = edited(source, old, new)
    (file := tmp_path / "fan_out.py").write_text(source, encoding="utf-8")

    comparison = compare_paths(read_module(CHAPTER, file), stories(CHAPTER)[scenario])

    assert comparison.finding and comparison.finding.cause != "endless"
    tasks = [each for each in gc.get_objects() if type(each) is asyncio.Task]
    assert all(task.done() for task in tasks)
    del comparison, tasks
    gc.collect()
    assert not caplog.records
