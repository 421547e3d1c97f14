"""Checks coroutines.py."""

# ruff: noqa: ANN001, ANN002, ANN201, ANN202, ANN204
# mypy: ignore-errors

import asyncio

import pytest

NAMES = ["otters", "frogs", "bees", "ox", "newts"]
TEXTS = [f"All about {name}." for name in NAMES]
IN_ORDER = "Return the texts in the order of `names`, whichever page arrives first."

pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")


class Library:
    """A page with a longer name takes longer. It counts how many are fetched at the same time."""

    def __init__(self):
        self.busy = self.most = 0

    async def fetch(self, name):
        self.busy += 1
        self.most = max(self.most, self.busy)
        for _ in name * 3:
            await asyncio.sleep(0)
        self.busy -= 1
        return f"All about {name}."


def run(coroutine):
    try:
        return asyncio.run(asyncio.wait_for(coroutine, timeout=10))
    except TimeoutError:
        pytest.fail("It waits for something that never happens.")


def most_at_once(function, *more):
    library = Library()
    texts = run(function(library.fetch, NAMES, *more))
    assert texts is not None, "It must return the list of texts."
    awaited = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    assert awaited, "It must return a list of texts, and does not. Is an `await` missing?"
    assert texts == TEXTS, IN_ORDER
    return library.most


def test_one_by_one(yours):
    most = most_at_once(yours.one_by_one)
    assert most < 2, f"You fetch {most} pages at once. Await each before you start the next."


def test_all_at_once(yours):
    most = most_at_once(yours.all_at_once)
    assert most >= len(NAMES), f"You fetch {most} at a time. Start all five with `asyncio.gather`."


def test_a_few_at_once(yours):
    for limit in (2, 3):
        most = most_at_once(yours.a_few_at_once, limit)
        assert most <= limit, f"You fetch {most} at once, not {limit}. Share one Semaphore."
        assert most >= limit, f"You fetch {most} at once, though {limit} are allowed."


def test_stop(yours):
    steps = []

    async def work():
        try:
            await asyncio.Event().wait()
        finally:
            steps.append("cancelled")
            for _ in range(20):
                await asyncio.sleep(0)
            steps.append("cleaned up")

    async def check():
        task = asyncio.create_task(work())
        await asyncio.sleep(0)
        try:
            await yours.stop(task)
        except asyncio.CancelledError:
            if not steps or not task.done():
                raise
            pytest.fail("The task's CancelledError reached the caller. `stop` must just return.")
        assert task.cancelling(), "The task was never cancelled. Call `task.cancel()`."
        assert "cleaned up" in steps, "`cancel()` only asks. Then wait for the task to end."

    run(check())
