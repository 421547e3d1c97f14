"""Script files: those that people write, and those that the recorder writes."""

import json

import anthropic
import pytest

from looplab.scripted import (
    ScriptedModel,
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
)
from looplab.scripted.recording import Recorder, error_entry, reply_entry
from tests.kit.asking import ask, assistant, request, result, stream, user

# As this release writes it. Every later one must read it.
FORMAT_1 = """{"format": 1, "replies": [
  {"status": 429, "retry_after": 2, "message": "Slow down."},
  {"asked": {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
   "content": [{"type": "thinking", "thinking": "", "signature": "EqQBCkYI"},
               {"type": "tool_use", "id": "toolu_9", "name": "add", "input": {"a": 1}}],
   "stop_reason": "tool_use", "usage": {"input_tokens": 7, "output_tokens": 3}},
  "It is 1.",
  {"when": "otter", "content": "They float.", "fault": "cut", "after": -2}
]}"""


def loaded(tmp_path, words, name="script.json"):
    (tmp_path / name).write_text(words, encoding="utf-8")
    return load_script(tmp_path / name)


def test_format_1_replays(tmp_path):
    model = ScriptedModel(loaded(tmp_path, "\ufeff" + FORMAT_1))
    with pytest.raises(anthropic.RateLimitError, match="Slow down"):
        ask(model)
    first = ask(model)
    assert (first.usage.input_tokens, first.content[1].input) == (7, {"a": 1})
    last = ask(model, user("Hi"), assistant(first.content), user([result("toolu_9")]))
    assert last.content[-1].text == "It is 1."
    with stream(model, user("An otter")) as events:
        partial = events.get_final_message()
    assert (partial.content[-1].text, partial.stop_reason) == ("They float.", None)


def test_a_python_file_may_compute_its_replies(tmp_path):
    source = (
        "from looplab.scripted import say\ndef script(request):\n    return say(request['model'])"
    )
    model = ScriptedModel(loaded(tmp_path, source, "script.py"))
    assert ask(model, model="mine").content[-1].text == "mine"


@pytest.mark.parametrize(
    ("name", "words", "why"),
    [
        ("a.json", "", "not JSON"),
        ("a.json", "[]", "a script looks like"),
        ("a.json", '{"format": 2}', "format 2"),
        ("a.json", '{"format": 1}', "`replies` must be a list"),
        ("a.json", '{"format": 1, "replies": ["Hi", 3]}', "reply 2: it must be"),
        ("a.json", '{"format": 1, "replies": [{"content": 3}]}', "`content` cannot be 3"),
        ("a.json", '{"format": 1, "replies": [{"content": "", "stop": 1}]}', "`stop` is not one"),
        ("a.json", '{"format": 1, "replies": [{"content": ["Hi"]}]}', "not a block"),
        ("a.json", '{"format": 1, "replies": [{"content": [{"type": "text"}]}]}', "needs `text`"),
        ("a.json", '{"format": 1, "replies": [{"content": "", "fault": "x"}]}', "`fault` is 'x'"),
        ("a.json", '{"format": 1, "replies": [{"status": 200}]}', "400 to 599"),
        ("a.json", '{"format": 1, "replies": [{"status": 429, "retry_after": "é"}]}', "ASCII"),
        ("a.py", "\n1 / 0", "line 2: ZeroDivisionError"),
        ("a.py", "script = (", "SyntaxError"),
        ("a.py", "replies = []", "must define `script`"),
        ("a.py", "script = ['Hi']", "not 'Hi'"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, words, why):
    with pytest.raises(ValueError, match=f"{name}: .*{why}"):
        loaded(tmp_path, words, name)


RICH = reply(
    thinking(), redacted_thinking(), *web_search("é", "Found."), tool_use("add", {"a": [1]})
)


def replayed(tmp_path, line, streamed):
    """The reply that was served, and a model that replays its recording."""
    model = ScriptedModel([line])
    body = model.answer("/v1/messages", json.dumps(request(stream=streamed)).encode()).body
    recorder = Recorder(tmp_path / "recorded.json")
    recorder.asked(1, model.requests[0]["messages"])
    recorder.answered(1, reply_entry(b"".join(body) if streamed else body, streamed=streamed))
    return model.calls[0].reply, ScriptedModel(load_script(recorder.file))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("line", [RICH, reply(stop_reason="refusal"), reply(text(""))])
def test_a_recording_replays_the_same_reply(tmp_path, line, streamed):
    served, again = replayed(tmp_path, line, streamed)
    ask(again)
    assert again.calls[0].reply == served


@pytest.mark.parametrize("after", range(13))
def test_a_broken_stream_replays_as_far_as_it_got(tmp_path, after):
    def seen(model):
        events = list(ask(model, stream=True))
        deltas = [event.delta for event in events if event.type == "content_block_delta"]
        words = "".join(delta.text for delta in deltas if delta.type == "text_delta")
        return words, [event.type for event in events if event.type != "content_block_delta"]

    line = cut(reply(text("One two three."), text("")), after=after)
    assert seen(replayed(tmp_path, line, True)[1]) == seen(ScriptedModel([line]))


def test_an_error_event_replays(tmp_path):
    _, again = replayed(tmp_path, error_event(say("Hello."), type="api_error"), True)
    with pytest.raises(anthropic.APIStatusError, match="api_error"):
        list(ask(again, stream=True))


def test_a_key_that_is_echoed_is_not_written(tmp_path):
    key = "made-up-key-0123456789"
    recorder = Recorder(tmp_path / "recorded.json", key)
    recorder.asked(1, [user([text(f"My key is {key}")])])
    recorder.answered(1, error_entry(400, json.dumps({"error": {"message": key}}).encode()))
    assert key not in recorder.file.read_text(encoding="utf-8")
    assert load_script(recorder.file)[""][0].message == "[key]"
