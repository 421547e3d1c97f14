"""The scenarios of chapter 2. Each docstring is the rule that its scenario tests."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from anthropic import beta_tool

from looplab.given import Usage
from looplab.given.worksheets import (
    BANDS,
    Accepted,
    Failed,
    Question,
    Report,
    Worksheet,
    worksheet_tool,
)
from looplab.proof import Draw, Scenario, Stage, error_names, shown_in_time
from looplab.scripted import Reply, reply, say, text, thinking, tool_use, truncated

SUBMIT = worksheet_tool(BANDS["kindergarten"])


@beta_tool
def find_picture(word: str) -> str:
    """Find a picture to go with a word."""
    if word == "slow":
        raise KeyboardInterrupt  # The user has tired of waiting.
    raise ConnectionError("the picture library is offline")


def sheet(draw: Draw, items: int) -> Worksheet:
    title = " and ".join(draw.words(2)).capitalize()
    return Worksheet(title=title, items=[f"Draw one {draw.word()}." for _ in range(items)])


def submit(*sheets: Worksheet) -> Reply:
    calls = [tool_use("submit_worksheet", each.model_dump()) for each in sheets]
    return reply(thinking("I will hand this in."), text("Here is my draft."), *calls)


def teacher_asks(
    draw: Draw,
    *,
    part: str = "outcome",
    times: int = 1,
    follow_up: bool = False,
    pictures: bool = False,
    give_up: bool = False,
    stream: bool = False,
) -> Callable[[Stage], object]:
    """Play one request for a worksheet, and give back one part of the report."""
    request = f"Write a kindergarten worksheet about the {draw.word()}."

    def play(stage: Stage) -> object:
        extras: dict[str, Any] = {"show": stage.show} if stream else {}
        if give_up and stage.by_hand:
            extras["give_up"] = True
        tools = stage.watch([find_picture, SUBMIT] if pictures else [SUBMIT])
        messages = [{"role": "user", "content": request}]
        if follow_up:
            earlier = [("user", "I need a worksheet."), ("assistant", "For which grade?")]
            messages[:0] = [{"role": role, "content": words} for role, words in earlier]
        before = copy.deepcopy(messages)
        for _ in range(times):
            report = stage.code.write_worksheet(stage.client, messages, tools, **extras)
            if follow_up and messages != before:
                stage.stop("changed-argument", "Your code changed the caller's `messages` list.")
        report = stage.returned(report, Report)
        return report if part == "all" else getattr(report, part)

    return play


def only_a_question(draw: Draw) -> Scenario:
    """When the model ends its turn with text and no worksheet, that text is a Question."""
    question = f"Should the pupils count the {draw.word()} or colour the {draw.word()}?"
    return Scenario(play=teacher_asks(draw), replies=[say(question)], expect=Question(question))


def a_question_in_two_blocks(draw: Draw) -> Scenario:
    """A reply's text is all of its text blocks, joined with nothing between them."""
    first, second = draw.sentence(". "), draw.sentence("?")
    return Scenario(
        play=teacher_asks(draw, follow_up=True),
        replies=[reply(thinking("I need to ask."), text(first), text(second))],
        expect=Question(first + second),
    )


def repairs_an_overfull_sheet(draw: Draw) -> Scenario:
    """Send each tool result back, and go on until the model stops asking for tools."""
    good = sheet(draw, items=6)
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=60)), submit(good), say("The worksheet is ready.")],
        expect=Accepted(good),
        advice={
            "too-few-calls": "The model must hear the result. Even `ok` does not end the loop."
        },
    )


