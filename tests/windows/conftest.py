"""Tests for Python on Windows. `.ci/windows` runs them under Wine, and nothing else finds them."""

import shutil
import sys

import pytest

from tests.support import ROOT
from tests.windows.programs import looplab

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture(scope="session")
def handout(tmp_path_factory):
    """From `looplab init`, at a path that code page 1252 cannot spell, with Windows' line ends."""
    folder = tmp_path_factory.mktemp("home") / "Zoë Łąka" / "agent loops"
    done = looplab(ROOT, "init", folder)
    assert done.status == 0, done.text
    shutil.copytree(ROOT / "solutions", folder / "solutions")
    for pattern in ("exercises/**/*", "solutions/**/*", "course/starters/**/*"):
        for file in folder.glob(pattern):
            if file.suffix in (".py", ".toml", ".txt"):
                file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    return folder
