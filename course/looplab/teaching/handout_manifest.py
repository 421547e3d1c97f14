"""A handout's record of what was written into it, which tells a student's edit from an old file."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath

from looplab.catalog import CourseError

NAME = ".handout.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    """The chapters that a handout was given, and the digest of each file as it was given."""

    chapters: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        return (json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n").encode()


def digest(data: bytes) -> str:
    """Blind to line ends, which git and editors change by themselves."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder is not a handout."""
    file = folder / NAME
    if not file.is_file():
        return None
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise CourseError(f"{folder} was written by a newer looplab. Update it with that one.")
        manifest = Manifest([str(id) for id in stored["chapters"]], dict(stored["files"]))
        for path in map(PureWindowsPath, manifest.files):  # It knows both slashes, and drives.
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{path.as_posix()} is outside the handout")
    except (ValueError, KeyError, TypeError) as error:
        advice = "Copy it from the handout that you were given."
        raise CourseError(f"{file} is damaged ({error}). {advice}") from error
    return manifest
