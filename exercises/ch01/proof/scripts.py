"""The scenarios of chapter 1's core. Each docstring is the rule that its scenario tests."""

from dataclasses import replace

from anthropic import APIError

from looplab.given.chats import PROMPT, NoAnswer
from looplab.proof import Draw, Finding, Run, Scenario, Sent, Stage, shown_in_time
from looplab.scripted import (
    HttpError,
    Reply,
    cut,
    error_event,
    interrupted,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
)

# An instructor's tests may import any of these from here, so some are here for them alone.
from .diagnoses import DIAGNOSES, adding, diagnosed, each_piece_at_once
from .main_scripts import (
    messages_as_arguments,
    messages_at_a_prompt,
    messages_from_a_pipe,
    printed_events,
    through_main,
)
from .plays import Chat
from .sources import line_without_encoding, stop_at
from .talks import (
    AWKWARD,
    FAILED,
    NO_ANSWER,
    earlier_talk,
    exchange,
    timed_out,
    times_table,
    user_says,
)
from .track_scripts import a_cut_stream, a_torn_last_line, an_empty_reply, no_answer

AS_IT_ARRIVES = (shown_in_time, each_piece_at_once)


def one_question(draw: Draw) -> Scenario:
    """Send the user's text, and return all of the reply's text blocks, joined."""
    question, answer = exchange(draw)
    return diagnosed(
        play=user_says(question),
        replies=[reply(thinking("A short answer will do."), text("Let me see. "), text(answer))],
        expect=f"Let me see. {answer}",
    )


def a_long_question(draw: Draw) -> Scenario:
    """The user's text is sent exactly as it was given, and the reply's comes back as it is."""
    table, again = times_table(draw, rows=700), " I checked it. "
    blocks = [f"\nHere is a clean copy:\n{table}", again, again]
    return diagnosed(
        play=user_says(f"  Please  check this:\r\n{table}{AWKWARD}\n"),
        replies=[reply(text(blocks[0]), redacted_thinking(), *map(text, blocks[1:]))],
        expect="".join(blocks),
    )


def a_short_message(draw: Draw, said: str = "0") -> Scenario:
    """Any text that is not blank is a message for the model. None is a command."""
    answer = f"You wrote {said}. What shall I do with it?"
    return diagnosed(play=user_says(said), replies=[reply(text(answer))], expect=answer)


def a_reply_with_no_text(draw: Draw) -> Scenario:
    """A reply with no text block has the text "". Text that is only white space is kept."""
    question, _ = exchange(draw)

    def play(stage: Stage) -> object:
        answers = []
        for number, wanted in enumerate(texts):
            chat = Chat(stage)
            chat.file = stage.folder / f"chat{number}.jsonl"
            answer = chat.say(question)
            answers.append(wanted if answer == NO_ANSWER else answer)  # It may always be careful.
            stage.restart()
        return answers

    texts = ["", " \n"]
    replies = [reply(thinking("Hmm.")), reply(text(texts[1]))]
    return diagnosed(play=play, replies=replies, expect=texts)


def blank_input(draw: Draw) -> Scenario:
    """Text that is empty or only white space makes no call, saves nothing, and returns None."""
    question, answer = exchange(draw)
    return diagnosed(
        play=user_says("", " \t\n", "\r\n\u3000\xa0", question),
        replies=[say(answer)],
        expect=[None, None, None, answer],
    )


def a_reply_in_pieces(draw: Draw) -> Scenario:
    """Pass each piece of the reply's text to `show` as it arrives, and nothing else."""
    question, answer = exchange(draw)
    return diagnosed(
        play=user_says(question, shown=True),
        replies=[say(answer)],
        expect=answer,
        facts=AS_IT_ARRIVES,
    )