def two_sheets_at_once(draw: Draw) -> Scenario:
    """Every tool call gets a result, and all of one reply's results go in one message."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(good, sheet(draw, items=9)), say("Use the shorter one.")],
        expect=Accepted(good),
    )


def a_second_thought(draw: Draw) -> Scenario:
    """The outcome is the last sheet that was accepted, not the first, nor the last handed in."""
    first, second, third = (sheet(draw, items) for items in (3, 4, 8))
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(first), submit(second, third, sheet(draw, 30)), say("Done.")],
        expect=Accepted(third),
    )


def asked_twice(draw: Draw) -> Scenario:
    """Each run builds its own history, starting from a copy of `messages`."""
    question = draw.sentence("?")
    return Scenario(
        play=teacher_asks(draw, follow_up=True, times=2),
        replies=[submit(sheet(draw, items=4)), say("Done."), say(question)],
        expect=Question(question),
    )


def an_unknown_tool(draw: Draw) -> Scenario:
    """A call to a tool that does not exist gets an error result that names the tool."""
    name, good = f"print_{draw.word()}", sheet(draw, items=4)
    return Scenario(
        play=teacher_asks(draw),
        replies=[reply(tool_use(name, good.model_dump())), submit(good), say("Done.")],
        expect=Accepted(good),
        facts=[error_names(name)],
    )


def a_tool_that_raises(draw: Draw) -> Scenario:
    """An exception becomes an error result with its message, and the other calls still run."""
    good = sheet(draw, items=4)
    calls = [
        tool_use("find_picture", {"word": draw.word()}),
        tool_use("find_picture", {"colour": draw.word()}),
        tool_use("submit_worksheet", good.model_dump()),
    ]
    return Scenario(
        play=teacher_asks(draw, pictures=True),
        replies=[reply(*calls), say("It is ready, without pictures.")],
        expect=Accepted(good),
        facts=[error_names("the picture library is offline", "Invalid arguments")],
    )


def ctrl_c_in_a_tool(draw: Draw) -> Scenario:
    """Only an Exception becomes an error result. Ctrl-C must still end the program."""
    ask = teacher_asks(draw, pictures=True)
    return Scenario(
        play=lambda stage: stage.attempt(lambda: ask(stage), KeyboardInterrupt),
        replies=[reply(tool_use("find_picture", {"word": "slow"})), say("Done.")],
        calls=1,
        expect=Stage.raised(KeyboardInterrupt),
        advice={"too-many-calls": "Your code swallows KeyboardInterrupt. Use `except Exception`."},
    )


def a_malformed_sheet(draw: Draw) -> Scenario:
    """The tool checks its own input. Its `Problems:` are an ordinary result, not an error."""
    good = sheet(draw, items=4)
    malformed = reply(tool_use("submit_worksheet", {"items": draw.word()}))
    return Scenario(
        play=teacher_asks(draw),
        replies=[malformed, submit(good), say("Done.")],
        expect=Accepted(good),
        advice={"crash": "Bad arguments must not end the loop. Read a sheet only after its `ok`."},
    )


def overfull_for_ever(draw: Draw) -> Scenario:
    """Make at most MAX_ITERATIONS = 4 calls. Reaching the cap with no worksheet is Failed."""
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=12)) for _ in range(12)],
        calls=4,
        expect=Failed(),
        advice={
            "too-many-calls": "Your loop runs past the cap.",
            "too-few-calls": "Your loop gives up before the cap.",
            "wrong-result": "The cap was reached, and that is neither a success nor a question.",
        },
    )


def accepted_on_the_last_call(draw: Draw) -> Scenario:
    """The tools of the last allowed reply still run, so a sheet accepted there counts."""
    good = sheet(draw, items=7)
    return Scenario(
        play=teacher_asks(draw),
        replies=[
            *(submit(sheet(draw, items)) for items in (20, 15, 10)),
            submit(good),
            say("Done."),
        ],
        calls=4,
        expect=Accepted(good),
    )


def a_refusal(draw: Draw) -> Scenario:
    """Only a reply that stops with `end_turn` can be a question. A refusal is Failed."""
    return Scenario(
        play=teacher_asks(draw),
        replies=[say(draw.sentence(), stop_reason="refusal")],
        expect=Failed(),
        advice={"wrong-result": "A refusal is no answer, though it may hold text."},
    )


def a_truncated_tool_call(draw: Draw) -> Scenario:
    """A reply that `max_tokens` cut short is Failed, and none of its tool calls run."""
    return Scenario(
        play=teacher_asks(draw),
        replies=[truncated(submit(sheet(draw, items=12))), say("Done.")],
        calls=1,
        expect=Failed(),
        advice={
            "too-many-calls": "Go by stop_reason, not by whether there are tool_use blocks.",
            "wrong-result": "A reply that was cut short is no answer, though it may hold text.",
        },
    )


def a_silent_ending(draw: Draw) -> Scenario:
    """A turn that ends with no text asks nothing, so it is Failed."""
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=11)), reply(thinking("I have nothing to add."))],
        expect=Failed(),
    )


def tool_use_without_a_call(draw: Draw) -> Scenario:
    """A `tool_use` stop with no tool call leaves nothing to send, so it is Failed."""
    return Scenario(
        play=teacher_asks(draw),
        replies=[say(draw.sentence(), stop_reason="tool_use")],
        expect=Failed(),
    )


def cut_short_after_an_ok(draw: Draw) -> Scenario:
    """An accepted worksheet stands, however the run ends."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw),
        replies=[submit(good), truncated(say(draw.sentence()))],
        expect=Accepted(good),
    )


