"""The twin: each job on the SDK's async tool runner, one after another."""

from collections.abc import Sequence
from typing import Any

from anthropic import AsyncAnthropic

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.given.async_tools import AsyncTool
from looplab.given.audits import SYSTEM, Answer, Failed, Result, WorkFailed


async def turn(
    client: AsyncAnthropic, system: str, tools: Sequence[AsyncTool], history: list[Any]
) -> str:
    """Take `history` to the end of a turn, and return the last reply's text."""
    # --8<-- [start:runner]
    runner = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=system,
        tools=tools,
        messages=list(history),
        max_iterations=10,
        thread=False,
    )
    async for reply in runner:
        # --8<-- [end:runner]
        if reply.content:  # The API refuses an empty message.
            history.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason == "tool_use":
            history.append(await runner.generate_tool_call_response())
    if reply.stop_reason != "end_turn":
        raise WorkFailed(f"The model stopped with {reply.stop_reason}.")
    return text_of(reply)


async def work(client: AsyncAnthropic, tools: Sequence[AsyncTool], job: str) -> str:
    return await turn(client, SYSTEM, tools, [{"role": "user", "content": job}])


async def one_after_another(
    client: AsyncAnthropic, tools: Sequence[AsyncTool], jobs: Sequence[str]
) -> list[Result]:
    """The same requests and results as a fan-out, with never more than one call in flight."""
    results: list[Result] = []
    for job in jobs:
        try:
            results.append(Answer(await work(client, tools, job)))
        except Exception as error:
            results.append(Failed(repr(error)))
    return results
