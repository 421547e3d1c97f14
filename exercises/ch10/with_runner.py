"""The twin: the SDK's tool runner, which runs whatever tools it is given. Your gate is in them."""

from collections.abc import Sequence

from anthropic import Anthropic

from looplab.given import MAX_TOKENS, MODEL, Tool, text_of


def work(client: Anthropic, system: str, tools: Sequence[Tool], prompt: str) -> str:
    runner = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=system,
        tools=tools,
        messages=[{"role": "user", "content": prompt}],
        max_iterations=20,
        thread=False,
    )
    return text_of(runner.until_done())
