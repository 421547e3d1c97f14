"""A small project with two failing tests, for a loop to work on."""

import tempfile
from functools import cache
from pathlib import Path

from looplab.given.shell import how_to_install
from looplab.given.workspace import Workspace

__all__ = ["OBJECTIVE", "shop"]

OBJECTIVE = "Make `python3 -B test_shop.py` pass. TODO.md lists the work."

# The tests print no path and no timing, so that two runs of them give the same output.
FILES = {
    "TODO.md": "- [ ] Fix total\n- [ ] Fix change\n",
    "shop.py": """\
def total(price, count):
    return price + count


def change(paid, owed):
    return owed - paid
""",
    "test_shop.py": """\
import shop

checks = {"total": shop.total(3, 4) == 12, "change": shop.change(20, 12) == 8}
for name, passed in checks.items():
    print("ok  " if passed else "FAIL", name)
raise SystemExit(0 if all(checks.values()) else 1)
""",
}
# With the dates fixed, the same work gives the same commit ids.
DATES = {f"GIT_{who}_DATE": "2026-01-01T00:00:00Z" for who in ("AUTHOR", "COMMITTER")}


def shop(folder: Path, *, git: bool = True) -> Workspace:
    """Write the project into an empty folder, by default as a git repository with one commit."""
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty, and the shop project needs an empty folder.")
    files = _repository() if git else {Path(name): text.encode() for name, text in FILES.items()}
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return Workspace(folder, "python3 -B test_shop.py", environment=DATES)


@cache
def _repository() -> dict[Path, bytes]:
    """Every file of the repository. git runs once, however many copies are made."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for name, text in FILES.items():
            (root / name).write_bytes(text.encode())
        done = Workspace(root, "true", environment=DATES).run(
            "git init -q --template= -b main && git config maintenance.auto false"
            " && git add . && git commit -qm 'Start the shop'"
        )
        if done.status == 127:  # bash found no such command.
            raise FileNotFoundError(how_to_install("git"))
        if not done.passed:
            raise OSError(f"git 2.28 or newer could not make a repository: {done.output}")
        files = (file for file in root.rglob("*") if file.is_file())
        return {file.relative_to(root): file.read_bytes() for file in files}
