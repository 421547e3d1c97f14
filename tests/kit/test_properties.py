"""Properties of the scripted model and of the comparison, on the same examples in every run."""

import copy
import json
from typing import get_args

import pytest
from anthropic.types import Message, RawMessageStreamEvent
from anthropic.types.beta import BetaMessage, BetaStopReason
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from looplab.judge.comparison import stories
from looplab.judge.requests import difference
from looplab.proof import Draw
from looplab.runs.values import plain, same
from looplab.scripted import (
    HttpError,
    Reply,
    ScriptedModel,
    normal_message,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
)
from looplab.scripted.forms import normal_request
from tests.kit.asking import ask, assistant, request, result, tool, user
from tests.support import every_chapter

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
EVENT = TypeAdapter(RawMessageStreamEvent)

awkward = st.sampled_from(["\n\ndata: x\n\n", "\r", "\u2028", "\x85", '"', "\\", "é", "🦦", "\0"])
words = st.lists(st.text(min_size=1, max_size=8) | awkward, min_size=1, max_size=4).map("".join)
numbers = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
inputs = st.dictionaries(words | st.sampled_from(["stream", "cache_control"]), values, max_size=3)
blocks = words.map(text) | words.map(thinking) | st.builds(tool_use, st.just("add"), inputs)
usages = st.none() | st.integers(0, 99).map(lambda seed: Draw(seed).usage())
whole_replies = st.builds(
    lambda content, usage: reply(*content, usage=usage), st.lists(blocks, max_size=4), usages
)
replies = whole_replies | whole_replies.map(truncated)
ONLY_IN_BETA = {"compaction", "mcp_tool_use"}


def assert_valid(line):
    """The reply is strictly what the SDK's models describe, as a message and as events."""
    model = ScriptedModel([Reply(line.blocks, line.stop_reason, line.usage, None, line.truncated)])
    list(ask(model, stream=True))
    message = model.calls[0].reply
    BetaMessage.model_validate(message, strict=True)
    if ONLY_IN_BETA.isdisjoint([line.stop_reason, *(block["type"] for block in line.blocks)]):
        parsed = Message.model_validate(message, strict=True)
        assert not any(part.model_extra for part in [parsed, parsed.usage, *parsed.content])
        for event in model.calls[0].events:
            EVENT.validate_python(event, strict=True)


@seeded
@given(replies)
def test_any_reply_validates_against_the_sdks_models(line):
    assert_valid(line)


@every_chapter
def test_every_scenarios_replies_validate_against_the_sdks_models(chapter):
    lines = {}
    for story in stories(chapter).values():
        scenario = story(Draw(0))
        for script in (scenario.replies, scenario.runner_replies or []):
            for part in script.values() if isinstance(script, dict) else [script]:
                lines |= {repr(line): line for line in part if not isinstance(line, HttpError)}
    assert lines
    # On purpose, a chapter may serve a null stop reason, and one that the SDK does not know.
    future = {line.stop_reason for line in lines.values()} - set(get_args(BetaStopReason))
    assert len(future - {None}) <= 1
    for line in lines.values():
        if line.stop_reason not in future:
            assert_valid(line)


@pytest.mark.parametrize("beta", [False, True], ids=["plain", "beta"])
@seeded
@given(line=replies, seed=st.integers())
def test_any_reply_in_any_fragments_assembles_to_itself(beta, line, seed):
    model = ScriptedModel([line], seed=seed)
    with (model.client.beta if beta else model.client).messages.stream(**request()) as events:
        streamed = events.get_final_message().to_dict()
    whole = ask(ScriptedModel([line])).to_dict()
    assert same(normal_message(streamed), normal_message(whole))
    if not line.truncated:
        for sent, got in zip(line.blocks, streamed["content"], strict=True):
            assert same(sent, {key: got[key] for key in sent})


@seeded
@given(replies, st.booleans(), st.booleans())
@example(reply(text("\n"), thinking("a"), text("b")), False, False)
def test_any_reply_can_be_sent_back_as_objects_or_as_dicts(line, streamed, with_nulls):
    model = ScriptedModel([line, say("A"), say("B")])
    if streamed:
        with model.client.messages.stream(**request()) as events:
            content = events.get_final_message().content
    else:
        content = ask(model).content
    # The API may send a blank text block, but it refuses to take one back.
    content = [block for block in content if block.type != "text" or block.text.strip()]
    answers = [result(block.id) for block in content if block.type == "tool_use"]
    dicts = [block.model_dump() if with_nulls else block.to_dict() for block in content]
    for form in (content, dicts):
        ask(model, user("Hi"), assistant(form or "Nothing."), user(answers or "Go on."))
    assert difference(*model.requests[1:]) is None


