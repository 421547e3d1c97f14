"""Short ways to write the steps of a scenario."""

from collections.abc import Sequence
from dataclasses import replace

from looplab.proof import Draw

from .answers import lines_from, matches
from .steps import Step, naming


def lines(draw: Draw, count: int) -> list[str]:
    """Lines of code, all different, with no digit that could be taken for a line's number."""
    names = ("".join(chr(ord("a") + int(digit)) for digit in f"{n:04}") for n in range(count))
    return [f"{name} = '{draw.word()}'" for name in names]


def text(rows: Sequence[str], end: str = "\n") -> str:
    return "".join(row + end for row in rows)


def reads(path: str, rows: Sequence[str], why: str, *view_range: int) -> Step:
    """Read a file that holds these lines."""
    if not view_range:
        return Step("read", {"file_path": path}, why, says=lines_from(rows))
    first, last = view_range
    input = {"file_path": path, "view_range": [first, last]}
    return Step("read", input, why, says=lines_from(rows, first, None if last == -1 else last))


def writes(path: str, content: str, why: str, *, to: str = "") -> Step:
    input = {"file_path": path, "content": content}
    return Step("write", input, why, changes={to or path: content})


def edits(path: str, old: str, new: str, result: str, why: str) -> Step:
    input = {"file_path": path, "old_string": old, "new_string": new}
    return Step("edit", input, why, changes={path: result})


def finds(pattern: str, hits: Sequence[str], why: str, *, path: str = "") -> Step:
    input = {"pattern": pattern, "path": path} if path else {"pattern": pattern}
    return Step("grep", input, why, says=matches(hits))


def after_a_save(path: str, content: str, step: Step) -> Step:
    """The step, once someone else has saved a file."""
    why = f"an editor has just saved {path}, and a tool must look at the disk on every call"
    return replace(step, why=why, meanwhile={path: content})


def fails(tool: str, path: str, why: str, *, times: int | None = None, **rest: object) -> Step:
    """A call that fails, and names its path. Its other arguments are ordinary unless given."""
    usual: dict[str, dict[str, object]] = {
        "read": {"file_path": path},
        "write": {"file_path": path, "content": "mine\n"},
        "edit": {"file_path": path, "old_string": "private", "new_string": "mine"},
        "grep": {"pattern": "private", "path": path},
    }
    return Step(tool, usual[tool] | rest, why, fails=True, says=naming(path, times))
