"""The scenarios of chapter 1. Each docstring is the rule that its scenario tests."""

import json
from collections.abc import Callable
from itertools import groupby

from anthropic import APIError

from looplab.given.chats import PROMPT, NoAnswer
from looplab.proof import Draw, Scenario, Sent, Stage, shown_in_time
from looplab.scripted import HttpError, Reply, cut, error_event, reply, say, text, thinking

from .plays import Chat

AWKWARD = ' "Quoted",\n\ton two lines \\ naïve 日本語 مرحبا \U0001f9a6 \u2028 \x85 end. '
FAILED, NO_ANSWER = Stage.raised(APIError), Stage.raised(NoAnswer)


def user_says(
    *texts: str,
    shown: bool = False,
    saved: bool = False,
    early: bool = False,
    careful: bool = False,
) -> Callable[[Stage], object]:
    """Play a turn for each text, each in a new process, and give back the answers."""

    def play(stage: Stage) -> object:
        chat, answers = Chat(stage, shown=shown, careful=careful), []
        if early:
            chat.check_file()
        for each in texts:
            answers.append(chat.say(each))
            if saved:
                chat.expect_saved()
            stage.restart()
        return answers[0] if len(answers) == 1 else answers

    return play


def one_question(draw: Draw) -> Scenario:
    """Send the user's text, and return all of the reply's text blocks, joined."""
    first, second = draw.sentence(". "), draw.sentence()
    return Scenario(
        play=user_says(draw.sentence("?")),
        replies=[reply(thinking("A short answer will do."), text(first), text(second))],
        expect=first + second,
    )


def blank_input(draw: Draw) -> Scenario:
    """Text that is empty or only white space makes no call, saves nothing, and returns None."""
    question, answer = draw.sentence("?"), draw.sentence()
    return Scenario(
        play=user_says("", " \t\n", question),
        replies=[say(answer)],
        expect=[None, None, answer],
        advice=dict.fromkeys(["empty-message", "wrong-prompt"], "Blank input must make no call."),
    )


def a_reply_in_pieces(draw: Draw) -> Scenario:
    """Pass each piece of the reply's text to `show` as it arrives, and nothing else."""
    answer = f"{draw.sentence()} {draw.sentence()}"
    return Scenario(
        play=user_says(draw.sentence("?"), shown=True),
        replies=[say(answer)],
        expect=answer,
        facts=[shown_in_time],
    )


def remembers_a_name(draw: Draw) -> Scenario:
    """Each turn sends the whole conversation, which it reads from the file."""
    name = draw.word().capitalize()
    answers = [f"{name} is a fine name for a cat.", f"Your cat is called {name}."]
    return Scenario(
        play=user_says(
            f"My cat is called {name}.", "What is my cat called?", shown=True, saved=True
        ),
        replies=[say(answer) for answer in answers],
        expect=answers,
    )


def awkward_text(draw: Draw) -> Scenario:
    """Quotes, newlines, spaces and every script come back from the file exactly as they went in."""
    earlier = [{"role": role, "content": AWKWARD + draw.word()} for role in ("user", "assistant")]
    question, answers = AWKWARD + draw.word(), [AWKWARD + word for word in draw.words(2)]

    def play(stage: Stage) -> object:
        chat = Chat(stage)
        chat.begin_with(earlier)
        said = [chat.say(question), chat.say("Again?")]
        chat.expect_saved()
        return said

    return Scenario(
        play=play,
        replies=[say(answer) for answer in answers],
        expect=answers,
        advice={
            "crash": "A line ends at \\n only. `splitlines()` also splits at other characters."
        },
    )


def two_files(draw: Draw) -> Scenario:
    """A conversation is its file. Nothing from one path turns up in another's request."""
    first, second, answer = draw.sentence("?"), draw.sentence("?"), draw.sentence()

    def play(stage: Stage) -> object:
        one, other = Chat(stage), Chat(stage)
        other.file = stage.folder / "other.jsonl"
        return [one.say(first), other.say(second)]

    return Scenario(play=play, replies=[say(answer)] * 2, expect=[answer] * 2)


def a_failed_call(draw: Draw) -> Scenario:
    """The user's message is saved before the call. An API error rises, and the message stays."""
    question, answer = draw.sentence("?"), draw.sentence()
    return Scenario(
        play=user_says(question, "Are you there?", saved=True, early=True),
        replies=[HttpError(529), say(answer)],
        expect=[FAILED, answer],
        sent=[Sent([question]), Sent([question, "Are you there?"])],
    )


