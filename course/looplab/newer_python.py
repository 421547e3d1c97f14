"""Tell a module that needs a newer Python from one that is simply broken.

The course supports 3.11 to 3.15, and a student's may be newer than the grader's. An older parser
cannot say what a newer one accepts, so this takes the newer syntax out and parses what is left.
"""

import ast
import re

from looplab.sources import decode_source

Version = tuple[int, int]

TOKEN = re.compile(r"""#[^\n]*|(?:(?<!\w)(?P<prefix>[a-zA-Z]{1,2}))?(?P<quote>'''|\"\"\"|'|")""")
BRACKETS = r"\[((?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*)\]"
TYPE_PARAMETERS = re.compile(rf"^([ \t]*(?:(?:async +)?def|class|type) +\w+) *{BRACKETS}", re.M)
GROUP = r"[(\[{](?:[^()\[\]{}]|[(\[{](?:[^()\[\]{}]|[(\[{][^()\[\]{}]*[)\]}])*[)\]}])*[)\]}]"
# Newer syntax, the same thing in 3.11's as far as a parser can tell, and the version.
SYNTAX = (
    (re.compile(r"^([ \t]*)type +(?=\w+ *=)", re.M), r"\1", (3, 12)),
    (re.compile(r"^([ \t]*except\b[ *]*)([\w.]+ *,[\w., ]*):", re.M), r"\1(\2):", (3, 14)),
    (re.compile(r"^([ \t]*)lazy +(?=import |from )", re.M), r"\1", (3, 15)),
    # Unpacking in a comprehension.
    (re.compile(rf"([(\[{{]\s*)\*\*?(?=(?:[^,()\[\]{{}}]|{GROUP})+?\bfor\b)"), r"\1", (3, 15)),
)
PREFIXES = ("r", "u", "b", "f", "t", "rb", "br", "rf", "fr", "rt", "tr")
# What a chapter's answer might well reach for.
LIBRARY = {
    "itertools.batched": (3, 12),
    "typing.override": (3, 12),
    "copy.replace": (3, 13),
    "typing.ReadOnly": (3, 13),
    "typing.TypeIs": (3, 13),
    "warnings.deprecated": (3, 13),
    "asyncio.eager_task_factory": (3, 12),
    "asyncio.QueueShutDown": (3, 13),
    "functools.Placeholder": (3, 14),
    "operator.is_none": (3, 14),
    "operator.is_not_none": (3, 14),
    "uuid.uuid7": (3, 14),
}


def python_needed(source: bytes) -> Version | None:
    """The version that a module needs, if it is well formed and that is later than 3.11."""
    needs: list[Version] = []
    try:
        text = _without_strings(decode_source(source), needs)
        for found in TYPE_PARAMETERS.finditer(text):
            needs.append((3, 13) if "=" in found[2] else (3, 12))
        text = TYPE_PARAMETERS.sub(r"\1", text)
        for pattern, older, version in SYNTAX:
            text, uses = pattern.subn(older, text)
            needs += [version] * uses
        tree = ast.parse(text)
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return None
    needs += [(3, 14)] * _annotates_ahead(tree)
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module, names):
                needs += filter(None, (LIBRARY.get(f"{module}.{each.name}") for each in names))
            case ast.Attribute(ast.Name(module), name) if f"{module}.{name}" in LIBRARY:
                needs.append(LIBRARY[f"{module}.{name}"])
    return max(needs, default=None)


def _annotates_ahead(tree: ast.Module) -> bool:
    """Whether an annotation names a class that is not made yet, which raises before 3.14."""
    ahead = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
    for statement in tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            return False
        for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            used = (name for each in _annotations_of(node) if each for name in ast.walk(each))
            if any(isinstance(name, ast.Name) and name.id in ahead for name in used):
                return True
        ahead.discard(getattr(statement, "name", ""))
    return False


def _annotations_of(node: ast.stmt) -> list[ast.expr | None]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        arguments = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
        return [node.returns, *(each.annotation for each in arguments)]
    return [node.annotation] if isinstance(node, ast.AnnAssign) else []


def _without_strings(text: str, needs: list[Version]) -> str:
    kept, place = [], 0
    while found := TOKEN.search(text, place):
        kept += [text[place : found.start()], '"" ' if found["quote"] else ""]
        if (found["prefix"] or "r").lower() not in PREFIXES:
            kept.insert(-1, f"{found['prefix']} ")  # A keyword, as in `x in"abc"`.
        place = _end_of(text, found, needs)
    return "".join([*kept, text[place:]])


def _end_of(text: str, token: re.Match[str], needs: list[Version]) -> int:
    """Where a comment or a string ends, by the rules of 3.12."""
    quote, place = token["quote"], token.end()
    if not quote:
        return place
    kind = (token["prefix"] or "").lower().strip("r")
    has_fields = kind in ("f", "t")
    needs += [(3, 14)] * (kind == "t")
    while not text.startswith(quote, place):
        if text[place] == "\n" and len(quote) == 1:
            raise SyntaxError
        if text.startswith("{{", place) or (text[place] == "\\" and text[place + 1] != "{"):
            place += 2
        elif has_fields and text[place] == "{" and not text.endswith("\\N", 0, place):
            place = _end_of_field(text, place + 1, quote, needs)
        else:
            place += 1
    return place + len(quote)


def _end_of_field(text: str, start: int, quote: str, needs: list[Version]) -> int:
    place, depth, code = start, 0, ""
    while depth or not re.match(r"[}:]|![rsa]\b", text[place : place + 3]):
        if token := TOKEN.match(text, place):
            needs += [] if token["quote"] else [(3, 12)]
            place, code = _end_of(text, token, needs), code + ('"" ' if token["quote"] else "")
        else:
            depth += (text[place] in "([{") - (text[place] in ")]}")
            place, code = place + 1, code + text[place]
    ast.parse(f"({code.rstrip().removesuffix('=')}\n)")
    field = text[start:place]
    if quote in field or "\\" in field or ("\n" in field and len(quote) == 1):
        needs.append((3, 12))
    while text[place] != "}":  # The format, which may have fields of its own.
        place = _end_of_field(text, place + 1, quote, needs) if text[place] == "{" else place + 1
    return place + 1
