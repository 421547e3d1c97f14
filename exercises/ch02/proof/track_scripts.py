"""The scenarios of chapter 2's tracks. Each docstring is the rule that its scenario tests."""

from collections.abc import Sequence
from dataclasses import replace

from looplab.given.worksheets import Accepted, Failed, Question, Report
from looplab.proof import Draw, Finding, Run, Scenario, Shown, ToolRun, shown_in_time
from looplab.scripted import cut, reply, say, text, thinking, tool_use, truncated, web_search

from .diagnoses import DIAGNOSES, each_call_runs_once, stop_of
from .plays import (
    SUBMIT,
    Json,
    a_question,
    answering,
    billed,
    complaints,
    find_picture,
    hand_in,
    just,
    one_after_another,
    sheet,
    submit,
    teacher_asks,
    topic,
)

READY = say("The worksheet is ready.")


def _problems_after(run: Run, number: int) -> list[str]:
    answers = (ran.output for ran in run.tools if ran.after == number)
    return [answer for answer in answers if answer.startswith("Problems:")]


def misjudges_a_repeat(run: Run, finding: Finding) -> Finding | None:
    """Says how the last two replies' problems compare, when the loop stopped wrongly or went on."""
    if finding.cause not in ("too-few-calls", "too-many-calls"):
        return None
    last = len(run.calls) if finding.cause == "too-few-calls" else (finding.call or 1) - 1
    if not last or stop_of(run.calls[last - 1]) != "tool_use":
        return None
    before, now = _problems_after(run, last - 1), _problems_after(run, last)
    if finding.cause == "too-many-calls":
        if not now or now != before:
            return None
        advice = (
            f"Your loop does not give up. Replies {last - 1} and {last} got the same `Problems:` "
            "answers. Their other answers, and the sheets themselves, make no difference."
        )
    else:
        advice = f"Your loop gives up too soon. {_why_no_repeat(run, last, before, now)}"
    return replace(finding, message=f"{finding.message}\n{advice}")


def _why_no_repeat(run: Run, last: int, before: list[str], now: list[str]) -> str:
    if not now:
        return f"No answer to reply {last} begins with `Problems:`, so it cannot be a repeat."
    if len(run.calls[last - 1].request["messages"]) == 1:
        return f"Reply {last} is the first of its run, so there is nothing for it to repeat."
    if set(now) & set(before):
        return f"Replies {last - 1} and {last} share a problem, but their lists are not equal."
    if any(now == _problems_after(run, number) for number in range(1, last - 1)):
        return "Those problems had come up, but not in the reply just before. Compare with that."
    return (
        f"The problems of reply {last} differ from those of the reply before. Compare all of them."
    )


GIVING_UP = (misjudges_a_repeat, *DIAGNOSES)


def the_same_problems_twice(draw: Draw, first: int = 0) -> Scenario:
    """With `give_up`, the same problems twice in a row end the run as Failed, with its usage."""
    items = draw.randint(10, 20)
    sizes = [9] * first + [items, items]
    replies, total = billed(draw, [submit(sheet(draw, size)) for size in sizes])
    return Scenario(
        play=teacher_asks(draw, part="all", give_up=True),
        replies=[*replies, submit(sheet(draw, items=5)), READY],
        calls=len(sizes),
        expect=Report(Failed(), total),
        compare="prefix",
        diagnoses=GIVING_UP,
    )


def _rounds(
    draw: Draw, rounds: Sequence[Sequence[object]], calls: int, stream: bool = False
) -> Scenario:
    """Each reply hands in a sheet for each answer of its round. The run takes `calls` calls."""
    sheets = [[sheet(draw, items=2) for _ in answers] for answers in rounds]
    pairs = [
        pair
        for n in range(min(calls, len(rounds)))
        for pair in zip(sheets[n], rounds[n], strict=True)
    ]
    good = [each for each, answer in pairs if answer == "ok"]
    tool, question = answering(*(each for answers in rounds for each in answers)), a_question(draw)
    ending = Question(question) if calls > len(rounds) else Failed()
    return Scenario(
        play=teacher_asks(draw, give_up=True, tools=[tool], stream=stream),
        replies=[*(just(*batch) for batch in sheets), say(question)],
        calls=calls,
        expect=Accepted(good[-1]) if good else ending,
        facts=[each_call_runs_once],
        compare="prefix" if calls <= min(3, len(rounds)) else "equal",
        diagnoses=GIVING_UP,
    )


