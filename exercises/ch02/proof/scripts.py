"""The scenarios of chapter 2's core. Each docstring is the rule that its scenario tests."""

from anthropic import AnthropicError, beta_tool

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
from looplab.proof import Draw, Finding, Run, Scenario, Stage, error_names, shown_in_time
from looplab.scripted import (
    Reply,
    interrupted,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
    web_search,
)

# An instructor's tests may import any of these from here, so some are here for them alone.
from .diagnoses import DIAGNOSES, diagnosed
from .generated_scripts import generated
from .plays import (
    SUBMIT,
    a_question,
    answering,
    billed,
    complaints,
    earlier_talk,
    find_picture,
    hand_in,
    just,
    many_tools,
    one_after_another,
    sheet,
    submit,
    teacher_asks,
    teacher_interrupts,
    topic,
    with_bills,
)
from .track_scripts import (
    ok_twice,
    problems_either_side_of_an_ok,
    problems_that_change,
    the_same_problems_twice,
    tool_calls_on_a_stream,
)

READY = say("The worksheet is ready.")


def only_a_question(draw: Draw) -> Scenario:
    """When the model ends its turn with text and no worksheet, that text is a Question."""
    question = a_question(draw)
    return diagnosed(play=teacher_asks(draw), replies=[say(question)], expect=Question(question))


def a_question_in_two_blocks(draw: Draw) -> Scenario:
    """A reply's text is all of its text blocks, joined with nothing between them."""
    first, second = "I need to know one thing first. ", a_question(draw)
    return diagnosed(
        play=teacher_asks(draw, follow_up=True),
        replies=[reply(thinking("I need to ask."), text(first), text(second))],
        expect=Question(first + second),
    )


def a_long_question_after_a_long_talk(draw: Draw) -> Scenario:
    """Send every message and every tool. A Question is the reply's text, whatever that says."""
    choices = "".join(f"\n{n}. Count {topic(draw)} to {n * 5}" for n in range(1, 250))
    again = " Tell me which. "
    parts = [f"\nI can write it in English, français or 日本語.{choices}", again, again]
    return diagnosed(
        play=teacher_asks(draw, tools=many_tools(), earlier=earlier_talk(draw, turns=30)),
        replies=[reply(text(parts[0]), redacted_thinking(), *map(text, parts[1:]))],
        expect=Question("".join(parts)),
    )


def other_tools_next_time(draw: Draw) -> Scenario:
    """Each request offers the tools that were passed in for that run."""
    return diagnosed(
        play=one_after_another(teacher_asks(draw, pictures=True), teacher_asks(draw)),
        replies=[say(a_question(draw)), reply(text("ok"))],
        expect=Question("ok"),
    )


def repairs_an_overfull_sheet(draw: Draw) -> Scenario:
    """Send each tool result back, and go on until the model stops asking for tools."""
    good = sheet(draw, items=6)
    second = reply(thinking("Eight is the limit."), text("That was too many."), hand_in(good))
    return diagnosed(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=60)), second, READY],
        expect=Accepted(good),
    )


def asked_twice(draw: Draw) -> Scenario:
    """Each run builds its own history, starting from a copy of `messages`."""
    question = a_question(draw)
    return diagnosed(
        play=teacher_asks(draw, follow_up=True, times=2),
        replies=[just(sheet(draw, items=4)), READY, say(question)],
        expect=Question(question),
    )


def interrupted_halfway(draw: Draw) -> Scenario:
    """The caller's list is left as it was, even when an exception ends the run."""
    replies = [submit(sheet(draw, items=9)), interrupted(READY, KeyboardInterrupt())]
    return diagnosed(play=teacher_interrupts, replies=replies, expect=None)


def blocks_of_every_kind(draw: Draw) -> Scenario:
    """A reply goes back whole and in order, even with blocks that your code has never met."""
    items = [" Count 3 frogs. ", "Compte 4 têtards.", "Compte 4 têtards.", ""] * 6
    good = Worksheet(title=f" counting {topic(draw)} ", items=items)
    search = web_search(f"facts about {topic(draw)}", "I have checked my facts.")
    blocks = thinking(), redacted_thinking(), *search, hand_in(good), text(" Please check it.\n")
    return diagnosed(
        play=teacher_asks(draw, tools=[answering("ok")]),
        replies=[reply(*blocks), say("Would you like another?")],
        expect=Accepted(good),
    )


