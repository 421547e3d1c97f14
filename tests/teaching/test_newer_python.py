"""Newer syntax is told from a mistake, whichever Python runs the tests."""

import pytest

from looplab.newer_python import python_needed
from tests.support import CHAPTERS


@pytest.mark.parametrize(
    ("source", "minor"),
    [
        ('x = f"{row["name"]!r:>{width}}"', 12),
        ("x = f'{\"\\n\".join(lines)}'", 12),
        ('x = f"{f"{y}"}"', 12),
        ('x = f"{y +\n 1}"', 12),
        ('x = f"""{y  # Why.\n}"""', 12),
        ("type Pair = tuple[int, int]", 12),
        ("async def first[T: (list[int], str)](items: list[T]) -> T: ...", 12),
        ("class Box[T = int]: ...", 13),
        ('x = t"{name!r}" + rt"\\d"', 14),
        ("try: pass\nexcept KeyError, json.JSONDecodeError: pass", 14),
        ("class Node:\n    def child(self) -> list[Node]: ...", 14),
        ("def first(box: Box): ...\nclass Box: ...", 14),
        ("class Box: ...\ndef first(box: Box) -> 'Later': ...\nclass Later: ...", None),
        ("from __future__ import annotations\nclass Node:\n    parent: Node", None),
        ("lazy import json", 15),
        ("x = [*f(a, b[0]) for a in y]", 15),
        ("x = {**a for a in y}", 15),
        ("x = [*a, *(b for b in y)]\nf(*[c for c in y])\nlazy = not'a'", None),
        ("from itertools import batched", 12),
        ("import copy\ny = copy.replace(x)", 13),
        ('x = f"{row[\'a\']:{w}} {{a}} {y!=z} {y=} \\N{DASH}" \'f"{"\' # f"{"', None),
        ('"""\ntype X = 1\n"""\ntype = 1\ny = 1 if"a"else 2', None),
        ('x = f"{row["name"]}"\ndef broken(', None),
        ('x = f"{row["name"] + }"', None),
        ('x = f"{row"', None),
        ('x = "a', None),
        ("\0", None),
    ],
)
def test_the_version_that_a_module_needs(source, minor):
    assert python_needed(source.encode()) == (minor and (3, minor))


def test_the_solutions_need_nothing_newer_and_would_be_noticed_if_they_did():
    for source in (chapter.solution_file.read_bytes() for chapter in CHAPTERS):
        assert python_needed(source) is None
        assert python_needed(source + b"type Id = int\n") == (3, 12)
