"""Listen to a real client's HTTP traffic, so that any loop's calls and tokens can be shown."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import httpx2

from looplab.given import Usage
from looplab.scripted.forms import normal_request
from looplab.scripted.recording import MISSHAPEN, Recorder, error_entry, reply_entry
from looplab.scripted.replies import Json
from looplab.student.narration import Narrator
from looplab.text import one_line

KINDS = ("input", "output", "cache_read_input", "cache_creation_input")  # As in a Usage.


class Halt(BaseException):
    """Ends a live run with one line, through any `except Exception` in the loop."""


class Meter:
    """Event hooks for an HTTP client. `before_call` may raise Halt to keep a call from leaving."""

    def __init__(self, narrator: Narrator, server: str, before_call: Callable[[], None]) -> None:
        self.narrator, self.server, self.before_call = narrator, server, before_call
        self.recorder: Recorder | None = None
        self.muted = False  # Whether calls are only counted, and not shown.
        self.answered = False  # Whether any call has had a reply.
        self.error: tuple[int, str] | None = None  # The latest error's status and body.
        self._latest: dict[int, int] = {}  # The last call with each body, by its hash.
        self._copies: list[_Copy] = []
        self._halt: Halt | None = None  # Kept, so that one no stops every worker.

    def hooks(self) -> dict[str, list[Any]]:
        return {"request": [self._sent], "response": [self._received]}

    def async_hooks(self) -> dict[str, list[Any]]:
        async def sent(request: httpx2.Request) -> None:
            if self.recorder is not None:
                self.recorder.in_any_order()
            self._sent(request)

        async def received(response: httpx2.Response) -> None:
            self._received(response)

        return {"request": [sent], "response": [received]}

    def finish(self) -> None:
        """Count what had arrived of any reply that the loop left half read."""
        for copy in self._copies:
            copy.finish()

    def _sent(self, request: httpx2.Request) -> None:
        if not request.url.path.endswith("/messages"):
            return
        if request.headers.get("x-stainless-retry-count", "0") != "0":
            request.extensions["call"] = self._latest.get(
                hash(request.content), self.narrator.calls
            )
            if not self.muted:
                self.narrator.aside("the SDK tries again")
            return
        if self._halt:
            raise self._halt
        try:
            self.before_call()
        except Halt as halt:
            self._halt = halt
            raise
        messages: list[Json] = []
        with contextlib.suppress(*MISSHAPEN):
            messages = normal_request(json.loads(request.content))["messages"]
        if self.muted:
            call = self.narrator.calls = self.narrator.calls + 1
        else:
            call = self.narrator.request(messages)
        request.extensions["call"] = self._latest[hash(request.content)] = call
        if self.recorder is not None:
            self.recorder.asked(call, messages)

    def _received(self, response: httpx2.Response) -> None:
        kind = response.headers.get("content-type", "")
        if response.status_code == 401:
            raise Halt(f"{self.server} refused the key. Check ANTHROPIC_API_KEY.")
        if response.is_success and "json" not in kind and "event-stream" not in kind:
            raise Halt(f"{self.server} does not speak the Messages API. Check ANTHROPIC_BASE_URL.")
        if response.request.url.path.endswith("/messages") and not response.is_redirect:
            self.answered |= response.is_success
            response.stream = _Copy(response.stream, lambda raw: self._tell(response, raw))
            self._copies = [*(c for c in self._copies if not c.finished), response.stream]

    def _tell(self, response: httpx2.Response, raw: bytes) -> None:
        call, body = response.request.extensions.get("call", self.narrator.calls), b""
        with contextlib.suppress(httpx2.DecodingError):
            body = httpx2.Response(200, headers=response.headers, content=raw).content  # Unzipped.
        streamed = "event-stream" in response.headers.get("content-type", "")
        if response.is_success:
            entry = reply_entry(body, streamed=streamed)
        else:
            entry = error_entry(response.status_code, body)
            self.error = response.status_code, body.decode(errors="replace")
        if self.recorder is not None:
            try:
                self.recorder.answered(call, entry)
            except OSError as error:
                raise Halt(f"Cannot write {self.recorder.file}: {error.strerror}.") from error
        with contextlib.suppress(*MISSHAPEN):
            if self.muted:
                used = entry.get("usage", {})
                self.narrator.usage += Usage(*(used.get(f"{kind}_tokens") or 0 for kind in KINDS))
            elif response.is_success:  # Showing a stream's content is the loop's own job.
                self.narrator.reply(call, {**entry, "content": []} if streamed else entry)
            else:
                why = reason_in(body.decode(errors="replace"))
                self.narrator.aside(
                    f"error {response.status_code}{why and ': '}{why}", call, "yellow"
                )


def reason_in(body: Any) -> str:
    """The message in an error's body, whether or not that has been parsed, on one line."""
    with contextlib.suppress(*MISSHAPEN):
        body = (json.loads(body) if isinstance(body, str) else body)["error"]["message"]
    return one_line(" ".join(str(body or "").split()), 300).rstrip(".")


class _Copy(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Passes a response's bytes on as they arrive, and gives `done` a copy at the end."""

    def __init__(self, stream: Any, done: Callable[[bytes], None]) -> None:
        self.stream, self.done = stream, done
        self.chunks: list[bytes] = []
        self.finished = False

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.stream:
            self.chunks.append(chunk)
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.chunks.append(chunk)
            yield chunk

    def close(self) -> None:
        self.stream.close()
        self.finish()

    async def aclose(self) -> None:
        await self.stream.aclose()
        self.finish()

    def finish(self) -> None:
        if not self.finished:
            self.finished = True
            whole, self.chunks = b"".join(self.chunks), []
            self.done(whole)
