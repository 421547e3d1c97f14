"""What the commands do alike with files and paths. It uses the standard library alone."""

import contextlib
from pathlib import Path


def write_whole(file: Path, data: bytes) -> None:
    """Write a file whole or not at all, and make its folder if need be."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(file)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(file)) from error  # A full disk names none.


def is_litter(path: Path, folder: Path) -> bool:
    """Whether a path under `folder` is hidden or is Python's cache, or lies in either."""
    return any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)


def seen_from(folder: Path, path: Path) -> str:
    """The path as a user in `folder` would write it. A path outside it is left as it is.

    The slashes lean forward on Windows too, as in the lessons. Its shells and editors accept them.
    """
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
