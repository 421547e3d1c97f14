"""The tracks' scenarios that need no story. Their parts are plain functions, and call no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

import httpx2
from anthropic import APIConnectionError, beta_tool
from anthropic.lib.tools import ToolError
from anthropic.types import Message

from looplab.given import Tool
from looplab.given.agents import Json, Parts, Wallet, said
from looplab.given.streams import Show
from looplab.proof import Draw, Scenario, Stage, contrast, count
from looplab.scripted import text

from .props import SEARCH, bash, journal_of, ready_reply


def _parts(stage: Stage, records: list[Json], why: str) -> Parts:
    """Parts whose model must not be called, for the reason `why`."""

    def ask(*request: object) -> NoReturn:
        stage.stop("wrong-step", f"Your code calls `parts.ask`, though {why}.")

    return Parts(ask, [], lambda *call: False, Wallet(), journal_of(*records), stage.show)


def _conversation(draw: Draw) -> list[Json]:
    answer = {"role": "assistant", "content": [text(draw.sentence())]}
    return [said(draw.sentence()), answer, said(draw.sentence())]


def nothing_to_compact(draw: Draw) -> Scenario:
    """Ask for no summary unless the history holds a reply and ends with the user's message."""
    paused = [*_conversation(draw), {"role": "assistant", "content": [SEARCH]}]
    journals = {"the journal is empty": [], "the history ends with a paused search": paused}

    def play(stage: Stage) -> object:
        each = [_parts(stage, records, why) for why, records in journals.items()]
        for parts in each:
            stage.student.compact(parts, lambda *request: 900, 100)
        return [parts.journal.read() for parts in each]

    return Scenario(play, [], list(journals.values()))


def a_summary_with_a_rare_ending(draw: Draw) -> Scenario:
    """Only a summary that stops with "end_turn" is whole. After any other, change nothing."""
    records, summary = _conversation(draw), text(draw.sentence())
    rare = ("pause_turn", "stop_sequence", "model_context_window_exceeded", "compaction")

    def attempt(stage: Stage, reason: str | None) -> None:
        parts = replace(_parts(stage, records, ""), ask=lambda *_: ready_reply(reason, summary))
        stage.student.compact(parts, lambda *request: 900, 100)
        if parts.journal.read() != records:
            kept = f"a summary whose stop_reason was {reason!r}"
            stage.stop("wrong-record", f"After {kept}, your `compact` changes the journal.")

    def play(stage: Stage) -> None:
        for reason in (*rare, None):
            attempt(stage, reason)

    return Scenario(play, [], None)


def counting_fails(draw: Draw) -> Scenario:
    """Let an API error or a Ctrl-C through, from `count` too, since `turn` deals with those."""
    records = _conversation(draw)
    lost = APIConnectionError(request=httpx2.Request("POST", "http://scripted.invalid"))

    def attempt(stage: Stage, name: str, error: BaseException) -> list[Json]:
        def fail(*request: object) -> NoReturn:
            raise error

        parts = _parts(stage, records, f"`count` raised {name}")
        with suppress(type(error)):
            stage.student.compact(parts, fail, 100)
            stage.stop("wrong-step", f"`count` raises {name}, and your `compact` hides it.")
        return parts.journal.read()

    errors = {"an APIError": lost, "KeyboardInterrupt": KeyboardInterrupt()}
    return Scenario(
        lambda stage: [attempt(stage, *each) for each in errors.items()], [], [records] * 2
    )


def tools_with_similar_names(draw: Draw) -> Scenario:
    """A tool's whole name must be in `names`. Only the exact name "delegate" is kept back."""
    gets = ["delegate_log", "read", "undelegate"]
    named = [*gets, "delegate"]

    def play(stage: Stage) -> str:
        def ask(history: list[Json], tools: Sequence[Tool], show: Show) -> Message:
            if (offered := sorted(tool.name for tool in tools)) != gets:
                wrong = contrast(gets, offered, "The subagent's list of tools")
                stage.stop("wrong-tools", f"`names` is {named}, and the caller has all. {wrong}")
            return ready_reply("end_turn", text("Done."))

        tools = [_tool_named(name) for name in [*named, "read_all"]]
        parts = replace(_parts(stage, [], ""), ask=ask, tools=tools)
        return stage.returned(stage.student.delegate(parts, draw.sentence(), tuple(named)), str)

    return Scenario(play, [], "Done.")


def a_subagent_with_an_empty_wallet(draw: Draw) -> Scenario:
    """The subagent always takes its turn. `turn` looks at the wallet, and `delegate` does not."""

    def play(stage: Stage) -> None:
        prepared: list[bool] = []
        parts = _parts(stage, [], "the wallet is empty")
        parts = replace(parts, wallet=Wallet(0), prepare=lambda parts: prepared.append(True))
        with suppress(ToolError):
            stage.student.delegate(parts, draw.sentence(), [])
        if len(prepared) != 1:
            stage.stop(
                "not-prepared",
                f"The wallet is empty, and your `delegate` ends with `parts.prepare` run "
                f"{count(len(prepared), 'time')}. One call of `turn` would have run it once.",
            )

    return Scenario(play, [], None)


def _tool_named(name: str) -> Tool:
    return beta_tool(bash.func, name=name, input_schema=bash.input_schema)