def billed(draw: Draw, replies: list[Reply]) -> tuple[list[Reply], Usage]:
    """The replies with token counts, and their sum. The first, like a real one, has no cache."""
    bills = [draw.usage() for _ in replies]
    bills[0] = {kind: bills[0][kind] for kind in ("input_tokens", "output_tokens")}
    total = sum((Usage(*bill.values()) for bill in bills), Usage())
    return [replace(each, usage=bill) for each, bill in zip(replies, bills, strict=True)], total


def a_bill_for_three_calls(draw: Draw) -> Scenario:
    """Usage is the sum over every call of input, output, cache read and cache write tokens."""
    replies, total = billed(draw, [submit(sheet(draw, 9)), submit(sheet(draw, 8)), say("Done.")])
    return Scenario(play=teacher_asks(draw, part="usage"), replies=replies, expect=total)


def a_bill_for_a_failure(draw: Draw) -> Scenario:
    """A run that fails at the cap has still been paid for, and reports its usage."""
    replies, total = billed(draw, [submit(sheet(draw, items=9)) for _ in range(4)])
    return Scenario(play=teacher_asks(draw, part="usage"), replies=replies, expect=total)


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever the model does, the outcome and the usage follow the rules of tasks 1 to 6."""
    batches = [
        [sheet(draw, draw.choice([3, 8, 9, 14])) for _ in range(draw.randint(1, 3))]
        for _ in range(size)
    ]
    question, ending = draw.sentence("?"), draw.choice(["end_turn", "max_tokens", "refusal"])
    script = [*(submit(*batch) for batch in batches), say(question, stop_reason=ending)]
    replies, total = billed(draw, script[:4])
    good = [each for batch in batches for each in batch if len(each.items) <= 8]
    last_word = Question(question) if size < 4 and ending == "end_turn" else Failed()
    return Scenario(
        play=teacher_asks(draw, part="all"),
        replies=replies,
        expect=Report(Accepted(good[-1]) if good else last_word, total),
    )


def the_same_problems_twice(draw: Draw, first: int = 0) -> Scenario:
    """With `give_up`, the same problems twice in a row end the run as Failed, with its usage."""
    items = draw.randint(10, 20)
    sizes = [9] * first + [items, items]
    replies, total = billed(draw, [submit(sheet(draw, size)) for size in sizes])
    return Scenario(
        play=teacher_asks(draw, part="all", give_up=True),
        replies=[*replies, submit(sheet(draw, items=5)), say("Done.")],
        calls=len(sizes),
        expect=Report(Failed(), total),
        compare="prefix",
    )


def problems_that_change(draw: Draw) -> Scenario:
    """With `give_up`, problems that differ from the reply just before are progress: carry on."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw, give_up=True),
        replies=[*(submit(sheet(draw, items)) for items in (12, 10, 12)), submit(good)],
        expect=Accepted(good),
        advice={"too-few-calls": "Your loop gives up too soon. Compare with the last reply only."},
    )


def problems_either_side_of_an_ok(draw: Draw) -> Scenario:
    """With `give_up`, a reply with no problems comes between two that would be a repeat."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw, give_up=True),
        replies=[submit(sheet(draw, 9)), submit(good), submit(sheet(draw, 9)), say("Done.")],
        expect=Accepted(good),
        advice={"too-few-calls": "Your loop gives up too soon. Compare with the last reply only."},
    )


def ok_twice(draw: Draw) -> Scenario:
    """With `give_up`, only answers that begin with `Problems:` count as a repeat."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw, give_up=True),
        replies=[submit(sheet(draw, items=4)), submit(good), say("Done.")],
        expect=Accepted(good),
    )


def tool_calls_on_a_stream(draw: Draw) -> Scenario:
    """With `show`, stream every reply, and show each tool call as soon as its block is whole."""
    good = sheet(draw, items=3)
    return Scenario(
        play=teacher_asks(draw, stream=True),
        replies=[submit(sheet(draw, 9), sheet(draw, 10)), submit(good), say("Done.")],
        expect=Accepted(good),
        facts=[shown_in_time],
    )
