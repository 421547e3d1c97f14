"""Replay data, from runs of a real client on the scripted model."""

import contextlib
import json

import anthropic

from looplab.judge.comparison import Comparison
from looplab.runs.records import Finding, Run, Shown, ToolRun
from looplab.scripted import HttpError, ScriptedModel, cut, say
from looplab.site.replay import replay_json, rows_of
from looplab.site.replay_steps import steps_of

SETTINGS = {"model": "any", "max_tokens": 100}


def asked(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def run_of(script, *requests, result=None):
    run = Run(result=result)
    client = ScriptedModel(script, on_call=run.steps.append).client
    for messages in requests:
        with contextlib.suppress(anthropic.APIError):
            client.messages.create(messages=messages, **SETTINGS)
    return run


def notes(run, kind):
    return [step.note for step in steps_of(run) if step.kind == kind]


def table(runner, by_hand):
    return [
        (row.runner and row.runner.heading, row.by_hand and row.by_hand.heading, row.same)
        for row in rows_of(Comparison("", "", runner, by_hand, None))
    ]


def test_a_context_grows_starts_afresh_and_is_taken_up_again():
    requests = [asked("a"), asked("a", "b", "c"), asked("a"), asked("sub"), asked(*"abcde")]
    run = run_of([say("ok")] * 5, *requests)
    assert notes(run, "request") == [
        "The context starts with 1 message.",
        "The context grows to 3 messages: request 1, and 2 more.",
        "The context starts afresh with 1 message.",
        "The context starts afresh with 1 message.",
        "The context grows to 5 messages: request 2, and 2 more.",
    ]
    last = steps_of(run)[-3]
    assert [card.parts for card in last.cards] == [[("text", "d")], [("text", "e")]]
    assert len(last.earlier) == 3


def test_retries_stand_alone_and_a_cut_reply_is_not_shown():
    faulty = run_of([HttpError(529), cut(say("lost")), say("ok")], *[asked("a")] * 3)
    assert table(run_of([say("ok")], asked("a")), faulty) == [
        ("Request 1", "Request 1", True),
        *((None, heading, False) for heading in ("Call 1 fails", "Request 2", "Call 2 fails")),
        (None, "Request 3", False),
        ("Reply 1", "Reply 3", True),
        ("Result", "Result", True),
    ]
    assert notes(faulty, "request")[2].startswith("Call 2 failed, so the same")
    assert "529" in notes(faulty, "fault")[0]
    assert "lost" not in repr(steps_of(faulty))


def test_a_longer_path_goes_on_before_the_results_are_compared():
    script = [say("1"), say("2")]
    runner = run_of(script, asked("a"), asked("b"), result="finished")
    assert table(runner, run_of(script, asked("a"), result="over budget"))[2:] == [
        ("Request 2", None, False),
        ("Reply 2", None, False),
        ("Result", "Result", False),
    ]


def test_interleaved_conversations_are_matched_by_what_they_say():
    script = {"red": [say("r1"), say("r2")], "blue": [say("b1")]}
    red, more, blue = asked("red"), asked("red", "r1", "more"), asked("blue")
    mixed = run_of(script, red, blue, more)
    rows = table(run_of(script, red, more, blue), mixed)
    assert all(same for *_, same in rows) and ("Request 3", "Request 2", True) in rows
    assert [s.conversation for s in steps_of(mixed) if s.kind == "request"] == [
        "red",
        "blue",
        "red",
    ]
    assert "request 1" in notes(mixed, "request")[2]


def test_what_is_shown_during_a_stream_comes_before_the_reply():
    run = Run()
    model = ScriptedModel([say("One two three four five.")], on_call=run.steps.append)
    with model.client.messages.stream(messages=asked("a"), **SETTINGS) as stream:
        for piece in stream.text_stream:
            run.steps.append(Shown(piece, 1, len(model.calls[0].events)))
    run.steps.append(Shown({"done": True}, 1, len(model.calls[0].events)))
    _, during, reply, after, _ = steps_of(run)
    assert during.cards[0].parts == [("text", "One two three four five.")]
    assert "still arriving" in during.note and reply.kind == "reply"
    assert after.cards[0].parts == [("event", "{'done': True}")] and "arriving" not in after.note


def test_a_failed_tool_a_stopped_run_and_control_characters_are_spelled_out():
    run = Run([ToolRun("bash", {}, 0, error="\x1b[2Jboom")], stopped=Finding("crash", "It broke."))
    data = json.loads(replay_json(Comparison("A title", "A rule", Run(), run, None)))
    tool, result = (row["by_hand"]["cards"][0]["parts"][-1] for row in data["rows"])
    assert (tool, result) == (["error", "\\x1b[2Jboom"], ["error", "It broke."])
    assert (data["format"], data["title"]) == (1, "A title")
