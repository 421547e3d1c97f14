"""Timelines and replay data, from runs of a real client on the scripted model."""

import contextlib
import json

import anthropic

from looplab.judge.comparison import Comparison
from looplab.runs.pairing import first_difference, paired
from looplab.runs.records import Finding, Remark, Run, Shown, ToolRun
from looplab.runs.timeline import MOST_EVENTS, timeline
from looplab.scripted import HttpError, ScriptedModel, cut, say
from looplab.site.replay import replay_json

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


def told(run, kind):
    return [(event.heading, event.note) for event in timeline(run) if event.kind == kind]


def table(runner, by_hand):
    return [
        (pair.runner and pair.runner.heading, pair.by_hand and pair.by_hand.heading, pair.same)
        for pair in paired(runner, by_hand)
    ]


def test_a_conversation_grows_starts_afresh_and_is_taken_up_again():
    requests = [asked("a"), asked("a", "b", "c"), asked("a"), asked("sub"), asked(*"abcde")]
    events = [x for x in timeline(run_of([say("ok")] * 5, *requests)) if x.kind == "request"]
    assert [(event.heading, event.conversation) for event in events] == [
        ("Call 1 sends 1 message", 1),
        ("Call 2 sends 3 messages", 1),
        ("Call 3 sends 1 message, a new conversation", 2),
        ("Call 4 sends 1 message, a new conversation", 3),
        ("Call 5 sends 5 messages, after call 2", 1),
    ]
    assert [card.parts[0].text for card in events[-1].cards] == ["d", "e"]
    assert len(events[-1].earlier) == 3 and not events[-1].echoes


def test_retries_stand_alone_and_a_cut_reply_is_not_shown():
    faulty = run_of([HttpError(529), cut(say("lost")), say("ok")], *[asked("a")] * 3)
    assert table(run_of([say("ok")], asked("a")), faulty) == [
        ("Call 1 sends 1 message", "Call 1 sends 1 message", True),
        (None, "Call 1 fails", False),
        (None, "Call 2 sends 1 message, the same again", False),
        (None, "Call 2 fails", False),
        (None, "Call 3 sends 1 message, the same again", False),
        ("Reply 1", "Reply 3", True),
        ("The end", "The end", True),
    ]
    assert "529" in told(faulty, "fault")[0][1]
    assert "lost" not in repr(timeline(faulty))


def test_a_longer_path_goes_on_before_the_results_are_compared():
    script = [say("1"), say("2")]
    runner = run_of(script, asked("a"), asked("b"), result="finished")
    assert table(runner, run_of(script, asked("a"), result="over budget"))[3:] == [
        ("Reply 2", None, False),
        ("The end", "The end", False),
    ]


def test_interleaved_conversations_are_matched_by_what_they_say():
    script = {"red": [say("r1"), say("r2")], "blue": [say("b1")]}
    red, more, blue = asked("red"), asked("red", "r1", "more"), asked("blue")
    rows = table(run_of(script, red, more, blue), run_of(script, red, blue, more))
    assert all(same for *_, same in rows) and ("Reply 3", "Reply 2", True) in rows


def test_the_order_of_results_and_the_wording_of_an_error_are_no_difference():
    def answered(*results):
        calls = [{"type": "tool_use", "id": id, "name": "t", "input": {}} for id in "xy"]
        blocks = [
            {"type": "tool_result", "tool_use_id": id, "content": words, "is_error": id == "y"}
            for id, words in results
        ]
        return run_of([say("ok")], asked("a", calls, blocks))

    runner = answered(("x", "fine"), ("y", "Broken."))
    assert paired(runner, answered(("y", "It broke."), ("x", "fine")))[0].same
    assert paired(runner, answered(("x", "good"), ("y", "Broken.")))[0].differs


def test_the_first_difference_passes_over_a_retry_that_was_allowed():
    runner = run_of([say("1"), say("2")], asked("a"), asked("b"))
    script = [HttpError(529), say("1"), say("2")]
    pairs = paired(runner, run_of(script, asked("a"), asked("a"), asked("wrong")))
    pair = pairs[first_difference(pairs, Finding("wrong-prompt", "", call=3))]
    assert [event.cards[0].parts[0].text for event in (pair.runner, pair.by_hand)] == ["b", "wrong"]
    assert first_difference(pairs, Finding("wrong-result", "")) == len(pairs) - 1


def test_a_stream_has_its_raw_events_and_what_was_shown_on_each():
    run = Run()
    model = ScriptedModel([say("One two three four five.")], on_call=run.steps.append)
    with model.client.messages.stream(messages=asked("a"), **SETTINGS) as stream:
        for piece in stream.text_stream:
            run.steps.append(Shown(piece, 1, len(model.calls[0].events)))
    run.steps.append(Shown({"done": True}, 1, len(model.calls[0].events)))
    _, during, reply, after, _ = timeline(run)
    assert during.cards[0].parts[0].text == "One two three four five."
    labels = [part.label for part in during.raw]
    assert (labels[0], labels[-1]) == ("message_start", "message_stop")
    assert labels[labels.index("shows") - 1] == "content_block_delta"
    assert reply.kind == "reply" and after.cards[0].parts[0].text == "{'done': True}"


def test_a_held_call_has_its_reply_only_when_it_is_answered():
    run = run_of([say("one"), say("two"), say("never")], asked("a"), asked("b"), asked("c"))
    run.remarks += [Remark("held", "", n, n) for n in (1, 2, 3)]
    run.remarks += [Remark("answered", "", 3, n) for n in (2, 1)]
    assert [(event.kind, event.call, event.in_flight) for event in timeline(run)[:-1]] == [
        ("request", 1, [1]),
        ("request", 2, [1, 2]),
        ("request", 3, [1, 2, 3]),
        ("reply", 2, [1, 3]),
        ("reply", 1, [3]),
    ]


def test_a_killed_tool_has_no_result_and_remarks_are_no_difference():
    def killed(*remarks):
        return Run([ToolRun("pay", {}, 0, "Paid.")], remarks=[Remark(*x, 1, 0) for x in remarks])

    by_hand = killed(("tool killed", "It dies."), ("journal", "{}"))
    assert "Paid." not in repr(timeline(by_hand))
    assert told(by_hand, "remark") == [("Tool killed", "It dies."), ("Journal", "{}")]
    assert not any(pair.differs for pair in paired(killed(("tool killed", "It fails.")), by_hand))


def test_a_run_that_never_ends_has_a_short_timeline():
    *events, rest, _ = timeline(Run([ToolRun("bash", {}, 0) for _ in range(30_000)]))
    assert len(events) == MOST_EVENTS and "30,000 steps" in rest.note


def test_a_failed_tool_a_stopped_run_and_control_characters_are_spelled_out():
    run = Run([ToolRun("bash", {}, 0, error="\x1b[2Jboom")], stopped=Finding("crash", "It broke."))
    data = json.loads(replay_json(Comparison("A title", "A rule", Run(), run, None)))
    tool, result = (row["by_hand"]["cards"][0]["parts"][-1] for row in data["rows"])
    assert (tool, result) == (["raises", "\\x1b[2Jboom", True], ["stopped", "It broke.", True])
    assert (data["format"], data["title"]) == (1, "A title")
