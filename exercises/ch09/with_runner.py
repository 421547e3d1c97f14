"""The twin: the SDK's own tools for code, on its runner. Both are async."""

from collections.abc import Sequence
from pathlib import Path

from anthropic import AsyncAnthropic
from anthropic.lib.tools.agent_toolset import (
    AgentToolContext,
    beta_edit_tool,
    beta_grep_tool,
    beta_read_tool,
    beta_write_tool,
)

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.given.async_tools import AsyncTool
from looplab.given.toolboxes import SYSTEM

MAKERS = {
    "read": beta_read_tool,
    "write": beta_write_tool,
    "edit": beta_edit_tool,
    "grep": beta_grep_tool,
}


# --8<-- [start:runner]
def sdk_tools(root: Path, names: Sequence[str] = tuple(MAKERS)) -> list[AsyncTool]:
    context = AgentToolContext(workdir=root)
    return [MAKERS[name](context) for name in names]


async def work(client: AsyncAnthropic, tools: Sequence[AsyncTool], prompt: str) -> str:
    runner = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=SYSTEM,
        tools=tools,
        messages=[{"role": "user", "content": prompt}],
        max_iterations=20,
        thread=False,
    )
    return text_of(await runner.until_done())
    # --8<-- [end:runner]