def answers_of_every_kind(draw: Draw) -> Scenario:
    """Run every call, even a repeat. Its answer goes back as it is, and only `ok` accepts."""
    long = f"Error: I cannot print it. {complaints(draw, 250)}\n\n“Naïve” is a hard word.\n"
    same, question = just(sheet(draw, items=3)), a_question(draw)
    return diagnosed(
        play=teacher_asks(draw, tools=[answering(long, "ok, but too dull")]),
        replies=[same, same, say(question)],
        expect=Question(question),
    )


def two_sheets_at_once(draw: Draw) -> Scenario:
    """Every tool call gets a result, and all of one reply's results go in one message."""
    good = sheet(draw, items=5)
    return diagnosed(
        play=teacher_asks(draw),
        replies=[submit(good, sheet(draw, items=9)), say("Use the shorter one.")],
        expect=Accepted(good),
    )


def a_second_thought(draw: Draw) -> Scenario:
    """The outcome is the last sheet that was accepted, not the first, nor the last handed in."""
    first, second, third = (sheet(draw, items) for items in (3, 8, 4))
    return diagnosed(
        play=teacher_asks(draw),
        replies=[just(first), just(second, third, sheet(draw, 9)), READY],
        expect=Accepted(third),
    )


def a_pile_of_sheets(draw: Draw) -> Scenario:
    """Run each of a reply's calls once and in order, however many, and even if two are alike."""
    twice, *others = (sheet(draw, items) for items in [3, 4, 5] * 3)
    calls = [hand_in(each) for each in (twice, twice, *others, twice, sheet(draw, items=6))]
    answers = [*["ok"] * (len(calls) - 1), draw.choice(["OK", "Ok"])]
    answers[2:5] = complaints(draw, 1), "", " Not ok"
    return diagnosed(
        play=teacher_asks(draw, tools=[answering(*answers, "ok\n")]),
        replies=[
            reply(*calls[:2], text("And here are some more."), *calls[2:]),
            just(sheet(draw, items=7)),
            READY,
        ],
        expect=Accepted(twice),
    )


def an_unknown_tool(draw: Draw) -> Scenario:
    """A call to a tool that does not exist gets an error result that names the tool."""
    name, good = f"print_{topic(draw)}", sheet(draw, items=4)
    return diagnosed(
        play=teacher_asks(draw),
        replies=[reply(tool_use(name, good.model_dump())), just(good), READY],
        expect=Accepted(good),
        facts=[error_names(name)],
    )


def names_that_are_nearly_right(draw: Draw) -> Scenario:
    """Only a tool of exactly that name is run. An unknown name does not stop the other calls."""
    names, good = ["Submit_Worksheet", "submit", "submit_worksheet_2"], sheet(draw, items=4)
    strays = [tool_use(name, sheet(draw, items=3).model_dump()) for name in names]
    picture = tool_use("find_picture", {})
    tools = [SUBMIT, answering(f"{topic(draw)}.png", like=find_picture)]
    return diagnosed(
        play=teacher_asks(draw, tools=tools),
        replies=[reply(strays[0], hand_in(good), *strays[1:], picture), READY],
        expect=Accepted(good),
        facts=[error_names(*names)],
    )


def a_tool_that_raises(draw: Draw) -> Scenario:
    """An exception becomes an error result with its message, and the other calls still run."""
    good = sheet(draw, items=4)
    calls = [
        tool_use("find_picture", {"word": topic(draw)}),
        tool_use("find_picture", {"colour": "green"}),
        hand_in(good),
    ]
    return diagnosed(
        play=teacher_asks(draw, pictures=True),
        replies=[reply(*calls), say("It is ready, without pictures.")],
        expect=Accepted(good),
        facts=[error_names("the picture library is offline", "Invalid arguments")],
    )


class PrinterJam(Exception):
    """No loop can know of this one by name."""


