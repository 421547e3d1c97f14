"""An engine behind a socket on loopback, for an agent in another process or language."""

import contextlib
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

from looplab.scripted.answers import Answer, error_answer
from looplab.scripted.engine import MESSAGES, Engine, told_by
from looplab.scripted.replies import HttpError
from looplab.scripted.scripts import ScriptEnded

HOST = "127.0.0.1"
LARGEST_REQUEST = 32 * 2**20  # Bytes, as for the API.
PING = b'event: ping\ndata: {"type": "ping"}\n\n'
NO_RETRY = {"x-should-retry": "false"}


class Server(socketserver.ThreadingTCPServer):
    """Serves `engine`, which may be changed at any time. It checks no key, and keeps no header."""

    daemon_threads = True
    request_queue_size = 128
    allow_reuse_address = sys.platform != "win32"  # There it would share a port that is in use.

    def __init__(self, engine: Engine, port: int = 0, *, pace: float = 0) -> None:
        super().__init__((HOST, port), _Handler)
        self.engine = engine
        self.pace = pace  # Seconds to wait before each piece of a stream.
        self.unanswered: list[str] = []  # Why the script had no reply, each time that it had none.
        self.on_answer: Callable[[str, Answer], None] = lambda path, answer: None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}"

    @contextlib.contextmanager
    def in_background(self) -> Iterator["Server"]:
        with self:
            threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield self
            finally:
                self.shutdown()

    def answer(self, path: str, content: bytes, **told: bool) -> Answer:
        """The engine's answer. An error stands for whatever would be raised in one process."""
        try:
            return self.engine.answer(path, content, **told)
        except (ScriptEnded, Exception) as error:
            why = str(error) if isinstance(error, ScriptEnded) else f"The script failed: {error!r}."
            self.unanswered.append(why)
            return error_answer(HttpError(400, message=why, headers=NO_RETRY))

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A client may hang up whenever it likes.
            super().handle_error(request, client_address)


class _Unreadable(Exception):
    """A request whose body cannot be read. Its arguments are a status and the reason."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        try:
            content = self._content()
        except _Unreadable as error:
            return self.send_error(*error.args)
        path = self.path.partition("?")[0]
        return self._send(self.server.answer(path, content, **told_by(self.headers)))

    def do_GET(self) -> None:
        self.send_error(404, f"This is a scripted Messages API. POST to {MESSAGES}.")

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        why = message or "The request is not HTTP that this server can read."
        self._send(error_answer(HttpError(code, message=why, headers={"connection": "close"})))

    def log_message(self, format: str, *args: Any) -> None:
        """`on_answer` does the telling."""

    def _content(self) -> bytes:
        if self.headers.get("content-encoding", "identity") != "identity":
            raise _Unreadable(415, "This server does not read a compressed request.")
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            return self._read(self.headers.get("content-length", "0"), 10, LARGEST_REQUEST)
        content = bytearray()
        while True:
            size = self.rfile.readline(100).decode("latin-1").partition(";")[0]
            chunk = self._read(size, 16, LARGEST_REQUEST - len(content))
            self.rfile.readline(100)
            if not chunk:
                return bytes(content)
            content += chunk

    def _read(self, length: str, base: int, room: int) -> bytes:
        try:
            size = int(length, base)
        except ValueError:
            size = -1
        if size < 0:
            raise _Unreadable(400, f"{length.strip()!r:.40} is not the length of a body.")
        if size > room:
            self._discard(min(size, 4 * LARGEST_REQUEST))
            raise _Unreadable(413, f"A request may have at most {LARGEST_REQUEST:,} bytes.")
        return self.rfile.read(size)

    def _discard(self, size: int) -> None:
        """A client that is still sending would see a broken pipe, and never the reason."""
        self.connection.settimeout(1)
        with contextlib.suppress(TimeoutError):
            while size > 0 and (piece := self.rfile.read(min(size, 2**16))):
                size -= len(piece)

    def _send(self, answer: Answer) -> None:
        self.server.on_answer(getattr(self, "path", ""), answer)
        lost = answer.cut or answer.interruption is not None
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        if isinstance(answer.body, bytes):
            self.send_header("content-length", str(len(answer.body)))
            self.end_headers()
            self.wfile.write(answer.body[: len(answer.body) // 2] if lost else answer.body)
        else:
            self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            for chunk in _with_a_ping(answer.body):
                if self.server.pace:
                    time.sleep(self.server.pace / 2)  # An event comes in two chunks.
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            if not lost:
                self.wfile.write(b"0\r\n\r\n")
        self.close_connection |= lost


def _with_a_ping(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The API sends pings between events. The SDK skips them, and a parser of one's own must."""
    pings = [PING]
    for chunk in chunks:
        yield chunk
        if pings and chunk.endswith(b"}\n\n"):
            yield pings.pop()
