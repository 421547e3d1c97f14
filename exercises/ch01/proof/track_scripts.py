"""The scenarios of chapter 1's Track A. Each docstring is the rule that its scenario tests."""

import json

from looplab.proof import Draw, Finding, Run, Scenario, Stage, contrast, plain
from looplab.scripted import (
    HttpError,
    Reply,
    cut,
    error_event,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    words_in,
)

from .diagnoses import DIAGNOSES, adding, each_piece_at_once
from .plays import Chat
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
from .terminal import text_events

OLDER = b"from an earlier crash"


def tear(chat: Chat, torn: bytes) -> None:
    """Leave what a process would that was killed while it wrote."""
    with chat.file.open("ab") as file:
        file.write(torn)


def expect_aside(chat: Chat, *parts: bytes) -> None:
    """The `.torn` file must hold these, in order. A newline between them does no harm."""
    aside = chat.torn_file.read_bytes() if chat.torn_file.exists() else b""
    wanted, found = b"".join(parts), aside.replace(b"\n", b"")
    if not chat.stage.by_hand or found == wanted:
        return
    if not parts:
        message = "The file had no torn line, but your code moved something to the `.torn` file."
    elif strays := [each for each in chat.file.parent.glob("*.torn") if each != chat.torn_file]:
        message = f"The torn line must go to `{chat.torn_file.name}`, not `{strays[0].name}`."
    elif len(parts) > 1 and found == parts[-1]:
        message = "The `.torn` file must keep an earlier crash's bytes. Append to it."
    else:
        message = (
            f"`{chat.torn_file.name}` must get the torn line, byte for byte, at its end, once."
        )
    held = contrast(wanted.decode("latin-1"), found.decode("latin-1"), "What it holds")
    chat.stage.stop("torn-lost", f"{message}\n{held}")


def reads_the_torn_line(run: Run, finding: Finding) -> Finding | None:
    if finding.cause == "crash" and "UnicodeDecodeError" in finding.message:
        advice = (
            "The torn line ends in half a character. Cut it off, in bytes, before you read text."
        )
        return adding(finding, advice)
    if finding.cause == "crash" and "JSONDecodeError" in finding.message:
        return adding(finding, "The file had a torn line. All of it must go before you write.")
    return None


def misjudges_an_answer(run: Run, finding: Finding) -> Finding | None:
    results = run.result if isinstance(run.result, list) else [run.result]
    for number, call in enumerate(run.calls):
        if not call.reply or finding.cause not in ("wrong-result", "not-saved"):
            return None
        raised = results[number : number + 1] == [plain(NO_ANSWER)]
        stop, words = call.reply["stop_reason"], words_in(call.reply["content"])
        if not call.fault and words and (raised or (run.stopped and call is run.calls[-1])):
            advice = (
                f"A reply that has text and stops with {stop!r} is an answer. Only None is a cut."
            )
            return adding(finding, advice) if stop != "end_turn" else None
        if run.result and not raised and (call.fault == "cut" or not words):
            what = "The stream was cut" if call.fault else "The reply has no text"
            return adding(finding, f"{what}, so your code must raise NoAnswer.")
    return None


CAREFUL = (reads_the_torn_line, misjudges_an_answer, *DIAGNOSES)


def a_torn_last_line(draw: Draw, earlier: int = 2) -> Scenario:
    """With `careful`, what follows the last newline moves to the end of the `.torn` file."""
    whole = earlier_talk(draw, turns=1)[:earlier]
    torn = f'{{"role": "user", "content": "Is {draw.word()} written 日'.encode()[:-1]
    answers = ["I am not sure. Please ask me again.", "You are welcome."]

    def play(stage: Stage) -> object:
        chat = Chat(stage, careful=True)
        chat.begin_with(whole, torn)
        chat.torn_file.write_bytes(OLDER)
        said = [chat.say("Where were we?"), chat.say("Thank you.")]
        chat.expect_saved()
        expect_aside(chat, OLDER, torn)
        return said

    return Scenario(play=play, replies=list(map(say, answers)), expect=answers, diagnoses=CAREFUL)


def an_empty_file(draw: Draw) -> Scenario:
    """With `careful`, a file that is empty is a new conversation, with no torn line."""
    question, answer = exchange(draw)
    play = user_says(question, saved=True, careful=True, earlier=[])
    return Scenario(play=play, replies=[say(answer)], expect=answer, diagnoses=CAREFUL)


