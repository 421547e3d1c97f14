"""Whether a body has the shape of a request: each field that it needs, and no unknown one.

The fields are those of the SDK's request types, and a test holds the two together.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from looplab.scripted.replies import Json

SETTINGS: dict[str, type] = {
    "model": str,
    "max_tokens": int,
    "stream": bool,
    "tools": list,
    "tool_choice": dict,
    "output_config": dict,
    "stop_sequences": list,
    "thinking": dict,
    "thread": dict,
}
REQUIRED: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str, "signature": str},
    "redacted_thinking": {"data": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "server_tool_use": {"id": str, "name": str, "input": dict},
    "mcp_tool_use": {"id": str, "name": str, "input": dict, "server_name": str},
    "tool_result": {"tool_use_id": str},
}
OPTIONAL = {
    "text": "cache_control citations",
    "thinking": "",
    "redacted_thinking": "",
    "tool_use": "cache_control caller toolset_name",
    "server_tool_use": "cache_control caller",
    "tool_result": "cache_control content is_error status toolset_name",
}
BLOCK_FIELDS = {kind: {"type", *REQUIRED[kind], *more.split()} for kind, more in OPTIONAL.items()}
REQUEST_FIELDS = {
    *SETTINGS,
    *[
        "messages",
        "system",
        "metadata",
        "cache_control",
        "container",
        "diagnostics",
        "inference_geo",
    ],
    *[
        "service_tier",
        "speed",
        "temperature",
        "top_p",
        "top_k",
        "billing_policy",
        "compaction",
        "resumption",
    ],
    *[
        "context_management",
        "fallback_credit_token",
        "fallbacks",
        "mcp_servers",
        "server_timeout_minutes",
    ],
}
TOOL_FIELDS = {
    *["type", "name", "description", "input_schema", "input_examples", "strict", "cache_control"],
    *["allowed_callers", "defer_loading", "eager_input_streaming"],
}
KEYWORDS = {"properties": dict, "$defs": dict, "required": list, "anyOf": list, "enum": list}
TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
MESSAGE_FIELDS = {"role", "content"}


@dataclass(frozen=True)
class Refusal:
    """A broken rule: its name, and what was wrong in plain words."""

    rule: str
    why: str


def malformed(body: Any, *, counting: bool = False) -> Refusal | None:
    """Why the body is not a request at all, if it is not."""
    return next((Refusal("malformed", why) for why in _problems(body, counting)), None)


def unknown_field(body: Json, served: Container[tuple[str, str]], *, beta: bool) -> Refusal | None:
    """The first field of a well-formed body that the API does not know, even if it is null.

    A block may have any field that the model has `served` in one of its type. A `beta` header may
    allow settings that are newer than the SDK.
    """
    found = _unknown_in_messages(body["messages"], served)
    why = next(found, None) or (None if beta else next(_unknown_settings(body), None))
    return Refusal("unknown-field", why) if why else None


def _problems(body: Any, counting: bool) -> Iterator[str]:
    """Only the first is of use: each check counts on those before it."""
    if not isinstance(body, dict):
        yield f"the body must be a JSON object, but is {body!r:.60}."
    if not isinstance(body.get("messages"), list) or not body["messages"]:
        yield "`messages` must be a list with at least one message."
    for name in ("model",) if counting else ("model", "max_tokens"):
        if body.get(name) in (None, ""):
            yield f"the request has no `{name}`."
    for name, kind in SETTINGS.items():
        if body.get(name) is not None and type(body[name]) is not kind:
            yield f"`{name}` must be of the type {kind.__name__}, but is {body[name]!r:.60}."
    if (body.get("max_tokens") or 0) < 0:
        yield "`max_tokens` cannot be less than 0."
    if not all(isinstance(each, str) for each in body.get("stop_sequences") or []):
        yield "each entry of `stop_sequences` must be a string."
    for tool in body.get("tools") or []:
        yield from _tool_problems(tool)
    if not isinstance((body.get("tool_choice") or {}).get("name", ""), str):
        yield "the `name` in `tool_choice` must be a string."
    if isinstance(wanted := (body.get("output_config") or {}).get("format"), dict):
        yield from _schema_problems(wanted.get("schema"), "the schema in `output_config`")
    yield from _content_problems("" if body.get("system") is None else body["system"], "`system`")
    for number, message in enumerate(body["messages"], 1):
        if not isinstance(message, dict):
            yield f"message {number} must have a `role` and `content`, but is {message!r:.60}."
        if (role := message.get("role")) not in ("user", "assistant", "system"):
            yield f"message {number} has the role {role!r:.60}. Use 'user' or 'assistant'."
        content = message.get("content", "" if role == "system" else None)
        yield from _content_problems(content, f"the content of message {number}")


def _tool_problems(tool: Any) -> Iterator[str]:
    if not isinstance(tool, dict):
        yield "each entry of `tools` must be a tool's definition, as `tool.to_dict()` gives it."
    if not isinstance(tool.get("name", ""), str) or (_is_custom(tool) and "name" not in tool):
        yield "a tool needs a `name` (a str)."
    if tool.get("type") == "function":
        yield "a tool of the type 'function' is another API's. Give `name` and `input_schema`."
    schema = tool.get("input_schema")
    if _is_custom(tool) and (not isinstance(schema, dict) or schema.get("type") != "object"):
        yield f"the tool {tool['name']!r:.60} needs an `input_schema` whose `type` is 'object'."
    if _is_custom(tool):
        yield from _schema_problems(schema, f"the schema of the tool {tool['name']!r:.60}")


def _schema_problems(schema: Any, where: str) -> Iterator[str]:
    """The commonest ways in which something is not a JSON Schema."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        yield f"{where} holds {schema!r:.60}, where a JSON Schema belongs."
    for name, kind in KEYWORDS.items():
        if name in schema and not isinstance(schema[name], kind):
            yield f"`{name}` in {where} must be a {kind.__name__}, but is {schema[name]!r:.60}."
    if not all(isinstance(name, str) for name in schema.get("required", [])):
        yield f"`required` in {where} must list names."
    kinds = schema.get("type", [])
    for name in kinds if isinstance(kinds, list) else [kinds]:
        if name not in TYPES:
            yield f"{where} has the type {name!r:.60}. Use one of: {', '.join(TYPES)}."
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for each in (*inner, *schema.get("anyOf", []), schema.get("items", True)):
        yield from _schema_problems(each, where)


