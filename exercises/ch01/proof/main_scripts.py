"""The scenarios of chapter 1's Track B. Each docstring is the rule that its scenario tests."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from looplab.given.chats import PROMPT, NoAnswer
from looplab.proof import Diagnosis, Draw, Finding, Run, Scenario, Stage, one_line
from looplab.scripted import reply, say, text, thinking, words_in

from .diagnoses import DIAGNOSES, adding
from .plays import Chat, Json
from .talks import AWKWARD, earlier_talk, exchange, times_table
from .terminal import Keyboard, Screen
from .track_scripts import expect_aside, tear


def through_main(draw: Draw, source: str, *, events: bool = False) -> Scenario:
    (first, one), (second, two) = exchange(draw), exchange(draw)
    return _at_the_command_line(source, [f"{first} ", "", second], [one, two], events=events)


def _at_the_command_line(
    source: str,
    lines: Sequence[str],
    answers: Sequence[str],
    *,
    events: bool = False,
    ending: str = "\n",
    earlier: Sequence[Json] = (),
) -> Scenario:
    """`lines` come from the source, and `ending` follows the last. A blank one has no answer."""
    argv = [*(lines if source == "arguments" else []), *["--print"] * events]
    typed = "Not this.\n" if source == "arguments" else "\n".join(lines) + ending * bool(lines)
    prompt, left = PROMPT if source == "terminal" else "", iter(answers)
    screen = (
        "".join(prompt + (f"{next(left)}\n" if line.strip() else "") for line in lines) + prompt
    )
    printed = [{"type": kind, "text": each} for each in answers for kind in ("text", "result")]

    def play(stage: Stage) -> object:
        chat, keyboard = Chat(stage), Keyboard(stage, typed, terminal=source != "pipe")
        if earlier:
            chat.begin_with(earlier)
        if not stage.by_hand:
            return [chat.say(each) for each in lines]
        written = chat.screen_after(argv, keyboard).getvalue()
        chat.expect_saved()
        if source == "arguments" and keyboard.tell():
            stage.stop("reads-input-too", "There are messages in `argv`, so leave `stdin` alone.")
        if events:
            return {"stdout": _events(stage, written)}
        if prompt and not all(before.endswith(prompt) for before, _ in keyboard._seen):
            stage.stop("no-prompt", f"Your code reads a line before it has written {PROMPT!r}.")
        # It does no harm to end the last line of the screen once more.
        return {"stdout": screen if written in (f"{screen}\n", screen) else written}

    return Scenario(
        play=play,
        replies=[reply(text(answer)) for answer in answers],
        expect={"stdout": printed if events else screen},
        compare="prefix",
        diagnoses=[stops_reading(lines), *DIAGNOSES],
    )


def stops_reading(lines: Sequence[str]) -> Diagnosis:
    said = [line for line in lines if line.strip()]

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        sent = [
            words_in(call.request["messages"][-1]["content"])
            for call in run.calls
            if call.request["messages"]
        ]
        if finding.cause not in ("too-few-calls", "no-call") or sent != said[: len(sent)]:
            return None
        return adding(
            finding,
            f"It took no turn for {said[len(sent)]!r}. Only the end of the input ends the chat.",
        )

    return diagnose


def _events(stage: Stage, written: str) -> list[dict[str, str]]:
    """The events that `--print` wrote, with each run of text pieces joined."""
    events = []
    for line in written.removesuffix("\n").split("\n") if written else []:
        try:
            events.append(event := json.loads(line))
            fits = event.keys() == {"type", "text"} and isinstance(event["text"], str)
        except (ValueError, AttributeError):
            fits = False
        if not fits:
            message = 'With --print, every line is {"type": ..., "text": ...} in JSON. This is not:'
            stage.stop("not-events", f"{message}\n    {one_line(repr(line), 90)}")
    if not written.endswith("\n") and events:
        stage.stop("not-events", "With --print, every line ends with a newline, even the last.")
    runs = groupby(events, key=lambda event: event["type"])
    return [{"type": kind, "text": "".join(each["text"] for each in run)} for kind, run in runs]


def messages_as_arguments(draw: Draw) -> Scenario:
    """Each argument is one turn, whose reply is shown as it arrives. `stdin` is left alone."""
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


def odd_lines(draw: Draw, source: str = "pipe", events: bool = False) -> Scenario:
    """Each message is a turn, as given, even an unended last line. A newline follows each reply."""
    question, answer = exchange(draw)
    odd = "  # Café\u2028日本語\x0c\t" + "\nAnd a second line.\n" * (source == "arguments")
    lines = [odd, " \t", *["quit", "exit"] * (source == "terminal"), question, question]
    answers = [f"{AWKWARD}\n", *["I am still here."] * 2 * (source == "terminal"), "Hmm ", answer]
    earlier, end = earlier_talk(draw, turns=1), "\n" * (source == "terminal")
    return _at_the_command_line(source, lines, answers, events=events, ending=end, earlier=earlier)


def a_long_pipe(draw: Draw, events: bool = False) -> Scenario:
    """Take a turn for every line, however many and however long. `--print` holds for a pipe too."""
    exchanges = [exchange(draw) for _ in range(11)]
    exchanges.append((times_table(draw, rows=500).replace("\n", "; "), "That is all correct."))
    return _at_the_command_line("pipe", *zip(*exchanges, strict=True), events=events)


def no_messages(draw: Draw, source: str = "terminal") -> Scenario:
    """Blank messages make no call and write nothing. Blank arguments are still arguments."""
    return _at_the_command_line(source, [""] * (source == "arguments"), [])


def a_silent_reply_in_main(draw: Draw, events: bool = False) -> Scenario:
    """A reply with no text is still a reply. The newline, or the `result` event, follows it."""
    question, answer = exchange(draw)
    printed = [("result", ""), ("text", answer), ("result", answer)]
    ending = [{"type": kind, "text": each} for kind, each in printed] if events else f"\n{answer}\n"

    def play(stage: Stage) -> object:
        chat, argv = Chat(stage), [question, "Go on.", *["--print"] * events]
        if not stage.by_hand:
            return chat.say(question)
        screen = stage.attempt(
            lambda: chat.screen_after(argv, Keyboard(stage, "", False)), NoAnswer
        )
        if not isinstance(screen, Screen):  # `main` may be careful.
            chat.say("Go on.")
            return ending
        written = screen.getvalue()
        return _events(stage, written) if events else written.replace("\n\n", "\n")

    why = 'The first reply has no text, so `turn` returns "". End it as any other, and go on.'
    return Scenario(
        play=play,
        replies=[reply(thinking()), reply(text(answer))],
        expect=ending,
        compare="prefix",
        align=lambda run: replace(run, steps=list(run.calls[:1])),  # It may be saved, or not.
        advice={"wrong-result": why, "too-few-calls": why},
    )


def main_around_a_crash(draw: Draw) -> Scenario:
    """`main` and a careful `turn` share one conversation, before a crash and after it."""
    exchanges, torn = [exchange(draw) for _ in range(3)], b'{"role": "us'
    first, second, third = (question for question, _ in exchanges)

    def play(stage: Stage) -> object:
        chat = Chat(stage, careful=True)
        if not stage.by_hand:
            return [chat.say(each) for each in (first, second, third)]
        before = chat.run_main([first], "", terminal=False)
        tear(chat, torn)
        between = chat.say(second)
        after = chat.run_main([], f"{third}\n", terminal=False)
        expect_aside(chat, torn)
        return [before.rstrip("\n"), between, after.rstrip("\n")]

    return Scenario(
        play=play,
        replies=[say(answer) for _, answer in exchanges],
        expect=[answer for _, answer in exchanges],
        compare="prefix",
        together_with="A",
    )
