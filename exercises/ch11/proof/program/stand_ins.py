"""Tools for a student whose chapter 9 is unfinished: the SDK's own, and the course's shell."""

import asyncio
from pathlib import Path
from typing import Any

from anthropic import beta_tool
from anthropic.lib.tools import ToolError, agent_toolset

from looplab.given import Tool
from looplab.given.shell import run_command


def file_tools(root: Path) -> list[Tool]:
    context = agent_toolset.AgentToolContext(workdir=root)
    makers = (
        agent_toolset.beta_read_tool,
        agent_toolset.beta_write_tool,
        agent_toolset.beta_edit_tool,
        agent_toolset.beta_grep_tool,
    )
    return [_waited_for(make(context)) for make in makers]


def bash_tool(root: Path) -> Tool:
    @beta_tool
    def bash(command: str) -> str:
        """Run a bash command in the project's folder."""
        ran = run_command(command, root)
        if not ran.passed:
            raise ToolError(f"{ran.output}\n(The exit status was {ran.status}.)")
        return ran.output or "(It printed nothing.)"

    return bash


def place_of(root: Path, path: str) -> Path | None:
    """Where a path leads, or None if the SDK's tools would not follow it there."""
    try:
        return agent_toolset.resolve_path(agent_toolset.AgentToolContext(workdir=root), path)
    except (ValueError, OSError):
        return None


def _waited_for(tool: Any) -> Tool:
    """The SDK's tools are async, and the agent is not."""

    def call(**input: Any) -> Any:
        return asyncio.run(tool.call(input))

    return beta_tool(
        call, name=tool.name, description=tool.description, input_schema=tool.input_schema
    )
