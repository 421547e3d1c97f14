"""The tracks' scenarios that need no story. Their parts are plain functions, and call no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from anthropic import APIConnectionError, BadRequestError, beta_tool
from anthropic.lib.tools import ToolError
from anthropic.types import Message

from looplab.given import Tool
from looplab.given.agents import CARRY_ON, Json, Parts, Wallet, said, summarised
from looplab.given.journals import SUMMARISE
from looplab.given.streams import Calling, DisplayEvent, Show, Text, Thought
from looplab.proof import Draw, Scenario, Stage, contrast, count
from looplab.scripted import text

from .props import BUGS, REQUEST, SEARCH, a_long_history, bash, http_error, journal_of, ready_reply
from .wording import blocks_of, check_all_is_sent, difference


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


def any_limit_and_any_summary(draw: Draw) -> Scenario:
    """Over any limit, even 0, a whole summary of any length is saved. None of it is shown.

    The request is the user's last text that is not exactly CARRY_ON, word for word.
    """
    short, long = _conversation(draw)[:2], draw.sentence("… ") * 500

    def attempt(stage: Stage, records: list[Json], limit: int, summary: str, request: str) -> None:
        shown: list[object] = []
        events: list[DisplayEvent] = [Thought(summary), Text(summary), Calling("bash")]
        case = f"The limit is {limit}, and `count` always gives {limit + 1}."

        def ask(history: list[Json], tools: object, show: Show) -> Message:
            if parts.wallet.spent:
                stage.stop("wrong-step", f"{case} Your `compact` asks for a second summary.")
            check_all_is_sent(stage, [*records, said(request), said(SUMMARISE)], history)
            for event in events:
                show(event)
            return ready_reply("end_turn", text(summary))

        parts = replace(_parts(stage, [*records, said(request)], ""), ask=ask, show=shown.append)
        stage.student.compact(parts, lambda *request: limit + 1, limit)
        if not parts.wallet.spent:
            stage.stop("wrong-step", f"{case} That is over it, but you ask for no summary.")
        if any(event in events or summary in str(event) for event in shown):
            stage.stop("wrong-display", "Your code shows some of the summary's reply to the user.")
        saved = blocks_of(parts.journal.read())
        case += f" A whole summary of {len(summary)} characters arrives"
        if any(role == "assistant" for role, _ in saved):
            stage.stop("not-saved", f"{case}, and your `compact` does not save it.")
        if wrong := difference(blocks_of([summarised(summary, request)]), saved, "the journal"):
            stage.stop("wrong-record", f"{case}, and then {wrong}")

    def play(stage: Stage) -> None:
        attempt(stage, a_long_history(), 100, long, long)
        attempt(
            stage,
            short,
            0,
            "I have run the tests of the project, and they pass.",
            f"{CARRY_ON}\n",
        )
        attempt(stage, short, 10**7, "Ok.", SUMMARISE)

    return Scenario(play, [], None)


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
    """Let every exception through, from `count` too. `turn` deals with an API error or a Ctrl-C."""
    records = _conversation(draw)
    bug = BUGS["ValueError"]("This is part of the scenario.")
    failures: list[tuple[str, str, BaseException]] = [
        ("count", "an APIError", APIConnectionError(request=REQUEST)),
        ("count", "a BadRequestError", http_error(BadRequestError, 400)),
        ("count", "KeyboardInterrupt", KeyboardInterrupt()),
        ("count", "a ValueError", bug),
        ("parts.ask", "a ValueError", bug),
    ]

    def attempt(stage: Stage, part: str, name: str, error: BaseException) -> list[Json]:
        def fail(*request: object) -> NoReturn:
            raise error

        parts = _parts(stage, records, f"`count` raised {name}")
        with suppress(type(error)):
            if part == "count":
                stage.student.compact(parts, fail, 100)
            else:
                stage.student.compact(replace(parts, ask=fail), lambda *request: 900, 100)
            stage.stop("wrong-step", f"`{part}` raises {name}, and your `compact` hides it.")
        return parts.journal.read()

    return Scenario(
        lambda stage: [attempt(stage, *each) for each in failures], [], [records] * len(failures)
    )


def tools_with_similar_names(draw: Draw) -> Scenario:
    """A tool's whole name must be in `names`. Only the exact name "delegate" is kept back.

    The subagent is given the whole of `task`.
    """
    gets = ["delegate_log", "read", "undelegate"]
    named, task = [*gets, "delegate"], draw.sentence("… ") * 500

    def play(stage: Stage) -> str:
        def ask(history: list[Json], tools: Sequence[Tool], show: Show) -> Message:
            if (offered := sorted(tool.name for tool in tools)) != gets:
                wrong = contrast(gets, offered, "The subagent's list of tools")
                stage.stop("wrong-tools", f"`names` is {named}, and the caller has all. {wrong}")
            check_all_is_sent(stage, [said(task)], history)
            return ready_reply("end_turn", text("Done."))

        tools = [_tool_named(name) for name in [*named, "read_all"]]
        parts = replace(_parts(stage, [], ""), ask=ask, tools=tools)
        return stage.returned(stage.student.delegate(parts, task, tuple(named)), str)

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


def a_subagent_with_a_blank_task(draw: Draw) -> Scenario:
    """Hand any task to `turn`. With blank words it makes no call, and is "done" with no text."""

    def play(stage: Stage) -> str:
        try:
            parts = _parts(stage, [], "the task is blank")
            return stage.returned(stage.student.delegate(parts, " ", []), str)
        except ToolError:
            stage.stop("wrong-step", "The task is blank, and your `delegate` raises a ToolError.")

    return Scenario(play, [], "")


def a_bug_in_a_subagent(draw: Draw) -> Scenario:
    """A subagent has its caller's own parts. A bug in one is no ending, so let it through."""

    def attempt(stage: Stage, kind: str) -> None:
        def prepare(given: Parts) -> NoReturn:
            for name in ("ask", "allow", "wallet", "show", "prepare"):
                if getattr(given, name) != getattr(parts, name):
                    stage.stop("wrong-step", f"The subagent's `{name}` is not its caller's own.")
            raise BUGS[kind]("This is part of the scenario.")

        parts = replace(_parts(stage, [], f"`parts.prepare` raised {kind}"), prepare=prepare)
        with suppress(BUGS[kind]):
            try:
                did = f"returns {stage.student.delegate(parts, 'Fix it.', [])!r}"
            except ToolError:
                did = "raises a ToolError in its place"
            stage.stop(
                "wrong-step",
                f"The subagent raises {kind}, and your `delegate` {did}. That hides a bug.",
            )

    def play(stage: Stage) -> None:
        for kind in BUGS:
            if kind != "ToolError":
                attempt(stage, kind)

    return Scenario(play, [], None)


def _tool_named(name: str) -> Tool:
    return beta_tool(bash.func, name=name, input_schema=bash.input_schema)
