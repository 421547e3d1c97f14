"""What crosses the sandbox's wall: one job in, and lines of JSON out."""

from pydantic import BaseModel

from looplab.runs.verdicts import Verdict


class Job(BaseModel):
    """Run the tests in `folder` on `module`. Paths are as the worker sees them."""

    chapter: str
    folder: str
    module: str
    skip: list[str] = []


class Order(BaseModel):
    """All that one worker is asked to do."""

    root: str
    seed: int
    jobs: list[Job]
    rehearsal: bool  # Whether to list the tests first. Only the course's own code is rehearsed.
    memory: int
    file_size: int


class Survey(BaseModel):
    """What can be told from a module without running it."""

    shape: str = ""  # The same for modules that differ only in layout, comments and local names.
    imports: list[str] = []  # Those that an answer has no use for.
    problem: str = ""  # Why it cannot be compiled.


class Line(BaseModel):
    """One line of the worker's output. The first is empty, and says that the worker is ready."""

    chapter: str = ""
    survey: Survey | None = None
    tests: list[str] | None = None
    verdict: Verdict | None = None
    broken: str = ""  # Why the tests cannot run at all.