def an_error_in_mid_stream(draw: Draw) -> Scenario:
    """A reply is saved only once it is complete. An API error rises to the caller."""
    answer = draw.sentence()
    return Scenario(
        play=user_says(draw.sentence("?"), "Go on.", saved=True, early=True),
        replies=[error_event(say(draw.sentence())), say(answer)],
        expect=[FAILED, answer],
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However a conversation goes, every turn follows the rules of tasks 1 to 4."""
    answers = [draw.choice([FAILED, draw.sentence(), AWKWARD]) for _ in range(size - 1)]
    answers.append(draw.sentence())
    said = [draw.sentence(draw.choice(["?", AWKWARD])) for _ in answers]
    return Scenario(
        play=user_says(*said, " ", shown=True, saved=True, early=True),
        replies=[say(each) if isinstance(each, str) else HttpError(500) for each in answers],
        expect=[*answers, None],
    )


def a_torn_last_line(draw: Draw, earlier: int = 2) -> Scenario:
    """With `careful`, what follows the last newline moves to the end of the `.torn` file."""
    whole = [{"role": role, "content": draw.sentence()} for role in ("user", "assistant")[:earlier]]
    torn = f'{{"role": "user", "content": "{draw.word()} 日'.encode()[:-1]
    older, answer = b"from an earlier crash", draw.sentence()

    def play(stage: Stage) -> object:
        chat = Chat(stage, careful=True)
        chat.begin_with(whole, torn)
        chat.torn_file.write_bytes(older)
        said = [chat.say("Where were we?"), chat.say("Thank you.")]
        chat.expect_saved()
        aside = chat.torn_file.read_bytes() if chat.torn_file.exists() else b""
        if stage.by_hand and not (older in aside and aside.count(torn) == 1):
            lost = "an earlier crash's bytes" if torn in aside else "the torn line, byte for byte"
            stage.stop("torn-lost", f"The `.torn` file must keep {lost}. Append to it, once.")
        return said

    return Scenario(
        play=play,
        replies=[say(answer)] * 2,
        expect=[answer] * 2,
        advice={"crash": "The torn line ends in half a character, so look for it in bytes."},
    )


def no_answer(draw: Draw, broken: Reply) -> Scenario:
    question = draw.sentence("?")
    return Scenario(
        play=user_says(question, saved=True, careful=True),
        replies=[broken],
        expect=NO_ANSWER,
        compare="prefix",
    )


def a_cut_stream(draw: Draw) -> Scenario:
    """With `careful`, a stream that ends with no stop_reason is not saved, and raises NoAnswer."""
    return no_answer(draw, cut(say(draw.sentence())))


def an_empty_reply(draw: Draw, thinks: bool = False) -> Scenario:
    """With `careful`, a reply that has no text is not saved, and raises NoAnswer."""
    return no_answer(draw, reply(thinking("There is nothing to say.")) if thinks else reply())


def through_main(draw: Draw, source: str, *, events: bool = False) -> Scenario:
    said, answers = ([draw.sentence(end) for _ in range(2)] for end in ("? ", "."))
    argv = (said if source == "arguments" else []) + ["--print"] * events
    typed = "Not this.\n" if source == "arguments" else f"{said[0]}\n\n{said[1]}\n"
    prompt = PROMPT if source == "terminal" else ""
    screen = f"{prompt}{answers[0]}\n{prompt}{prompt}{answers[1]}\n{prompt}"
    lines = [{"type": kind, "text": answer} for answer in answers for kind in ("text", "result")]

    def play(stage: Stage) -> object:
        chat = Chat(stage)
        if not stage.by_hand:
            return [chat.say(each) for each in said]
        written = chat.run_main(argv, typed, terminal=source != "pipe")
        return {"stdout": _events(stage, written) if events else written.rstrip("\n")}

    return Scenario(
        play=play,
        replies=[say(answer) for answer in answers],
        expect={"stdout": lines if events else screen.rstrip("\n")},
        compare="prefix",
    )


def _events(stage: Stage, written: str) -> list[dict[str, str]]:
    """The events that `--print` wrote, with each run of text pieces joined."""
    try:
        runs = groupby(map(json.loads, written.splitlines()), key=lambda event: event["type"])
        return [{"type": kind, "text": "".join(each["text"] for each in run)} for kind, run in runs]
    except (ValueError, KeyError, TypeError):
        stage.stop("not-events", 'With --print, every line is {"type": ..., "text": ...} in JSON.')


def messages_as_arguments(draw: Draw) -> Scenario:
    """Each argument is one turn, and standard input is then left alone."""
    return through_main(draw, "arguments")


def messages_from_a_pipe(draw: Draw) -> Scenario:
    """Each piped line is one turn, less its newline. A blank one writes nothing."""
    return through_main(draw, "pipe")


def messages_at_a_prompt(draw: Draw) -> Scenario:
    """At a terminal, write PROMPT before every read, the last one included."""
    return through_main(draw, "terminal")


def printed_events(draw: Draw) -> Scenario:
    """With `--print`, write a `text` event for each piece, a `result` event, and nothing else."""
    return through_main(draw, "terminal", events=True)
