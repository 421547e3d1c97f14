"""Notice which of many lists, dicts and records have changed."""

from collections.abc import Collection
from itertools import chain
from operator import is_
from typing import Any

from looplab.execute.pipe.classes import CONTAINERS, parts_of


class Changes:
    """Compares by identity, so it runs nobody's `__eq__`."""

    def __init__(self) -> None:
        self._noted: dict[int, tuple[Any, list[Any]]] = {}  # By number, each thing and its parts.
        # Most messages change nothing. Live views of all the things show that without a loop.
        self._views: list[Collection[Any]] = []
        self._glimpsed: tuple[list[int], list[Any]] | None = None

    def __contains__(self, number: int) -> bool:
        return number in self._noted

    def note(self, number: int, thing: Any, parts: list[Any]) -> None:
        if number not in self._noted:
            held = thing if isinstance(thing, CONTAINERS) else vars(thing)
            self._views += (held, held.values()) if isinstance(held, dict) else (held,)
        self._noted[number], self._glimpsed = (thing, parts), None

    def settle(self) -> None:
        """Say that every thing is now as it was noted."""
        self._glimpsed = self._glimpsed or self._glimpse()

    def changed(self, *, thorough: bool) -> list[int]:
        """Only a thorough look sees that a record's `__dict__` has itself been replaced."""
        if self._glimpsed and not thorough:
            (sizes, items), (old_sizes, old_items) = self._glimpse(), self._glimpsed
            if sizes == old_sizes and all(map(is_, items, old_items)):
                return []
        self._glimpsed = None
        return [
            number
            for number, (thing, noted) in self._noted.items()
            if len(parts := parts_of(thing)) != len(noted) or not all(map(is_, parts, noted))
        ]

    def _glimpse(self) -> tuple[list[int], list[Any]]:
        return list(map(len, self._views)), list(chain.from_iterable(self._views))
