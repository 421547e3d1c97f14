"""The SDK's clients on a transport that asks an engine, so that no socket opens."""

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import httpx2
from anthropic import AnthropicError

# Not from `anthropic` itself, where a test may have put `lambda: model.client` in their place.
from anthropic._client import Anthropic, AsyncAnthropic

from looplab.scripted.answers import Answer
from looplab.scripted.calls import Call
from looplab.scripted.engine import Engine, told_by
from looplab.scripted.replies import Json

OFFLINE: Json = {
    "api_key": "scripted",
    "base_url": "http://scripted.invalid",
    "max_retries": 0,
    "open_telemetry": False,
}
CLOSED = "This client was closed, by `close()` or at the end of a `with` block."


class Stream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Chunks for either kind of client."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._chunks)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._chunks:
            yield chunk


C = TypeVar("C", Anthropic, AsyncAnthropic)
Response = tuple[int, Mapping[str, str], bytes | Stream]  # A status, headers and a body.
# A request is a path, headers and a body.
Serve = Callable[[str, Mapping[str, str], bytes], Response]
ServeLater = Callable[[str, Mapping[str, str], bytes], Awaitable[Response]]

_blanks: dict[type, Any] = {}  # A client of each kind, to copy.


def client_of(engine: Engine) -> Anthropic:
    def serve(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        return _response(engine.answer(path, content, **told_by(headers)))

    return client_on(serve)


def async_client_of(engine: Engine, gate: Callable[[Call], Awaitable[None]]) -> AsyncAnthropic:
    async def serve(path: str, headers: Mapping[str, str], content: bytes) -> Response:
        answer = engine.answer(path, content, **told_by(headers))
        if answer.call:
            await gate(answer.call)
        return _response(answer)

    return async_client_on(serve)


def client_on(serve: Serve, retries: int = 0) -> Anthropic:
    """A client whose every request goes to this function."""
    return _made(Anthropic, _Http, serve, retries)


def async_client_on(serve: ServeLater, retries: int = 0) -> AsyncAnthropic:
    return _made(AsyncAnthropic, _AsyncHttp, serve, retries)


def _response(answer: Answer) -> Response:
    if not isinstance(answer.body, bytes):
        return answer.status, answer.headers, Stream(_chunks(answer.body, answer.interruption))
    if answer.interruption:
        raise answer.interruption
    if answer.cut:
        raise httpx2.RemoteProtocolError("The connection closed before the reply was whole.")
    return answer.status, answer.headers, answer.body


def _chunks(body: Iterable[bytes], interruption: BaseException | None) -> Iterator[bytes]:
    yield from body
    if interruption:
        raise interruption


class Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Hands each request to a function."""

    def __init__(self, serve: Any) -> None:
        self.serve = serve

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return _received(*self.serve(request.url.path, request.headers, request.read()))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return _received(*await self.serve(request.url.path, request.headers, request.read()))


def _received(status: int, headers: Mapping[str, str], body: bytes | Stream) -> httpx2.Response:
    stream = httpx2.ByteStream(body) if isinstance(body, bytes) else body
    return httpx2.Response(status, headers=headers, stream=stream)


def _made(kind: type[C], http_kind: type[Any], serve: Any, retries: int) -> C:
    """A proof makes hundreds of clients and calls, so all that only a real server needs is skipped.

    This leans on the SDK's private names, which hold for the one version that the course allows.
    """
    if kind not in _blanks:
        http = http_kind(transport=Transport(None), trust_env=False)
        _blanks[kind] = kind(http_client=http, **OFFLINE)
    client: C = copy.copy(_blanks[kind])
    http = copy.copy(client._client)
    http._transport = Transport(serve)
    vars(client).update(
        _client=http, max_retries=retries, _build_headers=_own_headers, _prepare_url=_address_of
    )
    return client


def _own_headers(options: Any, **_: object) -> httpx2.Headers:
    given = options.headers or {}
    return httpx2.Headers({name: value for name, value in given.items() if isinstance(value, str)})


@lru_cache(maxsize=16)
def _address_of(path: str) -> httpx2.URL:
    return httpx2.URL(OFFLINE["base_url"]).join(path)


class _Builder:
    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """With no headers, cookies or timeout of the client's own, which are slow to merge in."""
        parts.pop("timeout", None)
        return httpx2.Request(method, url, **parts)


class _Http(_Builder, httpx2.Client):
    """Says that it was closed, where the SDK would say only "Connection error."."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self.is_closed:
            raise AnthropicError(CLOSED)
        response = self._transport.handle_request(request)  # No redirect, login or cookie comes.
        response.request = request
        if not options.get("stream"):
            response.read()
        return response


class _AsyncHttp(_Builder, httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self.is_closed:
            raise AnthropicError(CLOSED)
        return await super().send(request, **options)
