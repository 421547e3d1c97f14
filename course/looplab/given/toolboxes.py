"""Chapter 9: what a toolbox needs that is not the chapter's own work."""

import subprocess
from pathlib import Path
from typing import IO

from looplab.given.shell import WINDOWS, WINDOWS_SCRIPT, _bare_environment, find_bash

__all__ = ["MCP_META", "SYSTEM", "start_bash"]

SYSTEM = "You work on a small project. Look before you change anything, and change little."

# Every MCP request carries this as `_meta`: the revision that we speak, and no optional features.
MCP_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def start_bash(command: str, folder: Path, output: IO[bytes]) -> "subprocess.Popen[bytes]":
    """Start a command in a folder, on any system, and return without waiting for it.

    All that it prints, errors too, goes to the open file `output`. It gets no keyboard, and none
    of your environment but PATH, so your API key is not in its variables. This is no sandbox.
    """
    variables = _bare_environment()
    if WINDOWS:
        command, variables["LOOPLAB_COMMAND"] = WINDOWS_SCRIPT, command
    return subprocess.Popen(
        [find_bash(), "-c", command, "bash"],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
