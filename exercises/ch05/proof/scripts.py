"""The scenarios of chapter 5's core. Each docstring is the rule that its scenario tests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from anthropic import APIStatusError, BaseModel

from looplab.given import Usage
from looplab.given.streams import StreamCut
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import (
    Reply,
    cut,
    error_event,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
)

from .plays import (
    EARLY_STOPS,
    Events,
    all_sent,
    mail,
    notice,
    one_stream,
    shown_at_once,
    stopping_with,
    whole_turn,
    without_failed_calls,
)

HALF_JSON = "JSON that is not whole cannot be parsed."


def built_whole(sent: Reply, **advice: str) -> Scenario:
    """A scenario in which `assemble` must give back just what was sent."""
    ids = (f"toolu_{number:02}" for number in range(1, 100))
    blocks = [{**b, "id": next(ids)} if b["type"] == "tool_use" else b for b in sent.blocks]
    return Scenario(
        play=one_stream("content"),
        replies=[sent],
        expect={"content": blocks, "stop_reason": sent.stop_reason},
        facts=[shown_at_once],
        advice=advice,
    )


def text_in_pieces(draw: Draw) -> Scenario:
    """Add each text delta to its own block and show it at once. The stop reason comes last."""
    return built_whole(reply(text("The café is open. ☕ "), text(notice(draw))))


def an_event_from_the_future(draw: Draw) -> Scenario:
    """The API may add new types of event. Pass over any that you do not know."""

    def with_strangers(events: Events) -> Iterator[Any]:
        kinds = ["ping", "content_block_pause", "message_hint", "note_start", "note_delta"]
        aside = BaseModel.construct(type="text_delta", text="This is no part of the reply.")
        for event in events:
            yield from (BaseModel.construct(type=kind) for kind in kinds)
            yield BaseModel.construct(type="aside", index=0, delta=aside)
            yield event
        yield BaseModel.construct(type="ping")

    def tripped(run: Run, finding: Finding) -> Finding | None:
        if finding.cause not in ("crash", "event-type", "wrong-result", "wrong-display"):
            return None
        fact = "This stream has events of unknown types, even first and last. Pass over them."
        return replace(finding, message=f"{finding.message}\n{fact}")

    sent = reply(text(notice(draw)), stop_reason="max_tokens")
    play = one_stream("content", altered=with_strangers)
    return replace(built_whole(sent), play=play, diagnoses=[tripped])


def thinking_first(draw: Draw) -> Scenario:
    """A thinking block gets its words from thinking deltas, and then its signature."""
    return built_whole(reply(thinking("A short notice will do."), text(notice(draw))))


def a_block_with_no_deltas(draw: Draw) -> Scenario:
    """Some blocks, such as redacted thinking, are whole when they start. Keep them as they are."""
    redacted = {"type": "redacted_thinking", "data": f"{draw.getrandbits(96):x}"}
    return built_whole(reply(redacted, thinking("A short notice will do."), text(notice(draw))))


def bad_json(fact: str) -> Callable[[Run, Finding], Finding | None]:
    """Adds a fact about the stream, if the code raised while it parsed JSON."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        parsing = finding.cause == "crash" and "JSONDecodeError" in finding.message
        return replace(finding, message=f"{finding.message}\n{fact}") if parsing else None

    return diagnose


def two_calls_in_fragments(draw: Draw) -> Scenario:
    """Show Calling for every call. Its input is its own JSON fragments, joined and then parsed."""
    awkward = tool_use("send_mail", {"to": "café", "body": f'Say "{draw.word()}".\n{{Twice}}'})
    join = f"{HALF_JSON} Join each block's own fragments, and parse them once."
    scenario = built_whole(reply(text("Sending both."), mail(draw), awkward))
    return replace(scenario, diagnoses=[lost_spaces, bad_json(join)])


