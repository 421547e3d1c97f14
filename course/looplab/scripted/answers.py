"""What goes back for a request, in terms that suit both a client's transport and a socket."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from looplab import quick_json
from looplab.scripted import sse
from looplab.scripted.calls import Call
from looplab.scripted.replies import HttpError, Json, Reply

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}
JSON = {"content-type": "application/json"}
PAGE = {"content-type": "text/html; charset=utf-8"}
EVENT_STREAM = {"content-type": "text/event-stream"}


@dataclass(frozen=True)
class Answer:
    """An HTTP response. A body that is not `bytes` is a stream, made only as it is read."""

    status: int
    headers: dict[str, str]
    body: bytes | Iterable[bytes]
    call: Call | None = None
    cut: bool = False  # Whether the connection is lost after the body, or in place of `bytes`.
    interruption: BaseException | None = None  # What hits the reader at that same point.
    why: str = ""  # An error's message.


def json_answer(value: Json) -> Answer:
    return Answer(200, JSON, quick_json.dumps(value))


def error_answer(error: HttpError, call: Call | None = None) -> Answer:
    usual = ERROR_TYPES.get(error.status) or ERROR_TYPES[400 if error.status < 500 else 500]
    detail: Json = {"type": error.type or usual, "message": error.message}
    if error.details:
        detail["details"] = dict(error.details)
    kind, body = JSON, quick_json.dumps({"type": "error", "error": detail})
    if error.body is not None:
        kind, body = PAGE, error.body.encode(errors="backslashreplace")
    headers = {**kind, **{name.lower(): str(value) for name, value in error.headers.items()}}
    if (wait := error.retry_after) is not None:
        headers["retry-after"] = wait if isinstance(wait, str) else f"{wait:.10g}"
    return Answer(error.status, headers, body, call, why=error.message)


def reply_answer(reply: Reply, call: Call, *, streamed: bool, seed: int | str) -> Answer:
    """The call's reply, broken as the script says."""
    how = reply.fault.how if reply.fault else None
    interruption = how if isinstance(how, BaseException) else None
    if streamed:
        chunks = _chunks(reply, call, Random(f"{seed} {reply.blocks}"))
        return Answer(200, EVENT_STREAM, chunks, call, how == "cut", interruption)
    if reply.fault and how == "error":
        kind = reply.fault.error_type
        status = next((status for status, name in ERROR_TYPES.items() if name == kind), 500)
        words = reply.fault.message or HttpError.message
        return error_answer(HttpError(status, type=kind, message=words), call)
    return Answer(200, JSON, quick_json.dumps(call.reply), call, how == "cut", interruption)


def _chunks(reply: Reply, call: Call, random: Random) -> Iterator[bytes]:
    """Gives up an event only when the reader asks, so `call.events` shows how far it has read."""
    assert call.reply
    for event in sse.events_for(reply, call.reply, random):
        call.events.append(event)
        yield from sse.chunks_of(event, random)
