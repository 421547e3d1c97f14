"""Read single key presses without waiting for them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

if sys.platform == "win32":
    import msvcrt

    _unbuffered = nullcontext  # A console gives single keys to whoever asks for them.

    def _typed() -> str:
        keys = ""
        while msvcrt.kbhit():
            keys += msvcrt.getwch()
        return keys

else:
    import os
    import select
    import termios
    import tty

    @contextmanager
    def _unbuffered() -> Iterator[None]:
        usual = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield
        finally:
            with suppress(termios.error):  # The terminal may have been closed.
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, usual)

    def _typed() -> str:
        if not select.select([sys.stdin], [], [], 0)[0]:
            return ""
        return os.read(sys.stdin.fileno(), 1024).decode("ascii", errors="replace")


@contextmanager
def keyboard() -> Iterator[bool]:
    """Have keys arrive without Enter and without an echo. Gives whether there is a keyboard."""
    with _unbuffered() if sys.stdin.isatty() else nullcontext():
        yield sys.stdin.isatty()


def pressed() -> str:
    """The key that was just pressed, or "". An arrow key or a paste is several, and is ignored."""
    keys = set(_typed().lower()) if sys.stdin.isatty() else set()
    return keys.pop() if len(keys) == 1 else ""
