"""A temporary folder that does not pile up, even if the grader is killed."""

import fcntl
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

PREFIX = "looplab-grade-"
LOCK = ".in-use"  # Locked for as long as the folder's run lives.


def scratch_folder(keep: ExitStack) -> Path:
    """A new folder, which lasts as long as `keep`. Those of runs that have died are removed."""
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError), lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(lock.parent)
    folder = Path(keep.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX))).resolve()
    unnamed = folder / f"{LOCK}.new"  # No other run may find it before it is locked.
    fcntl.flock(keep.enter_context(unnamed.open("wb")), fcntl.LOCK_EX)
    unnamed.rename(folder / LOCK)
    return folder
