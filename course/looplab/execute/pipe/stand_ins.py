"""Functions and objects that stay in their own process, and what stands for them in the other."""

import asyncio
import dataclasses
import inspect
from collections.abc import Callable, Coroutine
from functools import cache
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any, Protocol

from looplab.execute.pipe.classes import CONTAINERS, common_base

SPECIAL = frozenset(
    f"__{name}__"
    for name in """call bool len iter next getitem setitem str repr fspath enter exit
    aiter anext aenter aexit""".split()  # noqa: SIM905
)
EXITS = ("__exit__", "__aexit__")
NAMES = ("__name__", "__qualname__", "__doc__")
# Whoever holds one of these can reach all that a process knows.
SEALED = (FrameType, CodeType, TracebackType, ModuleType, asyncio.AbstractEventLoop)


class Asker(Protocol):
    def ask(self, verb: str, *arguments: Any) -> Any: ...

    def pull(self, source: Callable[[], bytes]) -> Any: ...

    def wait_for(self, awaitable: object) -> Coroutine[Any, Any, Any]: ...


def may_touch(thing: object, name: str) -> bool:
    """Whether the child may get this attribute of one of the judge's objects."""
    home = type(thing).__module__
    if isinstance(thing, SEALED) or (home.startswith("looplab.") and ".given." not in home):
        return False
    hidden = name.startswith(("_", "gi_", "cr_", "ag_"))
    return not hidden or name in NAMES or (name in SPECIAL and not isinstance(thing, type))


def describe_function(function: Any) -> tuple[Any, ...]:
    """The arguments of `function_for`."""
    own = vars(function) if isinstance(function, FunctionType) else {}
    public = tuple((name, value) for name, value in own.items() if not name.startswith("_"))
    names = tuple(getattr(function, name, None) for name in NAMES)
    return inspect.iscoroutinefunction(function), names, public


def function_for(peer: Asker, is_async: bool, names: tuple[str, ...], public: Any) -> Any:
    """A real function, so that decorators can wrap it."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return peer.ask("call", function, args, tuple(kwargs.items()))

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    function = call_async if is_async else call
    function.__annotations__ = {}
    function.__name__, function.__qualname__, function.__doc__ = names
    vars(function).update((name, value) for name, value in public if not name.startswith("_"))
    return function


def coroutine_for(peer: Asker, name: str) -> Coroutine[Any, Any, Any]:
    """A real coroutine, so that it can be made a task."""

    async def wait() -> Any:
        return await peer.wait_for(coroutine)

    coroutine = wait()
    coroutine.__qualname__ = name  # type: ignore[attr-defined]
    return coroutine


def describe_object(thing: object) -> tuple[Any, ...]:
    """The arguments of `object_for`."""
    kind: Any = type(thing)
    fields = None
    if dataclasses.is_dataclass(kind):
        fields = tuple(each.name for each in dataclasses.fields(kind) if each.compare)
    base = common_base(kind)
    special = tuple(name for name in sorted({*SPECIAL, "__await__"}) if hasattr(kind, name))
    return kind.__name__, base.__module__, base.__qualname__, special, fields


def object_for(peer: Asker, name: str, base: type, special: Any, fields: Any) -> Any:
    thing: Any = object.__new__(_class_for(name, base, special, fields))
    object.__setattr__(thing, "_peer", peer)
    return thing


class StandIn:
    """Passes on what is asked of it. Never `==`, which would give the other side a say."""

    __slots__ = ("__dict__", "__weakref__", "_peer")
    _peer: Asker

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in NAMES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        value, is_method = self._peer.ask("get", self, name)
        if is_method:
            vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        if not self._peer.ask("set", self, name, value):
            vars(self)[name] = value

    def __copy__(self) -> Any:
        return self._peer.ask("copy", self, False)

    def __deepcopy__(self, memo: object) -> Any:
        return self._peer.ask("copy", self, True)


def is_method(value: object) -> bool:
    return isinstance(value, MethodType) or inspect.isbuiltin(value)


@cache
def _class_for(name: str, base: type, special: tuple[str, ...], fields: Any) -> type:
    members: dict[str, Any] = {each: _passing_on(each) for each in SPECIAL.intersection(special)}
    members["__doc__"] = property(lambda self: self.__getattr__("__doc__"))
    if "__await__" in special:
        members["__await__"] = lambda self: self._peer.wait_for(self).__await__()
    if issubclass(base, asyncio.Queue):
        members["get"] = _get_from_queue
    if fields is not None:
        members["__dataclass_fields__"] = {each: _field(each) for each in fields}
    if base not in (object, type, *CONTAINERS) and not issubclass(base, _BUILT_IN):
        members["__class__"] = base  # For `isinstance`.
    return type(name, (StandIn,), members)


_BUILT_IN = (str, bytes, int, float, tuple, frozenset, BaseException, type, ModuleType)


def _passing_on(name: str) -> Callable[..., Any]:
    def special(self: StandIn, *args: Any, **kwargs: Any) -> Any:
        if name in EXITS:
            args = args[1:2]  # The exception alone. Its class and its traceback cannot cross.
        return self._peer.ask("special", self, name, args, tuple(kwargs.items()))

    return special


def _field(name: str) -> Any:
    field = dataclasses.field()
    field.name, field._field_type = name, dataclasses._FIELD  # type: ignore[attr-defined]
    return field


async def _get_from_queue(queue: Any) -> Any:
    """The item leaves the queue only at the last moment, so that a cancelled `get` loses none."""
    while queue.empty():
        await queue._peer.ask("filled", queue)
    return queue.get_nowait()
