"""Lines of JSON on a socket, none of them larger than a limit."""

import socket
from typing import Any

from looplab import quick_json

LIMIT = 16 * 2**20  # Bytes in one line.


class Broken(BaseException):
    """The other end has gone, or has sent something that means nothing."""


class Channel:
    """One end of a pipe."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self.sending = False  # So that a signal's handler can leave a line whole.
        self.last: Any = None  # The last message that was read since one was sent.
        self._pending = bytearray()

    def send(self, message: object) -> None:
        line = quick_json.dumps(message) + b"\n"
        self.sending, self.last = True, None
        try:
            self.socket.sendall(line)
        except OSError:
            raise Broken from None
        finally:
            self.sending = False

    def receive(self) -> Any:
        searched = 0
        while (end := self._pending.find(b"\n", searched)) < 0:
            searched = len(self._pending)
            if searched > LIMIT or not self._read():
                raise Broken
        line = bytes(self._pending[:end])
        try:
            self.last = quick_json.loads(line)
        except (ValueError, RecursionError):
            raise Broken from None
        del self._pending[: end + 1]
        return self.last

    def remains(self, seconds: float) -> bytes:
        """What is left to read, once the channel is broken."""
        self.socket.settimeout(seconds)
        while len(self._pending) < 2**16 and self._read():
            pass
        return bytes(self._pending)

    def _read(self) -> bool:
        try:
            chunk = self.socket.recv(2**16)
        except OSError:
            return False
        self._pending += chunk
        return bool(chunk)
