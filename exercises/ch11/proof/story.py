"""A story is a script for the model, and beside it each step that the agent must take."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given.agents import (
    CARRY_ON,
    DENIED,
    INTERRUPTED,
    Json,
    Outcome,
    error_result,
    said,
    summarised,
)
from looplab.given.journals import SUMMARISE
from looplab.proof import Draw
from looplab.scripted import (
    HttpError,
    Reply,
    cut,
    error_event,
    interrupted,
    reply,
    say,
    text,
    thinking,
    tool_use,
)

from .props import BUGS, TOOLS, Killed

Said = tuple[str, Json]  # A block, with the role of its message.

RAISED: dict[str, type[BaseException]] = {"Ctrl-C": KeyboardInterrupt, "kill": Killed, **BUGS}
API_FAULTS = (
    "HTTP 529",
    "cut stream",
    "HTTP 400",
    "lost connection",
    "error event",
    "HTTP 401",
    "HTTP 429",
)
PLAIN_ERROR = "plain APIError"  # Neither a status nor a lost connection.
SUMMARY = "a whole summary arrived"


@dataclass
class Step:
    """One thing that the agent must do next, and how matters must stand when it does."""

    kind: str  # "prepare", "call", "summary", "question", "tool", "save" or "end".
    after: str  # What has just happened, for a message.
    journal: list[Said]  # The user's conversation.
    history: list[Said]  # The same, or a subagent's.
    tools: list[str]
    spent: int
    size: int  # What counting the history's tokens gives.
    # A tool call; an Outcome, or an exception's name; new records; whether a summary is whole.
    about: Any = None
    allowed: bool = True
    blow: str = ""  # What strikes during this step.


@dataclass
class Turn:
    words: str
    tokens: float = inf  # What the wallet is set to.


class _Struck(Exception):
    """Leaves out the rest of a turn."""


@dataclass
class Story:
    """Write one with `with story.turn(words):`, and inside that, what the model does."""

    draw: Draw
    tools: list[str] = field(default_factory=lambda: [tool.name for tool in TOOLS])
    limit: int | None = None  # With a limit, `prepare` is the student's `compact`.
    size: int = 0
    optional: Sequence[str] = ()  # "allow" and "wallet", before the tasks that bring them in.

    def __post_init__(self) -> None:
        self.replies: list[Reply | HttpError] = []
        self.steps: list[Step] = []
        self.turns: list[Turn] = []
        self.endings: list[str] = []
        self.calm: float = inf  # How many requests the twin can match.
        self._journal: list[Said] = []
        self._history = self._journal
        self._waiting: list[str] = []
        self._spent = 0
        self._after = self._request = self._blow = self._at = ""
        self._seen: Counter[str] = Counter()
        self._outcome = Outcome("done")

    @property
    def is_models_turn(self) -> bool:
        return bool(self._history) and self._history[-1][0] == "user"

    @contextmanager
    def turn(self, words: str | None = None, blow: str = "", at: str = "") -> Iterator[None]:
        """`blow` strikes `at` a moment of this turn: "call 2", "question 1", "tool 1", "save 3"."""
        words = self.draw.sentence() if words is None else words
        self.turns.append(Turn(words))
        self._blow, self._at, self._seen, self._outcome = blow, at, Counter(), Outcome("done")
        ending: Outcome | str
        if words.strip():
            again = " (the same words as last time)" if words == self._request else ""
            self._request, self._after = words, f"the user's request{again}"
            self._save("user", said(words)["content"])
        else:
            self._disturb("a turn began with blank `words`")
        try:
            yield
            ending = self._outcome
        except _Struck:
            ending = self._struck()
        self._end(ending)

    def struck_at_once(self, blow: str) -> None:
        """A turn that gets no further than saving the request."""
        self._request = self.draw.sentence()
        self.turns.append(Turn(self._request))
        self._blow, self._at, self._seen = blow, "save 1", Counter()
        self._after = "the user's request"
        try:
            self._save("user", said(self._request)["content"])
        except _Struck:
            self._end(self._struck())

    def answers(self, words: str | None = None) -> None:
        words = words or self.draw.sentence()
        self.replies_with([self._thought(), text(words)], "end_turn")

    def works(
        self,
        *calls: Json,
        denied: Sequence[int] = (),
        blank: bool = False,
        saying: str = "",
        then: Sequence[Json] = (),
    ) -> None:
        """A reply with tool calls, and `then` more blocks. The user refuses the places `denied`."""
        for place, call in enumerate(self._calls_for(calls, "\n\n" if blank else saying, then)):
            name = call["name"]
            if not self._may_run(call, place not in denied):
                continue
            if name in self.tools:
                self._step("tool", call)
                self._result(call, _result_of(call), f"`{name}` ran")
            else:
                missing = error_result(call["id"], name)
                self._result(call, missing, f"a call to a missing tool, {name}")

    def pauses(self) -> None:
        self.replies_with([self._thought(), text(self.draw.sentence(". "))], "pause_turn")

    def replies_with(
        self, blocks: list[Json], stop_reason: str, kept: list[Json] | None = None
    ) -> None:
        """Any reply. `kept` is what belongs in the journal, if that is not all of it."""
        self._call("call", reply(*blocks, stop_reason=stop_reason, usage=self.draw.usage()))
        self._after = f"a reply whose stop_reason was {stop_reason!r}"
        if stop_reason == "tool_use" and kept == []:
            self._after += ', though none of its blocks has the type "tool_use"'
        if kept is not None or stop_reason not in ("end_turn", "tool_use", "pause_turn"):
            self._disturb(self._after)
        if keep := blocks if kept is None else kept:
            self._waiting = [block["id"] for block in keep if block["type"] == "tool_use"]
            self._save("assistant", keep)
        if stop_reason == "max_tokens":
            self._save("user", said(CARRY_ON)["content"])
        words = "".join(block["text"] for block in blocks if block["type"] == "text")
        self._outcome = Outcome("done" if stop_reason == "end_turn" else "stopped", words)

    def wallet_holds(self, more: int) -> None:
        """In this turn, the wallet is good for all that has been spent so far, and `more`."""
        self.turns[-1].tokens = self._spent + more

    def runs_dry(self, by: int = 0) -> None:
        """The wallet is empty now, or overdrawn `by` so many tokens."""
        self.wallet_holds(-by)
        paid = f"{SUMMARY} and emptied the wallet"
        self._disturb(paid if self._after == SUMMARY else "the wallet became empty")
        self._outcome = Outcome("budget")

    def is_prepared(self, *, spends: bool = False) -> None:
        """`prepare` puts one new message in the journal's place, and may charge for that."""
        record = said(self.draw.sentence())
        self._disturb(self._after)
        self._step("prepare", ([record], spends))
        self._spent += spends
        self._history[:] = [("user", block) for block in record["content"]]
        self._after = "`parts.prepare` rewrote the journal"

    def is_summarised(self, summary: Reply | None = None) -> None:
        """The history is over the limit. Any `summary` that is passed is one not to be used."""
        assert self.limit is not None
        words, self.size = self.draw.sentence(end=".\n"), self.limit + 1
        self._disturb(f"the history grew to {self.size} tokens, with a limit of {self.limit}")
        blocks = summary.blocks if summary else (thinking(""), text(words[:9]), text(words[9:]))
        reason = summary.stop_reason if summary else "end_turn"
        self._call("summary", reply(*blocks, stop_reason=reason, usage=self.draw.usage()))
        self.steps[-1].about = not summary
        self._after = f"a summary that is blank or unfinished (its stop_reason is {reason!r})"
        if not summary:
            new = summarised(words, self._request)["content"]
            self._history[:] = [("user", block) for block in new]
            self._after, self.size = SUMMARY, self.limit

    @contextmanager
    def delegates(self, names: list[str], gets: list[str]) -> Iterator[None]:
        """The model asks for a subagent with the tools `names`. Inside, say what that one does."""
        task = self.draw.sentence(end=".\n")
        [call] = self._calls_for([tool_use("delegate", {"task": task, "tools": names})], "")
        self._may_run(call, True)
        self._step("tool", call)
        self._disturb("the subagent was given its task")
        callers = self.tools, self._request
        self.tools, self._request, self._waiting = gets, task, []
        self._history = [("user", text(task))]
        try:
            yield
        except _Struck:
            if self._blow not in API_FAULTS:
                raise
            self._outcome = Outcome("error")
        finally:
            self.tools, self._request = callers
            self._history, self._waiting = self._journal, [call["id"]]
        ending = self._outcome.ending
        result = error_result(call["id"], ending)
        if ending == "done":
            result = {**result, "content": self._outcome.text, "is_error": False}
        self._result(call, result, f"the subagent's turn ended as {ending!r}")

    def _thought(self) -> Json:
        """Real thinking often comes with no words, and must be sent back all the same."""
        return thinking(self.draw.choice(["", "One step at a time."]))

    def _calls_for(
        self, calls: Sequence[Json], saying: str, then: Sequence[Json] = ()
    ) -> list[Json]:
        number = len(self.replies) + 1
        named = [{**call, "id": f"toolu_{number}{n}"} for n, call in enumerate(calls, 1)]
        thought, remark = self._thought(), text(saying or self.draw.sentence())
        kept = [thought, *named, *then] if saying.isspace() else None
        self.replies_with([thought, remark, *named, *then], "tool_use", kept)
        return named

    def _may_run(self, call: Json, allowed: bool) -> bool:
        name = call["name"]
        if "allow" in self.optional:
            return True
        self._step("question", call, allowed)
        self._after = f"`parts.allow` said {'yes' if allowed else 'no'} to `{name}`"
        if not allowed:
            self._disturb(self._after)
            self._result(call, error_result(call["id"], DENIED), self._after)
        return allowed

    def _result(self, call: Json, result: Json, after: str) -> None:
        self._after = after
        self._waiting.remove(call["id"])
        self._save("user", [result])

    def _call(self, kind: str, line: Reply) -> None:
        assert line.usage
        self.replies.append(line)
        try:
            self._step(kind)
        except _Struck:
            self.replies[-1] = _broken(self._blow, say(self.draw.sentence()))
            raise
        self._spent += sum(line.usage.values())

    def _save(self, role: str, blocks: list[Json]) -> None:
        self._history += [(role, block) for block in blocks]
        if self._history is self._journal:
            self._step("save")

    def _step(self, kind: str, about: Any = None, allowed: bool = True) -> None:
        self._seen[kind] += 1
        blow = self._blow if self._at == f"{kind} {self._seen[kind]}" else ""
        asked = [("user", text(SUMMARISE))] if kind == "summary" else []
        journal, history = list(self._journal), self._history + asked
        state = journal, history, self.tools, self._spent, self.size
        if blow or kind != "save":
            self.steps.append(Step(kind, self._after, *state, about, allowed, blow))
        if blow:
            self._disturb(f"the {blow} {_moment(self._at)}")
            raise _Struck

    def _struck(self) -> Outcome | str:
        self._journal += [("user", error_result(id, INTERRUPTED)) for id in self._waiting]
        self._waiting = []
        if self._blow in (*API_FAULTS, PLAIN_ERROR):
            return Outcome("error")
        return Outcome("interrupted") if self._blow == "Ctrl-C" else RAISED[self._blow].__name__

    def _end(self, ending: Outcome | str) -> None:
        self._at = ""
        self._step("end", ending)
        self.endings.append(ending if isinstance(ending, str) else ending.ending)

    def _disturb(self, what: str) -> None:
        self._after, self.calm = what, min(self.calm, len(self.replies))


def _moment(at: str) -> str:
    kind, number = at.split()
    part = {"question": "`parts.allow`", "save": "the journal", "prepare": "`parts.prepare`"}
    return f"in {part[kind]}" if kind in part else f"at {kind} {number} of this turn"


def _result_of(call: Json) -> Json:
    tool = next(tool for tool in TOOLS if tool.name == call["name"])
    try:
        output = tool.call(call["input"])
    except (ToolError, OSError) as error:
        return error_result(call["id"], str(error))
    return {"type": "tool_result", "tool_use_id": call["id"], "content": output}


def _broken(blow: str, line: Reply) -> Reply | HttpError:
    if blow.startswith("HTTP"):
        return HttpError(int(blow.split()[1]))
    if blow in RAISED:
        return interrupted(line, RAISED[blow]())
    return error_event(line) if blow == "error event" else cut(line)
