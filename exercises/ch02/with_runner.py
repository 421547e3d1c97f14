"""The twin: the same job, with the SDK's tool runner as the loop."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from anthropic import Anthropic
from anthropic.types.beta import BetaMessage

from looplab.given import MAX_TOKENS, MODEL, Tool, Usage, text_of, usage_of
from looplab.given.worksheets import SYSTEM, Accepted, Failed, Question, Report, Worksheet

Show = Callable[[str, dict[str, object]], None]


def write_worksheet(
    client: Anthropic, messages: list[Any], tools: Sequence[Tool], *, show: Show | None = None
) -> Report:
    """The runner calls, runs tools and keeps the history. This only watches the replies go by."""
    # --8<-- [start:runner]
    runner: Any = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=SYSTEM,
        tools=tools,
        messages=messages,
        max_iterations=4,
        thread=False,
        stream=show is not None,
        run_tools_eagerly=False,
    )
    # --8<-- [end:runner]
    usage, accepted = Usage(), None
    for reply in _streamed(runner, show) if show else runner:
        usage += usage_of(reply)
        if reply.stop_reason == "tool_use":
            # This runs the tools. The runner keeps the results, and sends them on its next pass.
            accepted = _accepted(reply, runner.generate_tool_call_response()) or accepted
    if not accepted and reply.stop_reason == "end_turn" and text_of(reply):
        return Report(Question(text_of(reply)), usage)
    return Report(accepted or Failed(f"Stopped with {reply.stop_reason}."), usage)


def _accepted(reply: BetaMessage, results: Any) -> Accepted | None:
    calls = [block for block in reply.content if block.type == "tool_use"]
    answered = zip(calls, results["content"] if results else [], strict=True)
    agreed = [call for call, result in answered if result["content"] == "ok"]
    sheets = [call.input for call in agreed if call.name == "submit_worksheet"]
    return Accepted(Worksheet.model_validate(sheets[-1])) if sheets else None


def _streamed(runner: Any, show: Show) -> Iterator[BetaMessage]:
    for stream in runner:
        for event in stream:
            if event.type == "content_block_stop" and event.content_block.type == "tool_use":
                show(event.content_block.name, event.content_block.input)
        yield stream.get_final_message()
