"""The scripted model refuses what the API refuses, and takes what it takes."""

import json
from importlib import import_module

import anthropic
import pytest

from looplab.scripted import ScriptedModel, reply, say, shapes, text
from looplab.scripted.practice import practice
from tests.kit.asking import ask, assistant, call, request, result, tool, user

HI = user("Hi")
ASKS = assistant([call("a")])
ASKS_TWICE = assistant([call("a"), call("b")])
ANSWERS = user([result("a")])
MARK = {"cache_control": {"type": "ephemeral"}}
MARKED = {**text("Hi"), **MARK}
OLD = "claude-sonnet-4-5-20250929"
SEARCHING = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}


def thought(signature):
    return assistant([{"type": "thinking", "thinking": "Hm.", "signature": signature}, text("So.")])


REFUSED = {
    "no messages": ("malformed", {**request(), "messages": []}),
    "a string for a message": ("malformed", request("Hi")),
    "the role tool": ("malformed", request({"role": "tool", "content": "3"})),
    "no content": ("malformed", request({"role": "user"})),
    "a block outside a list": ("malformed", request(user(text("Hi")))),
    "a string for a block": ("malformed", request(user(["Hi"]))),
    "a result with no id": ("malformed", request(HI, ASKS, user([{"type": "tool_result"}]))),
    "a number for a result": ("malformed", request(HI, ASKS, user([result("a", 3)]))),
    "a number for a system prompt": ("malformed", request(system=3)),
    "a name for a tool": ("malformed", request(tools=["add"])),
    "a string for tool_choice": ("malformed", request(tool_choice="auto")),
    "a string for output_config": ("malformed", request(extra_body={"output_config": "json"})),
    "a space in a tool's name": ("tool-name", request(tools=[tool("add up")])),
    "a long tool name": ("tool-name", request(tools=[tool("a" * 129)])),
    "two tools of one name": ("tool-name", request(tools=[tool("add"), tool("add")])),
    "an empty string": ("empty-message", request(user(""))),
    "an empty reply": ("empty-message", request(HI, assistant([]), HI)),
    "an empty text block": ("empty-message", request(user([text("Hi"), text("")]))),
    "a call with no result": ("unanswered-call", request(HI, ASKS, HI)),
    "one result for two calls": ("unanswered-call", request(HI, ASKS_TWICE, ANSWERS)),
    "a result with no call": ("stray-result", request(HI, ANSWERS)),
    "a result for another id": ("stray-result", request(HI, ASKS, user([result("b")]))),
    "two results for a call": ("repeated-result", request(HI, ASKS, ANSWERS, ANSWERS)),
    "one id for two calls": ("repeated-call", request(HI, ASKS, ANSWERS, ASKS, ANSWERS)),
    "a result from the model": ("result-role", request(HI, ASKS, assistant([result("a")]))),
    "text, then a result": ("text-before-results", request(HI, ASKS, HI, ANSWERS)),
    "a final assistant turn": ("prefill", request(HI, assistant("Well,"))),
    "any tool forced": ("forced-tool", request(tool_choice={"type": "any"})),
    "one tool forced": ("forced-tool", request(tool_choice={"type": "tool", "name": "add"})),
    "made-up thinking": ("changed-prefix", request(HI, thought("x"), HI)),
    "no model": ("malformed", request(model=None)),
    "no max_tokens": ("malformed", request(extra_body={"max_tokens": None})),
    "a string for max_tokens": ("malformed", request(extra_body={"max_tokens": "9"})),
    "a tool with no schema": ("malformed", request(tools=[{"name": "add"}])),
    "another API's tool": ("malformed", request(tools=[{"type": "function", "function": {}}])),
    "a Python type in a schema": (
        "malformed",
        request(
            tools=[
                {
                    "name": "a",
                    "input_schema": {"type": "object", "properties": {"a": {"type": "int"}}},
                }
            ]
        ),
    ),
    "white space": ("empty-message", request(HI, assistant(" \n"), HI)),
    "a blank system prompt": ("empty-message", request(system=" ")),
    "an empty error": ("empty-error", request(HI, ASKS, user([result("a", "", is_error=True)]))),
    "an error of no blocks": (
        "empty-error",
        request(HI, ASKS, user([result("a", [], is_error=True)])),
    ),
    "a null of the SDK's": (
        "unknown-field",
        request(user([{**text("Hi"), "parsed_output": None}])),
    ),
    "a message with an id": ("unknown-field", request({**HI, "id": "1"})),
    "a made-up setting": ("unknown-field", request(extra_body={"seed": 1})),
    "a made-up tool field": ("unknown-field", request(tools=[{**tool("add"), "parameters": {}}])),
    "a temperature": ("setting", request(extra_body={"temperature": 0})),
    "top_k": ("setting", request(extra_body={"top_k": 5})),
    "no thinking": ("setting", request(thinking={"type": "disabled"})),
    "a thinking budget": ("setting", request(thinking={"type": "enabled", "budget_tokens": 1024})),
    "five breakpoints": ("breakpoints", request(user([MARKED] * 4), system=[MARKED])),
    "four, and one at the end": ("breakpoints", request(user([MARKED] * 4), HI, **MARK)),
    "prefill on 4.6": ("prefill", request(HI, assistant("Well,"), model="claude-opus-4-6")),
}
TAKEN = {
    "two user turns": request(HI, HI),
    "a result, then text": request(HI, ASKS, user([result("a"), text("Go on.")])),
    "results in any order": request(HI, ASKS_TWICE, user([result("b"), result("a")])),
    "results in two messages": request(HI, ASKS_TWICE, ANSWERS, user([result("b")])),
    "a result with no content": request(HI, ASKS, user([result("a", None)])),
    "the longest tool name": request(tools=[tool("a-Z_9".ljust(128, "a"))]),
    "tools switched off": request(tools=[tool("add")], tool_choice={"type": "none"}),
    "four breakpoints, the last twice": request(user([MARKED] * 4), **MARK),
    "a null in a field that exists": request(user([{**text("Hi"), "citations": None}])),
    "an empty result that is no error": request(HI, ASKS, user([result("a", "")])),
    "a server's tool": request(tools=[{"type": "web_search_20250305", "name": "web_search"}]),
    "a beta's setting": request(extra_body={"new": 1}, extra_headers={"anthropic-beta": "new"}),
    "the default temperature": request(extra_body={"temperature": 1}),
    "a temperature on an old model": request(model=OLD, extra_body={"temperature": 0}),
    "prefill on an old model": request(HI, assistant("Well,"), model="claude-3-5-haiku-latest"),
    "a forced tool on an old model": request(model=OLD, tool_choice={"type": "any"}),
    "the API's own signature": request(HI, thought("Eq8BCkYIBxgCKkD+/" * 4 + "=="), HI),
    "a paused search": request(HI, assistant([SEARCHING])),
    "a system message at the end": request(HI, {"role": "system", "content": "Be brief."}),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_broken_rule_is_a_400_that_uses_up_no_reply(name):
    rule, body = REFUSED[name]
    model = ScriptedModel([say("First.")])
    with pytest.raises(anthropic.BadRequestError) as refused:
        model.client.messages.create(**body)
    assert model.calls[0].refusal.rule == rule
    why = model.calls[0].refusal.why
    assert refused.value.body["error"] == {"type": "invalid_request_error", "message": why}
    assert ask(model).content[-1].text == "First."


@pytest.mark.parametrize("name", TAKEN)
def test_what_the_api_takes_is_answered(name):
    model = ScriptedModel([say("Yes.")])
    assert model.client.messages.create(**TAKEN[name]).content[-1].text == "Yes."


@pytest.mark.parametrize("reason", ["pause_turn", "compaction"])
def test_only_a_paused_turn_may_come_last(reason):
    model = ScriptedModel([say("So far", stop_reason=reason), reply(text("The rest."))])
    history = [HI, assistant(ask(model).content)]
    assert ask(ScriptedModel([say("On a fresh model.")]), *history).stop_reason == "end_turn"
    assert ask(model, *history).stop_reason == "end_turn"
    with pytest.raises(anthropic.BadRequestError, match="ends with the model's turn"):
        ask(model, HI, assistant("Well,"))


@pytest.fixture
def talk():
    """A model, and a history in which it has thought three times."""
    model, history = ScriptedModel([say(f"Reply {n}.") for n in range(5)]), [user("One")]
    for words in ("Two", "Three", "Four"):
        history += [assistant(ask(model, *history).to_dict()["content"]), user(words)]
    return model, history


def without_thinking(history, *places):
    return [assistant(m["content"][1:]) if n in places else m for n, m in enumerate(history)]


def reworded(history):
    history[1]["content"][0]["thinking"] = "Something else."
    return request(*history)


def padded(history):
    history[1]["content"][0]["signature"] += "0"
    return request(*history)


@pytest.mark.parametrize(
    "changed",
    [
        pytest.param(lambda history: request(*history, system="New."), id="system"),
        pytest.param(lambda history: request(*history, tools=[tool("add")]), id="tools"),
        pytest.param(lambda history: request(user("Uno"), *history[1:]), id="edited"),
        pytest.param(lambda history: request(*history[2:]), id="trimmed"),
        pytest.param(lambda history: request(*without_thinking(history, 3)), id="a gap"),
        reworded,
        padded,
    ],
)
def test_thinking_is_refused_after_a_change_to_what_came_before(talk, changed):
    model, history = talk
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        model.client.messages.create(**changed(history))


@pytest.mark.parametrize("places", [(1,), (1, 3), (5,), (1, 3, 5)])
def test_thinking_may_be_dropped_from_either_end(talk, places):
    model, history = talk
    history = without_thinking(history, *places)
    history += [assistant(ask(model, *history).content), user("Five")]
    assert ask(model, *history).content[-1].text == "Reply 4."


def test_cache_marks_and_the_output_format_are_no_part_of_the_prefix(talk):
    model, history = talk
    marked = user([{**text("One"), "cache_control": {"type": "ephemeral"}}])
    answer = ask(model, marked, *history[1:], output_config={"effort": "low"})
    assert answer.content[-1].text == "Reply 3."


def test_a_deferred_tool_is_no_part_of_the_prefix(talk):
    model, history = talk
    assert ask(model, *history, tools=[{**tool("add"), "defer_loading": True}]).content


def test_an_old_model_does_not_check_the_prefix(talk):
    model, history = talk
    assert ask(model, *history, system="New.", model=OLD).content


def test_drop_block_takes_a_changed_prefix_and_says_what_it_dropped(talk):
    model, history = talk
    history[2] = user("Dos")
    thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    answer = model.client.beta.messages.create(**request(*history, thinking=thinking))
    dropped = [each.path for each in answer.input_transformations]
    assert dropped == ["messages.3.content.0", "messages.5.content.0"]


def test_a_field_that_the_model_sent_may_come_back():
    model = ScriptedModel([reply({**text("Hi."), "new": 1}), say("Yes.")])
    assert ask(model, HI, assistant(ask(model).content), HI).content[-1].text == "Yes."


def fields_of(module, name):
    return set(getattr(import_module(f"anthropic.types.beta.{module}"), name).__annotations__)


def test_the_known_fields_are_the_sdks():
    for kind, known in shapes.BLOCK_FIELDS.items():
        name = f"Beta{kind.title().replace('_', '')}BlockParam"
        assert known == fields_of(f"beta_{kind}_block_param", name)
    assert fields_of("beta_tool_param", "BetaToolParam") == shapes.TOOL_FIELDS
    headers = {"betas", "user_profile_id", "workspace_id"}
    sdks = fields_of("message_create_params", "MessageCreateParamsBase") - headers
    assert sdks | {"stream", "temperature", "top_p", "top_k"} == shapes.REQUEST_FIELDS


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


FULL = request(
    *(HI, ASKS, user([result("a", [text("Failed: at most 3 a")], is_error=True)])),
    system=[MARKED],
    tools=[{"name": "add", "input_schema": {"type": "object", "properties": {"a": {}}}}],
    tool_choice={"type": "auto", "name": "add"},
    thinking={"type": "adaptive", "block_binding": {}},
    output_config={
        "format": {"schema": {"properties": {"a": {"type": "array"}}, "required": ["a"]}}
    },
    stop_sequences=["!"],
    thread={"type": "create"},
)


@pytest.mark.parametrize(
    "value", [None, True, -1, 1.5, "", "x", [], [None], [[]], {}, {"type": "x"}], ids=repr
)
def test_a_wrong_value_anywhere_gets_an_answer(value):
    for path in places_in(FULL):
        assert answer_with(path, value).status in (200, 400), path


def answer_with(path, value):
    holder = place = {"body": json.loads(json.dumps(FULL))}
    *steps, last = ("body", *path)
    for step in steps:
        place = place[step]
    place[last] = value
    return ScriptedModel(practice()).answer("/v1/messages", json.dumps(holder["body"]).encode())
