"""The one check that keeps the given `read` tools in their project."""

from pathlib import Path


def place_inside(root: Path, path: str) -> Path | None:
    """The real place that `path` leads to from `root`, or None if that is outside `root`."""
    place = (root / path).resolve()
    # Before Python 3.13, `resolve` gives up at a link to itself, and leaves later links in.
    return place if place.is_relative_to(root.resolve()) and place.resolve() == place else None