def _content_problems(content: Any, where: str) -> Iterator[str]:
    if isinstance(content, str):
        return
    if not isinstance(content, list):
        yield f"{where} must be a string or a list of blocks, but is {content!r:.60}."
    for block in content:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            yield f"{where} holds {block!r:.60}, which is not a block with a `type`."
        for field, kind in REQUIRED.get(block["type"], {}).items():
            if not isinstance(block.get(field), kind):
                yield f"a {block['type']} block in {where} needs `{field}` (a {kind.__name__})."
        if block["type"] == "tool_result" and block.get("content") is not None:
            yield from _content_problems(block["content"], "the content of a tool_result")


def _unknown_settings(body: Json) -> Iterator[str]:
    for name in sorted(body.keys() - REQUEST_FIELDS):
        yield f"the request has `{name}`, which is no setting of the API's."
    for tool in filter(_is_custom, body.get("tools") or []):
        for name in sorted(tool.keys() - TOOL_FIELDS):
            yield f"the tool {tool['name']!r} has `{name}`, which is no field of a tool's."


def _unknown_in_messages(messages: list[Json], served: Container[tuple[str, str]]) -> Iterator[str]:
    for number, message in enumerate(messages, 1):
        if message["role"] != "system" and len(message) > len(MESSAGE_FIELDS):
            name = min(message.keys() - MESSAGE_FIELDS)
            yield f"message {number} has `{name}`, but a message has only `role` and `content`."
        for block in blocks_as_sent(message.get("content")):
            kind = block["type"]
            if kind not in BLOCK_FIELDS or BLOCK_FIELDS[kind].issuperset(block):
                continue
            for name in sorted(block.keys() - BLOCK_FIELDS[kind]):
                if (kind, name) not in served:
                    yield (
                        f"a {kind} block in message {number} has `{name}`, which is no field of "
                        f"the API's.{_FROM_THE_SDK if name == 'parsed_output' else ''}"
                    )


_FROM_THE_SDK = " `dict(block)` puts it there. Use `block.to_dict()`."


def blocks_as_sent(content: object) -> Iterator[Json]:
    """Each block of well-formed content, with those inside a tool's result."""
    for block in content if isinstance(content, list) else ():
        yield block
        if block["type"] == "tool_result":
            yield from blocks_as_sent(block.get("content"))


def _is_custom(tool: Json) -> bool:
    return tool.get("type") in (None, "custom")
