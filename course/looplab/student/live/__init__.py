"""What a chapter's `live.py` is handed. That file has one function:

    def run(code: Any, live: Live) -> object

`code` is the student's module. What `run` returns is printed as the result, unless it is None.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from anthropic import Anthropic, AsyncAnthropic

from looplab.given.shop import FILES, shop
from looplab.given.workspace import Workspace
from looplab.student.live.meter import Halt, Meter
from looplab.student.live.server import Server
from looplab.student.narration import Narrator

__all__ = ["Live"]

NO_CHECK = "echo 'This project has no check.'; false"


@dataclass(frozen=True)
class Live:
    """A server, and the user at the terminal. Either client's calls are shown and counted."""

    client: Anthropic
    async_client: AsyncAnthropic
    prompt: str  # The user's, or "" if they gave none.
    folder: Path  # For files: the one that the user named, or else a new and empty one.
    _narrator: Narrator  # The screen.
    _meter: Meter
    _server: Server
    root: Path  # The course folder.
    solution: bool  # Whether `code` is the reference solution, and not the student's module.
    scratch: bool  # Whether `folder` was made for this run, since the user named none.

    @property
    def practice(self) -> bool:
        """Whether the clients talk to the practice model, which is no language model."""
        return self._server.practice

    def quiet(self) -> None:
        """Stop showing each call, for a chapter that draws its own screen. They still count."""
        self._meter.muted = True

    def explain(self, error: BaseException) -> str | None:
        """One line for an error of the server's or the network's. None for any other."""
        return self._server.blame(error, self._meter.answered)

    def show(self, piece: str) -> None:
        """Print text at once, with no newline added."""
        self._narrator.write(str(piece))

    def ask(self, question: str) -> bool:
        """Put a question to the user. Anything but yes is no."""
        return ask(self._narrator, question)

    def workspace(self) -> Workspace:
        """The project in `folder`, or the shop if that is empty. It asks before each command."""
        if not any(self.folder.iterdir()):
            try:
                project = shop(self.folder)
            except OSError as error:
                raise Halt(str(error)) from error
        elif self.prompt or all((self.folder / name).exists() for name in FILES):
            project = Workspace(self.folder, NO_CHECK)
        else:
            raise Halt('Say what to do in your folder: put a "prompt" after the chapter.')
        self._narrator.line(f"Working in {self.folder}")
        return replace(project, approve=self._approve)

    def _approve(self, command: str) -> bool:
        marked = command.replace("\n", "\n  > ")
        return self.ask(f"  $ {marked}\nRun this command?")


def ask(narrator: Narrator, question: str) -> bool:
    narrator.line()
    narrator.write(f"{question} [y/N] ")
    if not (answer := sys.stdin.readline()):
        raise Halt("Stopped: there is nobody to answer. Run this in a terminal.")
    narrator.typed(answer)
    return answer.strip().lower() in ("y", "yes")
