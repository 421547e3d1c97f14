"""Chapter 7: long sessions.

Lesson: course/docs/chapters/07-long-sessions.md
Proof:  pytest exercises/ch07
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from anthropic import Anthropic, omit
from anthropic.types import CacheControlEphemeralParam, Message, TextBlockParam, ToolUseBlock

from looplab.given import MAX_TOKENS, MODEL, NotStarted, Tool, Usage, text_of, tool_result, usage_of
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
    if compact_at is not None:
        raise NotStarted("Track A: make `compact_at` work.")
    if cache:
        raise NotStarted("Track B: make `cache` work.")
    raise NotStarted("Replace this line with the body of `run`.")
