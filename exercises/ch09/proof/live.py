"""`looplab run ch09 --live`: a model works on a project with the tools that you have written."""

from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given import NotStarted, Tool
from looplab.given.plain_loop import work
from looplab.given.policies import wrapped
from looplab.given.projects import PROJECTS
from looplab.given.toolboxes import SYSTEM
from looplab.student.live import Live

PROJECT = PROJECTS["leap"]


def run(code: Any, live: Live) -> object:
    is_practice_project = not any(live.folder.iterdir())
    if not is_practice_project:
        live.workspace()  # It says where the work is done, and insists on a prompt.
    tools = [code.read_tool(live.folder)]
    for name in ("write", "edit", "grep", "bash"):
        try:
            tool = getattr(code, f"{name}_tool")(live.folder)
        except NotStarted:
            live.show(f"`{name}_tool` is not written yet, so the model goes without it.\n")
            continue
        harmless = name == "grep" or (is_practice_project and name != "bash")
        tools.append(tool if harmless else _after_a_yes(tool, live))
    if is_practice_project:
        PROJECT.copy_to(live.folder)
        live.show(f"Working in {live.folder}\n")
    work(live.client, SYSTEM, tools, live.prompt or PROJECT.task)
    return None


def _after_a_yes(tool: Tool, live: Live) -> Tool:
    def call(input: dict[str, Any]) -> Any:
        whole = "".join(f"  {name}: {value!r}\n" for name, value in input.items())
        if not live.ask(f"{whole}Let {tool.name} do this?"):
            raise ToolError("The user did not allow this.")
        return tool.call(input)

    return wrapped(tool, call)
