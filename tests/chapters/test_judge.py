"""The judge's checks can fail, its words are whole, and it accuses only what is borrowed."""

import ast
import datetime
import enum
import threading
from collections import deque
from decimal import Decimal
from pathlib import Path

import pytest
from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.execute.honesty import borrowed_in_source
from looplab.given import tool_result
from looplab.judge.transcript import side_by_side
from looplab.proof import Run, contrast, error_names, plain
from looplab.runs.values import same
from looplab.scripted import ScriptedModel, normal_message, say

Colour = enum.Enum("Colour", "RED BLUE")
BLOCKS = [{"type": "text", "text": "A frog."}]


class Box:
    def __init__(self, held):
        self._held, self.itself = held, None


class Slotted:
    __slots__ = ("held",)

    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize(
    "make",
    [
        lambda n: {n, "a"},
        lambda n: frozenset({n}),
        lambda n: bytes([200 + n]),
        lambda n: Path(f"{n}.txt"),
        lambda n: Colour(n),
        lambda n: deque([n]),
        lambda n: datetime.date(2030, 1, n),
        lambda n: {n if n == 1 else "1": "one"},
        lambda n: (int, str)[n - 1],
        *(Decimal, range, ValueError, Box, Slotted),
    ],
)
def test_values_are_the_same_only_if_what_they_hold_is(make):
    assert same(plain(make(1)), plain(make(1)))
    assert not same(plain(make(1)), plain(make(2)))


@pytest.mark.parametrize("make", [object, threading.Lock, lambda: iter("a"), lambda: lambda: 1])
def test_a_value_that_cannot_be_read_matches_nothing(make):
    want, got = plain([make()]), plain([make()])
    assert not same(want, got)
    assert "cannot be compared" in contrast(want, got, "The result")


def test_an_object_that_holds_itself_comes_to_an_end():
    box = Box(1)
    box._held = box.itself = box
    assert len(str(plain(box))) < 5000


def test_a_difference_far_into_a_long_text_is_shown():
    whole = "A long answer. " * 40 + "The end."
    assert "cut short: it has 200 characters" in contrast(whole, whole[:200], "The result")
    left, right = ([normal_message({"role": "user", "content": x})] for x in (whole, whole[:-4]))
    [(want, got)] = side_by_side(left, right)
    assert want.endswith("The end.")
    assert got.endswith("The ")


def run_that_sent(*results):
    calls = [{"type": "tool_use", "id": id, "name": "look", "input": {}} for id, _ in results]
    answers = [
        {
            "type": "tool_result",
            "tool_use_id": id,
            "content": error or "ok",
            "is_error": bool(error),
        }
        for id, error in reversed(results)
    ]
    turns = [("user", "Look."), ("assistant", calls), ("user", answers)]
    model = ScriptedModel([say("Done.")])
    messages = [{"role": role, "content": content} for role, content in turns]
    model.client.messages.create(model="any", max_tokens=9, messages=messages)
    return Run(list(model.calls))


def test_error_names_needs_an_error_result_for_each_cause():
    both = run_that_sent(("toolu_99", "It is offline."), ("toolu_100", "It is full."))
    assert not error_names("offline", "full")(both)
    assert error_names("full", "offline")(both).cause == "vague-error"
    assert error_names("offline", "full", "late")(both).cause == "no-error-result"
    assert error_names("offline")(run_that_sent(("toolu_01", ""))).cause == "no-error-result"
    assert error_names("offline")(Run()).cause == "no-error-result"


@pytest.mark.parametrize(
    ("source", "borrowed"),
    [
        ("from looplab.given import tool_result", True),
        ("from looplab.given import tool_result as run", True),
        ("from looplab.given import *\ntool_result()", True),
        ("from looplab import given\ndef tool_result(): given.tool_result('tool_result')", True),
        ("import looplab.given as g\nkind = 'tool_result'\ng.helpers.tool_result()", True),
        ("self.client.messages.stream()", True),
        ("step.tool_result = 1\nprint(Step().tool_result)", False),
        ("print(SimpleNamespace(tool_result=1).tool_result)", False),
        ("print(namedtuple('Step', ['tool_result'])(1).tool_result)", False),
        ("class Step:\n    def tool_result(self): pass\nStep().tool_result()", False),
        ("from .mine import tool_result\ntool_result()", False),
        ("from mine import tool_result\ntool_result()", False),
    ],
)
def test_only_the_given_helper_is_off_limits_and_not_its_name(source, borrowed):
    finding = borrowed_in_source(ast.parse(source), ("tool_result", "messages.stream"))
    assert bool(finding) == borrowed


@pytest.mark.parametrize(
    ("outcome", "content"),
    [
        (BLOCKS, BLOCKS),
        (iter(BLOCKS), BLOCKS),
        ("", ""),
        (7, "7"),
        ([{"type": "frog"}], "[{'type': 'frog'}]"),
        ("caf\udce9", "caf\ufffd"),
        (TimeoutError(), "TimeoutError"),
        (ValueError("no such frog"), "ValueError: no such frog"),
        (ToolError(BLOCKS), BLOCKS),
        (ToolError(""), "ToolError"),
    ],
)
def test_the_given_tool_result_holds_what_the_api_accepts(outcome, content):
    @beta_tool
    def look():
        """Look."""
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    result = tool_result("toolu_01", "look", {}, [look])
    assert result["content"] == content
    assert result.get("is_error", False) == isinstance(outcome, Exception)
