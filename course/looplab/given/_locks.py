"""Have a file to yourself for a moment. The system frees the lock of a process that is killed."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

if sys.platform == "win32":
    import errno
    import msvcrt

    # Windows locks bytes, and stops even an editor from reading them. So lock one far past the end.
    _FAR_BYTE = 2**31 - 2

    def _set_lock(file: IO[bytes], mode: int) -> None:
        place = os.lseek(file.fileno(), 0, os.SEEK_CUR)
        os.lseek(file.fileno(), _FAR_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(file.fileno(), mode, 1)
        finally:
            os.lseek(file.fileno(), place, os.SEEK_SET)

    def _lock(file: IO[bytes]) -> None:
        while True:  # LK_LOCK would wait a second between tries, and give up after ten.
            try:
                return _set_lock(file, msvcrt.LK_NBLCK)
            except OSError as error:
                if error.errno not in (errno.EACCES, 0):  # Wine sets no number for "taken".
                    raise
                time.sleep(0.001)

    def _unlock(file: IO[bytes]) -> None:
        _set_lock(file, msvcrt.LK_UNLCK)

else:
    import fcntl

    def _lock(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_EX)

    def _unlock(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def locked(file: IO[bytes]) -> Iterator[None]:
    """Wait until no other thread or process is in such a block for this file."""
    _lock(file)
    try:
        yield
    finally:
        _unlock(file)