def a_repeat_among_other_answers(draw: Draw) -> Scenario:
    """With `give_up`, compare only the `Problems:` answers. A sheet that was accepted stands."""
    one, two, jam = complaints(draw, 1), complaints(draw, 2), OSError("the printer is jammed")
    return _rounds(draw, [[jam, one, "ok", two], [one, two, "Saved.", "ok"]], calls=2)


def a_repeat_from_another_tool(draw: Draw) -> Scenario:
    """With `give_up`, any tool's answer that begins with `Problems:` counts. A sheet stands."""
    good, picture = sheet(draw, items=3), reply(tool_use("find_picture", {"word": topic(draw)}))
    tools = [answering("Problems:\n- no such picture", like=find_picture), SUBMIT]
    return Scenario(
        play=teacher_asks(draw, give_up=True, tools=tools),
        replies=[just(good, sheet(draw, items=9)), picture, picture, READY],
        calls=3,
        expect=Accepted(good),
        compare="prefix",
        diagnoses=GIVING_UP,
    )


def problems_that_partly_change(draw: Draw, how: str = "words") -> Scenario:
    """With `give_up`, a repeat means all of a reply's problems, every word of them, and no more."""
    one, two, long = (complaints(draw, number) for number in (1, 2, 40))
    longer = f"{long}; it has no title"
    rounds = {
        "words": [[one, long], [one, longer], [two, longer]],
        "number": [[one], [one, one], [one]],
    }
    return _rounds(draw, rounds[how], calls=4)


def problems_either_side_of_an_error(draw: Draw) -> Scenario:
    """With `give_up`, a reply whose tool failed has no problems, so the next repeats nothing."""
    problem = complaints(draw, 1)
    return _rounds(draw, [[problem], [OSError("the printer is jammed")], [problem]], calls=4)


def ok_twice(draw: Draw) -> Scenario:
    """With `give_up`, only answers that begin with `Problems:` count as a repeat."""
    answers = ["ok", OSError("the printer is jammed"), "No Problems: saved.", "Problems solved."]
    return _rounds(draw, [answers, answers], calls=3)


def the_same_problems_in_the_next_run(draw: Draw) -> Scenario:
    """With `give_up`, each run starts with no memory of the problems of another."""
    bad, ask, question = just(sheet(draw, 9)), teacher_asks(draw, give_up=True), a_question(draw)
    return Scenario(
        play=one_after_another(ask, ask),
        replies=[bad, say(question), bad, say(question)],
        expect=Question(question),
        diagnoses=GIVING_UP,
    )


def _server_calls_among(shown: list[Shown], blocks: list[Json]) -> list[str]:
    """The names of the server's own tool calls that were shown."""
    values = [each.value for each in shown]
    calls = (block for block in blocks if block["type"] == "server_tool_use")
    return [call["name"] for call in calls if [call["name"], call["input"]] in values]


