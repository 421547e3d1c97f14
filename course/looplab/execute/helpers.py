"""Let a module import the student's own files beside it, wherever it is being proved from."""

import sys
from collections.abc import Mapping
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import CodeType

from looplab.sources import decode_source


class _Helpers(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Loads from memory, so that a helper is never stale and may be saved in any encoding."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}  # By the name that imports it.
        self.sources: Mapping[str, bytes] = {}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.files else None

    def get_filename(self, fullname: str) -> str:
        return str(self.files[fullname])

    def get_data(self, path: str) -> bytes:
        return self.sources[Path(path).name]

    def get_source(self, fullname: str) -> str:
        return decode_source(self.get_data(self.get_filename(fullname)))

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_source(fullname), self.get_filename(fullname), "exec")


_HELPERS = _Helpers()


def offer_helpers(package: str, folder: Path, sources: Mapping[str, bytes]) -> None:
    """Forget the last module's helpers, and offer these as `NAME` and as `package.NAME`."""
    for name in _HELPERS.files:
        parent, _, last = name.rpartition(".")
        if sys.modules.pop(name, None) and parent in sys.modules:
            vars(sys.modules[parent]).pop(last, None)
    _HELPERS.sources = sources
    _HELPERS.files = {
        start + Path(name).stem: folder / name for name in sources for start in ("", f"{package}.")
    }
    if sources and _HELPERS not in sys.meta_path:
        sys.meta_path.insert(0, _HELPERS)
