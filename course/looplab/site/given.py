"""The reference to `looplab.given` as Markdown, read from its source, without any body."""

import ast
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

GIVEN = Path(__file__).parents[1] / "given"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MOST_LINES = 10  # Of a constant's value.


@dataclass(frozen=True)
class Module:
    name: str
    lines: list[str]
    tree: ast.Module

    @property
    def defined(self) -> dict[str, ast.stmt]:
        return {name: node for node in self.tree.body for name in _names_of(node)}

    @property
    def exported(self) -> list[str] | None:
        listed = self.defined.get("__all__")
        return ast.literal_eval(listed.value) if isinstance(listed, ast.Assign) else None


def given_reference(folder: Path = GIVEN) -> str:
    """A section for each module, with an entry for each name that it offers."""
    modules = {each.name: each for each in _modules(folder)}
    offered = {name for module in modules.values() for name in module.exported or []}
    anchors: set[str] = set()
    sections = []
    for module in modules.values():
        others = [x for x in module.defined if x not in offered and not x.startswith("_")]
        names = others if module.exported is None else module.exported
        if not names or module.name.rpartition(".")[2].startswith("_"):
            continue
        sections += [f"## {module.name}", ast.get_docstring(module.tree) or ""]
        places = {name: n for n, name in enumerate(module.defined)}
        for name in sorted(names, key=lambda name: places.get(name, -1)):
            prefix = f"{module.name.rpartition('.')[2]}." * (name.lower() in anchors)
            anchors.add(name.lower())
            sections += [f"### `{prefix}{name}`", *_entry(name, module, modules)]
    return "\n\n".join(filter(None, sections))


def _modules(folder: Path) -> Iterator[Module]:
    for file in sorted([*folder.glob("*.py"), *folder.glob("*/__init__.py")]):
        parts = ["looplab.given", *file.relative_to(folder).with_suffix("").parts]
        source = file.read_text(encoding="utf-8")
        name = ".".join(parts).removesuffix(".__init__")
        yield Module(name, source.splitlines(), ast.parse(source))


def _names_of(node: ast.stmt) -> list[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return [x.id for target in targets for x in ast.walk(target) if isinstance(x, ast.Name)]


def _entry(name: str, module: Module, modules: dict[str, Module]) -> list[str]:
    if node := module.defined.get(name):
        doc = ast.get_docstring(node) if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else ""
        code = "\n".join(line for line in _outline(node, module.lines) if "--8<--" not in line)
        fence = "````" if "```" in code else "```"
        return [f"{fence}python\n{code}\n{fence}", doc or ""]
    for node in module.tree.body:
        if isinstance(node, ast.ImportFrom) and name in [each.name for each in node.names]:
            source = modules.get(node.module or "")
            return _entry(name, source, modules) if source else [f"From `{node.module}`."]
    return []


def _outline(node: ast.stmt, lines: list[str], within: bool = False) -> list[str]:
    """A definition without its private parts and bodies. Comments beside it stay."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    while first and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        value = lines[first : node.end_lineno]
        return value if len(value) <= MOST_LINES else [*value[: MOST_LINES - 1], "    ..."]
    opening = node.body[0]
    start = min(each.lineno for each in [opening, *getattr(opening, "decorator_list", [])])
    outline = lines[first : max(start - 1, node.lineno)]
    while not outline[-1].strip() or outline[-1].lstrip().startswith("#"):
        outline.pop()
    if isinstance(node, ast.ClassDef):
        for member in node.body:
            if any(not x.startswith("_") or x.endswith("__") for x in _names_of(member)):
                gap = [""] * (isinstance(member, FUNCTIONS) and not outline[-1].endswith(":"))
                outline += gap + _outline(member, lines, within=True)
    elif within and (doc := ast.get_docstring(node)):
        outline.append(textwrap.indent(f'"""{doc}"""', " " * opening.col_offset))
    return [*outline[:-1], outline[-1] + " ..." * outline[-1].endswith(":")]