def shown_there_and_then(run: Run) -> Finding | None:
    """A fact: each tool call is shown as its block ends, and no tool runs while more is to come."""
    for number, call in enumerate(run.calls, 1):
        blocks = (call.reply or {}).get("content", [])
        ends = [
            read
            for read, event in enumerate(call.events, 1)
            if event["type"] == "content_block_stop"
            and blocks[event["index"]]["type"] == "tool_use"
        ]
        steps = [x for x in run.steps if isinstance(x, Shown | ToolRun) and x.after == number]
        shown = [each for each in steps if isinstance(each, Shown)]
        if searches := _server_calls_among(shown, blocks):
            message = (
                f"Your code showed `{searches[0]}`, from a `server_tool_use` block. The server "
                'runs that tool itself. Show a block if its `type` is "tool_use", and only then.'
            )
            return Finding("wrong-display", message, number)
        if len(shown) != len(ends):
            message = (
                f"Reply {number} has {len(ends)} `tool_use` block(s), and your code showed "
                f"{len(shown)}. Show each such block once, whatever it holds, and no other block."
            )
            return Finding("wrong-display", message, number)
        for each, end in zip(shown, ends, strict=True):
            if each.read > end:
                message = "Your code shows a tool call late. It read on after the block had ended."
                return Finding("shown-late", message, number, run.line_of(each))
        if early := [each for each in steps[: len(shown)] if isinstance(each, ToolRun)]:
            message = f"Your code runs `{early[0].name}` while the reply is still arriving."
            return Finding("ran-early", message, number, run.line_of(early[0]))
    return None


ON_A_STREAM = (shown_in_time, shown_there_and_then)


def tool_calls_on_a_stream(draw: Draw) -> Scenario:
    """With `show`, stream every reply, and show each tool call as soon as its block is whole."""
    good = sheet(draw, items=3)
    script = [submit(sheet(draw, 9), sheet(draw, 10)), just(good), reply(text("Done."))]
    replies, total = billed(draw, script)
    return Scenario(
        play=teacher_asks(draw, part="all", stream=True, follow_up=True),
        replies=replies,
        expect=Report(Accepted(good), total),
        facts=ON_A_STREAM,
        diagnoses=DIAGNOSES,
    )


def odd_calls_on_a_stream(draw: Draw) -> Scenario:
    """With `show`, show every `tool_use` block, even an empty, unknown or repeated one."""
    same, question = hand_in(sheet(draw, items=9)), a_question(draw)
    search = web_search(f"facts about {topic(draw)}", "I have checked my facts.")
    calls = same, same, tool_use("find_picture", {}), tool_use("print_it", {"copies": 30})
    return Scenario(
        play=teacher_asks(draw, pictures=True, stream=True),
        replies=[
            reply(*search, *calls),
            reply(text("One thing. "), thinking(), text(question)),
        ],
        expect=Question(f"One thing. {question}"),
        facts=ON_A_STREAM,
        diagnoses=DIAGNOSES,
    )


def a_stream_that_stops_short(draw: Draw, how: str = "max_tokens") -> Scenario:
    """With `show`, a call is shown as it ends. It is run only if the whole reply asks for that."""
    whole = reply(hand_in(sheet(draw, items=3)), text("I hope that the class enjoys this one."))
    return Scenario(
        play=teacher_asks(draw, stream=True),
        replies=[truncated(whole) if how == "max_tokens" else cut(whole), READY],
        calls=1,
        expect=Failed(),
        facts=ON_A_STREAM,
        diagnoses=DIAGNOSES,
    )


def giving_up_on_a_stream(draw: Draw) -> Scenario:
    """With `give_up` and `show` together, each does what it does alone."""
    problem = complaints(draw, 2)
    scenario = _rounds(draw, [[problem], [problem]], calls=2, stream=True)
    return replace(scenario, facts=[*scenario.facts, *ON_A_STREAM], together_with="A")


# The proof has sharper forms of these two. An instructor's tests may still play them.


def problems_that_change(draw: Draw) -> Scenario:
    """With `give_up`, problems that differ from the reply just before are progress: carry on."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw, give_up=True),
        replies=[*(submit(sheet(draw, items)) for items in (12, 10, 12)), submit(good)],
        expect=Accepted(good),
        diagnoses=GIVING_UP,
    )


def problems_either_side_of_an_ok(draw: Draw) -> Scenario:
    """With `give_up`, a reply with no problems comes between two that would be a repeat."""
    good = sheet(draw, items=5)
    return Scenario(
        play=teacher_asks(draw, give_up=True),
        replies=[submit(sheet(draw, 9)), submit(good), submit(sheet(draw, 9)), READY],
        expect=Accepted(good),
        diagnoses=GIVING_UP,
    )
