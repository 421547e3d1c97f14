"""A pool of workers on a queue, with `gather`. It streams, and its lead polls the inbox."""

import asyncio

from looplab.given import MAX_TOKENS, MODEL, text_of, usage_of
from looplab.given.async_tools import answer_tool_calls_async
from looplab.given.audits import (
    LEAD_SYSTEM,
    SYSTEM,
    Answer,
    Failed,
    OverBudget,
    WorkFailed,
    delegate_tool,
    notice,
)


class Agent:
    def __init__(self, client, system, tools, budget=None):
        self.client, self.system, self.tools, self.budget = client, system, tools, budget
        self.messages = []

    async def say(self, text):
        """The answer, or None if the budget has run out."""
        self.messages += [{"role": "user", "content": [{"type": "text", "text": text}]}]
        calls = 0
        while calls < 10:
            if self.budget is not None:
                if min(self.budget.calls, self.budget.tokens) < 1:
                    return None
                self.budget.calls -= 1
            calls += 1
            async with self.client.messages.stream(
                model=MODEL,
                max_tokens=MAX_TOKENS,
                system=self.system,
                tools=[tool.to_dict() for tool in self.tools],
                messages=self.messages,
            ) as stream:
                reply = await stream.get_final_message()
            if self.budget is not None:
                self.budget.tokens -= sum(vars(usage_of(reply)).values())
            self.messages += [{"role": "assistant", "content": reply.content}]
            if reply.stop_reason != "tool_use":
                break
            self.messages += [await answer_tool_calls_async(reply, self.tools)]
        if reply.stop_reason != "end_turn":
            raise WorkFailed(reply.stop_reason)
        return text_of(reply)


async def work(client, tools, job, budget=None):
    return await Agent(client, SYSTEM, tools, budget).say(job)


async def result_of(*arguments):
    [text] = await asyncio.gather(work(*arguments), return_exceptions=True)
    if isinstance(text, Exception):
        return Failed(f"It went wrong: {text}")
    return OverBudget() if text is None else Answer(text)


async def fan_out(client, tools, jobs, limit=3, *, budget=None):
    if limit <= 0:
        raise ValueError(limit)
    queue, results = asyncio.Queue(), {}
    for item in enumerate(jobs):
        queue.put_nowait(item)

    async def worker():
        while True:
            place, job = await queue.get()
            results[place] = await asyncio.wait_for(result_of(client, tools, job, budget), 600)
            queue.task_done()

    pool = [asyncio.ensure_future(worker()) for _ in range(limit)]
    try:
        await queue.join()
    finally:
        for each in pool:
            each.cancel()
        await asyncio.wait(pool)
    return [results[place] for place in sorted(results)]


async def lead(client, tools, inbox):
    tasks, answers, user_is_here = [], [], True

    async def background(job):
        await inbox.put(notice(job, await result_of(client, tools, job)))

    tool = delegate_tool(lambda job: tasks.append(asyncio.create_task(background(job))))
    agent = Agent(client, LEAD_SYSTEM, [tool])
    try:
        while True:
            if inbox.empty():
                if not user_is_here and all(task.done() for task in tasks):
                    return answers
                await asyncio.sleep(0.05)
            elif (text := inbox.get_nowait()) is not None:
                answers.append(await agent.say(text))
            else:
                user_is_here = False
    finally:
        for task in tasks:
            task.cancel()
