"""The edges of `assemble`. Each docstring is the rule that its scenario tests."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2
from anthropic import APIConnectionError, APIStatusError, BaseModel

from looplab.given import Usage
from looplab.given.streams import StreamCut
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import (
    Reply,
    error_event,
    interrupted,
    reply,
    text,
    thinking,
    tool_use,
    web_search,
)

from .plays import (
    EARLY_STOPS,
    Events,
    letter_by_letter,
    mail,
    notice,
    one_stream,
    open_stream,
    stopping_with,
    without_the_screen,
)
from .scripts import bad_json, built_whole, lost_spaces


def _in_letters(sent: Reply) -> Scenario:
    play = one_stream("content", altered=letter_by_letter)
    return replace(built_whole(sent), play=play, align=without_the_screen)


def text_letter_by_letter(draw: Draw) -> Scenario:
    """Every delta counts, however small: a space, and one that is like the last, too."""
    words = f"  A {draw.word()}?\n\nSooo… "
    return _in_letters(reply(text(words), text("Hi"), text("Hi")))


def long_and_empty_text(draw: Draw) -> Scenario:
    """Keep every block as it comes, be it long or empty, and however many there are."""
    blocks = [text(f"{notice(draw)} " * 2000), text(""), *(text(f"{n % 10}") for n in range(11))]
    return built_whole(reply(*blocks, stop_reason="stop_sequence"))


def a_reply_with_no_blocks(draw: Draw) -> Scenario:
    """A reply is whole at `message_stop`, even if it holds nothing."""
    return built_whole(reply(stop_reason="refusal"))


def thinking_with_no_words(draw: Draw) -> Scenario:
    """A thinking block may have a signature and no words. Each block has its own of both."""
    thoughts = thinking(" Hmm,  who? "), thinking("Sales")
    return _in_letters(reply(thinking(), thoughts[0], text(draw.word()), thoughts[1], thinking()))


def long_thinking_and_a_strange_block(draw: Draw) -> Scenario:
    """Keep a block that is whole when it starts, whatever its type. Keep all of long thinking."""
    strange = {"type": "container_upload", "file_id": f"file_{draw.randint(100, 999)}"}
    return built_whole(reply(thinking("Which team, though? " * 2000), strange, text(notice(draw))))


def json_letter_by_letter(draw: Draw) -> Scenario:
    """JSON may be split anywhere. Join the fragments as they are, and keep all that they hold."""
    odd = {"to": ' "é\\  }\n', "cc": None, "n": [0, {}]}
    join = "Here every fragment is one character. Join them all as they are, and parse once."
    scenario = _in_letters(
        reply(tool_use("send_mail", odd), text("And"), tool_use("list_teams", {"a": 1}))
    )
    return replace(scenario, diagnoses=[lost_spaces, bad_json(join)])


def many_calls_and_a_long_one(draw: Draw) -> Scenario:
    """Every call has its own input and its own Calling, even if it is just like another."""
    long = tool_use("send_mail", {"to": "sales", "body": f"{notice(draw)} " * 2000})
    same = [tool_use("list_teams", {})] * 9
    scenario = built_whole(reply(*[mail(draw)] * 2, *same, long))
    return replace(scenario, diagnoses=[lost_spaces, bad_json("One call here is very long.")])


def counts_that_fall(draw: Draw) -> Scenario:
    """A count in `message_delta` replaces the earlier one even if it is smaller, or 0."""
    counts = {**draw.usage(), "input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 0}

    def overcounted(events: Events) -> Iterator[Any]:
        for event in events:
            if event.type == "message_start":
                event.message.usage = event.message.usage.model_copy(
                    update=dict.fromkeys(counts, 999)
                )
                event.message.usage.cache_creation_input_tokens = None
            elif event.type == "message_delta":
                first = {**dict.fromkeys(counts, 500), "input_tokens": 0}
                yield event.model_copy(update={"usage": event.usage.model_copy(update=first)})
                event.usage = event.usage.model_copy(update={**counts, "input_tokens": None})
            yield event

    fact = (
        "Three counts start at 999 and one at None. message_delta comes twice. Only the first has "
        "input_tokens, as 0. It gives 500 for the other three. The second replaces those, two of "
        "them with 0."
    )
    return Scenario(
        play=one_stream("usage", altered=overcounted),
        replies=[reply(text(notice(draw)), usage=counts)],
        expect=Usage(*counts.values()),
        advice={"wrong-result": fact},
    )


def cut_at_every_event(draw: Draw) -> Scenario:
    """Wherever the events end, short of `message_stop`, raise StreamCut. Keep nothing of them."""
    whole = reply(thinking(), text("Now."), mail(draw))
    read_again = one_stream("content")

    def play(stage: Stage) -> object:
        if not stage.by_hand:
            return [read_again(stage) for _ in range(2)][-1]
        with open_stream(stage) as stream:
            events = list(stream)
        cuts = [("tool_use", events[:length]) for length in range(len(events))]
        cuts += [(reason, [events[0], events[-2]]) for reason in ("end_turn", *EARLY_STOPS)]
        for reason, some in cuts:
            read = partial(stage.code.assemble, stopping_with(reason, some), lambda _: None)
            if stage.attempt(read, StreamCut) != stage.raised(StreamCut):
                last = f"after {some[-1].type}" if some else "with no event"
                last += f" said {reason}" if last == "after message_delta" else ""
                message = f"The stream ended {last}, before message_stop, but your code returned."
                stage.stop("missed-cut", f"{message} It must raise StreamCut.")
        return read_again(stage)

    again = reply(thinking(), text("Now."), {**mail(draw), "id": "toolu_again"})
    leak = "`assemble` has read cut streams before this one. Each call must start afresh."
    return Scenario(
        play=play,
        replies=[whole, again],
        expect={"content": list(again.blocks), "stop_reason": "tool_use"},
        align=without_the_screen,
        diagnoses=[bad_json(leak)],
    )


def a_stream_that_fails_aloud(draw: Draw, how: str = "lost connection") -> Scenario:
    """Let the SDK's own errors rise as they are, however much of the reply has come."""
    whole = reply(text(notice(draw)))
    lost = how == "lost connection"
    kind = APIConnectionError if lost else APIStatusError
    broken = interrupted(whole, httpx2.ReadError("The connection was reset."), after=8)
    why = f"The SDK raised {kind.__name__} just before message_stop. Let that rise as it is."
    return Scenario(
        play=one_stream("stop_reason", raises=kind),
        replies=[broken if lost else error_event(whole, after=8, type="api_error")],
        expect=Stage.raised(kind),
        advice={"crash": why},
    )


