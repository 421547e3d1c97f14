"""The Messages API, answered from a script. It needs no SDK, and no HTTP library."""

import json
import threading
from collections.abc import Callable

from looplab.scripted.answers import Answer, error_answer, json_answer, reply_answer
from looplab.scripted.calls import Call, Histories
from looplab.scripted.messages import PAUSES, message_for, stopped_early, tokens_in
from looplab.scripted.replies import HttpError, Json, Reply
from looplab.scripted.rules import malformed, refusal
from looplab.scripted.scripts import Line, Prompter, Script, ScriptEnded

MESSAGES, COUNT_TOKENS = "/v1/messages", "/v1/messages/count_tokens"


class Engine:
    """Checks each request against the API's rules, records it, and gives the script's answer."""

    def __init__(
        self, script: Script, *, seed: int | str = 0, on_call: Callable[[Call], None] | None = None
    ) -> None:
        self.calls: list[Call] = []
        self.counts: list[Call] = []  # Those to `count_tokens`, which use up no reply.
        self.on_call = on_call
        self._seed = seed
        self._prompter = Prompter(script)
        self._histories = Histories()
        self._paused: set[str] = set()
        self._lock = threading.Lock()

    @property
    def requests(self) -> list[Json]:
        """The body of each request so far, in normal form."""
        return [call.request for call in self.calls]

    def answer(self, path: str, content: bytes, *, by_runner: bool = False) -> Answer:
        """The answer to a POST. Raises `ScriptEnded` if the script has none."""
        if path not in (MESSAGES, COUNT_TOKENS):
            why = f"A script answers {MESSAGES} and {COUNT_TOKENS}, not {path}."
            return error_answer(HttpError(404, message=why))
        try:
            body = json.loads(content)
        except (ValueError, RecursionError) as error:
            return error_answer(HttpError(400, message=f"the body is not JSON: {error}."))
        if path == COUNT_TOKENS:
            return self._count(body)
        call = self._checked(body, by_runner)
        line = HttpError(400, message=call.refusal.why) if call.refusal else self._next_line(call)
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

    def _checked(self, body: Json, by_runner: bool, *, counting: bool = False) -> Call:
        if broken := malformed(body):
            sent = body if isinstance(body, dict) else {}
            return Call(sent, {"messages": []}, by_runner, refusal=broken)
        with self._lock:
            call = Call(*self._histories.keep(body), by_runner)
        request = call.request
        call.conversation = self._prompter.conversation_of(request)
        call.refusal = refusal(request, may_resume=counting or call.conversation in self._paused)
        return call

    def _next_line(self, call: Call) -> Line | None:
        request = call.request
        number, line = self._prompter.next_line(call.conversation, request)
        if not isinstance(line, Reply):
            return line
        line = stopped_early(line, request.get("stop_sequences", []))
        call.reply = message_for(line, request, number)
        if line.fault:
            call.fault = line.fault.how if isinstance(line.fault.how, str) else "interrupted"
        elif line.stop_reason in PAUSES:
            self._paused.add(call.conversation)
        else:
            self._paused.discard(call.conversation)
        return line

    def _count(self, body: Json) -> Answer:
        call = self._checked(body, by_runner=False, counting=True)
        self.counts.append(call)
        if call.refusal:
            call.fault = "400"
            return error_answer(HttpError(400, message=call.refusal.why))
        call.reply = {"input_tokens": tokens_in(call.request)}
        return json_answer(call.reply)
