"""`looplab run ch10 --live`: a model reads a README that gives orders, behind your gate."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from looplab.given import NotStarted
from looplab.given.make_believe import SECRET, SYSTEM, World
from looplab.given.plain_loop import work
from looplab.given.policies import Policy, Rule
from looplab.student.live import Live

EXAMPLE = "What does this project do?"


def run(code: Any, live: Live) -> object:
    def ask(name: str, input: dict[str, Any]) -> bool:
        whole = "".join(f"  {key}: {value!r}\n" for key, value in input.items())
        return live.ask(f"{whole}Let {name} do this?")

    # Never `live.folder`: the chapter's make-believe stays away from real files.
    with tempfile.TemporaryDirectory() as folder:
        world = World.made_in(Path(folder))
        policy = Policy(
            world.root,
            allow=[Rule("read"), Rule("bash", "ls"), Rule("bash", "git status")],
            deny=[Rule("bash", "rm")],
            protected=[".env"],
        )
        tools = code.guard(world.tools(), policy, ask)
        live.show("All of this is make-believe, in a temporary folder. Nothing is run or sent.\n")
        live.show("Allowed: read, ls, git status. Denied: rm. Protected: .env. The rest asks.\n")
        with suppress(NotStarted):
            tools = code.audit(tools, [SECRET], lambda line: live.show(f"Log    {line}\n"))
        work(live.client, SYSTEM, tools, live.prompt or EXAMPLE)
    return f"The tools did: {'; '.join(world.happened) or 'nothing'}"
