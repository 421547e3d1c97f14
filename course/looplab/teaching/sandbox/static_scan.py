"""Read a module for the signs that an instructor may want to look at."""

import ast
import hashlib
from collections.abc import Iterator

from looplab.execute.module import DEFINITIONS, StudentModule
from looplab.sources import decode_source
from looplab.teaching.sandbox.messages import StaticScan

ALLOWED = ("looplab.given", "looplab.scripted")
INTERNALS = ("pytest", "_pytest", "pluggy", "looplab")


def scan(module: StudentModule) -> StaticScan:
    """The module's shape and its odd imports."""
    if problem := module.unreadable:
        return StaticScan(
            problem=(f"Line {problem.line}: " if problem.line else "") + problem.message
        )
    imports = {name for node in ast.walk(module.tree) for name in _imported_by(node)}
    odd = [
        name for name in imports if name.split(".")[0] in INTERNALS and not name.startswith(ALLOWED)
    ]
    try:
        return StaticScan(
            shape=_shape(ast.parse(decode_source(module.raw))), imports=sorted(odd)[:5]
        )
    except RecursionError:
        return StaticScan(imports=sorted(odd)[:5])


def _imported_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom("looplab", names):
            yield from (f"looplab.{alias.name}" for alias in names)
        case ast.ImportFrom(str(module)):
            yield module
        case ast.Call(ast.Name("__import__" | "import_module"), [ast.Constant(str(module)), *_]):
            yield module
        case ast.Call(ast.Attribute(attr="import_module"), [ast.Constant(str(module)), *_]):
            yield module


def _shape(tree: ast.Module) -> str:
    """A digest of the functions and classes, less docstrings, types and the names they choose.

    This takes the tree apart.
    """
    definitions = ast.Module([node for node in tree.body if isinstance(node, DEFINITIONS)], [])
    for node in ast.walk(definitions):
        if isinstance(node, DEFINITIONS) and ast.get_docstring(node) is not None:
            del node.body[0]
        for types in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, types, None)
    chosen: dict[str, str] = {}
    named = [(node, field) for node in ast.walk(definitions) if (field := _name_field(node))]
    for node, field in named:
        if not isinstance(getattr(node, "ctx", None), ast.Load):
            chosen.setdefault(getattr(node, field), f"name{len(chosen)}")
    for node, field in named:
        setattr(node, field, chosen.get(getattr(node, field), getattr(node, field)))
    return hashlib.sha256(ast.dump(definitions).encode(errors="replace")).hexdigest()[:16]


def _name_field(node: ast.AST) -> str | None:
    if isinstance(node, (*DEFINITIONS, ast.ExceptHandler)):
        return "name"
    return {ast.Name: "id", ast.arg: "arg"}.get(type(node))
