"""Stand between the agent and the project: show each tool call, and ask when the policy says to."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.agents import DENIED, Json
from looplab.given.policies import wrapped
from looplab.proof import count

from .assembly import Assembly
from .screen import Screen
from .stand_ins import place_of

SUBJECTS = ("command", "file_path", "pattern", "task")


class Gate:
    def __init__(
        self, folder: Path, assembly: Assembly, screen: Screen, cost: Callable[[], str]
    ) -> None:
        self.folder, self.assembly, self.screen, self.cost = folder, assembly, screen, cost
        self.names: list[str] = []
        self._answered: tuple[str, Json, bool] | None = None

    def allow(self, name: str, input: Json) -> bool:
        """The agent's `allow`."""
        subject = next((str(input[key]) for key in SUBJECTS if key in input), "")
        self.screen.tool(name, subject, self.cost())
        self._answered = None
        if name not in self.names:
            self.screen.output("There is no such tool.", failed=True)
            return True  # Nothing can run, and the model hears why.
        allowed = self._decide(name, input)
        self._answered = name, dict(input), allowed
        return allowed

    def guarded(self, tool: Tool) -> Tool:
        """The tool, shown as it runs. It needs a yes even if an unfinished loop never asks."""
        self.names.append(tool.name)

        def call(input: Json) -> Any:
            answered = self._answered
            fits = answered and answered[:2] == (tool.name, input)
            allowed = answered[2] if answered and fits else self.allow(tool.name, input)
            self._answered = None
            if not allowed:
                raise ToolError(DENIED)
            try:
                with self.screen.waiting("running") if tool.name == "bash" else nullcontext():
                    output = tool.call(input)
            except Exception as error:
                self.screen.output(str(error), failed=True)
                raise
            if tool.name == "read":
                self.screen.output(count(len(str(output).splitlines()), "line"))
            elif tool.name != "delegate":
                self.screen.output(str(output))
            return output

        return wrapped(tool, call)

    def _decide(self, name: str, input: Json) -> bool:
        path = str(input.get("file_path") or input.get("path") or ".")
        if not (file := place_of(self.folder, path)):
            self.screen.output(f"Refused: {path} is outside the project's folder.", failed=True)
            return False
        decision = self.assembly.decide(self.folder, name, input)
        if decision == "deny":
            self.screen.output("Refused: the policy denies this. Nothing was run.", failed=True)
            return False
        if decision == "allow" or self.screen.agrees(self._shown(name, input, file)):
            return True
        self.screen.output("You said no. Nothing was run.")
        return False

    def _shown(self, name: str, input: Json, file: Path) -> str:
        """Show what the call would do, and return the question to put."""
        match name, input:
            case "bash", {"command": str(command)}:
                self.screen.command("command", command)
                return "Run it?"
            case "write", {"file_path": str(path), "content": str(content)}:
                self.screen.diff(path, _text_in(file), content)
            case "edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
                before = _text_in(file) if old and old in _text_in(file) else old
                self.screen.diff(path, before, before.replace(old, new))
            case _:
                self.screen.command(name, json.dumps(input, ensure_ascii=False))
                return "Allow it?"
        return "Make this change?"


def _text_in(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
