"""The scripted model serves its script, with its faults, to the real SDK."""

import asyncio
import json
import pickle
import subprocess
import sys
import tracemalloc

import anthropic
import pytest

from looplab.scripted import (
    HttpError,
    ScriptedModel,
    ScriptEnded,
    cut,
    error_event,
    interrupted,
    reply,
    say,
    text,
    tool_use,
    truncated,
)
from tests.kit.asking import ask, assistant, request, stream, user

WORDS = "One two three four five six seven eight."
NOTE = reply(tool_use("note", {"title": "Otters", "body": WORDS}))


def test_replies_come_in_order_and_requests_are_kept():
    model = ScriptedModel([say("Hello."), NOTE])
    first, second = ask(model, user("A")), ask(model, user("B"))
    assert [block.type for block in first.content] == ["thinking", "text"]
    assert (first.stop_reason, second.stop_reason) == ("end_turn", "tool_use")
    assert second.content[0].id == "toolu_01"
    assert model.calls[0].body["messages"] == [user("A")]
    assert [each["messages"] for each in model.requests] == [[user([text(x)])] for x in "AB"]


def test_a_script_can_be_served_again():
    script = [NOTE, NOTE]
    for model in (ScriptedModel(script), ScriptedModel(script)):
        answers = [ask(model).content[0] for _ in script]
        assert [each.id for each in answers] == ["toolu_01", "toolu_02"]
        assert answers[0].input.pop("title") == "Otters"


def test_usage_is_as_scripted_or_else_grows_with_the_request():
    model = ScriptedModel([say("A", usage={"cache_read_input_tokens": 7}), say("A")])
    short, long = ask(model).usage, ask(model, user(WORDS * 9)).usage
    assert (short.cache_read_input_tokens, long.cache_read_input_tokens) == (7, None)
    assert 0 < short.input_tokens < long.input_tokens


def test_a_wrong_line_in_a_script_is_named():
    with pytest.raises(TypeError, match="not 'Hello'"):
        ScriptedModel(["Hello"])
    with pytest.raises(TypeError, match="not 'Hello'"):
        reply("Hello")


def test_another_endpoint_is_named():
    with pytest.raises(anthropic.AnthropicError, match="not /v1/models"):
        ScriptedModel([]).client.models.list()


def test_the_scripts_end_gets_through_except_exception():
    model = ScriptedModel([say("Only this.")])
    with pytest.raises(ScriptEnded, match="call 2"):
        for _ in range(5):
            try:
                ask(model)
            except Exception:
                continue


def test_the_runner_is_told_from_a_loop_by_hand():
    model = ScriptedModel([say("A"), say("B")])
    model.client.beta.messages.create(**request())
    model.client.beta.messages.tool_runner(**request(), tools=[], thread=False).until_done()
    assert [call.by_runner for call in model.calls] == [False, True]


def test_no_header_is_kept(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "made-up-secret")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: made-up-secret")
    model = ScriptedModel([say("Hello.")])
    ask(model, extra_headers={"X-Other": "made-up-secret"})
    assert "Hello." in repr(model.calls)
    assert "made-up-secret" not in repr(model.calls)


def test_a_stream_is_delivered_only_as_it_is_read():
    model = ScriptedModel([say(WORDS)])
    with stream(model) as events:
        assert model.calls[0].events == []
        first = next(events.text_stream)
        assert model.calls[0].events[-1]["delta"] == {"type": "text_delta", "text": first}
        assert first != WORDS == first + "".join(events.text_stream)
    assert model.calls[0].events[-1] == {"type": "message_stop"}


def test_the_seed_decides_where_a_stream_is_split():
    def pieces(seed):
        with stream(ScriptedModel([say(WORDS)], seed=seed)) as events:
            return list(events.text_stream)

    assert pieces(1) == pieces(1) != pieces(2)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("status", "kind"), [(429, "rate_limit_error"), (529, "overloaded_error"), (500, "api_error")]
)
def test_an_error_status_fails_one_call(status, kind, streamed):
    model = ScriptedModel([HttpError(status, retry_after=2), say("Now.")])
    with pytest.raises(anthropic.APIStatusError) as failed:
        ask(model, stream=streamed)
    assert (failed.value.status_code, failed.value.body["error"]["type"]) == (status, kind)
    assert failed.value.response.headers["retry-after"] == "2"
    assert ask(model).content[-1].text == "Now."
    assert [call.fault for call in model.calls] == [str(status), None]


def test_the_sdks_own_retries_can_be_switched_on():
    model = ScriptedModel([HttpError(429, retry_after=0.001), say("Now.")])
    answer = model.client.with_options(max_retries=1).messages.create(**request())
    assert (answer.content[-1].text, len(model.calls)) == ("Now.", 2)


def test_a_cut_stream_raises_nothing_and_has_no_stop_reason():
    with stream(ScriptedModel([cut(say(WORDS))])) as events:
        partial = events.get_final_message()
    assert partial.stop_reason is None
    assert WORDS.startswith(partial.content[-1].text)
    assert 0 < len(partial.content[-1].text) < len(WORDS)


def test_after_counts_the_events_before_a_fault():
    model = ScriptedModel([cut(say(WORDS), after=2)])
    kinds = [event.type for event in ask(model, stream=True)]
    assert kinds == ["message_start", "content_block_start"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (error_event(say(WORDS)), anthropic.APIStatusError),
        (interrupted(say(WORDS), KeyboardInterrupt()), KeyboardInterrupt),
    ],
)
def test_a_stream_breaks_after_some_of_its_text(line, error):
    shown = []
    with pytest.raises(error), stream(ScriptedModel([line])) as events:
        shown.extend(events.text_stream)
    assert 0 < len("".join(shown)) < len(WORDS)


