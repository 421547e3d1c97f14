"""The twin: a conversation on the SDK's tool runner, in which nothing goes wrong."""

from collections.abc import Iterator, Sequence
from typing import Any

from anthropic import Anthropic

from looplab.given import MAX_TOKENS, MODEL, Tool, text_of
from looplab.given.agents import SYSTEM, Outcome, said
from looplab.given.streams import Show, Text


def chat(
    client: Anthropic, tools: Sequence[Tool], show: Show, requests: Sequence[str]
) -> Iterator[Outcome]:
    """One runner for each request. It asks nobody, has no budget and saves nothing."""
    history: list[Any] = []
    for words in requests:
        history.append(said(words))
        runner: Any = client.beta.messages.tool_runner(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=SYSTEM,
            tools=tools,
            messages=list(history),
            thread=False,
            stream=True,
            run_tools_eagerly=False,
        )
        for stream in runner:
            for piece in stream.text_stream:
                show(Text(piece))
            reply = stream.get_final_message()
            # The runner does not give its history out, so the next turn needs a copy.
            history.append({"role": "assistant", "content": reply.content})
            if reply.stop_reason == "tool_use":
                history.append(runner.generate_tool_call_response())
        yield Outcome("done", text_of(reply))
