"""Tell a module that needs a newer Python from one that is simply broken.

The course supports three versions, and a student's may be newer than the grader's. An older parser
cannot say what a newer one accepts, so this takes the newer syntax out and parses what is left.
"""

import ast
import re

from looplab.sources import decode_source

Version = tuple[int, int]

TOKEN = re.compile(r"""#[^\n]*|(?:(?<!\w)(?P<prefix>[a-zA-Z]{1,2}))?(?P<quote>'''|\"\"\"|'|")""")
BRACKETS = r"\[((?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*)\]"
TYPE_PARAMETERS = re.compile(rf"^([ \t]*(?:(?:async +)?def|class|type) +\w+) *{BRACKETS}", re.M)
TYPE_STATEMENT = re.compile(r"^([ \t]*)type +(?=\w+ *=)", re.M)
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
}


def python_needed(source: bytes) -> Version | None:
    """The version that a module needs, if it is well formed and that is later than 3.11."""
    needs: list[Version] = []
    try:
        text = _without_strings(decode_source(source), needs)
        for found in TYPE_PARAMETERS.finditer(text):
            needs.append((3, 13) if "=" in found[2] else (3, 12))
        text, statements = TYPE_STATEMENT.subn(r"\1", TYPE_PARAMETERS.sub(r"\1", text))
        tree = ast.parse(text)
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return None
    needs += [(3, 12)] * statements
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module, names):
                needs += filter(None, (LIBRARY.get(f"{module}.{each.name}") for each in names))
            case ast.Attribute(ast.Name(module), name) if f"{module}.{name}" in LIBRARY:
                needs.append(LIBRARY[f"{module}.{name}"])
    return max(needs, default=None)


def _without_strings(text: str, needs: list[Version]) -> str:
    kept, place = [], 0
    while found := TOKEN.search(text, place):
        kept += [text[place : found.start()], '"" ' if found["quote"] else ""]
        if (found["prefix"] or "r").lower() not in ("r", "u", "b", "f", "rb", "br", "rf", "fr"):
            kept.insert(-1, f"{found['prefix']} ")  # A keyword, as in `x in"abc"`.
        place = _end_of(text, found, needs)
    return "".join([*kept, text[place:]])


def _end_of(text: str, token: re.Match[str], needs: list[Version]) -> int:
    """Where a comment or a string ends, by the rules of 3.12."""
    quote, place = token["quote"], token.end()
    if not quote:
        return place
    has_fields = (token["prefix"] or "").lower() in ("f", "rf", "fr")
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
