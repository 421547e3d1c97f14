"""Scenarios that need no story. Their parts are plain functions, and call no model."""

from contextlib import suppress
from itertools import cycle
from typing import NoReturn

import httpx2
from anthropic import APIConnectionError
from anthropic.types import Message

from looplab.given.agents import Json, MemoryJournal, Outcome, Parts, Wallet, said
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import text

from .props import TOOLS, runs

KEPT = 5  # Only so many of a long turn's last calls stay in the journal.


def _reply(number: int, stop_reason: str) -> Message:
    """One that costs one token."""
    return Message.model_validate(
        {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [{**runs(), "id": f"toolu_{number}"}] if stop_reason == "tool_use" else [],
            "stop_reason": stop_reason,
            "usage": {"input_tokens": 1, "output_tokens": 0},
        }
    )


def a_long_turn(draw: Draw) -> Scenario:
    """Only the wallet limits a turn. There is no cap on calls, pauses or repeats."""
    reasons = ["pause_turn"] * 31 + ["max_tokens"] * 21 + ["tool_use"] * 51 + ["max_tokens"]

    def play(stage: Stage) -> None:
        heard: list[str] = []
        # Few replies and a short journal, since each new object slows the grader down.
        replies = {each: cycle([_reply(0, each)]) for each in ("pause_turn", "max_tokens")}
        replies["tool_use"] = cycle([_reply(number, "tool_use") for number in range(KEPT + 1)])

        def ask(*request: object) -> Message:
            if len(heard) == len(reasons):
                stage.stop("wrong-step", "The wallet is empty, and your code calls the model.")
            heard.append(reasons[len(heard)])
            return next(replies[heard[-1]])

        def prepare(parts: Parts) -> None:
            if len(heard) < len(reasons) - KEPT:
                journal.replace([said("Go on and on.")])

        wallet, journal = Wallet(len(reasons)), MemoryJournal()
        parts = Parts(ask, TOOLS, lambda *call: True, wallet, journal, stage.show, prepare)
        ending = stage.returned(stage.student.turn(parts, "Go on and on."), Outcome).ending
        if heard != reasons or ending != "budget":
            counts = ", ".join(f"{heard.count(each)} {each}" for each in dict.fromkeys(heard))
            stage.stop(
                "wrong-step",
                f"Your code returns {ending!r} after {len(heard)} replies ({counts}). The wallet "
                f"pays for {len(reasons)}. It must go on that far, and then return 'budget'.",
            )

    return Scenario(lambda stage: play(stage) if stage.by_hand else None, [], None)


def _with_no_summary(stage: Stage, records: list[Json], why: str) -> Parts:
    def ask(*request: object) -> NoReturn:
        stage.stop("wrong-step", f"Your code asks for a summary, though {why}.")

    journal = MemoryJournal()
    journal.replace(records)
    return Parts(ask, [], lambda *call: False, Wallet(), journal, stage.show)


def nothing_to_compact(draw: Draw) -> Scenario:
    """An empty journal holds no reply, so nothing is asked and nothing is saved."""

    def play(stage: Stage) -> object:
        parts = _with_no_summary(stage, [], "the journal is empty")
        stage.student.compact(parts, lambda *request: 900, 100)
        return parts.journal.read()

    return Scenario(play, [], [])


def counting_fails(draw: Draw) -> Scenario:
    """Let an API error through, since `turn` deals with it. `count` calls the API too."""
    answer = {"role": "assistant", "content": [text(draw.sentence())]}
    records = [said(draw.sentence()), answer, said(draw.sentence())]

    def count(*request: object) -> NoReturn:
        raise APIConnectionError(request=httpx2.Request("POST", "http://scripted.invalid"))

    def play(stage: Stage) -> object:
        parts = _with_no_summary(stage, records, "`count` raised an APIError")
        with suppress(APIConnectionError):
            stage.student.compact(parts, count, 100)
            stage.stop("wrong-step", "`count` raises an APIError, and your `compact` hides it.")
        return parts.journal.read()

    return Scenario(play, [], records)
