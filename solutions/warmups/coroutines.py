"""Warm-up: asyncio. It is not graded.

Read:  course/docs/warm-ups.md#asyncio
Check: pytest exercises/warmups -k asyncio
"""

import asyncio
from collections.abc import Awaitable, Callable

# An `async def` that takes a page's name and gets its text.
Fetch = Callable[[str], Awaitable[str]]


async def one_by_one(fetch: Fetch, names: list[str]) -> list[str]:
    """Fetch each page, and return their texts in order. Finish one before you start the next."""
    return [await fetch(name) for name in names]


async def all_at_once(fetch: Fetch, names: list[str]) -> list[str]:
    """Fetch all the pages at the same time. Return their texts in the order of `names`."""
    return await asyncio.gather(*(fetch(name) for name in names))


async def a_few_at_once(fetch: Fetch, names: list[str], limit: int) -> list[str]:
    """Like `all_at_once`, but fetch `limit` pages at the same time, and never more."""
    places = asyncio.Semaphore(limit)

    async def in_turn(name: str) -> str:
        async with places:
            return await fetch(name)

    return await asyncio.gather(*(in_turn(name) for name in names))


async def stop(task: asyncio.Task[str]) -> None:
    """Cancel a running task. Return, without an exception, once it has finished cleaning up."""
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
