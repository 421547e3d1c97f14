"""Chapter 2: the manual tool loop.

Lesson: course/docs/chapters/02-manual-loop.md
Proof:  pytest exercises/ch02
"""

from collections.abc import Callable, Sequence
from typing import Any

from anthropic import Anthropic
from anthropic.types import Message, MessageParam, ToolResultBlockParam, ToolUseBlock

from looplab.given import MAX_TOKENS, MODEL, Tool, Usage
from looplab.given.worksheets import SYSTEM, Accepted, Failed, Question, Report, Worksheet

MAX_ITERATIONS = 4

Show = Callable[[str, dict[str, object]], None]


def write_worksheet(
    client: Anthropic,
    messages: Sequence[MessageParam],
    tools: Sequence[Tool],
    *,
    give_up: bool = False,
    show: Show | None = None,
) -> Report:
    """Call the model and run its tools, until it stops or MAX_ITERATIONS calls have been made.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions and the whole history,
    which begins with `messages`. The caller's list is left as it was.

    The report's outcome is the last worksheet that the tool answered "ok" to; else a Question, if
    the model ended its turn with text; else Failed. Its usage is the sum over all calls.

    Track A: with `give_up`, stop when two replies in a row get the same "Problems: ..." back.
    Track B: with `show`, stream each reply, and call `show(name, input)` as each tool call ends.
    """
    history, usage = list(messages), Usage()
    accepted = None
    last_problems: list[str] = []
    for _ in range(MAX_ITERATIONS):
        reply = _ask(client, history, tools, show)
        usage += _usage(reply)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason != "tool_use" or not calls:
            return Report(accepted or _last_word(reply), usage)
        results = [_answer(call, tools) for call in calls]
        # The API may send a blank text block, but it refuses to take one back.
        reply.content = [each for each in reply.content if each.type != "text" or each.text.strip()]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})

        answers = [str(result["content"]) for result in results]
        for call, answer in zip(calls, answers, strict=True):
            if call.name == "submit_worksheet" and answer == "ok":
                accepted = Accepted(Worksheet.model_validate(call.input))
        problems = [answer for answer in answers if answer.startswith("Problems:")]
        if give_up and problems and problems == last_problems:
            break
        last_problems = problems
    return Report(accepted or Failed("The model did not get a worksheet accepted."), usage)


def _ask(
    client: Anthropic, history: list[MessageParam], tools: Sequence[Tool], show: Show | None
) -> Message:
    """One call to the model, streamed if there is someone to show it to."""
    request: dict[str, Any] = {
        "model": MODEL,
        "max_tokens": MAX_TOKENS,
        "system": SYSTEM,
        "tools": [tool.to_dict() for tool in tools],
        "messages": history,
    }
    if show is None:
        reply: Message = client.messages.create(**request)
        return reply
    with client.messages.stream(**request) as stream:
        for event in stream:
            if event.type == "content_block_stop" and event.content_block.type == "tool_use":
                show(event.content_block.name, event.content_block.input)
        return stream.get_final_message()


def _answer(call: ToolUseBlock, tools: Sequence[Tool]) -> ToolResultBlockParam:
    """The result of one tool call. Whatever goes wrong is the model's to hear about."""
    result: ToolResultBlockParam = {"type": "tool_result", "tool_use_id": call.id}
    by_name = {tool.name: tool for tool in tools}
    if call.name not in by_name:
        return {**result, "content": f"There is no tool named {call.name}.", "is_error": True}
    try:
        output: Any = by_name[call.name].call(call.input)  # A string, or a list of blocks.
    except Exception as error:
        return {**result, "content": f"The tool failed: {error}", "is_error": True}
    return {**result, "content": output}


def _last_word(reply: Message) -> Question | Failed:
    """What a final reply amounts to when no worksheet was accepted."""
    text = "".join(block.text for block in reply.content if block.type == "text")
    if reply.stop_reason == "end_turn" and text:
        return Question(text)
    return Failed(f"The model stopped with {reply.stop_reason} and no worksheet.")


def _usage(reply: Message) -> Usage:
    return Usage(
        input=reply.usage.input_tokens,
        output=reply.usage.output_tokens,
        cache_read=reply.usage.cache_read_input_tokens or 0,
        cache_write=reply.usage.cache_creation_input_tokens or 0,
    )
