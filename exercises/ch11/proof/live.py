"""`looplab run ch11 --practice` or `--live`: an interactive coding agent, round your `turn`."""

from typing import Any

from looplab.given.projects import PROJECTS
from looplab.student.live import Live
from looplab.student.live.programs import Own

from .program.assembly import Assembly
from .program.saved import folder_left_by_a_kill, saved_for
from .program.screen import Screen
from .program.session import Session

FIRST_PROJECT = "marks"


def run(code: Any, live: Live) -> None:
    live.quiet()
    code.history_of([])  # A starter says here that it is not written, before anything is made.
    screen, model = Screen(), "practice" if live.practice else "live"
    may_resume = live.scratch and not live.prompt
    killed_in = folder_left_by_a_kill(live.root, model) if may_resume else None
    folder = killed_in or live.folder
    saved = saved_for(live.root, folder, model)
    after_a_kill = saved.was_killed
    with saved.held(folder, scratch=live.scratch):
        if (live.scratch or live.practice) and not any(folder.iterdir()):
            named = (name for name in PROJECTS if f"{name}.py" in live.prompt)
            PROJECTS[next(named, FIRST_PROJECT)].copy_to(folder)
        assembly = Assembly(Own(live), live.client)
        screen.line()
        owner = "the solution's" if live.solution else "yours"
        screen.banner([("the loop", "ch11", None), *assembly.credits], owner)
        screen.path("Working in", folder)
        Session(code, live, folder, assembly, saved, screen).run(after_a_kill=after_a_kill)
