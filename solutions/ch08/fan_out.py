"""Chapter 8: fan-out.

Lesson: course/docs/chapters/08-fan-out.md
Proof:  pytest exercises/ch08
"""

import asyncio
from collections.abc import Sequence
from dataclasses import astuple

from anthropic import AsyncAnthropic
from anthropic.types import MessageParam

from looplab.given import MAX_TOKENS, MODEL, text_of, usage_of
from looplab.given.async_tools import AsyncTool, answer_tool_calls_async
from looplab.given.audits import (
    LEAD_SYSTEM,
    SYSTEM,
    Answer,
    Budget,
    Failed,
    OverBudget,
    Result,
    WorkFailed,
    delegate_tool,
    notice,
)

MAX_CALLS = 10
MAX_WORKERS = 3


async def work(
    client: AsyncAnthropic, tools: Sequence[AsyncTool], job: str, budget: Budget | None = None
) -> str:
    """One worker: a tool loop on a new conversation that begins with only `job`.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions and the history. Return
    the text of a reply that stops with "end_turn". Raise WorkFailed on any other stop_reason but
    "tool_use", or if the model still wants tools after MAX_CALLS calls. (The last reply's tools do
    run.) An API error is left to rise. Only Track A has a use for `budget`.
    """
    return await _turn(client, SYSTEM, tools, [{"role": "user", "content": job}], budget)


async def _turn(
    client: AsyncAnthropic,
    system: str,
    tools: Sequence[AsyncTool],
    history: list[MessageParam],
    budget: Budget | None = None,
) -> str:
    for _ in range(MAX_CALLS):
        if budget:
            _take_a_call(budget)
        reply = await client.messages.create(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=system,
            tools=[tool.to_dict() for tool in tools],
            messages=history,
        )
        if budget:
            budget.tokens -= sum(astuple(usage_of(reply)))
        # The API refuses a blank text block or an empty message, even one that it wrote.
        if blocks := [each for each in reply.content if each.type != "text" or each.text.strip()]:
            history.append({"role": "assistant", "content": blocks})
        if reply.stop_reason == "end_turn":
            return text_of(reply)
        if reply.stop_reason != "tool_use" or all(block.type != "tool_use" for block in blocks):
            raise WorkFailed(f"The model stopped with {reply.stop_reason}.")
        history.append(await answer_tool_calls_async(reply, tools))
    raise WorkFailed(f"The model still wanted tools after {MAX_CALLS} calls.")


class _BudgetSpent(Exception):
    """Ends a worker that may make no more calls."""


def _take_a_call(budget: Budget) -> None:
    """There is no `await` between the look and the take, so no other worker can come between."""
    if budget.calls <= 0 or budget.tokens <= 0:
        raise _BudgetSpent
    budget.calls -= 1


async def fan_out(
    client: AsyncAnthropic,
    tools: Sequence[AsyncTool],
    jobs: Sequence[str],
    limit: int = MAX_WORKERS,
    *,
    budget: Budget | None = None,
) -> list[Result]:
    """Have a worker do each job, `limit` at a time, and return the results in the jobs' order.

    Jobs begin in that order too, each as soon as there is room. A `limit` under 1 is a ValueError.
    A result is Answer(text), or if the worker raised any Exception, Failed(a reason that holds its
    message). If this coroutine is cancelled, every worker stops, no job begins, and CancelledError
    rises. However it ends, it leaves no task running.

    Track A: with `budget`, a worker takes 1 from `budget.calls` before each call, and all four of
    the reply's token counts from `budget.tokens` after it. If either is 0 or less when it needs a
    call, it takes nothing and its result is OverBudget().
    """
    if limit < 1:
        raise ValueError(f"A limit of {limit} lets no worker run.")
    room = asyncio.Semaphore(limit)

    async def when_there_is_room(job: str) -> Result:
        async with room:
            return await _attempt(client, tools, job, budget)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(when_there_is_room(job)) for job in jobs]
    return [task.result() for task in tasks]


async def _attempt(
    client: AsyncAnthropic, tools: Sequence[AsyncTool], job: str, budget: Budget | None = None
) -> Result:
    try:
        return Answer(await work(client, tools, job, budget))
    except _BudgetSpent:
        return OverBudget()
    except Exception as error:  # Not CancelledError, which is a BaseException.
        return Failed(repr(error))


async def lead(
    client: AsyncAnthropic, tools: Sequence[AsyncTool], inbox: asyncio.Queue[str | None]
) -> list[str]:
    """Track B: take a turn for each text in `inbox`, and return the answers of those turns.

    The turns share one conversation, and run one at a time. Each is like `work`, but with
    LEAD_SYSTEM and the one tool `delegate_tool(start)`. Your `start(job)` sets a worker going with
    `tools`, and does not wait. When the worker ends, well or badly, `notice(job, result)` goes into
    `inbox`. None in `inbox` means that the user has left: return once that has happened, no worker
    is running and `inbox` is empty. If this coroutine is cancelled, so is every worker.
    """
    history: list[MessageParam] = []
    answers: list[str] = []
    running, user_has_left = 0, False

    def start(job: str) -> None:
        nonlocal running
        running += 1
        group.create_task(report(job))

    async def report(job: str) -> None:
        nonlocal running
        inbox.put_nowait(notice(job, await _attempt(client, tools, job)))
        running -= 1

    delegate = delegate_tool(start)
    async with asyncio.TaskGroup() as group:
        while not user_has_left or running or not inbox.empty():
            if (text := await inbox.get()) is None:
                user_has_left = True
            else:
                history.append({"role": "user", "content": text})
                answers.append(await _turn(client, LEAD_SYSTEM, [delegate], history))
    return answers
