"""The lines of a script: replies, their content blocks, and the ways a call can fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    """How a stream breaks, and after how many events (None: halfway through its deltas)."""

    how: Literal["cut", "error"] | BaseException
    after: int | None
    error_type: str = ""
    message: str = ""


@dataclass(frozen=True)
class Reply:
    """One answer from the model. Ids, signatures and missing usage are filled in when served."""

    blocks: tuple[Json, ...]
    stop_reason: str
    usage: Mapping[str, int] | None = None
    fault: Fault | None = None
    truncated: bool = False
    stop_details: Mapping[str, object] | None = None
    stop_sequence: str | None = None


@dataclass(frozen=True)
class HttpError:
    """A call that gets an error status, such as 429 (rate limit) or 529 (overloaded)."""

    status: int
    retry_after: float | str | None = None  # Seconds, or the header's own text, such as a date.
    message: str = "The script fails this call."
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    type: str | None = None  # None for the type that the API gives to this status.
    details: Mapping[str, object] | None = field(default=None, hash=False)
    body: str | None = None  # Sent in place of the API's JSON, as a proxy sends its own page.


def text(words: str, *, citations: Sequence[Json] = ()) -> Json:
    """A text block."""
    return {"type": "text", "text": words, **({"citations": [*citations]} if citations else {})}


def thinking(words: str = "") -> Json:
    """A thinking block. With no words it is omitted thinking: only its signature says anything."""
    return {"type": "thinking", "thinking": words}


def redacted_thinking() -> Json:
    """A thinking block whose words the API has sealed in `data`."""
    return {"type": "redacted_thinking"}


def tool_use(name: str, input: Mapping[str, object]) -> Json:
    """A block that asks for a tool to be run."""
    return {"type": "tool_use", "name": name, "input": dict(input)}


def web_search(query: str, found: str) -> tuple[Json, Json, Json]:
    """A tool that the server runs itself: the call, its result, and text that cites the result."""
    page = {"url": "https://example.com/found", "title": query}
    hit = {"type": "web_search_result", **page, "encrypted_content": "c2VhbGVk"}
    place = {"type": "web_search_result_location", **page, "encrypted_index": "aW5kZXg="}
    return (
        {"type": "server_tool_use", "name": "web_search", "input": {"query": query}},
        {"type": "web_search_tool_result", "content": [hit]},
        text(found, citations=[{**place, "cited_text": found}]),
    )


def reply(
    *blocks: Json,
    stop_reason: str | None = None,
    usage: Mapping[str, int] | None = None,
    stop_details: Mapping[str, object] | None = None,
    stop_sequence: str | None = None,
) -> Reply:
    """A reply that stops with `tool_use` if it asks for a tool, and with `end_turn` if not."""
    for block in blocks:
        if not isinstance(block, dict) or "type" not in block:
            raise TypeError(f"reply() takes text(), thinking() and tool_use(), not {block!r}.")
    asks = any(block["type"] == "tool_use" for block in blocks)
    usual = "stop_sequence" if stop_sequence else "tool_use" if asks else "end_turn"
    return Reply(
        blocks, stop_reason or usual, usage, stop_details=stop_details, stop_sequence=stop_sequence
    )


def say(
    words: str, *, stop_reason: str = "end_turn", usage: Mapping[str, int] | None = None
) -> Reply:
    """A text reply that opens with a thinking block, as the default model's replies do."""
    return reply(thinking("I can answer now."), text(words), stop_reason=stop_reason, usage=usage)


def truncated(whole: Reply) -> Reply:
    """The reply as `max_tokens` would leave it: only half of its last block arrives."""
    return replace(whole, stop_reason="max_tokens", truncated=True)


def cut(whole: Reply, *, after: int | None = None) -> Reply:
    """The reply on a stream that ends early, with no error."""
    return replace(whole, fault=Fault("cut", after))


def error_event(
    whole: Reply, *, after: int | None = None, type: str = "overloaded_error", message: str = ""
) -> Reply:
    """The reply on a stream that breaks off with an `error` event of this type and message."""
    return replace(whole, fault=Fault("error", after, type, message))


def interrupted(whole: Reply, by: BaseException, *, after: int | None = None) -> Reply:
    """The reply on a stream whose reader is hit by an exception, such as `KeyboardInterrupt()`."""
    return replace(whole, fault=Fault(by, after))