def crash_after_crash(draw: Draw) -> Scenario:
    """With `careful`, every turn first moves whatever bytes follow the last newline."""
    question, answer = exchange(draw)
    unfinished = json.dumps({"role": "user", "content": question}).encode()
    long = json.dumps({"role": "assistant", "content": times_table(draw, rows=4000)}).encode()[:-9]
    tears = [b"", unfinished, unfinished, long, b" ", b"{\r "]

    def play(stage: Stage) -> object:
        chat, said = Chat(stage, careful=True), []
        chat.file = stage.folder / "notes.txt"
        chat.begin_with([{"role": role, "content": AWKWARD} for role in ("user", "assistant")])
        for number, torn in enumerate(tears, 1):
            tear(chat, torn)
            said.append(chat.say(question))
            expect_aside(chat, *filter(None, tears[:number]))
            chat.expect_saved()
        return said

    def keeps_the_tail(run: Run, finding: Finding) -> Finding | None:
        if finding.call != 2 or "repeats" not in finding.message:
            return None
        advice = "The file ended in whole JSON with no newline. That is a torn line too: move it."
        return adding(finding, advice)

    failures = [HttpError(status) for status in (529, 400, 429, 500)]
    return Scenario(
        play=play,
        replies=[say(answer), *failures, say(answer)],
        expect=[answer, *[FAILED for _ in failures], answer],
        diagnoses=[keeps_the_tail, *CAREFUL],
    )


def shows_nothing_else(run: Run) -> Finding | None:
    arrived = "".join(piece for call in run.calls for _, piece in text_events(call))
    shown = "".join(str(each.value) for each in run.shown)
    if arrived.startswith(shown):
        return None
    what = "`show` gets the reply's text and nothing else, even with NoAnswer. What is shown"
    return Finding("wrong-shown", contrast(arrived, shown, what))


def no_answer(draw: Draw, broken: Reply) -> Scenario:
    return Scenario(
        play=user_says(exchange(draw)[0], shown=True, saved=True, careful=True),
        replies=[broken],
        expect=NO_ANSWER,
        facts=[shows_nothing_else],
        compare="prefix",
        diagnoses=CAREFUL,
    )


def a_cut_stream(draw: Draw, after: int | None = None) -> Scenario:
    """With `careful`, a stream that ends with no stop_reason is not saved, and raises NoAnswer."""
    return no_answer(draw, cut(reply(text("I will work that out for you.")), after=after))


def an_empty_reply(
    draw: Draw, thinks: bool = False, blocks: int = 0, stop: str = "end_turn"
) -> Scenario:
    """With `careful`, a reply that has no text is not saved, and raises NoAnswer."""
    thoughts = [thinking("There is nothing to say.")] * thinks
    return no_answer(draw, reply(*thoughts, *[text("")] * blocks, stop_reason=stop))


def careful_changes_nothing_else(draw: Draw) -> Scenario:
    """With `careful`, the core's rules hold. Any reply with text and a stop_reason is an answer."""
    question, answer = exchange(draw)
    question, strange = f" {question}\n", {"type": "container_upload", "file_id": "f1"}
    blocks = thinking(), redacted_thinking(), text(" Well. "), strange, text(f"{answer}\n")
    replies = [
        reply(text(answer), thinking("There is more to say."), stop_reason="max_tokens"),
        reply(*blocks, stop_reason="stop_sequence"),
        say("0", stop_reason="model_context_window_exceeded"),
    ]
    return Scenario(
        play=user_says(*[question] * 5, " ", shown=True, saved=True, early=True, careful=True),
        replies=[*replies, error_event(say(answer)), timed_out(answer)],
        expect=[answer, f" Well. {answer}\n", "0", FAILED, FAILED, None],
        facts=[each_piece_at_once],
        diagnoses=CAREFUL,
    )


def generated_with_care(draw: Draw, size: int) -> Scenario:
    """With `careful`, a conversation goes on after any mix of crashes, cuts and empty replies."""
    turns = [(*exchange(draw), draw.choice([b"", b'{"ro'])) for _ in range(size)]
    lines: list[tuple[Reply | HttpError, object]] = []
    for number, (_, answer, _) in enumerate(turns):
        faults = [(cut(say(answer)), NO_ANSWER), (reply(thinking()), NO_ANSWER)]
        lines.append((say(answer), answer) if number % 2 else draw.choice(faults))

    def play(stage: Stage) -> object:
        chat, said = Chat(stage, careful=True), []
        chat.begin_with(earlier)
        for question, _, torn in turns:
            tear(chat, torn)
            said.append(chat.say(question))
            chat.expect_saved()
        expect_aside(chat, *(torn for *_, torn in turns if torn))
        return said

    earlier = earlier_talk(draw, turns=size * 5)
    return Scenario(
        play=play,
        replies=[line for line, _ in lines],
        expect=[answer for _, answer in lines],
        compare="prefix",
        diagnoses=CAREFUL,
    )