def pieces_of_every_kind(draw: Draw) -> Scenario:
    """Show every piece at once and unchanged, even if it is a space or the same as the last."""
    # A text of four characters arrives as four pieces.
    blocks = ["Hmm ", "...\n", times_table(draw, rows=300) + AWKWARD, "\n 0."]
    return diagnosed(
        play=user_says(" ", "Say a times table.", shown=True),
        replies=[reply(text(blocks[0]), thinking("I need a moment."), *map(text, blocks[1:]))],
        expect=[None, "".join(blocks)],
        facts=AS_IT_ARRIVES,
    )


def remembers_a_name(draw: Draw) -> Scenario:
    """Each turn sends the whole conversation, which it reads from the file."""
    name = draw.word().capitalize()
    answers = [f"{name} is a fine name for a cat.", f"Your cat is called {name}."]
    return diagnosed(
        play=user_says(
            f"My cat is called {name}.", "What is my cat called?", shown=True, saved=True
        ),
        replies=[say(answer) for answer in answers],
        expect=answers,
    )


def two_files(draw: Draw) -> Scenario:
    """A conversation is its file. A request holds what is in that file now, and nothing else."""
    exchanges = [exchange(draw) for _ in range(3)]

    def play(stage: Stage) -> object:
        one, other = Chat(stage), Chat(stage)
        other.file = stage.folder / "other chat.txt"
        said = [one.say(exchanges[0][0]), other.say(exchanges[1][0])]
        other.expect_saved()
        one.begin_with([])  # Another program has emptied the file.
        return [*said, one.say(exchanges[2][0])]

    def remembers(run: Run, finding: Finding) -> Finding | None:
        if finding.call != 3 or len(run.calls) < 3 or len(run.calls[2].request["messages"]) < 3:
            return None
        message = (
            "Another program emptied the file before this turn, but your request still holds old "
            "messages. Read the file on every turn, and keep no copy in a global or a cache."
        )
        return replace(finding, message=message)

    answers = [answer for _, answer in exchanges]
    return Scenario(
        play=play,
        replies=list(map(say, answers)),
        expect=answers,
        diagnoses=[remembers, *DIAGNOSES],
    )


def a_long_conversation(draw: Draw) -> Scenario:
    """A request holds every message in the file, however many there are and however long."""
    earlier = earlier_talk(draw, turns=260)
    earlier[1] = {"role": "assistant", "content": times_table(draw, rows=6000)}
    table = times_table(draw, rows=600)
    return diagnosed(
        play=user_says(f"Copy this:\n{table}", saved=True, earlier=earlier),
        replies=[say(table)],
        expect=table,
    )


def blocks_of_every_kind(draw: Draw) -> Scenario:
    """Save and send back every block of every reply, even one that is empty or new to you."""
    question, answer = exchange(draw)
    first = reply(thinking(), redacted_thinking(), text("Well. "), thinking("Yes."), text(answer))
    unusual = reply(thinking("Again."), {"type": "container_upload", "file_id": "f1"}, text(answer))
    twice = reply(text(answer), text(answer))
    return diagnosed(
        play=user_says(*[question] * 4, saved=True, restart=False),
        replies=[first, unusual, twice, twice],
        expect=[f"Well. {answer}", answer, *[answer * 2] * 2],
    )


def awkward_text(draw: Draw) -> Scenario:
    """Quotes, newlines, spaces and every script come back from the file exactly as they went in."""
    earlier = [{"role": role, "content": AWKWARD + draw.word()} for role in ("user", "assistant")]
    question, answers = AWKWARD + draw.word(), [AWKWARD + word for word in draw.words(2)]

    def play(stage: Stage) -> object:
        said = user_says(question, "Again?", earlier=earlier, saved=True)(stage)
        if stage.by_hand and (line := line_without_encoding(stage)):
            message = (
                'Your code opens the file without `encoding="utf-8"`. The default differs from '
                "one machine to the next. On Windows, for one, 日本語 would come back garbled."
            )
            stop_at(stage, "no-encoding", message, line)
        return said

    def splits_lines(run: Run, finding: Finding) -> Finding | None:
        if finding.cause != "crash" or "Unterminated string" not in finding.message:
            return None
        advice = "A line ends at \\n only. `splitlines()` also splits at other characters."
        return adding(finding, advice, "split-lines")

    return Scenario(
        play=play,
        replies=[say(answer) for answer in answers],
        expect=answers,
        diagnoses=[splits_lines, *DIAGNOSES],
    )