def lost_spaces(run: Run, finding: Finding) -> Finding | None:
    """Names the mistake, if a tool call's input is right but for its white space."""
    if finding.cause != "wrong-result" or "content" not in run.result:
        return None
    sent = [block.get("input") for block in (run.calls[0].reply or {})["content"]]
    built = [block.get("input") for block in run.result["content"]]
    if sent == built or "".join(str(sent).split()) != "".join(str(built).split()):
        return None
    advice = "Spaces are lost. A fragment may begin or end with one, so do not strip it."
    return replace(finding, message=f"{finding.message}\n{advice}")


def a_call_with_no_input(draw: Draw) -> Scenario:
    """A call with no arguments may bring no JSON at all. Its input is {}."""

    def with_a_bare_call(events: Events) -> Iterator[Any]:
        return (e for e in events if e.type != "content_block_delta" or e.index != 2)

    teams, bare = tool_use("list_teams", {}), "Block 2 is a call that gets no delta at all."
    scenario = built_whole(reply(teams, mail(draw), teams), crash=bare)
    empty = "A call with no arguments leaves you an empty string, which is not JSON."
    play = one_stream("content", altered=with_a_bare_call)
    return replace(scenario, play=play, diagnoses=[lost_spaces, bad_json(empty)])


def half_a_call(draw: Draw, reason: str = "max_tokens") -> Scenario:
    """A reply that stops inside a tool call is still a reply. Return it, with all its blocks."""
    words = text(notice(draw))
    calls = [{"type": "tool_use", "name": "send_mail", "id": f"toolu_0{n}"} for n in (1, 2)]

    def play(stage: Stage) -> object:
        seen: list[Any] = []

        def remembered(events: Events) -> Iterator[Any]:
            for event in events:
                # A refusal comes before any of the last call's JSON.
                if reason != "refusal" or event.type != "content_block_delta" or event.index < 2:
                    seen.extend(stopping_with(reason, [event]))
                    yield event

        built = one_stream("all but inputs", altered=remembered)(stage)
        for other in EARLY_STOPS[1:] if seen and reason == "max_tokens" else ():
            again = partial(stage.code.assemble, stopping_with(other, seen), lambda _: None)
            if stage.attempt(again, Exception) == stage.raised(Exception):
                message = (
                    f"This reply stopped with {other} inside a tool call, and your code raises."
                )
                stage.stop("crash", f"{message} {HALF_JSON} Only tool_use promises whole JSON.")
        return built

    return Scenario(
        play=play,
        replies=[replace(truncated(reply(words, mail(draw), mail(draw))), stop_reason=reason)],
        expect={"content": [words, *calls], "stop_reason": reason},
        advice={"lost-block": "The last call is half written. It stays, with any `input`."},
        diagnoses=[bad_json(f"This reply stopped with {reason} inside a tool call. {HALF_JSON}")],
    )


def counted_late(draw: Draw, sent: Reply, *late: str) -> Scenario:
    """A scenario in which `message_delta` brings the output count, these, and None for the rest."""
    counts = draw.usage()
    if "cache_creation_input_tokens" in late:
        counts = {**counts, "cache_creation_input_tokens": 0}

    def altered(events: Events) -> Iterator[Any]:
        for event in events:
            for name in late:
                if event.type == "message_start":
                    setattr(event.message.usage, name, 5)
                elif event.type == "message_delta":
                    setattr(event.usage, name, counts[name])
            yield event

    fact = (
        "The counts in message_delta are totals, and some are absent. Look at all four counts. "
        "A 0 is a count like any other. "
        f"Here it brings {', '.join(['output_tokens', *late])}, and stops with {sent.stop_reason}."
    )
    return Scenario(
        play=one_stream("usage", altered=altered),
        replies=[replace(sent, usage=counts)],
        expect=Usage(*counts.values()),
        advice={"wrong-result": fact},
    )


def usage_in_two_parts(draw: Draw) -> Scenario:
    """`message_start` has the first counts. One in `message_delta` replaces the earlier count."""
    return counted_late(draw, reply(mail(draw)), "cache_read_input_tokens")


