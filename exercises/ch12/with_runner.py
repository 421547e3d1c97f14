"""The twin: an agent on the SDK's tool runner, for your harness to measure."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from anthropic import Anthropic

from looplab.given import MAX_TOKENS, MODEL, Tool
from looplab.given.agents import SYSTEM, Json, Wallet, said
from looplab.given.trials import Agent


def agent_with(client: Anthropic, tools_in: Callable[[Path], Sequence[Tool]]) -> Agent:
    """The harness sees only a function, and cannot tell what kind of loop is inside it."""

    def agent(task: str, folder: Path, wallet: Wallet) -> list[Json]:
        transcript: list[Any] = [said(task)]
        runner: Any = client.beta.messages.tool_runner(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=SYSTEM,
            tools=tools_in(folder),
            messages=list(transcript),
            max_iterations=12,
            thread=False,
        )
        for reply in runner:
            wallet.charge(reply)
            transcript.append({"role": "assistant", "content": reply.to_dict()["content"]})
            if reply.stop_reason == "tool_use":
                transcript.append(runner.generate_tool_call_response())
            if wallet.is_empty():
                break
        return transcript

    return agent
