"""Derive each starter from its solution, so that the two cannot drift.

`python -m maintain.starters [chNN ...]` writes the pristine copies and the files in `exercises/`.
With `--check` it writes nothing, and fails if any of them is out of date.

A starter is the solution less its private functions, with a gap for the body of each function that
a task `writes`, and the imports that the gaps need. In a warm-up, which `warmups` names, every
function has a gap.
"""

import argparse
import ast
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from looplab.catalog import Chapter, Task, chapters, find_chapter, find_root

Function = ast.FunctionDef | ast.AsyncFunctionDef
SORT_IMPORTS = [
    *(sys.executable, "-m", "ruff", "check", "-", "--isolated", "--select=I", "--fix"),
    *("--line-length=100", "--config=lint.isort.known-first-party=['looplab']"),
]


@dataclass(frozen=True)
class Starter:
    """What a student begins with, and the two places that hold it."""

    name: str
    text: str
    pristine: Path
    working: Path


def starter_of(chapter: Chapter) -> str:
    """The text of the starter."""
    return with_gaps(chapter, chapter.tasks, keep_private=False)


def with_gaps(chapter: Chapter, unwritten: Sequence[Task], *, keep_private: bool = True) -> str:
    """The solution with these tasks not started."""
    source = chapter.solution_file.read_text(encoding="utf-8")
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if not isinstance(node, Function | ast.ClassDef):
            continue
        if node.name.startswith("_") and not keep_private:
            first = min(each.lineno for each in [node, *node.decorator_list])
            lines[first - 1 : node.end_lineno] = []
        elif tasks := [task for task in unwritten if node.name in task.writes]:
            docstring_end = node.body[0].end_lineno
            whole = any(not task.flag for task in tasks)
            lines[docstring_end : node.end_lineno if whole else docstring_end] = _gap(node, tasks)
    gapped = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).rstrip() + "\n"
    return importing(gapped, "NotStarted", *chapter.offers)


def importing(source: str, *names: str) -> str:
    """The source with these names of `looplab.given` among its imports, where ruff puts them."""
    imports = [x for x in ast.parse(source).body if isinstance(x, ast.Import | ast.ImportFrom)]
    present = {alias.name for node in imports for alias in node.names}
    if not (missing := [name for name in names if name not in present]):
        return source
    lines = source.split("\n")
    lines.insert(imports[-1].end_lineno or 0, f"from looplab.given import {', '.join(missing)}")
    done = subprocess.run(
        SORT_IMPORTS, input="\n".join(lines), capture_output=True, encoding="utf-8", check=True
    )
    return done.stdout


def _gap(node: Function | ast.ClassDef, tasks: list[Task]) -> list[str]:
    lines = []
    for task in tasks:
        if task.flag:
            message = f"{task.label}: make `{task.flag}` work."
            # Students copy this test, and 0 is a number like any other.
            is_number = f"{task.flag}: int | None" in ast.unparse(node)
            given = f"{task.flag} is not None" if is_number else task.flag
            lines += [f"    if {given}:", f'        raise NotStarted("{message}")']
    if any(not task.flag for task in tasks):
        lines.append(_whole_gap(node))
    return lines


def _whole_gap(node: Function | ast.ClassDef) -> str:
    return f'    raise NotStarted("Replace this line with the body of `{node.name}`.")'


def warm_up_starters(root: Path) -> Iterator[Starter]:
    for answer in sorted((root / "solutions" / "warmups").glob("*.py")):
        source = answer.read_text(encoding="utf-8")
        lines = source.split("\n")
        for node in reversed(ast.parse(source).body):
            if isinstance(node, Function):
                lines[node.body[0].end_lineno : node.end_lineno] = [_whole_gap(node)]
        pristine = root / "course" / "starters" / "warmups" / f"{answer.name}.txt"
        working = root / "exercises" / "warmups" / answer.name
        yield Starter("warmups", importing("\n".join(lines), "NotStarted"), pristine, working)


def _starters(root: Path, names: Sequence[str]) -> Iterator[Starter]:
    for name in names or [*(chapter.id for chapter in chapters(root)), "warmups"]:
        if name == "warmups":
            yield from warm_up_starters(root)
        else:
            each = find_chapter(root, name)
            yield Starter(each.id, starter_of(each), each.starter_file, each.student_file)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    stale = []
    for each in _starters(find_root(), options.chapters):
        starter = each.text.encode()
        pristine, working = (
            file.read_bytes() if file.exists() else None for file in (each.pristine, each.working)
        )
        if pristine == working == starter:
            continue
        stale.append(each.name)
        if options.check:
            continue
        if working and working not in (pristine, starter):
            print(f"{each.working} holds someone's work and was left alone.")
        else:
            each.working.write_bytes(starter)
        each.pristine.write_bytes(starter)
    if stale and options.check:
        print(f"Not the derived starter: {', '.join(stale)}. Run python -m maintain.starters")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
