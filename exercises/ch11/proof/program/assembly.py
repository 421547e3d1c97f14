"""Choose each part: the student's own if it passes, and a stand-in if not."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from anthropic import Anthropic, NotFoundError

from looplab.given import MODEL, Tool, Usage
from looplab.given.agents import SYSTEM, Asker, Json, Parts, asking
from looplab.given.budgets import Budget, Prices, Stats
from looplab.given.policies import Decision, Policy, Rule, wrapped
from looplab.student.live.programs import Own

from . import stand_ins

# This agent is yours: change these.
PRICES = Prices(input=3, output=15, cache_read=0.3, cache_write=3.75)  # Examples, not a price list.
BUDGET = Budget(tokens=500_000, dollars=2)  # When it is used up, you are asked for as much again.
COMPACT_AT = 100_000
LONGEST_RESULT = 30_000
ALLOW = [
    Rule("read"),
    Rule("grep"),
    Rule("delegate"),
    Rule("bash", "ls"),
    Rule("bash", "git status"),
]
DENY = [Rule("bash", words) for words in ("sudo", "rm -rf", "git push", "curl", "wget")]
PROTECTED = [".env", ".git"]

FILE_TOOLS = ("inside", "read_tool", "write_tool", "edit_tool", "grep_tool")


class Assembly:
    """The parts that do not depend on a screen. `credits` says where each one came from."""

    def __init__(self, own: Own, client: Anthropic) -> None:
        self.client = client
        self.credits: list[tuple[str, str, str | None]] = []  # What, its chapter, any stand-in.

        def choose(what: str, id: str, functions: Sequence[str], stand_in: str) -> Any:
            module = own.module(id, *functions)
            self.credits.append((what, id, None if module else stand_in))
            return module

        self._streaming = choose("streaming", "ch05", ["assemble"], "the SDK's")
        self._limits = choose("cost, budget", "ch06", ["cost", "limit_reached"], "tokens only")
        self._files = choose("file tools", "ch09", FILE_TOOLS, "the SDK's") or stand_ins
        self._shell = choose("bash", "ch09", ["bash_tool"], "the course's") or stand_ins
        self._permissions = choose("permissions", "ch10", ["decide"], "always asks")
        self._compaction = choose("compaction", "ch11", ["compact"], "none")
        self.subagents = choose("subagents", "ch11", ["delegate"], "none")

    @property
    def ask(self) -> Asker:
        return asking(self.client, self._streaming and self._streaming.assemble)

    def tools(self, root: Path) -> list[Tool]:
        return [
            _capped(tool) for tool in [*self._files.file_tools(root), self._shell.bash_tool(root)]
        ]

    def decide(self, root: Path, name: str, input: Json) -> Decision:
        if not self._permissions:
            return "ask"
        policy = Policy(root, allow=ALLOW, deny=DENY, protected=PROTECTED)
        decision: Decision = self._permissions.decide(policy, name, input)
        return decision

    def dollars(self, usage: Usage) -> float | None:
        return float(self._limits.cost(usage, PRICES)) if self._limits else None

    def is_used_up(self, usage: Usage, tokens: int) -> bool:
        if not self._limits:
            return tokens >= BUDGET.tokens
        return bool(self._limits.limit_reached(BUDGET, Stats(0, usage, self.dollars(usage) or 0)))

    def prepare(self, parts: Parts) -> None:
        if self._compaction:
            self._compaction.compact(parts, self._count, COMPACT_AT)

    def _count(self, history: list[Any], tools: Sequence[Tool]) -> int:
        definitions: list[Any] = [tool.to_dict() for tool in tools]
        letters = len(json.dumps([SYSTEM, definitions, history]))
        if letters < COMPACT_AT:  # There are fewer tokens than letters, so save a request.
            return letters
        try:
            return self.client.messages.count_tokens(
                model=MODEL, system=SYSTEM, tools=definitions, messages=history
            ).input_tokens
        except NotFoundError:  # Not every server can count.
            return letters // 3


def _capped(tool: Tool) -> Tool:
    """One line of a generated file can be larger than the model's whole context."""

    def call(input: Json) -> Any:
        output = tool.call(input)
        if isinstance(output, str) and len(output) > LONGEST_RESULT:
            return f"{output[:LONGEST_RESULT]}\n(The rest is too long to show. Ask for less.)"
        return output or "(Nothing.)"

    return wrapped(tool, call)
