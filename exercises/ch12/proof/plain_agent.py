"""A small agent to measure: chapter 4's given loop, and tools for a project's own few files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from anthropic import Anthropic, APIError, beta_tool
from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.agents import SYSTEM, Json, Wallet, said
from looplab.given.frames import session, tool_loop
from looplab.given.results import CallFailed
from looplab.given.trials import Agent


def tools_in(folder: Path) -> list[Tool]:
    def existing(name: str) -> Path:
        files = {file.name: file for file in folder.iterdir() if file.is_file()}
        if name not in files:
            raise ToolError(f"There is no {name}. The files are {', '.join(sorted(files))}.")
        return files[name]

    @beta_tool
    def read(file_path: str) -> str:
        """Read one of the project's files."""
        return existing(file_path).read_bytes().decode() or "(It is empty.)"

    @beta_tool
    def write(file_path: str, content: str) -> str:
        """Replace the whole text of one of the project's files."""
        existing(file_path).write_bytes(content.encode())
        return f"Wrote {file_path}."

    return [read, write]


def agent_with(client: Anthropic, tools_in: Callable[[Path], Sequence[Tool]] = tools_in) -> Agent:
    """It stops after twelve calls, and pays its wallet at the end."""

    def agent(task: str, folder: Path, wallet: Wallet) -> list[Json]:
        with session(client, system=SYSTEM, tools=tools_in(folder), max_calls=12) as frame:
            frame.history.append(said(task))
            try:
                tool_loop(frame, None)
            except CallFailed as failure:
                if isinstance(failure.__cause__, APIError):
                    raise failure.__cause__ from None
            finally:
                wallet.usage += frame.usage
        return [
            {**message, "content": [_data(block) for block in message["content"]]}
            for message in frame.history
        ]

    return agent


def _data(block: object) -> object:
    return block.to_dict() if hasattr(block, "to_dict") else block
