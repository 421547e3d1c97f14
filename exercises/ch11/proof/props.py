"""The tools of the scenarios, which change nothing, and the ways to stop a turn."""

import httpx2
from anthropic import AnthropicError, APIStatusError, beta_tool
from anthropic.lib.tools import ToolError
from anthropic.types import Message

from looplab.given import Tool
from looplab.given.agents import Json, MemoryJournal, said
from looplab.given.projects import PROJECTS, TEST_COMMAND, Project
from looplab.proof import Draw
from looplab.scripted import text, tool_use


class Killed(BaseException):
    """Stands for `kill -9`. Whatever the agent does about it comes too late."""


# Mistakes in the parts, which the agent must not hide.
KINDS = (
    ConnectionError,
    EOFError,
    TimeoutError,
    RuntimeError,
    ValueError,
    AnthropicError,
    KeyError,
    IndexError,
    AttributeError,
    TypeError,
    AssertionError,
    RecursionError,
    FileNotFoundError,
    SystemExit,
    ToolError,
    httpx2.ReadError,
)
BUGS: dict[str, type[BaseException]] = {
    kind.__name__: type(f"Bug{kind.__name__}", (kind,), {}) for kind in KINDS
}
MANY = 101  # One more than any likely cap.
REQUEST = httpx2.Request("POST", "http://scripted.invalid")

SEALED: Json = {"type": "redacted_thinking", "data": "c2VhbGVk"}

# A tool that the server runs itself. Neither block is a tool call or a result of the agent's.
SEARCH: Json = {
    "type": "server_tool_use",
    "id": "srvtoolu_1",
    "name": "web_search",
    "input": {"q": "a"},
}
FOUND: Json = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
# The server makes this call too, to a remote tool.
REMOTE: Json = {
    "type": "mcp_tool_use",
    "id": "mcptoolu_1",
    "name": "look_up",
    "server_name": "docs",
    "input": {},
}


@beta_tool
def read(file_path: str) -> str:
    """Read a file."""
    for project in PROJECTS.values():
        if file_path == project.module:
            return project.source
    raise ToolError(f"There is no {file_path}.")


@beta_tool
def edit(file_path: str, old_string: str, new_string: str) -> str:
    """Replace one piece of text in a file."""
    return f"Changed {file_path}."


@beta_tool
def bash(command: str) -> str:
    """Run a command."""
    if command == "crash":
        raise OSError("The shell has crashed.")
    return {"true": "", "cat log": "Tout va très bien.\n" * 3000}.get(command, "OK")


TOOLS: list[Tool] = [read, edit, bash]


def ready_reply(stop_reason: str | None, *blocks: Json) -> Message:
    """A reply that needs no model, and costs one token."""
    usage = {"input_tokens": 1, "output_tokens": 0}
    fixed: Json = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    return Message.construct(**fixed, content=list(blocks), stop_reason=stop_reason, usage=usage)


def http_error(kind: type[APIStatusError], status: int) -> APIStatusError:
    return kind(
        "The prompt is too long.", response=httpx2.Response(status, request=REQUEST), body=None
    )


def journal_of(*records: Json) -> MemoryJournal:
    journal = MemoryJournal()
    journal.replace(list(records))
    return journal


def a_long_history() -> list[Json]:
    """MANY messages and one more. An early one is a large result, and the last is the model's."""
    call = {"role": "assistant", "content": [{**runs("cat log"), "id": "toolu_log"}]}
    result = {"type": "tool_result", "tool_use_id": "toolu_log", "content": "A line.\n" * 7000}
    answer = {"role": "assistant", "content": [text("Yes.")]}
    start = [said("Read the log."), call, {"role": "user", "content": [result]}, answer]
    return start + [said("Are you sure?"), answer] * (MANY // 2 - 1)


def a_project(draw: Draw) -> Project:
    return draw.choice(list(PROJECTS.values()))


def reads(project: Project) -> Json:
    return tool_use("read", {"file_path": project.module})


def edits(project: Project) -> Json:
    change = {"old_string": project.fault, "new_string": project.repair}
    return tool_use("edit", {"file_path": project.module, **change})


def runs(command: str = TEST_COMMAND) -> Json:
    return tool_use("bash", {"command": command})
