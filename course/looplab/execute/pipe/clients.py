"""The child's SDK client: a real one, whose transport asks the judge.

So the judge records each request itself, and gives up a stream one event at a time.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import httpx2
from anthropic._client import Anthropic, AsyncAnthropic
from anthropic.types import Message
from pydantic import ValidationError

from looplab.scripted.clients import Response, Stream, Transport, async_client_on, client_on
from looplab.scripted.engine import BETA, HELPER

Client = Anthropic | AsyncAnthropic
Pull = Callable[[Callable[[], bytes]], bytes]  # Calls a function for a stream's next event.


def describe(client: Client) -> tuple[Any, ...]:
    """The arguments of `rebuild`, after `pull`. The judge's end of the transport is among them."""
    transport: Any = client._client._transport
    is_ours = isinstance(transport, Transport)  # An instructor's test may bring its own.

    def request(path: str, headers: Any, content: bytes) -> httpx2.Request:
        url = client.base_url.copy_with(path=path)
        return httpx2.Request("POST", url, headers=headers, content=bytes(content))

    def send(path: str, headers: Any, content: bytes) -> Any:
        if is_ours:
            return _packed(*transport.serve(str(path), dict(headers), bytes(content)))
        response = transport.handle_request(request(path, headers, content))
        if isinstance(response.stream, httpx2.ByteStream):
            return _packed(response.status_code, response.headers, response.read())
        return _packed(response.status_code, response.headers, response.stream, response.close)

    async def send_async(path: str, headers: Any, content: bytes) -> Any:
        if is_ours:
            return _packed(*await transport.serve(str(path), dict(headers), bytes(content)))
        response = await transport.handle_async_request(request(path, headers, content))
        return _packed(response.status_code, response.headers, await response.aread())

    is_async = isinstance(client, AsyncAnthropic)
    return is_ours, is_async, send_async if is_async else send, client.max_retries


def rebuild(pull: Pull, is_ours: bool, is_async: bool, send: Any, retries: int) -> Client:
    pull = pull if is_ours else operator.call  # Another's stream may look at what has changed.

    def serve(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        return _unpacked(pull, *send(path, _read_by_a_script(headers), content))

    async def serve_async(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        return _unpacked(pull, *await send(path, _read_by_a_script(headers), content))

    client = async_client_on(serve_async, retries) if is_async else client_on(serve, retries)
    vars(client)["_process_response_data"] = partial(_parsed, client._process_response_data)
    return client


def _parsed(as_the_sdk_does: Callable[..., object], **response: Any) -> object:
    """For a reply that is just as the SDK's types say, pydantic builds the same, and far sooner."""
    if response["cast_to"] is Message:
        try:
            message = Message.model_validate(response["data"], strict=True)
        except ValidationError:
            pass
        else:
            if not message.model_extra and not message.usage.model_extra:
                return message
    return as_the_sdk_does(**response)


def _read_by_a_script(headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, headers[name]) for name in (HELPER, BETA) if name in headers)


def _packed(
    status: int, headers: Mapping[str, str], body: bytes | Iterable[bytes], close: object = None
) -> Any:
    if isinstance(body, bytes):
        return status, tuple(headers.items()), body
    chunks = iter(body)

    def next_event() -> bytes:
        event = b""
        while not event.endswith(b"\n\n") and (chunk := next(chunks, None)) is not None:
            event += chunk
        return event

    return status, tuple(headers.items()), next_event, close


def _unpacked(pull: Pull, status: int, headers: Any, body: Any, close: Any = None) -> Response:
    content = body if isinstance(body, bytes) else _Pulled(partial(pull, body), close)
    return status, dict(headers), content


class _Pulled(Stream):
    """A stream that stays with the judge."""

    def __init__(self, next_event: Callable[[], bytes], close: Callable[[], None] | None) -> None:
        super().__init__(iter(next_event, b""))
        self._close = close

    def close(self) -> None:
        if self._close:
            self._close()
