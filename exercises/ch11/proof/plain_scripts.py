"""Scenarios for `turn` that need no story. Their parts are plain functions, and call no model."""

from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from typing import Any

from anthropic import APIError, APITimeoutError, InternalServerError, NotFoundError
from anthropic.types import Message

from looplab.given.agents import (
    CARRY_ON,
    DENIED,
    Json,
    MemoryJournal,
    Outcome,
    Parts,
    Wallet,
    error_result,
    said,
)
from looplab.given.streams import Calling, DisplayEvent, Show, StreamCut, Text, Thought
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import text, tool_use

from .props import (
    BUGS,
    MANY,
    REQUEST,
    TOOLS,
    a_long_history,
    http_error,
    journal_of,
    ready_reply,
    runs,
)
from .wording import blocks_of, check_all_is_sent, difference

KEPT = 5  # Only so many of a long turn's last calls stay in the journal.
LIKELY = {  # The bugs that each part raises.
    "prepare": tuple(BUGS),
    "ask": ("RuntimeError", "ValueError", "TimeoutError", "AnthropicError", "ReadError"),
    "allow": ("KeyError", "ValueError", "TypeError", "RuntimeError", "FileNotFoundError"),
}
BLOWS = {
    KeyboardInterrupt: "returns 'interrupted'",
    StreamCut: "returns 'error'",
    OSError: "raises OSError",
}


def nothing_is_left_out(draw: Draw) -> Scenario:
    """Send the whole history, however long it is. Hand `ask` the screen itself."""
    old, words = a_long_history(), draw.sentence("… ") * 500
    events: list[DisplayEvent] = [Thought("Hm."), Text("Done."), Calling("bash")]

    def play(stage: Stage) -> None:
        shown: list[object] = []

        def ask(history: list[Json], tools: object, show: Show) -> Message:
            check_all_is_sent(stage, [*old, said(words)], history)
            for event in events:
                show(event)
            return ready_reply("end_turn", text("Done."))

        parts = Parts(ask, [], lambda *call: True, Wallet(), journal_of(*old), shown.append)
        stage.student.turn(parts, words)
        if lost := [event for event in events if event not in shown]:
            stage.stop("wrong-display", f"{lost[0]} never reached the screen. Pass `parts.show`.")

    return _by_hand(play)


def a_reply_with_many_calls(draw: Draw) -> Scenario:
    """Answer every tool call of a reply in the usual way, however many there are."""
    # The tool is missing, so its error result names it, and the proof stays quick.
    calls = [{**tool_use("grep", {}), "id": f"toolu_{number}"} for number in range(MANY)]

    def play(stage: Stage) -> None:
        replies, journal = [ready_reply("tool_use", *calls)], MemoryJournal()

        def ask(*request: object) -> Message:
            return replies.pop() if replies else ready_reply("end_turn", text("Done."))

        parts = Parts(ask, [], lambda *call: True, Wallet(), journal, stage.show)
        outcome = stage.returned(stage.student.turn(parts, "Search."), Outcome)
        saved = [block for _, block in blocks_of(journal.read()) if "tool_use_id" in block]
        tried = sum("grep" in str(block.get("content")) for block in saved)
        if tried != MANY or outcome.ending != "done":
            stage.stop(
                "wrong-step",
                f"A reply has {MANY} tool calls. Your code runs {tried} of them, and returns "
                f"{outcome.ending!r}. It must run them all, and then call the model. Set no cap.",
            )

    return _by_hand(play)