@pytest.mark.parametrize(
    ("line", "fault", "error"),
    [
        (cut(NOTE), "cut", anthropic.APIConnectionError),
        (error_event(NOTE), "error", anthropic.OverloadedError),
        (interrupted(NOTE, KeyboardInterrupt()), "interrupted", KeyboardInterrupt),
    ],
)
def test_a_streams_fault_also_fails_a_plain_call(line, fault, error):
    model = ScriptedModel([line])
    with pytest.raises(error):
        ask(model)
    assert model.calls[0].fault == fault


def test_a_truncated_reply_has_half_of_its_last_block():
    model = ScriptedModel([truncated(NOTE), truncated(say(WORDS))])
    call, words = ask(model), ask(model)
    assert (call.stop_reason, call.content[0].input) == ("max_tokens", {"title": "Otters"})
    assert (words.stop_reason, words.content[-1].text) == ("max_tokens", WORDS[:20])


def test_each_conversation_gets_its_own_replies_and_ids_in_any_order():
    script = {"otter": [NOTE], "sea otter": [NOTE], "": [NOTE]}
    ids = {"An otter": "toolu_01", "A sea otter": "toolu_02", "A badger": "toolu_03"}
    for order in (list, reversed):
        model = ScriptedModel(script)
        assert {words: ask(model, user(words)).content[0].id for words in order(ids)} == ids


def test_a_conversation_never_takes_anothers_reply():
    model = ScriptedModel({"otter": [say("A")], "badger": [say("B")]})
    ask(model, user("otter"), user("badger"))
    with pytest.raises(ScriptEnded):
        ask(model, user("otter"))


def test_the_async_client_streams_and_meets_the_scripts_end():
    model = ScriptedModel([say(WORDS)])

    async def words():
        async with model.async_client.messages.stream(**request()) as events:
            return [piece async for piece in events.text_stream]

    assert "".join(asyncio.run(words())) == WORDS
    with pytest.raises(ScriptEnded):
        asyncio.run(words())


def test_a_gate_decides_which_async_call_ends_first():
    arrived, ended, released = [], [], asyncio.Event()

    async def gate(call):
        if call.conversation == "slow":
            await released.wait()

    script = {"slow": [say("Slow.")], "fast": [say("Fast.")]}
    model = ScriptedModel(script, gate=gate, on_call=lambda call: arrived.append(call.conversation))

    async def one(words):
        answer = await model.async_client.messages.create(**request(user(words)))
        ended.append(answer.content[-1].text)
        released.set()

    async def both():
        slow = asyncio.create_task(one("slow"))
        while not arrived:
            await asyncio.sleep(0)
        await asyncio.gather(slow, one("fast"))

    asyncio.run(asyncio.wait_for(both(), 30))
    assert (arrived, ended) == (["slow", "fast"], ["Fast.", "Slow."])


def test_the_runner_may_use_a_thread():
    @anthropic.beta_tool
    def note(title: str, body: str) -> str:
        """Take a note."""
        return "Noted."

    model = ScriptedModel([NOTE, say("Done.")] * 2)
    for _ in range(2):
        runner = model.client.beta.messages.tool_runner(**request(), system="Hi.", tools=[note])
        assert runner.until_done().content[-1].text == "Done."
    sent, meant = model.calls[1].body, model.calls[1].request
    assert (len(sent["messages"]), "tools" in sent) == (1, False)
    assert (len(meant["messages"]), meant["tools"][0]["name"]) == (3, "note")
    with pytest.raises(anthropic.NotFoundError):
        ask(model, extra_body={"thread": {"type": "continue", "previous_message_id": "x"}})


def test_the_client_can_stand_in_for_the_class_and_be_closed(monkeypatch):
    model = ScriptedModel([say("A"), say("B")])
    monkeypatch.setattr(anthropic, "Anthropic", lambda **_: model.client)
    for words in "AB":
        with anthropic.Anthropic() as client:
            assert client.messages.create(**request()).content[-1].text == words
    with pytest.raises(anthropic.AnthropicError, match="was closed"):
        client.messages.create(**request())


def test_memory_grows_with_the_conversation_and_no_faster():
    def held_after(turns):
        model, history = ScriptedModel(lambda _: reply(text("Yes."))), []
        tracemalloc.start()
        for turn in range(turns):
            history.append(user(f"{turn} " * 300))
            model.answer("/v1/messages", json.dumps(request(*history)).encode())
            history.append(assistant("Yes."))
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert [len(call.body["messages"]) for call in model.calls] == [*range(1, 2 * turns, 2)]
        return held

    assert held_after(80) < 2.4 * held_after(40)


def test_calls_keep_their_own_histories_through_a_fork_and_a_pickle():
    model = ScriptedModel(lambda _: say("Yes."))
    histories = [[user("A"), user("B")], [user("A"), user("C")], [user("B")], [user("A")]]
    for history in histories:
        ask(model, *history)
    assert [call.body["messages"] for call in pickle.loads(pickle.dumps(model.calls))] == histories


def test_the_engine_and_its_server_need_no_sdk():
    code = "import sys, looplab.scripted.server, looplab.scripted.practice; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"anthropic", "httpx2", "pytest"} & set(loaded)
