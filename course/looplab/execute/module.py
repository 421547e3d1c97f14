"""The module under proof: read and compiled once, then run afresh for every path."""

import ast
import linecache
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType

from looplab.catalog import Chapter, Task
from looplab.execute.helpers import offer_helpers
from looplab.runs.records import Finding
from looplab.sources import decode_source, helpers_beside

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class StudentModule:
    """A student's module, or any file that stands in for it."""

    chapter: Chapter
    file: Path
    raw: bytes
    tree: ast.Module
    code: CodeType | None = None
    unreadable: Finding | None = None
    helpers: Mapping[str, bytes] = field(default_factory=dict)  # Its own files, by name.

    @property
    def is_students(self) -> bool:
        """Whether this is the file in `exercises/`."""
        return self.file == self.chapter.student_file.resolve()

    def blank_module(self) -> ModuleType:
        """A new module to run the code in. Dataclasses and pydantic look it up by name."""
        module = ModuleType(f"exercises.{self.chapter.id}.under_proof")
        module.__file__, module.__package__ = str(self.file), f"exercises.{self.chapter.id}"
        sys.modules[module.__name__] = module
        offer_helpers(module.__package__, self.file.parent, self.helpers)
        return module

    def defines_nothing_after(self, line: int) -> bool:
        return all(node.lineno < line for node in self.tree.body if isinstance(node, DEFINITIONS))

    def unread_flag(self, task: Task) -> Finding | None:
        """Why a track is not started, if its function never reads its keyword argument."""
        if not self._ignores_flag(task):
            return None
        return Finding("not-started", f"`{task.writes[0]}` never reads `{task.flag}`.")

    def _ignores_flag(self, task: Task) -> bool:
        for node in reversed(self.tree.body):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and (
                task.flag and node.name == task.writes[0]
            ):
                names = _names_in(node)
                passes_on = node.args.kwarg and node.args.kwarg.arg in names
                return task.flag not in names and not passes_on and not node.decorator_list
        return False


@cache
def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def read_module(chapter: Chapter, file: Path) -> StudentModule:
    """The file, compiled. If it cannot be, `unreadable` says why."""
    file, raw = file.resolve(), b""
    try:
        source = decode_source(raw := file.read_bytes())
        linecache.cache[str(file)] = (len(source), None, source.splitlines(True), str(file))
        tree = ast.parse(source, str(file))
        code = compile(tree, str(file), "exec", dont_inherit=True)
        return StudentModule(chapter, file, raw, tree, code, helpers=helpers_beside(file, raw))
    except OSError as error:
        advice = f"`looplab reset {chapter.id}` brings back the starter."
        problem = Finding("no-module", f"Cannot read {file.name}: {error.strerror}. {advice}")
    except SyntaxError as error:
        message = f"{file.name} has a syntax error, so none of it can run: {error.msg}."
        problem = Finding("syntax-error", message, line=error.lineno)
    except (ValueError, RecursionError, MemoryError) as error:
        problem = Finding("syntax-error", f"{file.name} is not Python source: {error}.")
    return StudentModule(chapter, file, raw, ast.Module([], []), unreadable=problem)