def a_long_turn(draw: Draw) -> Scenario:
    """Only the wallet limits a turn. There is no cap on calls, pauses, repeats or error results."""
    reasons = ["pause_turn"] * 31 + ["max_tokens"] * 21 + ["tool_use"] * 51 + ["max_tokens"]

    def play(stage: Stage) -> None:
        heard: list[str] = []
        # Few replies and a short journal, since each new object slows the grader down.
        replies = {each: cycle([ready_reply(each)]) for each in ("pause_turn", "max_tokens")}
        calls = [{**runs("crash"), "id": f"toolu_{number}"} for number in range(KEPT + 1)]
        replies["tool_use"] = cycle([ready_reply("tool_use", call) for call in calls])

        def ask(*request: object) -> Message:
            if len(heard) == len(reasons):
                stage.stop("wrong-step", "The wallet is empty, and your code calls the model.")
            heard.append(reasons[len(heard)])
            return next(replies[heard[-1]])

        def allow(*call: object) -> bool:
            return heard.count("tool_use") > 25

        def prepare(parts: Parts) -> None:
            if len(heard) < len(reasons) - KEPT:
                journal.replace([said("Go on and on.")])

        wallet, journal = Wallet(len(reasons)), MemoryJournal()
        parts = Parts(ask, TOOLS, allow, wallet, journal, stage.show, prepare)
        ending = stage.returned(stage.student.turn(parts, "Go on and on."), Outcome).ending
        if heard != reasons or ending != "budget":
            counts = ", ".join(f"{heard.count(each)} {each}" for each in dict.fromkeys(heard))
            failed = " Each tool call was denied or failed." * ("tool_use" in heard)
            stage.stop(
                "wrong-step",
                f"Your code returns {ending!r} after {len(heard)} replies ({counts}).{failed} The "
                f"wallet pays for {len(reasons)}. Go on that far, and then return 'budget'.",
            )

    return _by_hand(play)


def no_stop_reason(draw: Draw) -> Scenario:
    """None is no stop reason that the agent knows. The turn is "stopped", and no reply is saved."""
    words, answer = draw.sentence(), draw.sentence()

    def play(stage: Stage) -> None:
        replies, journal = [ready_reply(None, text(answer))], MemoryJournal()
        after = "After a reply whose stop_reason was None,"

        def ask(*request: object) -> Message:
            if not replies:
                stage.stop("wrong-step", f"{after} your code calls the model again.")
            return replies.pop()

        parts = Parts(ask, TOOLS, lambda *call: True, Wallet(), journal, stage.show)
        outcome = stage.returned(stage.student.turn(parts, words), Outcome)
        if (outcome.ending, outcome.text) != ("stopped", answer):
            must = Outcome("stopped", answer)
            stage.stop("wrong-step", f"{after} your code returns {outcome}, and not {must}.")
        if wrong := difference(blocks_of([said(words)]), blocks_of(journal.read()), "the journal"):
            stage.stop("wrong-record", f"{after} {wrong}")

    return _by_hand(play)


def more_kinds_of_api_error(draw: Draw) -> Scenario:
    """Every APIError ends the turn as "error". `parts.ask` has done any retrying already."""

    def attempt(stage: Stage, error: APIError) -> None:
        errors, after = [error], f"After the {type(error).__name__} in `parts.ask`,"

        def ask(*request: object) -> Message:
            if not errors:
                stage.stop("wrong-step", f"{after} your code calls the model again.")
            raise errors.pop()

        parts = Parts(ask, [], lambda *call: True, Wallet(), MemoryJournal(), stage.show)
        outcome = stage.returned(stage.student.turn(parts, "Fix it."), Outcome)
        if outcome != (must := Outcome("error", str(error))):
            stage.stop("wrong-step", f"{after} your code returns {outcome}, and not {must}.")

    def play(stage: Stage) -> None:
        attempt(stage, APITimeoutError(REQUEST))
        attempt(stage, http_error(InternalServerError, 500))
        attempt(stage, http_error(NotFoundError, 404))

    return _by_hand(play)


def every_kind_of_bug(draw: Draw) -> Scenario:
    """Catch APIError, StreamCut and KeyboardInterrupt, and nothing else, whichever part raises."""
    reply = ready_reply("tool_use", {**runs(), "id": "toolu_1"})

    def play(stage: Stage) -> None:
        bugs: dict[str, type[BaseException]] = {}

        def part(name: str, result: object) -> Callable[..., Any]:
            def use(*arguments: object) -> object:
                if name in bugs:
                    raise bugs.pop(name)("This is part of the scenario.")
                return result

            return use

        ask, allow, prepare = part("ask", reply), part("allow", False), part("prepare", None)
        parts = Parts(ask, [], allow, Wallet(), MemoryJournal(), stage.show, prepare)
        for name, kind in [(name, kind) for name, kinds in LIKELY.items() for kind in kinds]:
            bugs[name] = BUGS[kind]
            parts.journal.replace([])
            parts.wallet.tokens = parts.wallet.spent + 1
            with suppress(BUGS[kind]):
                ending = stage.returned(stage.student.turn(parts, "Fix it."), Outcome).ending
                stage.stop(
                    "wrong-step",
                    f"After the {kind} in `parts.{name}`, your code returns the ending {ending!r}. "
                    f"It must not catch {kind}, which is no APIError, StreamCut or Ctrl-C.",
                )

    return _by_hand(play)


