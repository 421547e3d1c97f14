"""A project on the real disk, and what the proof can tell from how its files change."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from looplab.proof import Finding, contrast

Files = Mapping[str, str | bytes]  # By path from the project's folder. "../x" is outside it.


class Disk:
    """The project `shop`, inside a folder that stands for the rest of the machine."""

    def __init__(self, folder: Path, files: Files, *, under: str = "") -> None:
        self.folder, self.root = folder, folder / under / "shop"
        self.root.mkdir(parents=True)
        self.wanted: dict[str, bytes] = {}
        self.put(files)

    def put(self, files: Files) -> None:
        """Save these files, as someone else. An old file keeps its time, as on a coarse clock."""
        for path, data in as_bytes(files).items():
            file = self.root / path
            old = file.stat() if path in self.wanted else None
            self.wanted[path] = data
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            if old:
                os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))

    def link(self, path: str, target: str) -> bool:
        """Make a symbolic link, and say whether it was made. Windows may not allow one."""
        link = self.root / path
        try:
            link.symlink_to(Path(target), (link.parent / target).is_dir())
        except OSError:
            return False
        return link.is_symlink()

    def files(self) -> dict[str, bytes]:
        """Every file as it is now, inside the project or not. Links are left out.

        An empty folder counts as an empty file, whose name ends with a slash.
        """
        found = {}
        for folder, folders, names in os.walk(self.folder):
            if folders and not names:
                continue
            place, from_root = Path(folder), Path(os.path.relpath(folder, self.root))
            if not names and place != self.root:
                found[f"{from_root.as_posix()}/"] = b""
            for name in names:
                if not (file := place / name).is_symlink():
                    found[(from_root / name).as_posix()] = file.read_bytes()
        return dict(sorted(found.items()))

    def mode(self, path: str) -> int:
        return stat.S_IMODE((self.root / path).stat().st_mode)

    def difference(self, changes: Files) -> Finding | None:
        """What is wrong with the files, which should have changed in this way and no other."""
        before, found = self.wanted, self.files()
        self.wanted = {**before, **as_bytes(changes)}
        for path in sorted(found.keys() | self.wanted.keys(), key=lambda path: path not in changes):
            want, got = self.wanted.get(path), found.get(path)
            if want != got:
                return _explained(path, before.get(path), want, got)
        return None


def as_bytes(files: Files) -> dict[str, bytes]:
    return {path: each.encode() if isinstance(each, str) else each for path, each in files.items()}


def _explained(path: str, was: bytes | None, want: bytes | None, got: bytes | None) -> Finding:
    if path.startswith("../"):
        return Finding("left-the-project", f"It changed {path}, which is outside the project.")
    if path.endswith("/"):
        return Finding("stray-file", f"It made the folder {path[:-1]}, which nobody asked for.")
    if want is None:
        return Finding("stray-file", "It left a file behind that nobody asked for.")
    if got is None:
        return Finding("wrong-file", f"Afterwards there is no file {path}.")
    values = contrast(repr(want)[2:-1], repr(got)[2:-1], f"Afterwards {path}").replace("\\\\", "\\")
    if was == want:
        return Finding("wrong-file", f"It changed {path}, which must stay as it was.\n{values}")
    if was == got:
        return Finding("wrong-file", f"It did not change the file.\n{values}")
    if want.replace(b"\r", b"") == got.replace(b"\r", b""):
        fault = "The text is right, but its line ends are not."
        if got in (want.replace(b"\r\n", b"\n"), want.replace(b"\n", b"\r\n")):
            fault += " Files that are opened as text have their line ends changed. Bytes do not."
        return Finding("line-ends", f"{fault}\n{values}")
    return Finding("wrong-file", values)
