"""Scenarios of chapter 2 that are made up from the seed, and mix what the others test apart."""

from looplab.given.worksheets import Accepted, Failed, Question, Report, Worksheet
from looplab.proof import Draw, Scenario
from looplab.scripted import Reply, redacted_thinking, reply, text, thinking, tool_use

from .diagnoses import CAP, DIAGNOSES, each_call_runs_once
from .plays import (
    Json,
    a_question,
    answering,
    billed,
    complaints,
    earlier_talk,
    find_picture,
    hand_in,
    sheet,
    teacher_asks,
    topic,
)
from .track_scripts import GIVING_UP, ON_A_STREAM

STOPS = ["end_turn", "end_turn", "max_tokens", "refusal", "tool_use", "stop_sequence"]
Step = tuple[Json, object]  # A tool call, and what `submit_worksheet` answers if it is the tool.


def _round(draw: Draw, sheets: list[Worksheet], problems: list[str]) -> list[Step]:
    """One reply's calls. Sheets and problems come from short lists, so some come up again."""
    strays = [tool_use(name, {"word": topic(draw)}) for name in ("find_picture", "print_it")]
    answers = [*problems, *problems, "ok", "", LookupError("the word list is missing")]
    return [
        (draw.choice(strays), None)
        if draw.random() < 0.25
        else (hand_in(draw.choice(sheets)), draw.choice(answers))
        for _ in range(draw.randint(1, 4))
    ]


def _dressed(draw: Draw, blocks: list[Json], stop: str) -> Reply:
    opening = draw.choice([[], [thinking()], [thinking("Let me see."), redacted_thinking()]])
    return reply(*opening, *blocks, stop_reason=stop)


def _problems(steps: list[Step]) -> list[object]:
    return [answer for _, answer in steps if str(answer).startswith("Problems:")]


def _mixed(draw: Draw, size: int, *, give_up: bool = False, stream: bool = False) -> Scenario:
    sheets = [sheet(draw, items) for items in (2, 3, 4)]
    problems = [complaints(draw, 1), complaints(draw, 30)][: 1 if give_up else 2]
    rounds = [_round(draw, sheets, problems) for _ in range(size)]
    question, stop = a_question(draw), draw.choice(STOPS)
    script = [_dressed(draw, [call for call, _ in steps], "tool_use") for steps in rounds]
    script.append(_dressed(draw, [text(question)], stop))

    found = [_problems(steps) for steps in rounds]
    repeats = [n + 1 for n in range(1, size) if give_up and found[n] and found[n] == found[n - 1]]
    calls = min(CAP, size + 1, *repeats)
    played = [step for steps in rounds[:calls] for step in steps]
    good = [Worksheet.model_validate(call["input"]) for call, answer in played if answer == "ok"]
    ending = Question(question) if calls > size and stop == "end_turn" else Failed()
    replies, total = billed(draw, script[:calls])

    answers = [answer for steps in rounds for _, answer in steps if answer is not None]
    tools = draw.sample([answering(*answers, "ok"), find_picture], 2)
    earlier = earlier_talk(draw, turns=size * 2) if size % 2 and not give_up else []
    return Scenario(
        play=teacher_asks(
            draw, part="all", give_up=give_up, stream=stream, tools=tools, earlier=earlier
        ),
        replies=[*replies, *script[calls:]],
        calls=calls,
        expect=Report(Accepted(good[-1]) if good else ending, total),
        facts=[each_call_runs_once, *(ON_A_STREAM if stream else ())],
        compare="prefix" if calls < min(CAP, size + 1) else "equal",
        diagnoses=GIVING_UP if give_up else DIAGNOSES,
        together_with="A" if give_up and stream else "",
    )


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever the model does, the outcome and the usage follow the rules of tasks 1 to 7."""
    return _mixed(draw, size)


def generated_with_give_up(draw: Draw, size: int) -> Scenario:
    """With `give_up`, a run ends at the first repeat, and otherwise follows the core's rules."""
    return _mixed(draw, size, give_up=True)


def generated_on_a_stream(draw: Draw, size: int, give_up: bool = False) -> Scenario:
    """With `show`, each tool call is shown as it ends, and every other rule still holds."""
    return _mixed(draw, size, give_up=give_up, stream=True)
