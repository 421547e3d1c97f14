"""Start a program so that it can be ended together with all that it starts.

psutil finds a running program's descendants. It cannot find one whose parent has already ended, so
the program also goes in a group that the system keeps: a session, or on Windows a job.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

__all__: list[str] = []

CREATE_SUSPENDED = 0x4  # On Windows, so that it can start nothing before it is in its job.


@contextmanager
def process_tree(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    stdin: int = subprocess.DEVNULL,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a program until the block ends. Its output and errors share a pipe, for you to close."""
    process = subprocess.Popen(
        arguments,
        bufsize=0,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=CREATE_SUSPENDED if sys.platform == "win32" else 0,
    )
    try:
        with _group(process.pid):
            try:
                yield process
            finally:
                if process.poll() is None:
                    _end_tree(process.pid)
    finally:
        process.kill()
        process.wait()


def _end_tree(pid: int) -> None:
    import psutil  # Slow to import, and most commands end by themselves.

    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for each in [top, *top.children(recursive=True)]:
            with suppress(psutil.Error):
                each.kill()


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    import psutil

    SET_QUOTA_AND_TERMINATE = 0x101  # The rights that it takes to put a process in a job.

    @contextmanager
    def _group(pid: int) -> Iterator[None]:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = HANDLE
        job = HANDLE(kernel.CreateJobObjectW(None, None))
        process = HANDLE(kernel.OpenProcess(SET_QUOTA_AND_TERMINATE, False, pid))
        try:
            kernel.AssignProcessToJobObject(job, process)  # If refused, psutil's tree is left.
            psutil.Process(pid).resume()
            yield
        finally:
            kernel.TerminateJobObject(job, 1)
            kernel.CloseHandle(process)
            kernel.CloseHandle(job)

else:

    @contextmanager
    def _group(pid: int) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
