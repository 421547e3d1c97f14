"""The Messages API, answered from a script. It needs no SDK, and no HTTP library."""

import threading
from collections.abc import Callable
from typing import Any

from looplab import quick_json
from looplab.scripted.answers import Answer, error_answer, json_answer, reply_answer
from looplab.scripted.calls import Call, Histories
from looplab.scripted.messages import PAUSES, message_for, stopped_early, tokens_in
from looplab.scripted.replies import HttpError, Json, Reply
from looplab.scripted.rules import drops_thinking, refusal
from looplab.scripted.scripts import Line, Prompter, Script, ScriptEnded
from looplab.scripted.shapes import malformed, unknown_field
from looplab.scripted.signatures import Signed
from looplab.scripted.threads import LOST, Threads

MESSAGES, COUNT_TOKENS = "/v1/messages", "/v1/messages/count_tokens"
HELPER, BETA = "x-stainless-helper", "anthropic-beta"  # The only headers that a script reads.
DROPPED = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}


def told_by(headers: Any) -> dict[str, bool]:
    """All that `Engine.answer` is told of a request's headers."""
    by_runner = "ToolRunner" in headers.get(HELPER, "")
    return {"by_runner": by_runner, "beta": BETA in headers}


class Engine:
    """Checks each request against the API's rules, records it, and gives the script's answer."""

    def __init__(
        self, script: Script, *, seed: int | str = 0, on_call: Callable[[Call], None] | None = None
    ) -> None:
        self.calls: list[Call] = []
        self.counts: list[Call] = []  # Those to `count_tokens`, which use up no reply.
        self.on_call = on_call
        self._on_unknown_field: Callable[[str], None] | None = None  # In place of a refusal.
        self._seed = seed
        self._prompter = Prompter(script)
        self._histories = Histories()
        self._threads = Threads()
        self._paused: set[str] = set()
        self._served: set[tuple[str, str]] = set()  # Each type of block, with each field.
        self._lock = threading.Lock()

    @property
    def requests(self) -> list[Json]:
        """The body of each request so far, in normal form."""
        return [call.request for call in self.calls]

    def answer(
        self, path: str, content: bytes, *, by_runner: bool = False, beta: bool = False
    ) -> Answer:
        """The answer to a POST. Raises `ScriptEnded` if the script has none."""
        if path not in (MESSAGES, COUNT_TOKENS):
            why = f"A script answers {MESSAGES} and {COUNT_TOKENS}, not {path}."
            return error_answer(HttpError(404, message=why))
        try:
            body = quick_json.loads(content, allow_nan=False)
        except (ValueError, RecursionError) as error:
            return error_answer(HttpError(400, message=f"the body is not JSON: {error}."))
        if path == COUNT_TOKENS:
            return self._count(body, beta)
        if self._threads.is_lost(body):
            return error_answer(LOST)
        call, signed = self._checked(body, beta=beta)
        call.by_runner = by_runner
        line = self._next_line(call, signed)
        if isinstance(line, HttpError):
            call.fault = str(line.status)
        self.calls.append(call)
        if self.on_call:
            self.on_call(call)
        if line is None:
            raise ScriptEnded(f"The script has no reply for call {len(self.calls)}.")
        if isinstance(line, HttpError):
            return error_answer(line, call)
        return reply_answer(line, call, streamed=bool(body.get("stream")), seed=self._seed)

    def _checked(self, sent: Any, *, beta: bool, counting: bool = False) -> tuple[Call, Signed]:
        body = self._threads.whole(sent)
        if broken := malformed(body, counting=counting):
            call = Call(sent if isinstance(sent, dict) else {}, {"messages": []}, refusal=broken)
            return call, Signed(call.request)
        with self._lock:
            as_sent, normal = self._histories.keep(body)
        call = Call(as_sent if body is sent else sent, normal)
        request = call.request
        signed = Signed(request)
        call.conversation = self._prompter.conversation_of(request)
        may_resume = counting or call.conversation in self._paused
        unknown = unknown_field(body, self._served, beta=beta)
        if unknown and self._on_unknown_field:
            self._on_unknown_field(unknown.why)
            unknown = None
        call.refusal = unknown or refusal(body, request, signed, may_resume=may_resume)
        return call, signed

    def _next_line(self, call: Call, signed: Signed) -> Line | None:
        if call.refusal:
            return HttpError(400, message=call.refusal.why)
        request = call.request
        number, line = self._prompter.next_line(call.conversation, request)
        if not isinstance(line, Reply):
            return line
        line = stopped_early(line, request.get("stop_sequences", []))
        call.reply = message_for(line, request, number, signed)
        if drops_thinking(request):
            call.reply["input_transformations"] = [{**DROPPED, "path": at} for at in signed.moved]
        with self._lock:
            self._served.update((block["type"], name) for block in line.blocks for name in block)
            self._threads.hold(call)
        if line.fault:
            call.fault = line.fault.how if isinstance(line.fault.how, str) else "interrupted"
        elif line.stop_reason in PAUSES:
            self._paused.add(call.conversation)
        else:
            self._paused.discard(call.conversation)
        return line

    def _count(self, body: Any, beta: bool) -> Answer:
        call, _ = self._checked(body, beta=beta, counting=True)
        self.counts.append(call)
        if call.refusal:
            call.fault = "400"
            return error_answer(HttpError(400, message=call.refusal.why))
        call.reply = {"input_tokens": tokens_in(call.request)}
        return json_answer(call.reply)