def a_failed_call(draw: Draw) -> Scenario:
    """The user's message is saved before the call. An API error rises, and the message stays."""
    question, answer = exchange(draw)
    return diagnosed(
        play=user_says(question, "Are you there?", saved=True, early=True),
        replies=[HttpError(529), say(f"I am now. {answer}")],
        expect=[FAILED, f"I am now. {answer}"],
        sent=[Sent([question]), Sent([question, "Are you there?"])],
    )


def failure_after_failure(draw: Draw) -> Scenario:
    """Every API error rises, whatever its status. Every message stays, even one said before."""
    question, answer = exchange(draw)
    failures: list[Reply | HttpError] = [*map(HttpError, [400, 401, 429, 500]), timed_out(answer)]
    said = [question] * (len(failures) + 1)
    return diagnosed(
        play=user_says(*said, "Thank you.", saved=True, early=True, earlier=earlier_talk(draw, 1)),
        replies=[*failures, say(answer), say("You are welcome.")],
        expect=[*[FAILED] * len(failures), answer, "You are welcome."],
    )


def an_error_in_mid_stream(draw: Draw) -> Scenario:
    """A reply is saved only once it is complete. An API error rises, and is not shown."""
    question, answer = exchange(draw)
    return diagnosed(
        play=user_says(question, "Go on.", shown=True, saved=True, early=True),
        replies=[error_event(say(answer)), say(answer)],
        expect=[FAILED, answer],
    )


def broken_off(draw: Draw, by: str = "Ctrl-C", careful: bool = False) -> Scenario:
    """Whatever breaks off a reply rises to the caller. The question stays, and no half answer."""
    question, answer = exchange(draw)
    error = KeyboardInterrupt() if by == "Ctrl-C" else ConnectionResetError("The network dropped.")

    def play(stage: Stage) -> object:
        chat = Chat(stage, careful=careful)
        ending = stage.attempt(lambda: chat.say(question), type(error))
        chat.expect_saved()
        return "It rises." if ending in (FAILED, Stage.raised(type(error))) else ending

    return Scenario(
        play=play,
        replies=[interrupted(say(answer), error)],
        expect="It rises.",
        advice={"wrong-result": f"The reply was broken off by {by}. Let that exception rise."},
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However a conversation goes, every turn follows the rules of tasks 1 to 4."""
    exchanges = [exchange(draw), (AWKWARD, AWKWARD), ("Go on.", times_table(draw, rows=50))]
    said: list[str] = []
    replies: list[Reply | HttpError] = []
    answers: list[object] = []
    for left in reversed(range(size)):
        question, answer = draw.choice(exchanges)
        opening = draw.choice([[], [thinking()], [redacted_thinking(), thinking("I know this.")]])
        whole = reply(*opening, text(answer))
        failures: list[Reply | HttpError] = [
            HttpError(draw.choice([403, 413, 503])),
            error_event(whole, after=draw.randint(1, 6)),
        ]
        fails = left and draw.random() < 0.4
        replies.append(draw.choice(failures) if fails else whole)
        blank = draw.choice([[], [], [" "]])
        said += [question, *blank]
        answers += [FAILED if fails else answer, *[None for _ in blank]]
    earlier, restart = earlier_talk(draw, turns=(size - 1) * 3), size % 2 == 0
    return diagnosed(
        play=user_says(
            *said, "\n", shown=True, saved=True, early=True, earlier=earlier, restart=restart
        ),
        replies=replies,
        expect=[*answers, None],
        facts=[each_piece_at_once],
    )
