"""What the grader and its processes say to each other: orders in, and lines of JSON out."""

import socket
from typing import TypeVar

from pydantic import BaseModel

from looplab.runs.verdicts import Verdict

M = TypeVar("M", bound=BaseModel)


class Tests(BaseModel):
    """What a chapter's judge is to collect."""

    root: str  # A copy of the course.
    chapter: str
    folder: str
    seed: int
    warm: bool  # Whether to play the twins now, which pays from the second module on.


class Cell(BaseModel):
    """Where one module is proved. Its keeper is told this and nothing more."""

    root: str  # A course that holds the module, and no proof.
    chapter: str
    sandbox: int | None  # The process whose namespaces to join.
    user: int | None  # The user to become, where there is no sandbox.
    core: int
    work: str
    temp: str
    memory: int
    file_size: int
    disk: int


class Job(BaseModel):
    """What one module's judge is told."""

    cell: Cell
    skip: list[str]
    unmet: list[str]  # The tasks that have not passed, or are not assigned.


class StaticScan(BaseModel):
    """What can be told from a module without running it."""

    shape: str = ""  # The same for modules that differ only in layout, comments and local names.
    imports: list[str] = []  # Those that an answer has no use for.
    problem: str = ""  # Why it cannot be compiled.


class Line(BaseModel):
    """One line of a process's reports."""

    pid: int | None = None  # It is ready, and this is its process id.
    tests: list[str] | None = None
    scan: StaticScan | None = None
    verdict: Verdict | None = None
    broken: str = ""  # Why it cannot do its work.


def send(end: socket.socket, message: BaseModel) -> None:
    end.sendall(message.model_dump_json(exclude_defaults=True).encode() + b"\n")


def receive(end: socket.socket, kind: type[M]) -> M:
    """The next line, and not a byte more. An EOFError if there is none."""
    line = b""
    while not line.endswith(b"\n"):
        if not (waiting := end.recv(2**16, socket.MSG_PEEK)):
            raise EOFError
        line += end.recv(waiting.find(b"\n") + 1 or len(waiting))
    return kind.model_validate_json(line)
