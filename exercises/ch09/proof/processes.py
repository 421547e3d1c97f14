"""Whether a process that the student's code started is still there."""

import time

import psutil

PATIENCE = 3.0  # Seconds. A process that has been killed can take a moment to go.


def ends(pid: int) -> bool:
    """Whether the process has ended, or does so without any more help."""
    deadline = time.monotonic() + PATIENCE
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.005)
    except psutil.NoSuchProcess:
        pass
    return True
