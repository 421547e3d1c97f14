"""Read a Python file however an editor saved it, and find the files that it imports."""

import ast
import codecs
import io
import re
import sys
import tokenize
from collections.abc import Callable
from pathlib import Path

# What lies beside a module and is not the student's. The last five are in a flat chapter.
COURSES_OWN = {
    *("__init__", "conftest", "test_proof", "with_runner", "proof", "looplab", "anthropic"),
    *("scripts", "plays", "track_scripts", "without", "live"),
}


def decode_source(raw: bytes) -> str:
    """The text of a source file, with `\\n` line ends and no byte-order mark."""
    return _decoded(raw).replace("\r\n", "\n").replace("\r", "\n")


def _decoded(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        declared, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        return raw.decode(declared)
    except (SyntaxError, ValueError, LookupError):
        return raw.decode("cp1252", errors="replace")


def helpers_of(source: bytes, read: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """The student's own files that a module imports, directly or through each other, by name.

    `read("helpers.py")` gives the file of that name beside the module, or None.
    """
    found: dict[str, bytes] = {}
    unread = [source]
    while unread:
        for name in sorted(_imported_in(unread.pop()) - COURSES_OWN - sys.stdlib_module_names):
            if f"{name}.py" not in found and (helper := read(f"{name}.py")) is not None:
                found[f"{name}.py"] = helper
                unread.append(helper)
    return found


def helpers_beside(module: Path, source: bytes) -> dict[str, bytes]:
    """The helpers of a module that is a file."""
    if all(file == module or file.stem in COURSES_OWN for file in module.parent.glob("*.[pP][yY]")):
        return {}

    def read(name: str) -> bytes | None:
        file = module.with_name(name)
        return file.read_bytes() if file != module and file.is_file() else None

    return helpers_of(source, read)


def _imported_in(source: bytes) -> set[str]:
    """The modules that could lie beside this one."""
    try:
        tree = ast.parse(decode_source(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    names: list[str] = []
    statements: list[ast.AST] = [tree]
    for node in statements:  # No import is inside an expression, which is most of a tree.
        statements += (
            each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)
        )
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level < 2:
            start = f"{node.module}." if node.module else ""
            names += (start + alias.name for alias in node.names)
    return {re.sub(r"^exercises\.\w+\.", "", name).partition(".")[0] for name in names} - {"*"}
