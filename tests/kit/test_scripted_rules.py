"""The scripted model refuses what the API refuses, and takes what it takes."""

import anthropic
import pytest

from looplab.scripted import ScriptedModel, reply, say, text
from tests.kit.asking import ask, assistant, call, request, result, tool, user

HI = user("Hi")
ASKS = assistant([call("a")])
ASKS_TWICE = assistant([call("a"), call("b")])
ANSWERS = user([result("a")])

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
    "made-up thinking": (
        "changed-prefix",
        request(HI, assistant([{"type": "thinking", "thinking": "Hm.", "signature": "x"}]), HI),
    ),
}
TAKEN = {
    "two user turns": request(HI, HI),
    "a result, then text": request(HI, ASKS, user([result("a"), text("Go on.")])),
    "results in any order": request(HI, ASKS_TWICE, user([result("b"), result("a")])),
    "results in two messages": request(HI, ASKS_TWICE, ANSWERS, user([result("b")])),
    "a result with no content": request(HI, ASKS, user([result("a", None)])),
    "the longest tool name": request(tools=[tool("a-Z_9".ljust(128, "a"))]),
    "tools switched off": request(tools=[tool("add")], tool_choice={"type": "none"}),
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


@pytest.mark.parametrize(
    "changed",
    [
        pytest.param(lambda history: request(*history, system="New."), id="system"),
        pytest.param(lambda history: request(*history, tools=[tool("add")]), id="tools"),
        pytest.param(lambda history: request(user("Uno"), *history[1:]), id="edited"),
        pytest.param(lambda history: request(*history[2:]), id="trimmed"),
        pytest.param(lambda history: request(*without_thinking(history, 3)), id="a gap"),
        reworded,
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
