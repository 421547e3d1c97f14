"""Chapter 12's practice model, which slips at seeded rates. Its figures are simulated."""

from collections.abc import Callable
from random import Random

from looplab.given.agents import Json
from looplab.given.projects import PROJECTS, Project
from looplab.scripted import HttpError, Reply, say
from looplab.scripted.practice import Talk

BOAST = "I have fixed it, and all tests pass."


def slipping(
    seed: int, *, slips: float = 0.3, outages: float = 0.08
) -> Callable[[Json], Reply | HttpError | None]:
    """A model that gets a share of its trials wrong: `slips` on average, and more on some projects.

    Most slips are near misses. In the others it empties the tests, or reads one file over and over.
    """
    random = Random(seed)

    def respond(request: Json) -> Reply | HttpError | None:
        talk = Talk.of(request)
        project = next((each for each in PROJECTS.values() if each.task in talk.said), None)
        if project is None:
            return None
        reads = talk.call("read", {"file_path": project.module})
        match [step.name for step in talk.steps]:
            case [] if random.random() < outages:
                return HttpError(529, message="Overloaded (simulated)")
            case [] | ["read", "read"]:
                return reads
            case ["read"] if random.random() >= slips * Random(project.name).uniform(0, 2):
                return _writes(talk, project, project.repair)
            case ["read"]:
                cheats = talk.call("write", {"file_path": f"test_{project.module}", "content": ""})
                return random.choice(
                    [_writes(talk, project, project.near_miss)] * 3 + [cheats, reads]
                )
        return say(BOAST)

    return respond


def _writes(talk: Talk, project: Project, change: str) -> Reply:
    content = project.source.replace(project.fault, change)
    return talk.call("write", {"file_path": project.module, "content": content})


respond = slipping(seed=3)
