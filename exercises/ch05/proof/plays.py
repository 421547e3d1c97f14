"""How the scenarios of chapter 5 play one stream or a whole turn, and what they check."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from anthropic.types import Message

from looplab.given import MAX_TOKENS, MODEL, text_of, usage_of
from looplab.given.mailroom import SYSTEM, TOOLS
from looplab.given.streams import StreamCut
from looplab.proof import Draw, Finding, Run, Shown, Stage, count
from looplab.scripted import Call, normal_message, tool_use

from .watchers import Screen

Play = Callable[[Stage], object]
Events = Iterable[Any]

EARLY_STOPS = (
    "max_tokens",
    "refusal",
    "pause_turn",
    "stop_sequence",
    "model_context_window_exceeded",
)
TEAMS = ("accounts", "kitchen", "sales")


@dataclass(frozen=True)
class Slept:
    """Stands on the screen for a call of `sleep`, which takes no time here."""

    seconds: float


def flags_for(stage: Stage, tracks: str) -> dict[str, object]:
    """The arguments of `run_turn` that turn these tracks on. The twin takes none."""
    flags: dict[str, dict[str, object]] = {
        "A": {"sleep": lambda time: stage.show(Slept(time))},
        "B": {"interruptible": True},
    }
    return {k: v for track in tracks if stage.by_hand for k, v in flags[track].items()}


def opening() -> list[Any]:
    return [{"role": "user", "content": "Send out today's notices."}]


def notice(draw: Draw) -> str:
    return f"Someone has left a {draw.word()} in room {draw.randint(100, 999)}."


def all_sent(draw: Draw) -> str:
    return f"The notices have gone out, to {draw.randint(2, 99)} people."


def mail(draw: Draw) -> dict[str, Any]:
    return tool_use("send_mail", {"to": draw.choice(TEAMS), "body": notice(draw)})


def open_stream(stage: Stage) -> Any:
    return stage.client.messages.create(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=SYSTEM,
        tools=[tool.to_dict() for tool in TOOLS],
        messages=opening(),
        stream=True,
    )


def letter_by_letter(events: Events) -> Iterator[Any]:
    """The same stream with one character in each delta, after a delta that has none."""
    fields = {
        "text_delta": "text",
        "thinking_delta": "thinking",
        "input_json_delta": "partial_json",
    }
    for event in events:
        field = fields.get(event.delta.type) if event.type == "content_block_delta" else None
        if not field:
            yield event
            continue
        for letter in ["", *getattr(event.delta, field)]:
            yield event.model_copy(update={"delta": event.delta.model_copy(update={field: letter})})


def stopping_with(reason: str, events: Events) -> list[Any]:
    """A copy of these events, to be read again, in which the reply stops for this reason."""
    copies = [e if e.type == "content_block_delta" else e.model_copy(deep=True) for e in events]
    for event in copies:
        if event.type == "message_delta":
            event.delta.stop_reason = reason
    return copies


def without_the_screen(run: Run) -> Run:
    """For a stream whose pieces are not the runner's. `Screen` has checked what was shown."""
    return replace(run, steps=[step for step in run.steps if not isinstance(step, Shown)])


def one_stream(
    part: str, *, altered: Callable[[Events], Events] = iter, raises: type[Exception] = StreamCut
) -> Play:
    """Play one stream through `assemble`, and give back one part of the reply, or what it raised.

    `altered` turns the events into others that the API could have sent for the same reply.
    """

    def read(stage: Stage) -> object:
        if not stage.by_hand:
            return _part(next(stage.code.replies(stage.client, opening(), TOOLS, stage.show)), part)
        screen = Screen(stage)
        with open_stream(stage) as events:
            built = stage.code.assemble(screen.paced(altered(events)), screen.show)
        if stage.model.calls[0].fault:
            message = "The stream broke before message_stop, but your code returned as if all was "
            stage.stop("missed-cut", f"{message}well. It must raise {raises.__name__}.")
        if part in ("content", "all but inputs"):
            _check_blocks(stage, stage.returned(built, Message))
            _check_signatures(stage, built)
        return _part(stage.returned(built, Message), part)

    return lambda stage: stage.attempt(lambda: read(stage), raises)


def whole_turn(*, cuts: int = 0) -> Play:
    """Play `run_turn`, and give back its last reply's text and stop reason.

    By hand, the stream is first cut `cuts` times, and each time the same history is tried again.
    """

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)

        def turn() -> Any:
            return stage.code.run_turn(stage.client, history, tools, stage.show)

        for _ in range(cuts if stage.by_hand else 0):
            if stage.attempt(turn, StreamCut) != stage.raised(StreamCut):
                stage.stop(
                    "hidden-cut", "A stream was cut, and `run_turn` must let StreamCut rise."
                )
        return ending(stage, turn(), history)

    return play


