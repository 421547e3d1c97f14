"""Values as JSON, such that both processes seem to hold the same objects.

A value that cannot change is sent as it is. Any other object gets a number when it is first sent,
and is `[number]` from then on. Lists, dicts and records are copied, and each message carries those
that have changed since the last. The rest stay where they are, behind a stand-in.
"""

import inspect
import json
import pickle
from collections.abc import Callable, Coroutine, Iterable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import count
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

from looplab.execute.pipe import classes, clients, errors, shipping, stand_ins
from looplab.execute.pipe.changes import Changes

AS_THEY_ARE = frozenset({type(None), bool, int, float, str})
USUAL = frozenset({list, dict, FunctionType})  # Of the kinds that get a number.
AS_TEXT: dict[str, Callable[[str], Any]] = {"Decimal": Decimal, "Fraction": Fraction}
CONTAINERS = {kind.__name__: kind for kind in classes.CONTAINERS}


class Mirror:
    """One side's table of the objects that have crossed."""

    def __init__(self, peer: stand_ins.Asker, *, is_judge: bool) -> None:
        self.peer, self.is_judge = peer, is_judge
        self.folder = ""  # An exception takes along its frames in files under this one.
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # By `id`, which lasts as `_objects` keeps the object.
        self._changes = Changes()
        self._schemas: set[int] = set()  # Those of tools, by `id`. Large, and never changed.
        self._parity = 0 if is_judge else 1  # Of the numbers that this side gives out.
        self._unused = count(self._parity, 2)
        self._new: list[Any] = []
        self._due: dict[int, None] = {}

    def is_own(self, thing: object) -> bool:
        """Whether this side sent it first."""
        return id(thing) in self._numbers and self._numbers[id(thing)] % 2 == self._parity

    def number_of(self, thing: object) -> int:
        return self._numbers[id(thing)]

    def numbered(self, number: int) -> Any:
        return self._objects[number]

    def pack(self, values: Iterable[object], *, thorough: bool) -> list[Any]:
        """The objects that are new, the contents of those that have changed, and the values."""
        self._new, states = [], {}
        self._due = dict.fromkeys(self._changes.changed(thorough=thorough))
        encoded = self._encode_all(values)
        while self._due:
            if (number := self._due.popitem()[0]) not in states:
                states[number] = self._encode_all(self._state_of(number))
        self._changes.settle()
        return [self._new, list(states.items()), encoded]

    def unpack(self, new: list[Any], states: list[Any], values: list[Any]) -> list[Any]:
        if not new and not states:
            return self._decode_all(values)
        unfilled = set()
        for number, kind, *details in new:
            if number in self._objects or number % 2 == self._parity:
                raise ValueError(number)
            self._keep(number, self._make(kind, *self._decode_all(details)))
            if kind in ("container", "record"):
                unfilled.add(number)
        # Records first, since a dict or a set may need to hash one.
        for number, parts in sorted(states, key=self._is_container):
            thing, parts = self._objects[number], self._decode_all(parts)
            if isinstance(thing, BaseException):
                errors.restore(thing, parts)
            elif number in self._changes or number in unfilled:
                classes.fill(thing, parts)
                self._note(number)
            else:
                raise ValueError(number)
        self._changes.settle()
        return self._decode_all(values)

    def _is_container(self, state: list[Any]) -> bool:
        return isinstance(self._objects[state[0]], classes.CONTAINERS)

    def _keep(self, number: int, thing: object) -> None:
        self._objects[number] = thing
        self._numbers.setdefault(id(thing), number)

    def _note(self, number: int) -> list[Any]:
        parts = classes.parts_of(thing := self._objects[number])
        if not classes.is_frozen(type(thing)):
            self._changes.note(number, thing, parts)
        return parts

    def _state_of(self, number: int) -> list[Any]:
        thing = self._objects[number]
        is_error = isinstance(thing, BaseException)
        return errors.state_of(thing, self.folder) if is_error else self._note(number)

    def _encode_all(self, values: Iterable[Any]) -> list[Any]:
        return [each if type(each) in AS_THEY_ARE else self._encode(each) for each in values]

    def _decode_all(self, data: Iterable[Any]) -> list[Any]:
        return [each if type(each) in AS_THEY_ARE else self._decode(each) for each in data]

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return ["tuple", *self._encode_all(value)] if value else ["tuple"]
        if kind is bytes:
            return ["bytes", value.decode("latin-1")]
        if (number := self._numbers.get(id(value))) is None:
            if kind not in USUAL and (unchanging := self._unchanging(value, kind)):
                return self._encode_all(unchanging)
            how, *details = self._describe(value, kind)
            self._keep(number := next(self._unused), value)
            self._new.append([number, how, *self._encode_all(details)])
            if how in ("container", "record"):
                self._due[number] = None
        if issubclass(kind, BaseException):
            self._due[number] = None  # Its traceback grows on the way.
        return [number]

    def _unchanging(self, value: Any, kind: type) -> tuple[Any, ...] | None:
        if issubclass(kind, tuple):
            known = self._is_shared(kind) and hasattr(kind, "_make")
            return ("named", kind, *value) if known else ("tuple", *value)
        if issubclass(kind, Enum) and self._is_shared(kind):
            return "member", kind, value.name
        if issubclass(kind, bytes | bytearray):
            return "bytes", value.decode("latin-1")
        if issubclass(kind, PurePath):
            return "path", str(value)
        if kind is frozenset:
            return "frozenset", *value
        if kind is slice:
            return "slice", value.start, value.stop, value.step
        if kind in AS_TEXT.values():
            return kind.__name__, str(value)
        for base, plain in ((str, str.__str__), (int, int.__int__), (float, float.__float__)):
            if issubclass(kind, base):
                return "same", plain(value)
        return None

    def _decode(self, data: Any) -> Any:
        if type(how := data[0]) is int:
            return self._objects[how]
        if how == "tuple":
            return tuple(self._decode_all(data[1:])) if len(data) > 1 else ()
        match self._decode_all(data):
            case "bytes", str(text):
                return text.encode("latin-1")
            case "path", str(text):
                return Path(text)
            case "named", type() as kind, *items if issubclass(kind, tuple):
                return tuple.__new__(kind, items)
            case "member", type() as kind, str(name) if issubclass(kind, Enum):
                return kind[name]
            case "frozenset", *items:
                return frozenset(items)
            case "slice", *bounds:
                return slice(*bounds)
            case "same", plain:
                return plain
            case name, str(text):
                return AS_TEXT[name](text)
        raise ValueError(how)

    def _is_shared(self, kind: type) -> bool:
        """Whether the other side has this class, or is about to be sent it."""
        if id(kind) in self._numbers and self._is_type(kind):
            return True
        if classes.common_base(kind) is kind:
            return classes.is_data(kind)
        needed = not hasattr(kind, "__dataclass_fields__")  # Such an instance can stay behind.
        return self.is_judge and needed and shipping.is_shippable(kind)

    def _is_type(self, kind: type) -> bool:
        """Whether a class that has crossed is a class on the other side too, and no stand-in."""
        shipped = not self.is_own(kind) or (self.is_judge and shipping.is_shippable(kind))
        return shipped and classes.common_base(kind) is not kind

    def _describe(self, value: Any, kind: type) -> tuple[Any, ...]:
        if kind is FunctionType and not self._goes_by_name(value):
            return self._describe_function(value)
        if id(value) in self._schemas:
            return "json", json.dumps(value)
        for base in classes.CONTAINERS:
            if issubclass(kind, base) and (not self.is_judge or classes.common_base(kind) is kind):
                return "container", base.__name__
        if issubclass(kind, BaseException):
            return "error", *errors.describe(value)
        generic = getattr(kind, "__pydantic_generic_metadata__", {}).get("origin") or kind
        if classes.is_record(generic) and self._is_shared(generic):
            if self.is_judge and type(schema := vars(value).get("input_schema")) is dict:
                self._schemas.add(id(schema))
            return "record", generic
        if isinstance(value, type | FunctionType) and self._goes_by_name(value):
            return "name", value.__module__, value.__qualname__
        if self.is_judge and isinstance(value, type) and shipping.is_shippable(value):
            return "shipped", shipping.shipped(value)
        if self.is_judge and isinstance(value, clients.Client):
            return "client", *clients.describe(value)
        if isinstance(value, Coroutine):
            return "coroutine", getattr(value, "__qualname__", "")
        if inspect.isroutine(value):
            return self._describe_function(value)
        return "object", *stand_ins.describe_object(value)

    def _describe_function(self, value: Any) -> tuple[Any, ...]:
        own = self.is_judge and type(value) is FunctionType
        own = own and not value.__module__.startswith(("looplab", "anthropic"))
        signature = shipping.signature_of(value) if own else (None, None)
        return "function", *signature, *stand_ins.describe_function(value)

    def _goes_by_name(self, value: Any) -> bool:
        if isinstance(value, type):
            return classes.has_name(value) and (self.is_judge or classes.is_data(value))
        return self.is_judge and ".given." in value.__module__ and classes.has_name(value)

    def _make(self, how: Any, *details: Any) -> Any:
        trusted = not self.is_judge
        match [how, *details]:
            case "container", name:
                return CONTAINERS[name]()
            case "json", text:
                return json.loads(text)
            case "record", type() as kind if classes.is_record(kind):
                return object.__new__(kind)
            case "error", *rest:
                return errors.rebuild(*rest)
            case "name", module, name:
                found = classes.named(module, name)
                if trusted or (isinstance(found, type) and classes.is_data(found)):
                    return found
            case "shipped", packed if trusted:
                return pickle.loads(packed)
            case "client", *rest if trusted:
                return clients.rebuild(self.peer.pull, *rest)
            case "coroutine", name:
                return stand_ins.coroutine_for(self.peer, name)
            case "function", packed, mentioned, *rest:
                function = stand_ins.function_for(self.peer, *rest)
                if trusted and packed:
                    shipping.sign(function, packed, mentioned)
                return function
            case "object", name, module, base, *rest:
                return stand_ins.object_for(self.peer, name, _class_named(module, base), *rest)
        raise ValueError(how)


def _class_named(module: str, name: str) -> type:
    try:
        found = classes.named(module, name)
    except (LookupError, ImportError):
        return object
    return found if isinstance(found, type) else object