@st.composite
def conversations(draw):
    """A request in which tools have been called and answered, spelled out in full."""
    messages = [user([text(draw(words))])]
    for turn in range(draw(st.integers(1, 2))):
        ids = [f"toolu_{turn}{n}" for n in range(draw(st.integers(1, 3)))]
        calls = [{**tool_use("add", draw(inputs)), "id": id} for id in ids]
        thought = {**thinking(draw(words)), "signature": "sig"}
        answers = [result(id, [text(draw(words))], is_error=draw(st.booleans())) for id in ids]
        messages += [assistant([thought, text(draw(words)), *calls]), user(answers)]
    tools = [tool(name) for name in draw(st.lists(st.sampled_from("abc"), unique=True))]
    return request(*messages, tools=tools, system=[text(draw(words))])


def respelled(body, random):
    """The same request to the API, or in what the course leaves free."""

    def maybe(chance=0.5):
        return random.random() < chance

    def short(content):
        only_text = len(content) == 1 and content[0]["type"] == "text"
        return content[0]["text"] if only_text and maybe() else content

    body = copy.deepcopy(body)
    for message in body["messages"]:
        for block in message["content"]:
            block |= {"cache_control": {"type": "ephemeral"} if maybe() else None}
            if block["type"] == "text" and maybe():
                block["citations"] = random.choice([None, []])
            if block["type"] == "tool_use" and maybe():
                block["input"] = dict(reversed(block["input"].items()))
                block["caller"] = {"type": "direct"}
            if block["type"] == "tool_result":
                block["content"] = "Other words." if block["is_error"] else short(block["content"])
                if not block["is_error"] and maybe():
                    del block["is_error"]
        if message["role"] == "user":
            random.shuffle(message["content"])
        message["content"] = short(message["content"])
    random.shuffle(body["tools"])
    body["system"] = short(body["system"])
    if not body["tools"] and maybe():
        del body["tools"]
    defaults = {"stream": True, "tool_choice": {"type": "auto"}, "metadata": None}
    return body | {key: value for key, value in defaults.items() if maybe()}


def differs(a, b):
    return difference(normal_request(a), normal_request(b))


@seeded
@given(conversations(), st.randoms(use_true_random=False))
def test_equivalent_forms_are_equal(body, random):
    assert differs(respelled(body, random), respelled(body, random)) is None


def block_of(body, message, index):
    return body["messages"][message]["content"][index]


def lengthen(block, field):
    block[field] += "!"


CHANGES = {
    "model": lambda body: lengthen(body, "model"),
    "max_tokens": lambda body: body.update(max_tokens=101),
    "system": lambda body: lengthen(body["system"][0], "text"),
    "no system": lambda body: body.update(system=[]),
    "another tool": lambda body: body["tools"].append(tool("d")),
    "another setting": lambda body: body.update(stop_sequences=["x"]),
    "the prompt": lambda body: lengthen(block_of(body, 0, 0), "text"),
    "the thinking": lambda body: lengthen(block_of(body, 1, 0), "thinking"),
    "no thinking": lambda body: body["messages"][1]["content"].pop(0),
    "the order of a reply": lambda body: body["messages"][1]["content"].reverse(),
    "a null in an input": lambda body: block_of(body, 1, 2)["input"].update({"k" * 50: None}),
    "an id": lambda body: lengthen(block_of(body, 2, 0), "tool_use_id"),
    "is_error": lambda body: (b := block_of(body, 2, 0)).update(is_error=not b["is_error"]),
    "a role": lambda body: body["messages"][0].update(role="assistant"),
    "a lost message": lambda body: body["messages"].pop(0),
    "a repeated message": lambda body: body["messages"].insert(0, user([block_of(body, 0, 0)])),
    "an added message": lambda body: body["messages"].append(user([text("Go on.")])),
}


@seeded
@given(conversations(), st.randoms(use_true_random=False))
def test_any_real_change_is_a_difference(body, random):
    for name, change in CHANGES.items():
        changed = copy.deepcopy(body)
        change(changed)
        assert differs(body, changed) and differs(changed, body), name
        assert differs(respelled(body, random), changed), name


@seeded
@given(conversations(), words, words)
def test_a_tools_output_counts_and_an_errors_wording_does_not(body, one, other):
    def answered(content, is_error):
        block_of(body, 2, 0).update(content=content, is_error=is_error)
        return copy.deepcopy(body)

    assert bool(differs(answered(one, False), answered(other, False))) == (one != other)
    assert differs(answered(one, True), answered(other, True)) is None


@seeded
@given(values)
def test_plain_values_are_the_same_only_as_themselves(value):
    assert same(plain((value,)), json.loads(json.dumps([value])))
    assert not same(plain([value, True]), plain([value, 1]))
    assert not same(plain({"a": value}), plain({"a": value, "b": None}))
    assert not same(plain(value), plain([value]))
