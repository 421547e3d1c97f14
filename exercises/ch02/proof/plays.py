"""What the scenarios of chapter 2 are made of: sheets, tools, and a teacher who asks."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from anthropic import beta_tool

from looplab.given import Tool, Usage
from looplab.given.worksheets import BANDS, Report, Worksheet, worksheet_tool
from looplab.proof import Draw, Stage
from looplab.scripted import Reply, reply, text, thinking, tool_use

Play = Callable[[Stage], object]
Json = dict[str, Any]

SUBMIT = worksheet_tool(BANDS["kindergarten"])
ANIMALS = ["frogs", "otters", "robins", "snails", "rabbits", "tigers", "badgers", "geese", "bees"]
MANNERS = ["sleepy", "tiny", "hungry", "spotted", "muddy", "happy", "jumping", "hidden"]
# The keys of a reply's usage, in the order of the fields of `Usage`.
COUNTS = tuple(
    f"{kind}_tokens" for kind in ("input", "output", "cache_read_input", "cache_creation_input")
)


@beta_tool
def find_picture(word: str) -> str:
    """Find a picture to go with a word."""
    if word == "slow":
        raise KeyboardInterrupt  # The user has tired of waiting.
    raise ConnectionError("the picture library is offline")


def answering(*answers: object, like: Tool = SUBMIT) -> Tool:
    """A tool that gives these answers in turn, whatever it is asked. It raises an exception."""
    left = list(answers)

    def call(input: object) -> object:
        answer = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(answer, BaseException):
            raise answer
        return answer

    tool: Any = copy.copy(like)
    tool.call = call
    return tool  # type: ignore[no-any-return]


def many_tools() -> list[Tool]:
    """`submit_worksheet`, and a way to find a picture in each of a dozen books."""
    finders: list[Any] = [copy.copy(find_picture) for _ in range(12)]
    for book, finder in enumerate(finders, 1):
        finder.name = f"find_picture_in_book_{book}"
    return [*finders, SUBMIT]


@lru_cache(maxsize=1)
def topic(draw: Draw) -> str:
    """The animals that a scenario is about."""
    return draw.choice(ANIMALS)


def sheet(draw: Draw, items: int) -> Worksheet:
    animals = topic(draw)
    tasks = [
        f"{draw.choice(['Count', 'Draw', 'Circle'])} {draw.randint(2, 9)} "
        f"{draw.choice(MANNERS)} {animals}."
        for _ in range(items)
    ]
    return Worksheet(title=f"Counting {animals}", items=tasks)


def a_question(draw: Draw) -> str:
    return f"Should the pupils count the {topic(draw)} up to {draw.randint(5, 99)}, or draw them?"


def complaints(draw: Draw, number: int) -> str:
    """What the tool says of a sheet in which this many items are too long."""
    found = (
        f"item {place} has {draw.randint(7, 30)} words, but the limit is 6"
        for place in range(1, number + 1)
    )
    return f"Problems: {'; '.join(found)}"


def hand_in(worksheet: Worksheet) -> Json:
    return tool_use("submit_worksheet", worksheet.model_dump())


def just(*sheets: Worksheet) -> Reply:
    """A reply that hands in these sheets, and says nothing."""
    return reply(*map(hand_in, sheets))


def submit(*sheets: Worksheet) -> Reply:
    sizes = " and ".join(str(len(each.items)) for each in sheets)
    drafts = "Here is a draft" if len(sheets) == 1 else "Here are my drafts,"
    opening = thinking("The tool will tell me if this fits."), text(f"{drafts} with {sizes} items.")
    return reply(*opening, *map(hand_in, sheets))


def earlier_talk(draw: Draw, turns: int) -> list[Json]:
    """A conversation that went before, with one round of tool use in it."""
    call = {**hand_in(sheet(draw, items=0)), "id": "toolu_earlier"}
    result = {
        "type": "tool_result",
        "tool_use_id": call["id"],
        "content": SUBMIT.call(call["input"]),
    }
    said: list[object] = ["Start a worksheet.", [call], [result], "What should go in it?"]
    for week in range(1, turns + 1):
        said += [f"In week {week} we counted to {draw.randint(3, 20)}.", "Noted. What came next?"]
    return [{"role": ("user", "assistant")[n % 2], "content": each} for n, each in enumerate(said)]


def billed(draw: Draw, replies: list[Reply]) -> tuple[list[Reply], Usage]:
    """The replies with token counts, and their sum. The first, like a real one, has no cache."""
    bills = [draw.usage() for _ in replies]
    bills[0] = {kind: bills[0][kind] for kind in ("input_tokens", "output_tokens")}
    return with_bills(replies, bills)


def with_bills(replies: list[Reply], bills: list[dict[str, int]]) -> tuple[list[Reply], Usage]:
    total = Usage(*(sum(bill.get(kind, 0) for bill in bills) for kind in COUNTS))
    return [replace(each, usage=bill) for each, bill in zip(replies, bills, strict=True)], total


def teacher_asks(
    draw: Draw,
    *,
    part: str = "outcome",
    times: int = 1,
    follow_up: bool = False,
    pictures: bool = False,
    give_up: bool = False,
    stream: bool = False,
    tools: Sequence[Tool] = (),
    earlier: Sequence[Json] = (),
) -> Play:
    """Play one request for a worksheet, and give back one part of the report."""
    request = f"Write a kindergarten worksheet on counting {topic(draw)}."
    offered = tools or ([find_picture, SUBMIT] if pictures else [SUBMIT])
    if follow_up:
        turns = [("user", "I need a worksheet."), ("assistant", "For which grade?")]
        earlier = [{"role": role, "content": words} for role, words in turns]

    def play(stage: Stage) -> object:
        extras: dict[str, Any] = {"show": stage.show} if stream else {}
        if give_up and stage.by_hand:
            extras["give_up"] = True
        watched = stage.watch(offered)
        before = [*earlier, {"role": "user", "content": request}]
        messages = copy.deepcopy(before)
        for _ in range(times):
            report = stage.code.write_worksheet(stage.client, messages, watched, **extras)
            if (earlier or stream or give_up) and messages != before:
                stage.stop("changed-argument", _changed(before, messages))
        report = stage.returned(report, Report)
        return report if part == "all" else getattr(report, part)

    return play


def teacher_interrupts(stage: Stage) -> None:
    """Play a request that Ctrl-C ends, and look at the list that it was given."""
    before = [{"role": "user", "content": "Write a kindergarten worksheet."}]
    messages, tools = copy.deepcopy(before), stage.watch([SUBMIT])
    stage.attempt(
        lambda: stage.code.write_worksheet(stage.client, messages, tools), KeyboardInterrupt
    )
    if messages != before:
        advice = "Ctrl-C ended this run early. Work on a copy, so that there is nothing to undo."
        stage.stop("changed-argument", f"{_changed(before, messages)} {advice}")


def _changed(before: list[Json], after: list[Json]) -> str:
    opening = "Your code changed the caller's `messages` list."
    if len(before) == len(after):
        return f"{opening} A copy of a list still shares the messages in it, so do not edit them."
    return f"{opening} It held {len(before)} before the call, and {len(after)} after it."


def one_after_another(*plays: Play) -> Play:
    """Several requests to the same module, with the result of the last."""
    return lambda stage: [play(stage) for play in plays][-1]
