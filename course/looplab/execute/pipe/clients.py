"""The child's SDK client: a real one, whose transport asks the judge.

So the judge records each request itself, and gives up a stream one event at a time.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import lru_cache
from typing import Any

import httpx2
from anthropic._client import Anthropic, AsyncAnthropic

from looplab.scripted.clients import async_client_on, client_on

Client = Anthropic | AsyncAnthropic


def describe(client: Client) -> tuple[Any, ...]:
    """The arguments of `rebuild`. The judge's end of the transport is among them."""
    transport: Any = client._client._transport

    def send(*request: Any) -> Any:
        return _response(transport.handle_request(_request(*request)))

    async def send_async(*request: Any) -> Any:
        return _response(await transport.handle_async_request(_request(*request)))

    is_async = isinstance(client, AsyncAnthropic)
    return is_async, send_async if is_async else send, str(client.base_url), client.max_retries


def rebuild(is_async: bool, send: Any, address: str, retries: int) -> Client:
    def words(request: httpx2.Request) -> tuple[Any, ...]:
        headers = tuple((k, request.headers[k]) for k in _HEADERS if k in request.headers)
        return request.method, str(request.url), headers, request.content

    def serve(request: httpx2.Request) -> httpx2.Response:
        return _received(*send(*words(request)))

    async def serve_async(request: httpx2.Request) -> httpx2.Response:
        return _received(*await send(*words(request)))

    settings = {"base_url": address, "max_retries": retries}
    return async_client_on(serve_async, **settings) if is_async else client_on(serve, **settings)


_HEADERS = ("x-stainless-helper", "anthropic-beta")  # All that a script reads.
_url = lru_cache(maxsize=8)(httpx2.URL)


def _request(method: str, url: str, headers: Any, content: bytes) -> httpx2.Request:
    return httpx2.Request(method, _url(url), headers=headers, content=bytes(content))


def _response(response: Any) -> tuple[Any, ...]:
    head = response.status_code, tuple(response.headers.items())
    if isinstance(response.stream, httpx2.ByteStream):
        return *head, response.content, None
    chunks = iter(response.stream)

    def next_event() -> bytes:
        event = b""
        while not event.endswith(b"\n\n") and (chunk := next(chunks, None)) is not None:
            event += chunk
        return event

    return *head, next_event, lambda: response.stream.close()


def _received(status: int, headers: Any, body: Any, close: Any) -> httpx2.Response:
    if close is None:
        return httpx2.Response(status, headers=headers, content=body)
    return httpx2.Response(status, headers=headers, stream=_Stream(body, close))


class _Stream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, next_event: Callable[[], bytes], close: Callable[[], None]) -> None:
        self._next_event, self._close = next_event, close

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._next_event, b"")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for event in self:
            yield event

    def close(self) -> None:
        self._close()

    async def aclose(self) -> None:
        self._close()
