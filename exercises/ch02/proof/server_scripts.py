"""What real servers and tools do beyond chapter 2's contract. Missing one brings only a note."""

from anthropic import APIError

from looplab.given.worksheets import Accepted
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import blocks_in, cut, reply, say, text, tool_use, words_in

from .plays import SUBMIT, answering, find_picture, hand_in, sheet, submit, teacher_asks, topic

READ = 'See "Real servers and real tools" in the lesson.'


def _with_a_picture(draw: Draw, answer: object, note: str) -> Scenario:
    good, picture = sheet(draw, items=3), tool_use("find_picture", {"word": topic(draw)})
    return Scenario(
        play=teacher_asks(draw, tools=[answering(answer, like=find_picture), SUBMIT]),
        replies=[reply(hand_in(good), picture), say("The worksheet is ready.")],
        expect=Accepted(good),
        facts=[no_empty_error],
        beyond_contract=f"{note} {READ}",
    )


def no_empty_error(run: Run) -> Finding | None:
    for block in blocks_in(run.calls[-1].request["messages"] if run.calls else [], "tool_result"):
        if block.get("is_error") and not words_in(block["content"]).strip():
            return Finding("empty-error", "An error result is empty.")
    return None


def an_exception_with_no_message(draw: Draw) -> Scenario:
    """An error result is never empty."""
    note = (
        "Some exceptions, such as TimeoutError(), have no message. The API refuses an empty error "
        "result, and your loop did not get past one."
    )
    return _with_a_picture(draw, TimeoutError(), note)


def a_tool_that_returns_blocks(draw: Draw) -> Scenario:
    """A list of content blocks goes back as that list."""
    source = {"type": "url", "url": f"https://example.com/{topic(draw)}.png"}
    blocks = [text("I found one picture."), {"type": "image", "source": source}]
    note = (
        "A tool may return a list of content blocks, such as a picture. Your loop did not send "
        "the list back as it was."
    )
    return _with_a_picture(draw, blocks, note)


def another_tool_says_ok(draw: Draw) -> Scenario:
    """Only an `ok` from `submit_worksheet` accepts a sheet."""
    note = "Other tools may answer `ok` too. Your loop took such a tool's input for a worksheet."
    return _with_a_picture(draw, "ok", note)


def blank_text_before_a_call(draw: Draw) -> Scenario:
    """A text block that is empty or only white space is left out of the history."""
    good = sheet(draw, items=3)
    return Scenario(
        play=teacher_asks(draw),
        replies=[reply(text("\n\n"), hand_in(good), text("")), say("The worksheet is ready.")],
        # The runner sends such blocks back too, so its script holds what should be left.
        runner_replies=[reply(hand_in(good)), say("The worksheet is ready.")],
        expect=Accepted(good),
        beyond_contract=(
            "A real reply can hold a blank text block, which the API refuses to take back. Your "
            f"loop sent it back. {READ}"
        ),
    )


def the_api_fails(draw: Draw) -> Scenario:
    """An error of the API's is not a tool's error. It rises to the caller."""
    ask = teacher_asks(draw)
    return Scenario(
        play=lambda stage: stage.attempt(lambda: ask(stage), APIError),
        replies=[submit(sheet(draw, items=9)), cut(say("The worksheet is ready."))],
        expect=Stage.raised(APIError),
        beyond_contract=(
            "A call to a real server can fail. Your loop hid such an error from its caller, who "
            f"cannot then tell an outage from a model that failed the task. {READ}"
        ),
    )
