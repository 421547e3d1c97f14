"""One folder for each chapter."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType


class _ShortNames(MetaPathFinder, Loader):
    """Makes `exercises.ch02.scripts` another name for `exercises.ch02.proof.scripts`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        chapter, _dot, last = name.rpartition(".")
        if chapter.rpartition(".")[0] != __name__ or last == "proof":
            return None
        moved = f"{chapter}.proof.{last}"
        found = find_spec(f"{chapter}.proof") and find_spec(moved)
        return ModuleSpec(name, self, loader_state=moved) if found else None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)


sys.meta_path.append(_ShortNames())