def exceptions_of_every_kind(draw: Draw) -> Scenario:
    """Any Exception becomes an error result with its whole message, however often tools fail."""
    long = ", ".join(f"page {n} is torn" for n in range(1, 150))
    kinds = KeyError, StopIteration, TypeError, AssertionError, TimeoutError, RuntimeError
    words = [f"tray {draw.randint(10, 99)} is stuck" for _ in kinds]
    errors = [kind(each) for kind, each in zip(kinds, words, strict=True)]
    errors += [PrinterJam(long), ValueError("The check failed.\nThe ink has run out."), errors[0]]
    errors += [FileNotFoundError(2, "no such font"), AnthropicError("the checker is down")]
    good, other = sheet(draw, items=4), hand_in(sheet(draw, items=5))
    causes = "The ink has run out.", words[0], "no such font", "the checker is down"
    return diagnosed(
        play=teacher_asks(draw, tools=[answering("ok", *errors)]),
        replies=[
            reply(hand_in(good), *[other] * 4),
            reply(*[other] * 7),
            say("The printer is broken, so I will keep my first sheet."),
        ],
        expect=Accepted(good),
        facts=[error_names(*words, long, *causes)],
    )


def ctrl_c_in_a_tool(draw: Draw, kind: str = "KeyboardInterrupt") -> Scenario:
    """Only an Exception becomes an error result. Ctrl-C must still end the program."""
    leaving = {"KeyboardInterrupt": KeyboardInterrupt, "SystemExit": SystemExit}[kind]
    ask = teacher_asks(draw, tools=[answering(leaving(), like=find_picture), SUBMIT])

    def swallowed(run: Run, finding: Finding) -> Finding | None:
        if finding.cause not in ("too-many-calls", "wrong-result") or not run.tools:
            return None
        message = f"The tool raised {kind}. Your code swallows {kind}. Use `except Exception`."
        return Finding("swallows-interrupt", message)

    return Scenario(
        play=lambda stage: stage.attempt(lambda: ask(stage), leaving),
        replies=[reply(tool_use("find_picture", {"word": "slow"})), READY],
        calls=1,
        expect=Stage.raised(leaving),
        diagnoses=[swallowed, *DIAGNOSES],
    )


def a_malformed_sheet(draw: Draw) -> Scenario:
    """The tool checks its own input. Its `Problems:` are an ordinary result, not an error."""
    good = sheet(draw, items=4)
    malformed = [tool_use("submit_worksheet", input) for input in ({"items": topic(draw)}, {})]
    return diagnosed(
        play=teacher_asks(draw),
        replies=[reply(malformed[0]), reply(malformed[1], hand_in(good)), READY],
        expect=Accepted(good),
    )


def overfull_for_ever(draw: Draw) -> Scenario:
    """Make at most MAX_ITERATIONS = 4 calls. Reaching the cap with no worksheet is Failed."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=12)) for _ in range(12)],
        calls=4,
        expect=Failed(),
    )


def accepted_on_the_last_call(draw: Draw) -> Scenario:
    """The tools of the last allowed reply still run, so a sheet accepted there counts."""
    good, drafts = sheet(draw, items=7), [just(sheet(draw, items)) for items in (11, 10, 9)]
    return diagnosed(
        play=teacher_asks(draw),
        replies=[*drafts, submit(sheet(draw, items=3), good), READY],
        calls=4,
        expect=Accepted(good),
    )


def a_question_on_the_last_call(draw: Draw) -> Scenario:
    """The fourth call is a call like any other. If it ends the turn, its text is a Question."""
    lost, question = reply(tool_use("find_picture", {"word": topic(draw)})), a_question(draw)
    return diagnosed(
        play=teacher_asks(draw, pictures=True),
        replies=[lost, lost, lost, say(question)],
        expect=Question(question),
    )


def every_call_counts(draw: Draw) -> Scenario:
    """Each run has four calls of its own, whatever they bring. A sheet accepted early stands."""
    good, lost = sheet(draw, items=3), reply(tool_use("find_picture", {"word": topic(draw)}))
    second = teacher_asks(draw, pictures=True, earlier=earlier_talk(draw, turns=3))
    return diagnosed(
        play=one_after_another(teacher_asks(draw, earlier=earlier_talk(draw, turns=4)), second),
        replies=[say(a_question(draw)), lost, just(good), lost, submit(sheet(draw, 9)), READY],
        calls=5,
        expect=Accepted(good),
    )


def a_refusal(draw: Draw) -> Scenario:
    """Only a reply that stops with `end_turn` can be a question. A refusal is Failed."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[say("I cannot help with that worksheet.", stop_reason="refusal")],
        expect=Failed(),
    )


