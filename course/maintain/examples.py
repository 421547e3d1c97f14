"""Keep the pages' examples equal to the files that they come from.

`python -m maintain.examples [PAGE ...]` rewrites each fenced block that has a comment such as
`<!-- from: exercises/ch02/with_runner.py:runner -->` above it, so that a page reads whole as
plain Markdown. It turns an include line into such a block.
"""

import argparse
import ast
import re
import sys
import textwrap
from pathlib import Path

from looplab.catalog import CourseError, chapters, find_root
from looplab.site.stand_ins import with_stand_ins

FENCE = re.compile(
    r"^(?: *<!-- from: (?P<sources>[^\n]*?) *-->\n+)?"
    r"(?P<indent> *)(?P<ticks>`{3,})(?P<language>[^`\n]*)\n(?P<body>.*?)^(?P=indent)(?P=ticks)$",
    re.DOTALL | re.MULTILINE,
)
INCLUDE = re.compile(r'^ *--8<-- "(.+)"$', re.MULTILINE)
MARKER = re.compile(r"--8<-- \[(start|end):([\w-]+)\]")


def refreshed(page: Path, root: Path) -> str:
    """What a page should hold."""
    try:
        text = FENCE.sub(lambda block: _filled(block, root), page.read_text(encoding="utf-8"))
        if stray := re.search(r"^ *(--8 ?<|<!-- from:).*", FENCE.sub("", text), re.MULTILINE):
            raise CourseError(f"{stray[0].strip()} belongs to no fenced block.")
    except CourseError as error:
        raise CourseError(f"{page.name}: {error}") from error
    return with_stand_ins(text, page, root)


def refresh(page: Path, root: Path) -> bool:
    """Bring a page up to date, and say whether it changed."""
    text = refreshed(page, root)
    if changed := text != page.read_text(encoding="utf-8"):
        page.write_bytes(text.encode())
    return changed


def _filled(block: re.Match[str], root: Path) -> str:
    body = textwrap.dedent(block["body"])
    included = INCLUDE.findall(body)
    sources = included or (block["sources"] or "").split()
    if not sources:
        return block[0]
    texts = [excerpt(source, root) for source in sources]
    first = body.partition("\n")[0]
    typed = f"{first}\n" if first.startswith("$ ") and not texts[0].startswith("$ ") else ""
    if included and INCLUDE.sub("", body.removeprefix(typed)).strip():
        raise CourseError(f"The block that includes {included[0]} has other text too. Split it.")
    body = typed + "\n\n".join(texts)
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", body))])
    lines = f"<!-- from: {' '.join(sources)} -->\n{ticks}{block['language']}\n{body}\n{ticks}"
    return textwrap.indent(lines, block["indent"])


def excerpt(source: str, root: Path) -> str:
    """The text of `FILE`, or of `FILE:NAME`: a marked section, or else a function or a class."""
    name, _, part = source.partition(":")
    file = root / name
    if not file.is_file():
        raise CourseError(f"There is no file {name}.")
    answers = [root / "solutions", root / "tests", *(each.student_file for each in chapters(root))]
    if any(map(file.resolve().is_relative_to, (path.resolve() for path in answers))):
        raise CourseError(f"{name} may hold an answer, so no page may show it.")
    lines = file.read_text(encoding="utf-8").splitlines()
    if part:
        lines = _section(lines, part) or (
            _definition(lines, part) if ".py" in file.suffixes else []
        )
        if not lines:
            raise CourseError(f"{name} has no section, function or class named {part}.")
    text = "\n".join(line.rstrip() for line in lines if not MARKER.search(line))
    return (textwrap.dedent(text) if part else text).strip("\n")


def _section(lines: list[str], name: str) -> list[str]:
    marks = {found.groups(): n for n, line in enumerate(lines) if (found := MARKER.search(line))}
    return (
        lines[marks["start", name] : marks.get(("end", name))] if ("start", name) in marks else []
    )


def _definition(lines: list[str], name: str) -> list[str]:
    for node in ast.walk(ast.parse("\n".join(lines))):
        if (
            isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            and node.name == name
        ):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            return lines[first - 1 : node.end_lineno]
    return []


def pages(root: Path) -> list[Path]:
    return sorted((root / "course" / "docs").rglob("*.md"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="Markdown files; by default, all")
    named, root = parser.parse_args().pages, find_root()
    try:
        for page in named or pages(root):
            if refresh(page.resolve(), root):
                print(f"Refreshed {page}")
    except (CourseError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
