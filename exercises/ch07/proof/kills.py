"""Kill a loop at a chosen moment, so that it keeps only what was in its journal by then.

A moment is "during call 2", "after reply 2", "inside tool 3" or "after tool 3". "After" is as soon
as the record has been appended. Calls that a kill has cut off are not counted.
"""

import copy
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NoReturn

from looplab.given import Tool
from looplab.given.journals import Journal
from looplab.proof import Stage
from looplab.scripted import Call, blocks_in

DIED = "The tool did its work, but the process died before it could save the result."
TORN = b'{"half of a rec'


class Killed(BaseException):
    """Unwinds the loop. Whatever the loop does about it comes too late."""


class Process:
    """The process that the student's loop runs in. It sees every record, call and tool run."""

    def __init__(self, stage: Stage, kills: Collection[str]) -> None:
        self.stage, self.kills = stage, kills
        self.journal = _WatchedJournal(self)
        self.remains: bytes | None = None  # Once it is dead: the file at the moment of the kill.
        self._replies = self._tools = 0
        self.deaths: list[str] = []  # Why each process so far has ended.
        self._runs: list[object] = []
        self._in_doubt = ""  # The tool run that the last process died in, such as "tool 2".
        self._kept = b""  # The whole records that the file has been seen to hold.
        self._ahead = False  # Whether several calls were saved as begun before the last tool run.
        self._spare = 0  # The records since the latest step's own.
        self._unsaved = ""  # The step whose record is due, such as "reply 2".
        self._latest = ""  # That step, if the latest record was its own and nothing has followed.
        self._records = 0  # Appended by this process.
        if stage.by_hand:
            stage.before_call(self._call_arrives)

    def restart(self, why: str) -> None:
        """Begin a new process, which finds the file with half of one more record at its end."""
        saved = self._file() if self.remains is None else self.remains
        self.journal.path.write_bytes(saved + TORN)
        self.journal = _WatchedJournal(self)
        self._in_doubt = self._unsaved if f"inside {self._unsaved}" in self.kills else ""
        self.remains, self._unsaved, self._latest, self._records = None, self._in_doubt, "", 0
        self.deaths.append(why)
        self.stage.remark("restart", f"{why}. A new process starts, with only the journal.")
        self.stage.restart()

    def mortal(self, tool: Tool) -> Tool:
        """A copy of the tool, inside which the process can die."""

        def call(input: Any) -> Any:
            if self.stage.by_hand:
                self._tool_begins(tool.name, input)
            self._tools += 1
            self._unsaved = f"tool {self._tools}"
            if f"inside tool {self._tools}" not in self.kills:
                return tool.call(input)
            with suppress(Exception):
                tool.call(input)
            if self.stage.by_hand:
                self.stage.remark("tool killed", DIED)
                self._die()
            # The twin lives on. Its tool fails at the same point, so that it too sends an error.
            self.stage.remark("tool killed", "The twin is never killed. Its tool fails here.")
            raise RuntimeError("The call was interrupted.")

        mortal: Any = copy.copy(tool)
        mortal.call, mortal.func = call, lambda **input: call(input)
        return mortal  # type: ignore[no-any-return]

    def check_saved(self, before: str) -> None:
        if not (file := self._file()).startswith(self._kept):
            message = "Your code rewrites or deletes the journal. A journal only ever grows."
            self.stage.stop("rewrites-journal", message)
        self._kept = file[: file.rfind(b"\n") + 1]
        if self._unsaved:
            what = self._record_of(self._unsaved)
            message = f"Your code has not saved {what} when it {before}. A kill now would lose it."
            self.stage.stop("not-saved", message)

    def check_alive(self) -> None:
        if self.remains is not None:
            raise Killed

    def record_appended(self) -> None:
        self._latest, self._unsaved = self._unsaved, ""
        self._spare = 0 if self._latest else self._spare + 1
        self._records += 1
        if f"after {self._latest}" in self.kills:
            self._die()

    def _call_arrives(self, call: Call) -> None:
        if self.remains is not None:
            message = "Your code catches the kill and calls again. Nothing can catch a real one."
            self.stage.stop("caught-kill", message)
        if b"\n" not in self._file():
            self.stage.stop("not-saved", "Your code calls the model before it has saved the job.")
        self.check_saved("calls the model again")
        if call.fault == "interrupted":
            self.remains = self._file()  # The script raises Killed.
        elif call.reply:
            self._replies += 1
            self._unsaved = f"reply {self._replies}"

    def _tool_begins(self, name: str, input: Any) -> None:
        self.check_alive()
        self._check_asked_for(name, input)
        self.check_saved(f"runs `{name}`")
        if self._latest.startswith("tool") and self._ahead:
            self.stage.stop(
                "begun-too-early",
                "Your code saves that several calls have begun before the first of them runs. "
                "After a kill, a call that never ran would count as interrupted. Save each "
                "call's record just before that call runs.",
            )
        ids = set(re.findall(rb"toolu_\w+", b"".join(self._kept.splitlines()[-1:])))
        self._ahead = self._spare > 1 or len(ids) > 1
        if self._latest:
            self.stage.stop(
                "not-saved",
                f"Two records are due before `{name}` runs, and your code has appended one. It "
                f"must save {self._record_of(self._latest)}, and then that this call has begun.",
            )
        if not self._records:
            self.stage.stop(
                "not-saved",
                f"After the restart, your code runs `{name}` with no new record. Save that a call "
                "has begun before it runs, and never run one that had begun before the kill.",
            )

    def _check_asked_for(self, name: str, input: Any) -> None:
        """The model may ask for the same thing twice. Each of its calls may run once."""
        self._runs.append((name, input))
        replies = [call.reply for call in self.stage.run.calls if call.reply and not call.fault]
        asked = [(block["name"], block["input"]) for block in blocks_in(replies, "tool_use")]
        if self._runs.count((name, input)) > asked.count((name, input)) > 0:
            what = f"pays {input['supplier']}" if name == "pay" else f"runs `{name}`"
            self.stage.stop(
                "tool-ran-twice", f"Your code {what} twice: it runs one tool call again."
            )

    def _record_of(self, step: str) -> str:
        if step == self._in_doubt:
            return "the INTERRUPTED result of the call that the kill cut off"
        return step.replace("tool", "the result of tool run")

    def _die(self) -> NoReturn:
        self.remains = self._file()
        raise Killed

    def _file(self) -> bytes:
        return self.journal.path.read_bytes() if self.journal.path.exists() else b""


class _WatchedJournal(Journal):
    def __init__(self, process: Process) -> None:
        super().__init__(process.stage.folder / "session.jsonl")
        self._process = process

    def append(self, record: Any) -> None:
        self._process.check_alive()
        super().append(record)
        self._process.stage.remark("journal", json.dumps(record, ensure_ascii=False)[:300])
        self._process.record_appended()