def a_truncated_tool_call(draw: Draw) -> Scenario:
    """A reply that `max_tokens` cut short is Failed, and none of its tool calls run."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[truncated(submit(sheet(draw, items=4), sheet(draw, items=12))), READY],
        calls=1,
        expect=Failed(),
    )


def a_call_with_another_stop(draw: Draw, stop: str = "end_turn") -> Scenario:
    """Run tools only when stop_reason is `tool_use`. Only `end_turn` can bring a question."""
    question = a_question(draw)
    return diagnosed(
        play=teacher_asks(draw),
        replies=[reply(text(question), hand_in(sheet(draw, items=4)), stop_reason=stop), READY],
        calls=1,
        expect=Question(question) if stop == "end_turn" else Failed(),
    )


def a_paused_turn(draw: Draw) -> Scenario:
    """Any stop_reason but `tool_use` ends this loop, and any but `end_turn` is Failed."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[say("I am still reading about them.", stop_reason="pause_turn"), READY],
        calls=1,
        expect=Failed(),
        compare="prefix",  # The runner goes on after a pause. Chapter 6 teaches that.
    )


def a_silent_ending(draw: Draw) -> Scenario:
    """A turn that ends with no text asks nothing, so it is Failed."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[submit(sheet(draw, items=11)), reply(thinking("I have nothing to add."))],
        expect=Failed(),
    )


def an_empty_reply(draw: Draw, blocks: int = 0) -> Scenario:
    """A reply with no blocks, or with only an empty one, asks nothing. It is Failed."""
    return diagnosed(
        play=teacher_asks(draw), replies=[reply(*[text("")] * blocks)], expect=Failed()
    )


def tool_use_without_a_call(draw: Draw) -> Scenario:
    """A `tool_use` stop with no tool call leaves nothing to send, so it is Failed."""
    return diagnosed(
        play=teacher_asks(draw),
        replies=[say("I will hand it in now.", stop_reason="tool_use")],
        expect=Failed(),
    )


def cut_short_after_an_ok(draw: Draw, stop: str = "max_tokens") -> Scenario:
    """An accepted worksheet stands, however the run ends."""
    good = sheet(draw, items=5)
    ending = reply() if stop == "end_turn" else say("The worksheet is", stop_reason=stop)
    if stop == "max_tokens":
        ending = truncated(submit(sheet(draw, items=6)))
    return diagnosed(play=teacher_asks(draw), replies=[just(good), ending], expect=Accepted(good))


def a_bill_for_three_calls(draw: Draw) -> Scenario:
    """Usage is the sum over every call of input, output, cache read and cache write tokens."""
    replies, total = billed(draw, [just(sheet(draw, 9)), just(sheet(draw, 8)), READY])
    return diagnosed(play=teacher_asks(draw, part="usage"), replies=replies, expect=total)


def a_bill_for_a_failure(draw: Draw) -> Scenario:
    """A run that fails at the cap has still been paid for, and reports its usage."""
    same = {kind: tokens * 1000 for kind, tokens in draw.usage().items()}
    read, write = draw.usage(), draw.usage()
    del read["cache_creation_input_tokens"], write["cache_read_input_tokens"]
    read["input_tokens"] = write["output_tokens"] = 0
    drafts = [just(sheet(draw, items=9)) for _ in range(4)]
    replies, total = with_bills(drafts, [same, same, read, write])
    return diagnosed(play=teacher_asks(draw, part="usage"), replies=replies, expect=total)


def a_bill_for_one_call(draw: Draw, stop: str = "end_turn") -> Scenario:
    """Usage is reported however a run ends, and covers that run alone."""
    script = [say(a_question(draw), stop_reason=stop) for _ in range(1 + (stop == "end_turn"))]
    bills = [draw.usage() for _ in script]
    return diagnosed(
        play=teacher_asks(draw, part="usage", times=len(script)),
        replies=with_bills(script, bills)[0],
        expect=with_bills(script[-1:], bills[-1:])[1],
    )
