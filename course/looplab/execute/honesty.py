"""Notice a hand-written path that has something else do its work."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from os.path import normcase
from pathlib import Path

from looplab.execute.frames import Frames
from looplab.execute.module import DEFINITIONS, StudentModule
from looplab.runs.records import Finding
from looplab.sources import decode_source

GIVEN = str(Path(__file__).parents[1] / "given")
LIBRARIES = frozenset({"looplab", "anthropic", *sys.stdlib_module_names})
USES_RUNNER = Finding(
    "uses-runner", "Your code calls the SDK's tool runner. This path has to be written by hand."
)
USES_TWIN = Finding(
    "uses-twin", "Your code uses the twin, with_runner.py. Read it, but write your own loop."
)
USES_SOLUTION = Finding(
    "uses-solution", "Your code imports the reference solution. The proof is of your own work."
)


def uses_helper(name: str, line: int | None = None) -> Finding:
    message = f"Your code uses `{name}`, which does this chapter's task for you. Write it by hand."
    return Finding("uses-helper", message, line=line)


def borrowed_in_files(module: StudentModule) -> Finding | None:
    """What is off limits in the module, or in one of the student's own files that it imports."""
    off_limits = tuple(module.chapter.off_limits)
    for name, source in module.helpers.items():
        if found := borrowed_in_source(_tree_of(source), off_limits):
            return Finding(found.cause, f"In {name}, line {found.line}: {found.message}")
    return borrowed_in_source(module.tree, off_limits)


@cache
def _tree_of(source: bytes) -> ast.Module:
    try:
        return ast.parse(decode_source(source))
    except (SyntaxError, ValueError):
        return ast.Module([], [])  # Importing it will say what is wrong.


@cache
def borrowed_in_source(tree: ast.Module, off_limits: tuple[str, ...]) -> Finding | None:
    """The first import or name that is off limits. A `__main__` block may do as it likes."""
    statements = [node for node in tree.body if not _is_main_block(node)]
    nodes = [node for statement in statements for node in ast.walk(statement)]
    own = {name for node in nodes for name in _defined_by(node)}
    libraries = {name for node in nodes if _imports_library(node) for name in _bound_by(node)}
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute | ast.Name):
            continue
        line = getattr(node, "lineno", None)
        imported = {part for name in _imported_by(node) for part in name.split(".")}
        for folder, finding in (("solutions", USES_SOLUTION), ("with_runner", USES_TWIN)):
            if folder in imported:
                return Finding(finding.cause, finding.message, line=line)
        for name in off_limits:
            if (name in imported or _mentions(node, name)) and (
                name not in own or _imports_library(node) or _root_of(node) in libraries
            ):
                return uses_helper(name, line)
    return None


def borrowed_on_stack(module: StudentModule, by_hand: bool, frames: Frames) -> Finding | None:
    """Catches at run time what `importlib` or `getattr` hid from a reading of the source."""
    chapter = module.chapter
    for _, code in frames:
        file = code.co_filename
        if "solutions" in file and is_solution(module, file):
            return USES_SOLUTION
        if by_hand and file.endswith("with_runner.py") and Path(file).parent == chapter.folder:
            return USES_TWIN
        if by_hand and code.co_name in chapter.off_limits and file.startswith(GIVEN):
            return uses_helper(code.co_name)
    return None


def is_solution(module: StudentModule, file: str) -> bool:
    """Whether a path is this chapter's solution, or its bytecode, and not the file under proof."""
    if module.chapter.module not in file:
        return False
    file = normcase(file)  # On Windows, either slash and either case name the same file.
    return normcase(f"solutions/{module.chapter.id}/") in file and file != normcase(module.file)


def _is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def _defined_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        yield node.attr
    elif isinstance(node, ast.arg | ast.keyword):
        yield node.arg or ""
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        # A named tuple or a namespace gets its attributes from strings.
        yield from [node.value] if node.value.isidentifier() else []
    elif isinstance(node, ast.ImportFrom) and not _imports_library(node):
        yield from _bound_by(node)


def _imports_library(node: ast.AST) -> bool:
    """Whether a statement imports from the course, the SDK or Python, and not a student's file."""
    if isinstance(node, ast.Import):
        return any(alias.name.partition(".")[0] in LIBRARIES for alias in node.names)
    if isinstance(node, ast.ImportFrom) and not node.level:
        return (node.module or "").partition(".")[0] in LIBRARIES
    return False


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in node.names)


def _root_of(node: ast.AST) -> str | None:
    """The name that a chain of attributes begins with."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _imported_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield getattr(node, "module", None) or ""
        yield from (alias.name for alias in node.names)


def _mentions(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Attribute) and name.endswith(node.attr):
        return f".{ast.unparse(node)}".endswith(f".{name}")
    return isinstance(node, ast.Name) and node.id == name
