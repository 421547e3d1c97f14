"""What real replies hold can be scripted, and comes through the SDK the same either way."""

import json

import anthropic
import pytest
from anthropic.types import Message

from looplab.scripted import (
    HttpError,
    ScriptedModel,
    ScriptEnded,
    cut,
    error_event,
    load_script,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    web_search,
    words_in,
)
from tests.kit.asking import ask, assistant, request, result, stream, user

REAL = {
    "omitted thinking": reply(thinking(), text("Hi.")),
    "redacted thinking": reply(thinking(), redacted_thinking(), thinking("Hm."), text("Hi.")),
    "a search": reply(thinking(), *web_search("otters", "They float.")),
    "blank text": reply(text(""), text(" \n")),
    "an empty refusal": reply(stop_reason="refusal", stop_details={"category": "cyber"}),
    "a stop sequence": reply(text("One"), stop_sequence="END"),
}


@pytest.mark.parametrize("name", REAL)
def test_a_stream_adds_up_to_the_plain_reply(name):
    plain = ScriptedModel([REAL[name]])
    expected = ask(plain).to_dict()
    Message.model_validate(plain.calls[0].reply)
    with stream(ScriptedModel([REAL[name]])) as events:
        assert events.get_final_message().to_dict(exclude_none=True) == ask(
            ScriptedModel([REAL[name]])
        ).to_dict(exclude_none=True)
    assert expected["stop_reason"] == REAL[name].stop_reason


@pytest.mark.parametrize("name", list(REAL)[:3])
def test_a_real_reply_can_be_sent_back(name):
    model = ScriptedModel([REAL[name], say("Yes.")])
    assert ask(model, user("Hi"), assistant(ask(model).content), user("On")).stop_reason


def test_a_search_streams_its_input_and_its_citation():
    model = ScriptedModel([REAL["a search"]])
    kinds = {e.delta.type for e in ask(model, stream=True) if e.type == "content_block_delta"}
    assert kinds == {"signature_delta", "input_json_delta", "citations_delta", "text_delta"}
    _, call, found, _ = model.calls[0].reply["content"]
    assert call["id"] == found["tool_use_id"] == "srvtoolu_01"


def test_a_refusal_has_details():
    model = ScriptedModel([REAL["an empty refusal"], say("I", stop_reason="refusal")])
    assert [ask(model).stop_details.category for _ in "ab"] == ["cyber", None]


def test_a_requests_stop_sequence_cuts_the_text():
    answer = ask(ScriptedModel([say("One. Two! Three.")]), stop_sequences=["Three", "!"])
    assert (answer.content[-1].text, answer.stop_sequence) == ("One. Two", "!")


def test_a_stream_can_end_before_it_starts():
    assert list(ask(ScriptedModel([cut(say("Hi."), after=0)]), stream=True)) == []


@pytest.mark.parametrize(
    ("line", "status", "kind"),
    [
        (HttpError(402), 402, "billing_error"),
        (HttpError(409), 409, "conflict_error"),
        (HttpError(413), 413, "request_too_large"),
        (HttpError(422), 422, "invalid_request_error"),
        (HttpError(503), 503, "api_error"),
        (error_event(say("Hi."), type="timeout_error"), 504, "timeout_error"),
    ],
)
def test_an_error_has_the_apis_type(line, status, kind):
    with pytest.raises(anthropic.APIStatusError) as failed:
        ask(ScriptedModel([line]))
    assert (failed.value.status_code, failed.value.body["error"]["type"]) == (status, kind)


@pytest.mark.parametrize("stream", [False, True])
def test_an_error_event_may_have_its_own_words(stream):
    client = ScriptedModel([error_event(say("Hi."), message="Try later.")]).client
    request = {"model": "a", "max_tokens": 9, "messages": [{"role": "user", "content": "b"}]}
    with pytest.raises(anthropic.APIStatusError, match="Try later"):
        list(client.messages.create(**request, stream=stream))


@pytest.mark.parametrize("page", ["<h1>Passerelle en échec</h1>", ""])
def test_an_error_may_be_a_proxys_page(page, tmp_path):
    file = tmp_path / "script.json"
    file.write_bytes(json.dumps({"format": 1, "replies": [{"status": 502, "body": page}]}).encode())
    with pytest.raises(anthropic.InternalServerError) as failed:
        ask(ScriptedModel(load_script(file)))
    assert (failed.value.response.text, failed.value.type) == (page, None)


def test_an_error_has_any_headers():
    date = "Wed, 21 Oct 2026 07:28:00 GMT"
    model = ScriptedModel([HttpError(429, date, headers={"x-should-retry": "false"})])
    with pytest.raises(anthropic.RateLimitError) as failed:
        model.client.with_options(max_retries=2).messages.create(**request())
    assert (failed.value.response.headers["retry-after"], len(model.calls)) == (date, 1)


def echo(sent):
    return say(words_in(sent["messages"][-1]["content"]).upper())


@pytest.mark.parametrize("script", [echo, [echo, echo], {"": echo, "otter": []}])
def test_a_function_computes_the_reply(script):
    model = ScriptedModel(script)
    assert [ask(model, user(words)).content[-1].text for words in ("a", "b")] == ["A", "B"]


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda _: None, "no reply"),
        (lambda _: "Hi", "returned 'Hi'"),
        (lambda r: r["x"], "KeyError"),
    ],
)
def test_a_function_that_gives_no_reply_is_named(function, why):
    with pytest.raises(ScriptEnded, match=why):
        ask(ScriptedModel(function))


@pytest.mark.parametrize(
    "script", [[reply(tool_use("add", {}))], lambda _: reply(tool_use("add", {}))]
)
def test_a_history_carries_on_with_a_fresh_model(script):
    history = [user("Hi")]
    for _ in range(4):
        [call] = ask(ScriptedModel(script), *history).content
        history += [assistant([call]), user([result(call.id)])]
    assert len({message["content"][0].id for message in history[1::2]}) == 4


def test_counting_tokens_agrees_with_usage_and_uses_up_nothing():
    model, sent = ScriptedModel([say("Hi.")]), request(user("Count these words for me."))
    counted = model.client.messages.count_tokens(model=sent["model"], messages=sent["messages"])
    assert model.calls == []
    assert counted.input_tokens == model.client.messages.create(**sent).usage.input_tokens
