"""What is said in the scenarios of chapter 1, and the usual way to play it."""

from collections.abc import Callable, Sequence

import httpx2
from anthropic import APIError

from looplab.given.chats import NoAnswer
from looplab.proof import Draw, Stage
from looplab.scripted import Reply, interrupted, say

from .plays import Chat, Json

AWKWARD = ' "Quoted",\n\ton two lines \\ naïve 日本語 مرحبا \U0001f9a6 \u2028 \x85 e\u0301nd. '
FAILED, NO_ANSWER = Stage.raised(APIError), Stage.raised(NoAnswer)


def exchange(draw: Draw) -> tuple[str, str]:
    """A question and its answer."""
    a, b, word = draw.randint(11, 99), draw.randint(3, 9), draw.word()
    return draw.choice(
        [
            (f"What is {a} times {b}?", f"{a} times {b} is {a * b}."),
            (f"How many days are there in {a} weeks?", f"There are {a * 7} days in {a} weeks."),
            (f"How do you spell {word}?", f"You spell it {'-'.join(word)}."),
        ]
    )


def timed_out(answer: str) -> Reply:
    """A call that fails with an API error which has no status: the connection is what failed."""
    return interrupted(say(answer), httpx2.ReadTimeout("Nothing more came."))


def earlier_talk(draw: Draw, turns: int) -> list[Json]:
    """The messages of a conversation that went before."""
    pairs = (zip(("user", "assistant"), exchange(draw), strict=True) for _ in range(turns))
    return [{"role": role, "content": words} for pair in pairs for role, words in pair]


def times_table(draw: Draw, rows: int) -> str:
    """A long text, of about 20 characters a row."""
    number = draw.randint(3, 9)
    return "".join(f"{row} times {number} is {row * number}\n" for row in range(1, rows + 1))


def user_says(
    *texts: str,
    shown: bool = False,
    saved: bool = False,
    early: bool = False,
    careful: bool = False,
    earlier: Sequence[Json] | None = None,
    restart: bool = True,
) -> Callable[[Stage], object]:
    """Play a turn for each text, each in a new process, and give back the answers."""

    def play(stage: Stage) -> object:
        chat, answers = Chat(stage, shown=shown, careful=careful), []
        if earlier is not None:
            chat.begin_with(earlier)
        if early:
            chat.check_file()
        for each in texts:
            answers.append(chat.say(each))
            if saved:
                chat.expect_saved()
            if restart:
                stage.restart()
        return answers[0] if len(answers) == 1 else answers

    return play
