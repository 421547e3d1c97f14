"""Where the kit goes a quicker way than `json` or the SDK, it comes to the same thing."""

import json
import operator
from functools import reduce

import pytest
from pydantic import BaseModel

from looplab import quick_json
from looplab.execute.pipe import clients
from looplab.scripted import (
    ScriptedModel,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
    web_search,
)

DEEP = reduce(lambda inner, _: [inner], range(300), [])
REQUEST = {"model": "a", "max_tokens": 9, "messages": [{"role": "user", "content": "b"}]}


@pytest.mark.parametrize(
    "data", [[True, 1, 1.0, -0.0, 10**30], float("inf"), "é\n\u2028\\", "a\\\ud83d", DEEP]
)
def test_json_is_one_line_that_reads_back_as_it_was(data):
    line = quick_json.dumps(data)
    assert b"\n" not in line
    assert repr(quick_json.loads(line)) == repr(json.loads(line)) == repr(data)


def test_nan_can_be_refused():
    with pytest.raises(ValueError, match="NaN is no JSON value"):
        quick_json.loads(b"[NaN]", allow_nan=False)


def state_of(value):
    if isinstance(value, BaseModel):
        return type(value), state_of(value.__getstate__())
    if isinstance(value, dict):
        return [(key, state_of(each)) for key, each in value.items()]
    return list(map(state_of, value)) if isinstance(value, list) else (type(value), value)


@pytest.mark.parametrize(
    "line",
    [
        reply(),
        reply(thinking(), redacted_thinking(), *web_search("a", "b"), tool_use("c", {"d": [1]})),
        reply({"type": "a_future_block", "words": "a"}, text("b")),
        reply({**text("a"), "a_future_field": 1}),
        truncated(reply(tool_use("a", {"b": "cdef"}))),
        say("a", stop_reason="refusal"),
        say("a", stop_reason="a_future_reason"),
        say("a", usage={"input_tokens": "3", "cache_read_input_tokens": None}),
        say("a", usage={"a_future_count": 3}),
        say("a", usage={"cache_read_input_tokens": 5, "service_tier": "standard"}),
    ],
)
def test_the_grader_gives_a_module_the_reply_that_the_sdk_would(line):
    piped = clients.rebuild(operator.call, *clients.describe(ScriptedModel([line]).client))
    usual = ScriptedModel([line]).client
    assert state_of(piped.messages.create(**REQUEST)) == state_of(usual.messages.create(**REQUEST))
