"""Look people up by whatever they go by."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from looplab.teaching.rosters.records import Member, same_id
from looplab.teaching.rosters.tables import key_of


class People:
    """A class, by id, by login or mail address, and by name."""

    def __init__(self, members: Iterable[Member] = ()) -> None:
        self.members: dict[str, Member] = {}
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        for member in members:
            self.add(member)

    def add(self, member: Member) -> None:
        """Someone who is already here stays as they are."""
        id, words = same_id(member.student), member.name.split()
        if self.members.setdefault(id, member) is not member:
            return
        for alias in filter(None, (*member.aliases, id if "@" in id else "")):
            self._aliases[same_id(alias)].add(id)
            self._aliases[same_id(alias.partition("@")[0])].add(id)
        for start in range(len(words)):  # Family name first or last.
            self._names[_letters("".join(words[start:] + words[:start]))].add(id)

    def rename(self, member: Member, name: str) -> None:
        self.members[same_id(member.student)] = replace(member, name=name)

    def with_id(self, id: str) -> list[Member]:
        return [self.members[same_id(id)]] if same_id(id) in self.members else []

    def with_alias(self, alias: str) -> list[Member]:
        return [self.members[id] for id in sorted(self._aliases.get(same_id(alias), ()))]

    def with_name(self, name: str) -> list[Member]:
        return [self.members[id] for id in sorted(self._names.get(_letters(name) or "?", ()))]

    def called(self, word: str) -> list[Member]:
        return self.with_id(word) or self.with_alias(word) or self.with_name(word)


def same_person(one: str, other: str) -> bool:
    """Whether two names can be one person's: the words of one are all in the other."""
    ones, others = _words(one), _words(other)
    return ones <= others or others <= ones or _letters(one) == _letters(other)


def resembles(squeezed: str, name: str) -> bool:
    """Whether Canvas's run-together name for someone holds any word of theirs."""
    letters = _letters(squeezed)
    words = [word for word in _words(name) if len(word) > 1 and not word.isdigit()]
    return not letters or not words or any(word in letters for word in words)


def _words(name: str) -> set[str]:
    return set(filter(None, map(_letters, re.split(r"[\s,_-]+", name))))


def _letters(name: str) -> str:
    """Without accents, which some file systems and LMSs drop."""
    return key_of(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)))
