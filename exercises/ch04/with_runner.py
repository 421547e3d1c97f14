"""The twin: the inner loop on the SDK's tool runner. Your decorator runs over this and by hand."""

from typing import Any

from anthropic import APIError, omit

from looplab.given import MAX_TOKENS
from looplab.given.frames import Frame, take_reply
from looplab.given.results import CallFailed


def runner_loop(frame: Frame, output_config: Any) -> str:
    """Does what `looplab.given.frames.tool_loop` does."""
    # --8<-- [start:runner]
    runner = frame.client.beta.messages.tool_runner(
        model=frame.settings.model,
        max_tokens=MAX_TOKENS,
        system=frame.settings.system or omit,
        tools=frame.settings.tools,
        output_config=output_config or omit,
        messages=list(frame.history),
        max_iterations=frame.settings.max_calls,
        thread=False,
    )
    # --8<-- [end:runner]
    try:
        for reply in runner:
            if (answer := take_reply(frame, reply, typed=bool(output_config))) is not None:
                return answer
            try:
                frame.history.append(runner.generate_tool_call_response())
            except BaseException:  # Cancel, or Ctrl-C. Leave no call without its result.
                frame.history.pop()
                raise
    except APIError as error:
        raise CallFailed("query", str(error)) from error
    raise CallFailed("query", "The model still wanted tools at the cap.")
