"""Chapter 7: long sessions.

Lesson: course/docs/chapters/07-long-sessions.md
Proof:  pytest exercises/ch07
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from anthropic import Anthropic, omit
from anthropic.types import CacheControlEphemeralParam, Message, TextBlockParam, ToolUseBlock

from looplab.given import MAX_TOKENS, MODEL, Tool, Usage, text_of, tool_result, usage_of
from looplab.given.journals import SUMMARISE, CacheRates, Ending, Journal, NoSummary, reopening
from looplab.given.payments import SYSTEM

INTERRUPTED = "This call was interrupted, and may or may not have taken effect. Check first."
KEEP_REPLIES = 2
BREAKPOINT: CacheControlEphemeralParam = {"type": "ephemeral"}


def run(
    client: Anthropic,
    journal: Journal,
    job: str,
    tools: Sequence[Tool],
    max_calls: int,
    *,
    compact_at: int | None = None,
    cache: CacheRates | None = None,
) -> Ending:
    """Take the session in `journal` to its end. If the journal is empty, begin it with `job`.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions and the history. Append
    one record, in any shape, for each of these: the job; a reply, as soon as it arrives; a tool
    call, just before it runs; its result, as soon as it ends. A call that began and has no result
    is not run again: its result is the error INTERRUPTED.

    The first reply that does not wait for tools gives Ending(its stop_reason, its text, usage).
    After `max_calls` replies, once their tools have run, it is Ending("cap", "", usage). The
    replies and the usage are those of the whole session, whichever process received them.

    Track A: with `compact_at`, compact before a call if the last reply's four token counts add up
    to more than that, and the history has more than KEEP_REPLIES replies. Send all that comes
    before the kept replies, and then SUMMARISE. Unless the answer is "end_turn" with some text,
    raise NoSummary. Else save it as one record. The history is then `reopening(job, summary)` and
    the kept replies, less their thinking, with their results.
    Track B: with `cache`, every request has a BREAKPOINT on the system prompt and one at its end,
    and at most four in all. `Ending.saved` is what the cache saved at those rates.
    """
    marked: TextBlockParam = {"type": "text", "text": SYSTEM, "cache_control": BREAKPOINT}

    def ask(messages: list[Any]) -> Message:
        return client.messages.create(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=[marked] if cache else SYSTEM,
            tools=[tool.to_dict() for tool in tools],
            messages=messages,
            cache_control=BREAKPOINT if cache else omit,
        )

    session = _Session(journal)
    if not session.history:
        session.save(job=job)
    while session.answer is None:
        if session.waiting:
            session.save(result=_next_result(session, tools))
        elif len(session.replies) >= max_calls:
            return Ending("cap", "", session.usage, _saved(session.usage, cache))
        elif compact_at is not None and _is_too_long(session, compact_at):
            session.save(summary=_summary(session.history, ask).to_dict())
        else:
            session.save(reply=ask(session.history).to_dict())
    reason, text = str(session.answer.stop_reason), text_of(session.answer)
    return Ending(reason, text, session.usage, _saved(session.usage, cache))


class _Session:
    """What the records add up to. Nothing changes it but a record, old or new."""

    job: str

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.history: list[Any] = []
        self.replies: list[Message] = []
        self.waiting: list[ToolUseBlock] = []  # The last reply's calls that have no result yet.
        self.started: set[str] = set()
        self.answer: Message | None = None
        self.usage = Usage()
        for record in journal.read():
            self.apply(record)

    def save(self, **record: object) -> None:
        self.journal.append(record)
        self.apply(record)

    def apply(self, record: dict[str, Any]) -> None:
        match record:
            case {"job": job}:
                self.job = job
                self.history.append({"role": "user", "content": job})
            case {"reply": fields}:
                reply = Message.construct(**fields)
                self.replies.append(reply)
                self.usage += usage_of(reply)
                self.waiting = [block for block in reply.content if block.type == "tool_use"]
                if reply.stop_reason != "tool_use" or not self.waiting:
                    self.answer = reply
                self.history.append({"role": "assistant", "content": _sendable(fields["content"])})
                self.history.append({"role": "user", "content": []})
            case {"started": id}:
                self.started.add(id)
            case {"result": result}:
                self.history[-1]["content"].append(result)
                self.waiting.pop(0)
            case {"summary": fields}:
                summary = Message.construct(**fields)
                self.usage += usage_of(summary)
                self.history = _compacted(self.history, reopening(self.job, text_of(summary)))


def _sendable(blocks: list[Any]) -> list[Any]:
    """The API refuses a blank text block, even one that it wrote."""
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _next_result(session: _Session, tools: Sequence[Tool]) -> object:
    call = session.waiting[0]
    if call.id in session.started:
        error = {"content": INTERRUPTED, "is_error": True}
        return {"type": "tool_result", "tool_use_id": call.id, **error}
    session.save(started=call.id)
    return tool_result(call.id, call.name, call.input, tools)


def _split(history: list[Any]) -> tuple[list[Any], list[Any]]:
    """What a summary replaces, and what is kept. Each reply is followed by its results."""
    return history[: -2 * KEEP_REPLIES], history[-2 * KEEP_REPLIES :]


def _is_too_long(session: _Session, tokens: int) -> bool:
    old, _ = _split(session.history)
    has_replies = any(message["role"] == "assistant" for message in old)
    return has_replies and sum(astuple(usage_of(session.replies[-1]))) > tokens


def _summary(history: list[Any], ask: Callable[[list[Any]], Message]) -> Message:
    old, _ = _split(history)
    summary = ask([*old, {"role": "user", "content": SUMMARISE}])
    if summary.stop_reason != "end_turn" or not text_of(summary).strip():
        raise NoSummary(f"The summary is empty or cut short ({summary.stop_reason}).")
    return summary


def _compacted(history: list[Any], opening: str) -> list[Any]:
    _, kept = _split(history)
    return [{"role": "user", "content": opening}, *map(_without_thinking, kept)]


def _without_thinking(message: dict[str, Any]) -> dict[str, Any]:
    thinking = ("thinking", "redacted_thinking")
    blocks = [block for block in message["content"] if block["type"] not in thinking]
    return {**message, "content": blocks}


def _saved(usage: Usage, rates: CacheRates | None) -> float:
    if rates is None:
        return 0
    return usage.cache_read * (1 - rates.read) - usage.cache_write * (rates.write - 1)
