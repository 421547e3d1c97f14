"""The conversation at the terminal: read a request, have the student's loop take a turn, repeat."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from anthropic import APIError, BadRequestError
from anthropic.types import Message

from looplab.given import Tool, Usage, usage_of
from looplab.given.agents import CARRY_ON, Json, Outcome, Parts, Wallet, delegate_tool
from looplab.given.journals import SUMMARISE
from looplab.given.streams import Show, StreamCut
from looplab.proof import count
from looplab.scripted import normal_message
from looplab.student.live import Live
from looplab.student.live.programs import one_line

from .assembly import Assembly
from .gate import Gate
from .saved import Saved
from .screen import Screen

KEYS = "Ctrl-C stops a turn. Enter carries on with it. /new forgets the conversation. /quit leaves."
KEPT = "Nothing is lost. Press Enter to carry on, or ask for something else."


class _Purse(Wallet):
    """This run's budget. The session's whole bill is in its notes."""

    def __init__(self, assembly: Assembly, saved: Saved) -> None:
        super().__init__()
        self._assembly, self._saved = assembly, saved

    def charge(self, reply: Message) -> None:
        super().charge(reply)
        self._saved.spend(usage_of(reply))

    def is_empty(self) -> bool:
        return self._assembly.is_used_up(self.usage, self.spent)


class Session:
    def __init__(
        self, code: Any, live: Live, folder: Path, assembly: Assembly, saved: Saved, screen: Screen
    ) -> None:
        self.code, self.live, self.assembly = code, live, assembly
        self.saved, self.screen = saved, screen
        self._trouble = ""
        gate = Gate(folder, assembly, screen, self._cost)
        tools = assembly.tools(folder)
        if assembly.subagents:
            tools.append(delegate_tool(self._delegate))
        self.parts = Parts(
            ask=self._ask,
            tools=[gate.guarded(tool) for tool in tools],
            allow=gate.allow,
            wallet=_Purse(assembly, saved),
            journal=saved.journal,
            show=screen.show,
            prepare=assembly.prepare,
        )

    def run(self, *, after_a_kill: bool) -> None:
        self.screen.line(KEYS, "dim")
        self._recap()
        if self.live.prompt:
            self.screen.line()
            self.screen.line(f"> {self.live.prompt}", "bold")
            self._turn(self.live.prompt)
        elif after_a_kill and self.saved.notes.get("in_turn"):
            self.screen.line("The last run was killed in mid-turn. Carrying on.", "yellow")
            self._turn("")
        while (words := self._request()) not in ("/quit", "/exit"):
            if words == "/new":
                self.saved.journal.replace([])
                self.screen.line(
                    "The conversation is forgotten. The files are as they were.", "dim"
                )
            elif words.startswith("/") and " " not in words:
                self.screen.line(KEYS, "dim")
            else:
                self._turn(words)

    def _request(self) -> str:
        self.screen.line()
        for _ in range(2):
            try:
                return self.screen.read("> ")
            except KeyboardInterrupt:
                self.screen.line("Ctrl-C again, or /quit, leaves.", "dim")
            except EOFError:
                break
        return "/quit"

    def _turn(self, words: str) -> None:
        self.screen.line()
        self.saved.note(in_turn=True)
        self._trouble = ""
        try:
            outcome = self.code.turn(self.parts, words)
        except KeyboardInterrupt:  # The loop's task 6 may be unfinished.
            outcome = Outcome("interrupted")
        except (APIError, StreamCut) as error:
            outcome = Outcome("error", str(error))
        self.saved.note(in_turn=False)
        self.screen.line()
        match outcome.ending:
            case "interrupted":
                self.screen.line(f"Interrupted. {KEPT}", "yellow")
            case "error":
                self.screen.line(self._trouble or outcome.text, "red")
                self.screen.line(KEPT, "yellow")
            case "stopped":
                self.screen.line("The model refused, or ran out of room. Try /new.", "yellow")
        calls = count(self.saved.notes.get("calls", 0), "call")
        tokens = f"{sum(astuple(self.saved.usage)):,} tokens"
        bill = ", ".join(dict.fromkeys([calls, tokens, self._cost()]))
        self.screen.line(f"So far: {bill}{' (make-believe)' * self.live.practice}", "dim")
        if outcome.ending == "budget":
            self._offer_more()

    def _offer_more(self) -> None:
        try:
            if not self.screen.agrees("The budget is used up. Spend as much again?"):
                return
        except KeyboardInterrupt:
            return
        self.parts.wallet.usage = Usage()
        self._turn("")

    def _ask(self, history: list[Json], tools: Sequence[Tool], show: Show) -> Message:
        compacting = SUMMARISE in str(history[-1:])
        try:
            with self.screen.waiting("summing up" if compacting else "thinking"):
                return self.assembly.ask(history, tools, show)
        except APIError as error:
            self._trouble = self.live.explain(error) or ""
            if isinstance(error, BadRequestError):  # The same history would be refused again.
                self._trouble += " /new begins a fresh conversation."
            raise

    def _delegate(self, task: str, names: list[str]) -> str:
        self.screen.margin += 4
        try:
            return str(self.assembly.subagents.delegate(self.parts, task, names))
        finally:
            self.screen.margin -= 4

    def _cost(self) -> str:
        dollars = self.assembly.dollars(self.saved.usage)
        return (
            f"{sum(astuple(self.saved.usage)):,} tokens" if dollars is None else f"${dollars:.4f}"
        )

    def _recap(self) -> None:
        lines = [
            ("> " if record["role"] == "user" else "  ") + " ".join(block["text"].split())
            for record in self.saved.journal.read()
            for block in normal_message(record)["content"]
            if block["type"] == "text" and block["text"] != CARRY_ON
        ]
        if lines:
            self.screen.line()
            self.screen.line("Taking up the conversation in this folder:")
        request = [line for line in lines if line.startswith(">")][-1:]
        for line in dict.fromkeys(request + lines[-1:]):
            self.screen.line(one_line(line, self.screen.console.width - 4), "dim")