def a_tool_that_the_server_runs(draw: Draw) -> Scenario:
    """A server's own tool call streams its input too, and text may bring citations."""
    search, found, cited = web_search("post office hours", "It closes at five.")
    search, found = {**search, "id": "srvtoolu_01"}, {**found, "tool_use_id": "srvtoolu_01"}
    cited = {**cited, "citations": cited["citations"] * 2}

    def with_a_new_delta(events: Events) -> Iterator[Any]:
        for event in events:
            if event.type == "content_block_start" and event.content_block.type == "text":
                event.content_block.citations = None
            yield event
            if event.type == "content_block_delta":
                yield event.model_copy(update={"delta": BaseModel.construct(type="future_delta")})

    return replace(
        built_whole(reply(search, found, cited)),
        play=one_stream("content", altered=with_a_new_delta),
        beyond_contract="A real stream can hold a `server_tool_use` block, whose input comes in "
        "fragments too, `citations_delta`s, and deltas of new types. Your `assemble` loses or "
        "trips over one of these, or shows Calling for the server's own call. "
        'See "On a real server" in the lesson.',
    )


def a_call_with_broken_json(draw: Draw) -> Scenario:
    """A call that is about to run must have its whole input. If its JSON is broken, raise."""

    def with_a_stray_brace(events: Events) -> Iterator[Any]:
        for event in events:
            if event.type == "content_block_delta" and not event.delta.partial_json:
                event.delta.partial_json = "{"
            yield event

    return Scenario(
        play=one_stream("stop_reason", altered=with_a_stray_brace, raises=Exception),
        replies=[reply(mail(draw))],
        expect=Stage.raised(Exception),
        compare="prefix",
        beyond_contract="If a reply stops with 'tool_use' and a call's JSON is broken, your "
        "`assemble` returns it, and the tool would run with the wrong input. "
        'See "On a real server" in the lesson.',
    )
