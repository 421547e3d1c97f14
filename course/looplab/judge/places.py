"""Find the place in a student's source that a failure is about."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from looplab.runs.records import Finding

Function = ast.FunctionDef | ast.AsyncFunctionDef
# How Python words the exceptions that a slip of the keyboard raises. The group is the slip.
SLIPS = re.compile(
    r"has no attribute \\?'(\w+)|name \\?'(\w+)\\?' is not defined|local variable \\?'(\w+)"
    r"|unexpected keyword argument \\?'(\w+)|KeyError\W+(\w+)"
)
EXCEPTION = re.compile(
    r"[a-z]Error\b|object (is not|does not)|positional argument|must be|unsupported operand"
)
SWALLOWED = (
    "That exception comes from your own code, not from the tool. An `except` of yours turned it "
    "into a result, which is why you saw no traceback."
)


def function_at(tree: ast.Module, line: int) -> str | None:
    """The innermost function whose body holds a line. None if the line runs on import."""
    holding = [
        (node.lineno, getattr(node, "name", "a lambda"))
        for node in ast.walk(tree)
        if isinstance(node, Function | ast.Lambda)
        and _body_starts(node) <= line <= (node.end_lineno or line)
    ]
    named = [each for each in holding if each[1] != "a lambda"]
    return max(named or holding)[1] if holding else None


def definition_of(tree: ast.Module, name: str) -> int | None:
    """The line on which the module defines a function or a class."""
    lines = (node.lineno for node in reversed(tree.body) if getattr(node, "name", None) == name)
    return next(lines, None)


def with_swallowed_line(finding: Finding, tree: ast.Module) -> Finding:
    """An error result that quotes a bug of the student's own, moved to that bug's line.

    The exception was caught, so it left no traceback. Its words are matched with the source.
    """
    if finding.cause not in ("false-error", "vague-error") or SWALLOWED in finding.message:
        return finding
    said = " ".join(finding.message.partition("\n")[2].split())
    tries = [node for node in ast.walk(tree) if isinstance(node, ast.Try) and node.handlers]
    guarded = [node for each in tries for line in each.body for node in ast.walk(line)]
    if slip := SLIPS.search(said):
        name = next(filter(None, slip.groups()))
        line = next(_lines_naming(name, [*guarded, *ast.walk(tree)]), None)
    elif EXCEPTION.search(said) and finding.cause == "false-error":
        line = None
    else:
        return finding
    line = line or next(_lines_naming("call", guarded), None)
    if not (line and tries):
        return finding
    return replace(finding, message=f"{finding.message}\n{SWALLOWED}", line=line)


def _body_starts(node: Function | ast.Lambda) -> int:
    if isinstance(node, ast.Lambda):
        return node.lineno
    first = node.body[0]
    return min(each.lineno for each in [first, *getattr(first, "decorator_list", [])])


def _lines_naming(name: str, nodes: list[ast.AST]) -> Iterator[int]:
    for node in nodes:
        spellings = (getattr(node, field, None) for field in ("attr", "id", "arg", "value"))
        if name in spellings and isinstance(node, ast.expr | ast.keyword):
            yield node.lineno
