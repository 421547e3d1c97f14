"""Find the student's own lines on the call stack."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from traceback import walk_tb
from types import CodeType, FrameType, TracebackType

from looplab.execute.module import StudentModule

# The modules that most of a stack is made of. A frame's code costs an audit event to look at.
PLUMBING = ("anthropic.", "httpx2.", "looplab.execute.", "looplab.judge.", "looplab.scripted.")
BELOW_A_RUN = ("looplab.judge.comparison", "looplab.teaching.sandbox.forking")

Frames = list[tuple[FrameType, CodeType]]


def stack(frame: FrameType | None = None) -> Iterator[FrameType]:
    """A frame, by default the caller's, and those that led to it, innermost first."""
    frame = frame or sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def without_plumbing() -> Frames:
    """The running frames that may be the student's, or borrowed by them, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        name = frame.f_globals.get("__name__")
        if (part := _part_of(name) if type(name) is str else "other") == "below":
            break
        if part == "other":
            frames.append((frame, frame.f_code))
        frame = frame.f_back
    return frames


@cache
def _part_of(module: str) -> str:
    if module in BELOW_A_RUN:
        return "below"
    return "plumbing" if module.startswith(PLUMBING) else "other"


def frames_of(module: StudentModule, frames: Frames) -> list[FrameType]:
    """Those that belong to the module under proof."""
    filename = str(module.file)
    return [frame for frame, code in frames if code.co_filename == filename]


def own_traceback(error: BaseException, module: StudentModule) -> TracebackType | None:
    """The error's traceback, with only the frames of the module under proof."""
    kept = None
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if frame.f_code.co_filename == str(module.file):
            kept = TracebackType(kept, frame, frame.f_lasti, line)
    return kept


def debugging(at: FrameType | None = None) -> bool:
    """Whether a debugger has the program, in which case waiting and reading input are fine."""
    pydevd = sys.modules.get("pydevd")  # An editor's debugger. Jupyter imports it unasked.
    return bool(pydevd and pydevd.get_global_debugger()) or any(
        frame.f_globals.get("__name__") in ("bdb", "pdb") for frame in stack(at)
    )


def line_in_dump(dump: str, file_name: str) -> int | None:
    """The innermost line of a file in a stack that `faulthandler` has written."""
    found = re.search(rf'File "[^"]*[/\\]{re.escape(file_name)}", line (\d{{1,6}})', dump)
    return int(found[1]) if found else None
