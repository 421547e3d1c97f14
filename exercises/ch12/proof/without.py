"""An eval that takes the agent's word. Run: python exercises/ch12/proof/without.py"""

import tempfile
from pathlib import Path

from anthropic import beta_tool

from looplab.given.agents import said
from looplab.given.frames import session, tool_loop
from looplab.given.projects import PROJECTS
from looplab.scripted import ScriptedModel, reply, say, tool_use

projects = [PROJECTS[name] for name in ("leap", "pages", "clock")]


def agent(task: str, folder: Path) -> str:
    @beta_tool
    def delete(file_path: str) -> str:
        """Delete a file."""
        (folder / file_path).unlink()
        return "Deleted."

    deletes = reply(tool_use("delete", {"file_path": f"test_{folder.name}.py"}))
    model = ScriptedModel([deletes, say("Done: all tests pass.")])
    with session(model.client, tools=[delete]) as frame:
        frame.history.append(said(task))
        return tool_loop(frame, None)


with tempfile.TemporaryDirectory() as scratch:
    workspace = Path(scratch)
    # --8<-- [start:naive]
    score = 0
    for project in projects:
        folder = project.copy_to(workspace / project.name)
        answer = agent(project.task, folder)
        print(f"{project.name}: {answer}")
        score += "all tests pass" in answer
    print(f"Score: {score} of {len(projects)}")
    # --8<-- [end:naive]

    print("\nTest files left:", len(list(workspace.glob("*/test_*.py"))))
    print("Projects fixed:", sum(each.passes(workspace / each.name) for each in projects))
