"""How a module of chapter 1 opens its files. One machine cannot show what another would do."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from looplab.proof import Stage

MODES = {"read_text": "r", "write_text": "w"}


class Opening(NamedTuple):
    """A call that opens a file as text."""

    line: int
    mode: str
    has_encoding: bool


def stop_at(stage: Stage, cause: str, message: str, line: int | None) -> None:
    """End the run with a finding about a line that is not running."""
    try:
        stage.stop(cause, message)
    finally:
        stage.run.stopped = stage.run.stopped and replace(stage.run.stopped, line=line)


def line_that_overwrites(stage: Stage) -> int | None:
    """The last line that empties a text file as it opens it."""
    return max((each.line for each in _openings(stage) if "w" in each.mode), default=None)


def line_without_encoding(stage: Stage) -> int | None:
    """The first line whose result would differ where the default encoding is not UTF-8."""
    source = "\n".join(map(ast.unparse, _statements(stage)))
    only_ascii = "ensure_ascii=False" not in source  # Plain `json.dumps` writes nothing else.
    lines = (
        each.line
        for each in _openings(stage)
        if not each.has_encoding and ("r" in each.mode or not only_ascii)
    )
    return min(lines, default=None)


def _statements(stage: Stage) -> list[ast.stmt]:
    """The module, less its `__main__` block."""
    return [node for node in stage.tree.body if not isinstance(node, ast.If)]


def _openings(stage: Stage) -> Iterator[Opening]:
    nodes = [node for statement in _statements(stage) for node in ast.walk(statement)]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    # A file that is opened only to create it, as in `open(path, "a").close()`, has no text.
    closed = [x.value for x in nodes if isinstance(x, ast.Attribute) and x.attr == "close"]
    for node in nodes:
        if isinstance(node, ast.Call) and node not in closed and (found := _opening(node, own)):
            yield found


def _opening(call: ast.Call, own: set[str]) -> Opening | None:
    owner, _, name = ast.unparse(call.func).rpartition(".")
    named = {each.arg: each.value for each in call.keywords}
    if name not in ("open", *MODES) or name in own or owner == "os" or None in named:
        return None
    order = {"read_text": ["encoding"], "write_text": ["data", "encoding"]}.get(name)
    order = order or ["file"] * (owner in ("", "io", "Path")) + ["mode", "buffering", "encoding"]
    given = dict(zip(order, call.args, strict=False)) | named
    mode = given.get("mode", ast.Constant(MODES.get(name, "r")))
    if not isinstance(mode, ast.Constant) or "b" in str(mode.value):
        return None
    has_encoding = "encoding" in given and ast.unparse(given["encoding"]) != "None"
    return Opening(call.lineno, str(mode.value).replace("+", "r"), has_encoding)
