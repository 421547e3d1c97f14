"""Chapter 11's agent in the shape that a harness takes, with nobody to answer its questions."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from anthropic import APIError
from anthropic.types import Message

from looplab.given import Tool
from looplab.given.agents import Json, MemoryJournal, Parts, Wallet
from looplab.given.projects import TEST_COMMAND
from looplab.given.streams import Show, StreamCut
from looplab.given.trials import Agent
from looplab.student.live import Live
from looplab.student.live.programs import Own

ASSEMBLY = "exercises.ch11.proof.program.assembly"  # A handout may lack it, so it is loaded late.
NOTE = f"Nobody can answer questions. The only command that you may run is `{TEST_COMMAND}`."


def agent_with(live: Live, guard: Callable[[Tool], Tool]) -> Agent | None:
    """None unless chapter 11's core passes."""
    own = Own(live)
    if not (loop := own.module("ch11", "history_of", "turn")):
        return None
    assembly = import_module(ASSEMBLY).Assembly(own, live.client)

    def agent(task: str, folder: Path, wallet: Wallet) -> list[Json]:
        errors: list[Exception] = []

        def ask(history: list[Json], tools: Sequence[Tool], show: Show) -> Message:
            try:
                reply: Message = assembly.ask(history, tools, show)
            except (APIError, StreamCut) as error:
                errors.append(error)
                raise
            return reply

        tools = [guard(tool) for tool in assembly.tools(folder)]
        parts = Parts(ask, tools, _allow, wallet, MemoryJournal(), lambda event: None)
        ending = loop.turn(parts, f"{task}\n{NOTE}").ending
        if ending == "error":  # `turn` has caught it, and the harness needs to see its kind.
            raise errors[-1]
        if ending == "interrupted":
            raise KeyboardInterrupt
        transcript: list[Json] = loop.history_of(parts.journal.read())
        return transcript

    return agent


def _allow(name: str, input: Json) -> bool:
    return name != "bash" or input.get("command") == TEST_COMMAND
