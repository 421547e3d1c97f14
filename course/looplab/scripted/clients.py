"""The SDK's clients on a transport that asks an engine, so that no socket opens."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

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


def client_of(engine: Engine) -> Anthropic:
    return client_on(lambda sent: _response(_answer(engine, sent)))


def async_client_of(engine: Engine, gate: Callable[[Call], Awaitable[None]]) -> AsyncAnthropic:
    async def serve(sent: httpx2.Request) -> httpx2.Response:
        answer = _answer(engine, sent)
        if answer.call:
            await gate(answer.call)
        return _response(answer)

    return async_client_on(serve)


def client_on(serve: Callable[[httpx2.Request], httpx2.Response], **settings: Any) -> Anthropic:
    """A client whose every request goes to this function."""
    http = _Http(transport=httpx2.MockTransport(serve), trust_env=False)
    client = Anthropic(http_client=http, **OFFLINE | settings)
    vars(client)["platform_headers"] = dict  # Nobody reads them, and they slow every call.
    return client


def async_client_on(serve: Callable[[httpx2.Request], Any], **settings: Any) -> AsyncAnthropic:
    http = _AsyncHttp(transport=httpx2.MockTransport(serve), trust_env=False)
    return AsyncAnthropic(http_client=http, **OFFLINE | settings)


def _answer(engine: Engine, sent: httpx2.Request) -> Answer:
    return engine.answer(sent.url.path, sent.content, **told_by(sent.headers))


def _response(answer: Answer) -> httpx2.Response:
    if not isinstance(answer.body, bytes):
        return httpx2.Response(answer.status, headers=answer.headers, stream=_Stream(answer))
    if answer.interruption:
        raise answer.interruption
    if answer.cut:
        raise httpx2.RemoteProtocolError("The connection closed before the reply was whole.")
    return httpx2.Response(answer.status, headers=answer.headers, content=answer.body)


class _Stream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    def __iter__(self) -> Iterator[bytes]:
        assert not isinstance(self._answer.body, bytes)
        yield from self._answer.body
        if self._answer.interruption:
            raise self._answer.interruption

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self:
            yield chunk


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
