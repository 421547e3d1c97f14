"""Where bubblewrap cannot start, as in most containers, root can keep a module out with file modes.

The module and its judge then run as a user who owns nothing, once the judge has loaded the proof.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from looplab.teaching.handout_files import KIT
from looplab.teaching.sandbox.copies import is_secret

NOBODY = 65534


def prepare(copies: Path, private: Sequence[Path]) -> int | None:
    """Close these paths, and the secrets in each copy of the course, to the user that is returned.

    None if this is not root, or if that user could not use Python and the kit.
    """
    if os.geteuid() != 0 or not _can_run():
        return None
    for copy in filter(Path.is_dir, copies.iterdir()):
        for file in filter(Path.is_file, copy.rglob("*")):
            if is_secret(file.relative_to(copy).as_posix()):
                file.chmod(0o600)
    for path in filter(Path.exists, private):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return NOBODY


def _can_run() -> bool:
    command = [sys.executable, "-c", "import os, sys; os.listdir(sys.argv[1])", str(KIT)]
    try:
        tried = subprocess.run(command, user=NOBODY, cwd="/", env={}, capture_output=True)
    except OSError:
        return False
    return tried.returncode == 0
