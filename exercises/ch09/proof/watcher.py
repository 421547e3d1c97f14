"""What happens in a folder while a tool runs, as Linux reports it through inotify."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

KINDS = {0x2: "written", 0x40: "moved away", 0x100: "made", 0x200: "removed"}
HEADER = struct.Struct("iIII")  # The watch, the kind, a cookie, and the length of the name.


class Watcher:
    """A watch on one folder. It is not `working` on another system, or if Linux refuses it."""

    def __init__(self, folder: Path) -> None:
        self.queue, self.working = -1, False
        if sys.platform == "linux":
            libc = ctypes.CDLL(None)
            self.queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self.working = libc.inotify_add_watch(self.queue, bytes(folder), sum(KINDS)) >= 0

    def news(self) -> list[tuple[str, str]]:
        """Each name to which something has happened since the last look, and what, in order."""
        data = b""
        with suppress(BlockingIOError):
            while True:
                data += os.read(self.queue, 65536)
        return list(_events(data))

    def close(self) -> None:
        if self.queue >= 0:
            os.close(self.queue)


def _events(data: bytes) -> Iterator[tuple[str, str]]:
    while data:
        _, mask, _, length = HEADER.unpack_from(data)
        name, data = data[HEADER.size : HEADER.size + length], data[HEADER.size + length :]
        yield from ((os.fsdecode(name.rstrip(b"\0")), KINDS[bit]) for bit in KINDS if bit & mask)
