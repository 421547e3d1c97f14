"""Import the SDK quickly. That import is about half of the time that a proof takes.

It has thousands of modules, and a loop needs one in three. The rest are left until something asks
for them, and every public name is still the SDK's own. The garbage collector is paused meanwhile,
since the import makes a great many objects that never die.
"""

import ast
import atexit
import gc
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name
from types import ModuleType
from typing import Any

# These import every service of the API, or every kind of error, only to make one when it is needed.
HUBS = (
    "anthropic.resources.beta.beta",
    "anthropic.resources.beta.bedrock.bedrock",
    "anthropic._error_classes",
)
PARTS = ("anthropic.types", "anthropic.resources")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("anthropic.") else None
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            if name in HUBS:
                spec.loader = _Hub(name, spec.origin)
            elif spec.parent == name and name.startswith(PARTS):
                spec.loader = _Index(name, spec.origin)
        return spec


class _Index(SourceFileLoader):
    """Loads a package that gathers names from its modules. Each is fetched on first use."""

    def exec_module(self, module: ModuleType) -> None:
        homes: dict[str, tuple[str, str]] = {}  # For each name, its module and its name there.
        rest = []
        for node in ast.parse(self.get_data(self.path)).body:
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                home = "." * node.level + node.module
                homes |= {each.asname or each.name: (home, each.name) for each in node.names}
            else:
                rest.append(node)

        def fetch(name: str) -> Any:
            if name in homes:
                value = getattr(import_module(homes[name][0], self.name), homes[name][1])
                return vars(module).setdefault(name, value)
            if name.isidentifier() and find_spec(f".{name}", self.name):
                return import_module(f".{name}", self.name)
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        def names() -> list[str]:
            return sorted({*vars(module), *homes})

        vars(module).update(__getattr__=fetch, __dir__=names, __all__=list(homes))
        exec(compile(ast.Module(rest, []), self.path, "exec"), vars(module))


class _Hub(SourceFileLoader):
    """Loads one of `HUBS`, with a function in place of each class that it would import."""

    def exec_module(self, module: ModuleType) -> None:
        later = {}
        for node in ast.parse(self.get_data(self.path)).body:
            if isinstance(node, ast.ImportFrom) and node.level == 1:
                home = resolve_name(f".{node.module}", module.__package__)
                if home.startswith(PARTS) and home not in sys.modules:
                    later[home] = ModuleType(home)
                    makers = {each.name: partial(_make, home, each.name) for each in node.names}
                    vars(later[home]).update(makers)
        sys.modules.update(later)
        try:
            super().exec_module(module)
        finally:
            for home in later:
                del sys.modules[home]


def _make(home: str, name: str, *arguments: object, **named: object) -> Any:
    return getattr(import_module(home), name)(*arguments, **named)


if "anthropic" not in sys.modules and gc.isenabled():
    gc.disable()
    sys.meta_path.insert(0, _Finder)
    try:
        for _name in ("anthropic", "anthropic.resources.beta.messages.messages", *HUBS):
            import_module(_name)
    finally:
        gc.freeze()  # Also keeps the collector off them at exit, and in forked children.
        gc.set_threshold(50_000)  # The SDK builds as many again on first use.
        gc.enable()
        atexit.register(gc.freeze)
