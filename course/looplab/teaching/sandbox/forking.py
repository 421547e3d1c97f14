"""Ask a warm process for a fork of itself. A request is one letter, with sockets for the fork."""

import contextlib
import os
import signal
import socket
from collections.abc import Callable, Iterator, Mapping
from typing import NoReturn

from looplab.teaching.sandbox.messages import Line, send


def request(parent: socket.socket, letter: bytes, *ends: socket.socket) -> None:
    socket.send_fds(parent, [letter], [end.fileno() for end in ends])


def requests(source: socket.socket) -> Iterator[tuple[bytes, list[socket.socket]]]:
    """Until the other end is closed."""
    while True:
        letter, handles, *_ = socket.recv_fds(source, 1, 2)
        if not letter:
            return
        for handle in handles:
            os.set_inheritable(handle, False)
        yield letter, [socket.socket(fileno=handle) for handle in handles]


def fork_on_request(source: socket.socket, work: Mapping[bytes, Callable[..., None]]) -> NoReturn:
    """Each fork does the work that its letter names. If that fails, it says so on its first end."""
    signal.signal(signal.SIGCHLD, lambda *_: _reap())
    for letter, ends in requests(source):
        if os.fork() == 0:
            try:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.dup2(os.open(os.devnull, os.O_RDONLY), source.detach())
                work[letter](*ends)
            except Exception as error:
                send(ends[0], Line(broken=str(error) or repr(error)))
            finally:
                os._exit(0)
        for end in ends:
            end.close()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
