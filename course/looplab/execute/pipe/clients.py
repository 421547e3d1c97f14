"""The child's SDK client: a real one, whose transport asks the judge.

So the judge records each request itself, and gives up a stream one event at a time.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import httpx2
from anthropic._client import Anthropic, AsyncAnthropic

from looplab.scripted.clients import Response, Transport, async_client_on, client_on
from looplab.scripted.engine import BETA, HELPER

Client = Anthropic | AsyncAnthropic


def describe(client: Client) -> tuple[Any, ...]:
    """The arguments of `rebuild`. The judge's end of the transport is among them."""
    transport: Any = client._client._transport
    is_ours = isinstance(transport, Transport)  # An instructor's test may bring its own.

    def request(path: str, headers: Any, content: bytes) -> httpx2.Request:
        url = client.base_url.copy_with(path=path)
        return httpx2.Request("POST", url, headers=headers, content=bytes(content))

    def send(path: str, headers: Any, content: bytes) -> Any:
        if is_ours:
            return _packed(*transport.serve(str(path), dict(headers), bytes(content)))
        return _packed(*_parts(transport.handle_request(request(path, headers, content))))

    async def send_async(path: str, headers: Any, content: bytes) -> Any:
        if is_ours:
            return _packed(*await transport.serve(str(path), dict(headers), bytes(content)))
        sent = request(path, headers, content)
        return _packed(*_parts(await transport.handle_async_request(sent)))

    is_async = isinstance(client, AsyncAnthropic)
    return is_async, send_async if is_async else send, client.max_retries


def rebuild(is_async: bool, send: Any, retries: int) -> Client:
    def serve(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        return _unpacked(*send(path, _read_by_a_script(headers), content))

    async def serve_async(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        return _unpacked(*await send(path, _read_by_a_script(headers), content))

    return async_client_on(serve_async, retries) if is_async else client_on(serve, retries)


def _read_by_a_script(headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, headers[name]) for name in (HELPER, BETA) if name in headers)


def _parts(response: Any) -> Response:
    is_whole = isinstance(response.stream, httpx2.ByteStream)
    return response.status_code, response.headers, response.read() if is_whole else response.stream


def _packed(status: int, headers: Mapping[str, str], body: bytes | Iterable[bytes]) -> Any:
    if isinstance(body, bytes):
        return status, tuple(headers.items()), body
    chunks = iter(body)

    def next_event() -> bytes:
        event = b""
        while not event.endswith(b"\n\n") and (chunk := next(chunks, None)) is not None:
            event += chunk
        return event

    return status, tuple(headers.items()), next_event


def _unpacked(status: int, headers: Any, body: Any) -> Response:
    return status, dict(headers), body if isinstance(body, bytes) else iter(body, b"")
