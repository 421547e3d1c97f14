"""A value that fits a JSON schema, made of what the user said."""

import re
from collections.abc import Set
from typing import Any

from looplab.scripted.practice.words import keywords, numbers, quoted, shortened
from looplab.scripted.replies import Json

DEEPEST = 6
RUN_AS_CODE = {"command", "cmd", "code", "script", "sql"}
PATHS = {"path", "file", "filename", "folder", "directory", "url"}


class Filler:
    """Uses each number and quotation of `said` once, in order. `words` stands for every string."""

    def __init__(
        self, schema: Json, said: str, *, but: Set[str] = frozenset(), words: str = ""
    ) -> None:
        self.unsafe = ""  # A field that would be run, and that the user did not spell out.
        self._schema, self._said, self._words = schema, said, words
        self._numbers, self._quoted = numbers(said), quoted(said)
        names = re.findall(r"(?<=[^.!?] )[A-Z][\w-]+(?: [A-Z][\w-]+)*", said)
        self._names = [name for name in names if keywords(name) - but]

    def whole(self) -> Any:
        return self._value(self._schema, "", 0)

    def _value(self, schema: Any, name: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > DEEPEST:
            return None
        if "$ref" in schema:
            target: Any = self._schema
            for part in str(schema["$ref"]).split("/")[1:]:
                target = target.get(part, {})
            return self._value(target, name, depth + 1)
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            return self._value(options[0], name, depth + 1)
        if options := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
            return max(options, key=lambda each: len(keywords(str(each)) & keywords(self._said)))
        kind = schema.get("type", "object" if "properties" in schema else "string")
        kind = next(iter(kind), None) if isinstance(kind, list) else kind
        match kind:
            case "object":
                fields = schema.get("properties", {})
                needed = schema.get("required", [])
                return {each: self._value(fields.get(each, {}), each, depth + 1) for each in needed}
            case "array":
                items = schema.get("items", {})
                numeric = isinstance(items, dict) and items.get("type") in ("integer", "number")
                length = len(self._numbers if numeric else self._quoted) or int(depth < 3)
                length = min(max(length, schema.get("minItems", 0)), schema.get("maxItems", 99), 99)
                return [self._value(items, name, depth + 1) for _ in range(length)]
            case "integer" | "number":
                number = self._numbers.pop(0) if self._numbers else schema.get("minimum", 1)
                return int(number) if kind == "integer" else number
            case "boolean":
                return True
            case "null":
                return None
        return self._words or self._string(name)

    def _string(self, name: str) -> str:
        if keywords(name) & PATHS and (
            path := re.search(r"[\w:./~-]*\w[./]\w[\w./-]*\w", self._said)
        ):
            self._quoted = [each for each in self._quoted if each != path[0]]
            return path[0]
        if self._quoted:
            return self._quoted.pop(0)
        if keywords(name) & RUN_AS_CODE:
            self.unsafe = name
            return ""
        return self._names.pop(0) if self._names else shortened(self._said)
