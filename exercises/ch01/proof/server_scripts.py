"""What real servers do beyond chapter 1's contract. Missing one brings only a note."""

from looplab.given.chats import PROMPT
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import Reply, cut, reply, say, text, thinking, web_search

from .plays import Chat
from .talks import NO_ANSWER, exchange
from .terminal import Keyboard

READ = 'See "What real servers do" in the lesson.'
BLANK = (
    "A real reply can hold text that is only white space, alone or among other blocks. The API "
    "refuses to take that back, and your chat did not get past it."
)


def _then_another_turn(draw: Draw, first: Reply, note: str) -> Scenario:
    """However the first turn ends, the second must send what the twin's does."""
    question, answer = exchange(draw)

    def play(stage: Stage) -> object:
        chat = Chat(stage)
        chat.say(question)
        return chat.say("Please try again.")

    replies = [first, say(answer)]
    return Scenario(play=play, replies=replies, expect=answer, beyond_contract=f"{note} {READ}")


def a_blank_reply(draw: Draw) -> Scenario:
    """A reply whose text is only white space is not saved."""
    return _then_another_turn(draw, reply(thinking(), text("\n\n")), BLANK)


def a_blank_block_in_a_reply(draw: Draw) -> Scenario:
    """A blank text block is left out of the reply that is saved. Any other is saved whole."""
    *_, cited = web_search("otters", "Let me think about that.")
    note = (
        "A real reply can hold a block that is only white space, beside one with `citations`. "
        "Your code kept the blank block, which the API refuses, or lost the citations."
    )
    return _then_another_turn(draw, reply(text(" \n"), cited), note)


def a_reply_at_its_limit(draw: Draw) -> Scenario:
    """A reply that has text and stops with `max_tokens` is saved like any other."""
    note = (
        "A real reply can have text and stop with `max_tokens`. The user has read that text, but "
        "your code did not save it."
    )
    return _then_another_turn(draw, say("There are three steps.", stop_reason="max_tokens"), note)


def half_a_refusal(draw: Draw) -> Scenario:
    """What a reply had said before it was stopped as a refusal is not saved."""
    note = (
        "A real server can break off a reply with the stop_reason `refusal`. Your code kept the "
        "fragment as if it were an answer."
    )
    return _then_another_turn(draw, say("To work that out, first", stop_reason="refusal"), note)


def a_screen_that_breaks(draw: Draw) -> Scenario:
    """An exception that `show` raises reaches the caller of `turn`."""
    question, answer = exchange(draw)

    def broken_screen(piece: str) -> None:
        raise BrokenPipeError("The reader has gone.")

    def play(stage: Stage) -> object:
        chat = Chat(stage)
        chat.show = broken_screen
        return stage.attempt(lambda: chat.say(question), BrokenPipeError)

    return Scenario(
        play=play,
        replies=[say(answer)],
        expect=Stage.raised(BrokenPipeError),
        beyond_contract=(
            "`show` can raise, as when the program that reads your output has ended. Your code "
            f"hides that error from its caller. Let it rise. {READ}"
        ),
    )


def a_stream_with_no_events(draw: Draw) -> Scenario:
    """With `careful`, a stream that ends before its first event raises NoAnswer."""
    question, answer = exchange(draw)
    return Scenario(
        play=lambda stage: stage.attempt(
            lambda: Chat(stage, careful=True).say(question), *[AssertionError] * (not stage.by_hand)
        ),
        replies=[cut(say(answer), after=0)],
        expect=NO_ANSWER,
        compare="prefix",
        beyond_contract=(
            "A real stream can end before its first event. The SDK then raises a bare "
            f"AssertionError, and your careful turn did not raise NoAnswer. {READ}"
        ),
    )


def a_prompt_that_shows(draw: Draw) -> Scenario:
    """The prompt, or the `result` event, is flushed before the next read."""
    question, answer = exchange(draw)

    def play(stage: Stage) -> object:
        chat = Chat(stage)
        if not stage.by_hand:
            return chat.say(question)
        typist, program = Keyboard(stage, "", True), Keyboard(stage, f"{question}\n", False)
        chat.screen_after([], typist)
        chat.screen_after(["--print"], program)
        return [visible for _, visible in typist._seen[:1]] == [PROMPT] and all(
            written == visible for written, visible in program._seen
        )

    return Scenario(
        play=play,
        replies=[say(answer)],
        expect=True,
        compare="prefix",
        beyond_contract=(
            "What is not flushed waits in a buffer, unseen. Your code did not flush its prompt, "
            'or the `result` event of `--print`, before it read. See "Track B" in the lesson.'
        ),
    )