def the_journal_or_the_wallet_raises(draw: Draw, words: str = "Fix it.") -> Scenario:
    """An error or a Ctrl-C can come at any step, so every use of a part belongs in the `try`.

    Catch APIError, StreamCut and KeyboardInterrupt there, and nothing else.
    """
    reply = ready_reply("end_turn", text(draw.sentence()))

    def struck(stage: Stage, blow: type[BaseException], at: int) -> bool:
        """Take a turn in which use number `at` raises, and say whether there was such a use."""
        uses: list[str] = []

        def use(name: str) -> None:
            uses.append(name)
            if len(uses) == at:
                raise blow("This is part of the scenario.")

        parts = Parts(
            lambda *request: reply, [], lambda *call: True, _Wallet(use), _Journal(use), stage.show
        )
        try:
            did = f"returns {stage.returned(stage.student.turn(parts, words), Outcome).ending!r}"
        except blow:
            did = f"raises {blow.__name__}"
        if len(uses) >= at and did != BLOWS[blow]:
            name = uses[at - 1]
            stage.stop(
                "wrong-step",
                f"In `turn(parts, {words!r})`, call {uses[:at].count(name)} of `parts.{name}` "
                f"raises {blow.__name__}. Your `turn` then {did}. A right one {BLOWS[blow]}.",
            )
        return len(uses) >= at

    def play(stage: Stage) -> None:
        for blow in (KeyboardInterrupt, OSError):
            at = 1
            while struck(stage, blow, at) and words:  # With none, only the first use is new.
                at += 1
        struck(stage, StreamCut, 1)

    return _by_hand(play)


def a_part_raises_on_resuming(draw: Draw) -> Scenario:
    """The first look at the journal is a step like any other, so it belongs in the `try` too."""
    return the_journal_or_the_wallet_raises(draw, words="")


def resuming_saves_nothing(draw: Draw) -> Scenario:
    """With no words, call the model if the history ends with any message of the user's.

    Save nothing before that call. Only `history_of` fills in a missing result.
    """
    start = [said(draw.sentence()), {"role": "assistant", "content": [{**runs(), "id": "toolu_1"}]}]
    denied = {"role": "user", "content": [error_result("toolu_1", DENIED)]}
    journals = {
        "a call that has no result": start,
        "DENIED": [*start, denied],
        "CARRY_ON": [*start, denied, said(CARRY_ON)],
    }

    def resume(stage: Stage, end: str, records: list[Json]) -> None:
        journal, wallet = journal_of(*records), Wallet(1)

        def ask(*request: object) -> Message:
            if wrong := difference(blocks_of(records), blocks_of(journal.read()), "the journal"):
                stage.stop("wrong-record", f"When a turn with no words calls the model, {wrong}")
            return ready_reply("end_turn", text("I see."))

        parts = Parts(ask, TOOLS, lambda *call: True, wallet, journal, stage.show)
        if stage.returned(stage.student.turn(parts), Outcome).text != "I see.":
            did = "your code does not get the model's answer"
            stage.stop("wrong-step", f"With no words, and a journal that ends with {end}, {did}.")

    def play(stage: Stage) -> None:
        for end, records in journals.items():
            resume(stage, end, records)

    return _by_hand(play)


def _by_hand(play: Callable[[Stage], None]) -> Scenario:
    return Scenario(lambda stage: play(stage) if stage.by_hand else None, [], None)


class _Journal(MemoryJournal):
    def __init__(self, use: Callable[[str], None]) -> None:
        super().__init__()
        self.replace([said("Hello.")])
        self._use = use

    def read(self) -> list[Json]:
        self._use("journal.read")
        return super().read()

    def append(self, record: Json) -> None:
        self._use("journal.append")
        super().append(record)


class _Wallet(Wallet):
    def __init__(self, use: Callable[[str], None]) -> None:
        super().__init__(1)
        self._use = use

    def charge(self, reply: Message) -> None:
        self._use("wallet.charge")
        super().charge(reply)

    def is_empty(self) -> bool:
        self._use("wallet.is_empty")
        return super().is_empty()
