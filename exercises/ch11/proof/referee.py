"""The parts that the proof hands to your agent. Each checks that it is used in its turn."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import inf
from typing import Any, NoReturn

from anthropic import APIError
from anthropic.lib.tools import ToolError
from anthropic.types import Message, Usage

from looplab.given import MAX_TOKENS, MODEL, Tool, text_of
from looplab.given.agents import (
    SYSTEM,
    Json,
    MemoryJournal,
    Outcome,
    Parts,
    Wallet,
    asking,
    delegate_tool,
)
from looplab.given.journals import SUMMARISE
from looplab.given.policies import wrapped
from looplab.given.streams import Show, StreamCut, Text
from looplab.proof import Stage, contrast, count, plain
from looplab.scripted import text

from .props import BUGS, REQUEST, TOOLS, Killed
from .story import PLAIN_ERROR, RAISED, SUMMARY, Said, Step, Story, Turn
from .wording import MISSHAPEN, blocks_of, difference, flaw_in, less_interrupted, normal

ONE_TOKEN = Message.construct(usage=Usage(input_tokens=1, output_tokens=0))
DELEGATE = delegate_tool(lambda task, names: "")  # Only its definition is used.
SCRIPTED: tuple[type[BaseException], ...] = (*RAISED.values(), APIError, StreamCut)
PREPARED_SINCE = {"done": 0, "stopped": 0, "budget": 1}  # Runs of `prepare` after the last call.
WHOLE = "It must be `text_of(reply)` for the last reply as it came, and not as it was saved."
TEXTS = {"done": WHOLE, "stopped": WHOLE, "error": "It must be `str(error)`."}
NO_TEXT = "This ending has no text here."


def screen(stage: Stage) -> Show:
    return lambda event: stage.show(event.piece) if isinstance(event, Text) else None


class Referee:
    """Plays a story's turns through the student's `turn`, and stops at the first wrong step."""

    def __init__(self, stage: Stage, story: Story) -> None:
        self.stage, self.story = stage, story
        self.steps = deque(story.steps)
        self.wallet, self.journal = Wallet(), _Journal(self._check_alive, self._saved)
        self.prepared = 0
        self.dead = self.has_saved = False
        self.error = ""  # The message of the latest one that a part raised.
        tools = list(TOOLS)
        if "delegate" in story.tools:
            tools.append(wrapped(DELEGATE, self._delegate))
        watched = [self._checked(tool) for tool in stage.watch(tools)]
        self.parts = Parts(
            self._ask, watched, self._allow, self.wallet, self.journal, screen(stage), self._prepare
        )

    def play(self, turn: Turn) -> str:
        """One turn's ending, or the name of the exception that came out of it."""
        self.wallet.tokens, self.prepared = turn.tokens, 0
        words = [turn.words] if turn.words else []
        try:
            outcome = self.stage.returned(self.stage.student.turn(self.parts, *words), Outcome)
        except SCRIPTED as error:
            name = type(error).__name__
            self.dead = False
            self._take("end", f"lets {name} out of `turn`", lambda step: step.about == name)
            self.stage.restart()
            return name
        self.dead = False
        step = self._take(
            "end",
            f"returns the ending {outcome.ending!r}",
            lambda step: getattr(step.about, "ending", None) == outcome.ending,
        )
        if outcome.ending in PREPARED_SINCE and self.prepared != PREPARED_SINCE[outcome.ending]:
            self._stop(
                "not-prepared",
                f"After {step.after}, your code ran `parts.prepare` "
                f"{count(self.prepared, 'time')}, and returned {outcome.ending!r}. It must run "
                "once before each look at the wallet, and only when the model owes a reply.",
            )
        want = self.error if outcome.ending == "error" else step.about.text
        if outcome.text != want and (want.strip() or outcome.text != ""):
            wrong = contrast(want, plain(outcome.text), "The outcome's text")
            has_text = want or step.after.startswith("a reply")
            self._stop("wrong-result", f"{wrong}\n{TEXTS[outcome.ending] if has_text else NO_TEXT}")
        return outcome.ending

    def _prepare(self, parts: Parts) -> None:
        self._check_alive()
        self.prepared += 1
        if self.story.limit is not None:
            self._compact(parts)
        elif self.steps[0].kind == "prepare":
            step = self._take("prepare", "calls `parts.prepare`")
            self._strike(step)
            records, spends = step.about
            MemoryJournal.replace(self.journal, records)
            if spends:
                self.wallet.charge(ONE_TOKEN)

    def _compact(self, parts: Parts) -> None:
        step = self.steps[0]
        self.stage.student.compact(parts, self._count, self.story.limit)
        if step.kind != "summary" or not step.about or step is self.steps[0]:
            return
        if any(
            role == "assistant" for role, _ in self._blocks(parts.journal.read(), "The journal")
        ):
            paid = " It emptied the wallet, but it has been paid for." * self.wallet.is_empty()
            self._stop(
                "not-saved",
                f"A whole summary arrived.{paid} Your `compact` must put it in the journal's "
                "place, but the journal still holds the old conversation.",
            )

    def _count(self, history: list[Json], tools: Sequence[Tool]) -> int:
        step = self.steps[0]
        stated = step.history[:-1] if step.kind == "summary" else step.history
        self._check_request(step, stated, history, tools, "What you count")
        return step.size

    def _ask(self, history: list[Json], tools: Sequence[Tool], show: Show) -> Message:
        self._check_alive()
        if self._blocks(history, "The history")[-1:] == [("user", text(SUMMARISE))]:
            size = f"at {self.steps[0].size} tokens, with a limit of {self.story.limit}"
            step = self._take("summary", f"asks for a summary ({size})")
        else:
            step = self._take("call", "calls the model")
            if self.prepared != 1:
                how = f"{self.prepared} times before this call. It must run once before each"
                self._stop(
                    "not-prepared", f"After {step.after}, your code ran `parts.prepare` {how}."
                )
            self.prepared = 0
        self._check_request(step, step.history, history, tools, "Your request")
        shown = len(self.stage.run.shown)
        self.dead = step.blow == "kill"
        try:
            streams = self.story.calm == inf or step.blow not in ("", "lost connection")
            reply = (asking(self.stage.client) if streams else self._at_once)(history, tools, show)
        except (APIError, StreamCut) as error:
            if step.blow in BUGS:  # The SDK has taken it for a lost connection.
                self._strike(step)
            self.error = str(error)
            if refusal := self.stage.model.calls[-1].refusal:
                self._stop(refusal.rule, f"The API would refuse this request: {refusal.why}")
            raise
        seen = len(self.stage.run.shown) > shown
        if step.kind == "summary" and seen:
            self._stop("wrong-display", "Your code shows the summary on the user's screen.")
        has_text = any(block.type == "text" and block.text for block in reply.content)
        if step.kind == "call" and has_text and not seen:
            self._stop("wrong-display", "The reply never reached the screen. Pass `parts.show`.")
        return reply

    def _at_once(self, history: list[Any], tools: Sequence[Tool], show: Show) -> Message:
        """The same call with no stream, which keeps the proof quick."""
        definitions: list[Any] = [tool.to_dict() for tool in tools]
        reply: Message = self.stage.client.messages.create(
            model=MODEL, max_tokens=MAX_TOKENS, system=SYSTEM, tools=definitions, messages=history
        )
        if words := text_of(reply):
            show(Text(words))
        return reply

    def _allow(self, name: str, input: Json) -> bool:
        self._check_alive()
        if "allow" in self.story.optional:
            return True
        did = f"asks `parts.allow` about `{name}`"
        step = self._take("question", did, lambda step: step.about["name"] == name)
        if plain(input) != step.about["input"]:
            what = f"The input that `parts.allow` is shown for `{name}`"
            self._stop("wrong-question", contrast(step.about["input"], plain(input), what))
        self._strike(step)
        return step.allowed

    def _checked(self, tool: Tool) -> Tool:
        def call(input: Json) -> Any:
            self._check_alive()
            asked = [tool.name, plain(input)]
            step = self._take(
                "tool",
                f"runs `{tool.name}`",
                lambda step: [step.about["name"], step.about["input"]] == asked,
            )
            try:
                return tool.call(input)
            finally:
                self._strike(step)

        return wrapped(tool, call)

    def _delegate(self, input: Json) -> Any:
        try:
            return self.stage.student.delegate(self.parts, input["task"], input["tools"])
        except Exception as error:
            if not isinstance(error, ToolError):  # `tool_result` would hide it from its author.
                name = type(error).__name__
                if name == "NotStarted":
                    self._stop("not-started", str(error))
                self._stop("crash", f"`delegate` raised {name}: {error}. Only a ToolError may.")
            raise
        finally:
            self.prepared = 0

    def _saved(self, records: list[Json]) -> None:
        step = self.steps[0]
        want, got = self._journals(step)
        if wrong := difference(want[: len(got)], got, "the journal"):
            wrong = difference(want, got, "the journal") or wrong
            if step.kind == "question" and len(got) > len(want) and "tool_use_id" in got[-1][1]:
                wrong += f" {_duty(step)}"
            self._stop("wrong-record", f"After {step.after}, {wrong}")
        for flaw in filter(None, map(flaw_in, records)):
            self._stop("wrong-record", f"After {step.after}, your code saves a record {flaw}")
        if self.has_saved and not got:
            self._stop(
                "wrong-record",
                f"After {step.after}, your code empties the journal. A kill now would lose "
                "everything. Make the change in one step, with `replace([record])`.",
            )
        self.has_saved = bool(got)
        if step.after.startswith(SUMMARY):
            self._check_wallet(step, "saves it")
        if got and got[-1][0] == "assistant":
            self._check_wallet(step, "saves the reply")
            if len(want) > len(got) and want[len(got)][0] == "assistant":
                wrong = difference(want, got, "the reply's record")
                self._stop("wrong-record", f"After {step.after}, {wrong} It must be kept there.")
        if step.kind == "save" and len(got) == len(want):
            self._strike(self._take("save", "saves it"))

    def _take(self, kind: str, did: str, fits: Callable[[Step], bool] = bool) -> Step:
        """The next step, if it is this one, and all that must come before it has been done."""
        step = self.steps[0]
        wrong = difference(*self._journals(step), "the journal")
        if step.kind != "save" and (step.kind != kind or not fits(step)):
            also = f" Also, {wrong}" if wrong else ""
            self._stop("wrong-step", f"After {step.after}, your code {did}. {_duty(step)}{also}")
        if wrong:
            self._stop("not-saved", f"After {step.after}, your code {did}, but {wrong}")
        self._check_wallet(step, did)
        return self.steps.popleft()

    def _check_wallet(self, step: Step, did: str) -> None:
        if self.wallet.spent != step.spent and "wallet" not in self.story.optional:
            self._stop(
                "not-charged",
                f"After {step.after}, your code {did}. By then the replies have cost {step.spent} "
                f"tokens, but `parts.wallet` has been charged {self.wallet.spent}. Charge each "
                "reply to that wallet once, as soon as it arrives.",
            )

    def _check_request(
        self, step: Step, stated: list[Said], history: Any, tools: Sequence[Tool], holder: str
    ) -> None:
        if wrong := difference(normal(stated), self._blocks(history, "The history"), holder):
            self._stop("wrong-history", f"{wrong} This is after {step.after}.")
        own = history[:-1] if step.kind == "summary" else history
        if any(one["role"] == other["role"] for one, other in pairwise(own)):
            self._stop("not-joined", f"{holder} has neighbours with one role. Use `history_of`.")
        names = [getattr(tool, "name", None) for tool in tools]
        if None in names:
            self._stop("wrong-tools", "Pass the tools themselves, and not their definitions.")
        if sorted(map(str, names)) != sorted(step.tools):
            self._stop("wrong-tools", contrast(step.tools, names, "The list of tools on offer"))

    def _journals(self, step: Step) -> tuple[list[Said], list[Said]]:
        saved = self._blocks(self.journal.read(), "The journal")
        return less_interrupted(normal(step.journal)), less_interrupted(saved)

    def _blocks(self, messages: Any, holder: str) -> list[Said]:
        try:
            return blocks_of(messages)
        except MISSHAPEN:
            shape = '{"role": ..., "content": [blocks]}'
            self._stop("not-a-message", f"{holder} must be a list of messages, each {shape}.")

    def _strike(self, step: Step) -> None:
        if step.blow:
            self.dead = step.blow == "kill"
            self.error = "" if step.kind == "question" else "This is part of\nthe scenario. " * 9
            if step.blow == PLAIN_ERROR:
                raise APIError(self.error, REQUEST, body=None)
            raise RAISED.get(step.blow, StreamCut)(self.error)

    def _check_alive(self) -> None:
        if self.dead:
            raise Killed

    def _stop(self, cause: str, message: str) -> NoReturn:
        self.stage.stop(cause, message)


def _duty(step: Step) -> str:
    match step.kind, step.about:
        case "end", Outcome(ending):
            return f"It must return the ending {ending!r}."
        case "end", name:
            kind = name.removeprefix("Bug")
            return f"It must not catch {kind}, which is no APIError, StreamCut or Ctrl-C."
        case "question", call:
            return f"It must ask `parts.allow` about `{call['name']}` ({call['id']}) next."
        case "tool", call:
            return f"It must run `{call['name']}` ({call['id']}) next, with the model's input."
        case "prepare", _:
            return "It must call `parts.prepare` next."
        case "summary", _:
            return "It must ask for a summary next, with SUMMARISE at the end of the history."
    return "It must call the model next."


class _Journal(MemoryJournal):
    def __init__(self, before: Callable[[], None], after: Callable[[list[Json]], None]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def append(self, record: Json) -> None:
        self._before()
        super().append(record)
        self._after([record])

    def replace(self, records: list[Json]) -> None:
        self._before()
        super().replace(records)
        self._after(records)