def input_that_grows(draw: Draw) -> Scenario:
    """`message_delta` may bring a new total for any count. None means that it has not changed."""
    half = truncated(reply(text(notice(draw)), mail(draw)))
    return counted_late(draw, half, "input_tokens", "cache_creation_input_tokens")


def a_stream_that_just_ends(draw: Draw, after: int | None = None) -> Scenario:
    """Only `message_stop` says that a reply is whole. Without it, raise StreamCut."""
    whole = reply(mail(draw))
    return Scenario(
        play=one_stream("stop_reason"),
        replies=[cut(whole, after=after)],
        runner_replies=[whole] if after == 0 else None,  # With no event, the SDK's code crashes.
        expect=Stage.raised(StreamCut),
        compare="prefix",
        advice={"crash": "This stream was cut short. However little has come, raise StreamCut."},
    )


def an_error_in_the_stream(draw: Draw, after: int | None = None) -> Scenario:
    """The SDK raises APIStatusError for an `error` event. Let it rise."""
    return Scenario(
        play=one_stream("stop_reason", raises=APIStatusError),
        replies=[error_event(reply(text(notice(draw))), after=after)],
        expect=Stage.raised(APIStatusError),
        advice={"crash": "The SDK raised APIStatusError. Let that rise, however little has come."},
    )


def sends_a_mail(draw: Draw) -> Scenario:
    """Stream every call. When a whole reply asks for tools, run them and send the results."""
    lost = draw.word()
    found = tool_use("send_mail", {"to": "sales", "body": f"We have found your {lost}."})
    first = reply(thinking("There is one notice."), text("Sending it now."), found)
    last = f"I have told sales about the {lost}."
    return Scenario(
        play=whole_turn(),
        replies=[first, reply(text(last))],
        expect=[last, "end_turn"],
        facts=[shown_at_once],
    )


def cut_after_a_whole_call(draw: Draw) -> Scenario:
    """A cut reply runs no tool and stays out of `history`, which keeps all that came before it."""
    first, last = reply(mail(draw)), all_sent(draw)
    return Scenario(
        play=whole_turn(cuts=1),
        replies=[first, cut(reply(mail(draw), mail(draw))), reply(text(last))],
        runner_replies=[first, reply(text(last))],
        align=without_failed_calls,
        expect=[last, "end_turn"],
        advice={"lost-history": "The turn was cut, and the caller tried again with `history`."},
    )


def nothing_to_run(draw: Draw, reason: str = "max_tokens") -> Scenario:
    """Go on only when the stop reason is `tool_use` and there is a call. Return any other reply."""
    words = f"I will tell everyone about the {draw.word()}."
    calls = [] if reason in ("tool_use", "pause_turn") else [mail(draw), mail(draw)]
    last = reply(text(words), *calls, stop_reason=reason)
    return Scenario(
        play=whole_turn(),
        replies=[truncated(last) if reason == "max_tokens" else last, say("Done.")],
        calls=1,
        compare="prefix" if reason == "pause_turn" else "equal",  # The runner resumes a pause.
        expect=[words, reason],
        advice={
            "too-many-calls": "Such a reply's calls must never run. Go by stop_reason."
            if calls
            else f"This reply says {reason} but holds no call. Return it."
        },
    )


def any_reply(draw: Draw, calls: int) -> Reply:
    """A reply with this many tool calls, which may repeat or fail, among blocks of every kind."""
    tools = [mail(draw), tool_use("list_teams", {}), tool_use("send_fax", {"to": "sales"})]
    others = [thinking("One more notice."), thinking(), redacted_thinking(), text("Sending it. ")]
    blocks = [*draw.choices(tools, k=calls), *draw.sample(others, draw.randint(0, 2))]
    return reply(*draw.sample(blocks, len(blocks)))


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever blocks the replies hold, your loop sends, runs and shows what the runner does."""
    last = all_sent(draw)
    return Scenario(
        play=whole_turn(),
        replies=[*(any_reply(draw, size) for _ in range(size)), say(last)],
        expect=[last, "end_turn"],
        facts=[shown_at_once],
    )