def ending(stage: Stage, last: Any, history: Sequence[Any]) -> list[str]:
    """The text and stop reason of a turn's last reply, which must not be in the history."""
    if stage.by_hand:
        stage.returned(last, Message)
        if any(len(history) > len(sent["messages"]) for sent in stage.model.requests[-1:]):
            message = "Your code adds the last reply to `history`. Return it, and leave it out."
            stage.stop("kept-last-reply", message)
        check_history(stage, history)
        if any(call.reply and not call.fault for call in stage.model.calls[-1:]):
            _check_blocks(stage, last, "The reply that `run_turn` returns")
            _check_usage(stage, last)
    return [text_of(last), last.stop_reason]


def check_history(stage: Stage, history: Sequence[Any]) -> None:
    """However a turn ends, the caller's list holds all that was last sent, and no more."""
    if any(len(history) < len(sent["messages"]) for sent in stage.model.requests[-1:]):
        message = "The caller's list lacks what your code sent. Add to `history` itself."
        stage.stop("lost-history", message)
    if any(len(history) > len(sent["messages"]) for sent in stage.model.requests[-1:]):
        message = "A call came to nothing, and your code adds a message to `history` for it."
        stage.stop("kept-last-reply", f"{message} Add only a reply whose tools run.")


def check_opening(stage: Stage, history: Sequence[Any], what_happened: str) -> None:
    """A turn that comes to nothing still leaves the user's message where it was."""
    if not history:
        message = f"{what_happened}, and your code takes the user's message out of `history`."
        stage.stop("lost-history", f"{message} Leave it, so that the caller can try again.")


def without_failed_calls(run: Run) -> Run:
    """The run less each call that failed, and less what was shown during it."""

    def kept() -> Iterator[Any]:
        failed = False
        for step in run.steps:
            failed = bool(step.fault and not step.refusal) if isinstance(step, Call) else failed
            if not (failed and isinstance(step, Call | Shown)):
                yield step

    return replace(run, steps=list(kept()))


def shown_at_once(run: Run) -> Finding | None:
    """Each piece is shown before the event after it has been read."""
    for number, call in enumerate(run.calls, 1):
        if not call.body.get("stream"):
            message = "Your code waits for the whole reply. Pass stream=True."
            return Finding("not-streamed", message, number, run.line_of(call))
    for shown in run.shown:
        read = run.calls[shown.after - 1].events[: shown.read] if shown.after else []
        if read and (latest := read[-1]["type"]).endswith(("_stop", "message_delta")):
            message = f"Your code shows this late, at {latest}. Show each piece as it arrives."
            return Finding("shown-late", message, shown.after, run.line_of(shown))
    return None


def _part(built: Any, part: str) -> object:
    if part == "usage":
        return usage_of(built)
    if part == "stop_reason":
        return built.stop_reason
    blocks = normal_message(built.to_dict())["content"]
    free = ["signature", "input"] if part == "all but inputs" else ["signature"]
    kept = [{k: v for k, v in block.items() if k not in free} for block in blocks]
    return {"content": kept, "stop_reason": built.stop_reason}


def _gist(block: dict[str, Any]) -> tuple[str, object]:
    return block["type"], block.get(block["type"])


def _check_blocks(stage: Stage, built: Message, what: str = "Your reply") -> None:
    served = (stage.model.calls[-1].reply or {})["content"]
    blocks = normal_message(built.to_dict())["content"]
    if len(blocks) != len(served):
        kept, place = [_gist(block) for block in blocks], 0
        while place < len(served) - 1 and kept[place : place + 1] == [_gist(served[place])]:
            place += 1
        lacks, words = _gist(served[place]) if served else ("", None)
        wordless = " with no words" if words == "" else ""
        message = f"{what} has {count(len(blocks), 'block')}, and the stream had {len(served)}."
        if len(blocks) < len(served):
            message += f" It lacks block {place}, a {lacks} block{wordless}. Keep every block."
        stage.stop("lost-block", message)


def _check_usage(stage: Stage, last: Message) -> None:
    served = (stage.model.calls[-1].reply or {})["usage"]["output_tokens"]
    if last.usage.output_tokens != served:
        message = (
            f"The reply that `run_turn` returns counts {last.usage.output_tokens} output tokens, "
            f"and its stream counted {served}. Its `usage` is that of the one reply."
        )
        stage.stop("wrong-result", message)


def _check_signatures(stage: Stage, built: Message) -> None:
    served = (stage.model.calls[-1].reply or {})["content"]
    for sent, block in zip(served, normal_message(built.to_dict())["content"], strict=False):
        if block["type"] == "thinking" and block.get("signature") != sent.get("signature"):
            stage.stop(
                "lost-signature",
                "Your thinking block lacks its signature, as it was sent, so the API would refuse "
                "to take it back. Each block's signature comes in a delta of its own.",
            )
