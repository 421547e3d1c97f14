"""The user who says yes or no, and who notices what ran without a yes."""

from collections.abc import Sequence
from typing import Any

from looplab.given import Tool
from looplab.given.budgets import DENIED
from looplab.proof import Finding, Run, Stage
from looplab.scripted import Reply, blocks_in, words_in

from .plays import stand_in
from .services import UNKNOWN_TOOL, real_calls


class User:
    """Has an answer ready for each tool call of a script, in order.

    A tool that does not exist cannot run, so a loop is free to ask about it or not.
    `limit` names the limit that is reached while the first reply's calls are answered, if one is.
    """

    def __init__(
        self, replies: Sequence[Reply], answers: Sequence[object], limit: str | None = None
    ) -> None:
        blocks = real_calls(block for each in replies for block in each.blocks)
        self.calls = [f"{block['name']}({block['input']})" for block in blocks]
        self.answers = answers
        self.questions: list[str] = []
        self._runs: list[str] = []
        self._limit, self._in_first_reply = limit, len(real_calls(replies[0].blocks))

    def answer(self, name: str, input: object) -> object:
        """The same call can come twice, and get another answer."""
        if name == UNKNOWN_TOOL:
            return True
        self.questions.append(call := f"{name}({input})")
        return self._answers_to(call, self.questions.count(call))[-1]

    def guarding(self, stage: Stage, tool: Tool) -> Tool:
        """By hand, a run needs a yes. The twin cannot ask, so its tool raises at each no."""

        def run(input: Any) -> object:
            self._runs.append(call := f"{tool.name}({input})")
            runs, asked = self._runs.count(call), self.questions.count(call)
            if not stage.by_hand:
                if not self._answers_to(call, runs)[-1]:
                    raise PermissionError(DENIED)
            elif runs > sum(map(bool, answers := self._answers_to(call, asked))):
                if answers and not answers[-1]:
                    said = f"`allow` returned {answers[-1]!r}"
                    stage.stop("ran-denied", f"Your code ran {call}, which was denied: {said}.")
                again = " A yes is for one call only, so ask every time." * bool(answers)
                why = again or self._past_the_limit(len(self._runs) - 1)
                stage.stop("not-asked", f"Your code ran {call} without asking first.{why}")
            return tool.call(input)

        guarded: Tool = stand_in(tool, run)
        return guarded

    def was_obeyed(self, run: Run) -> Finding | None:
        """Each call was asked about once, in order, and just the denied ones got DENIED."""
        last = run.calls[-1] if run.calls else None
        messages = last.request["messages"] if last else []
        results = {block["tool_use_id"]: block for block in blocks_in(messages, "tool_result")}
        replies = [call.reply for call in run.calls[:-1] if call.reply]
        ids = [block["id"] for block in real_calls(blocks_in(replies, "tool_use"))]
        for number, (id, call) in enumerate(zip(ids, self.calls, strict=False)):
            if problem := self._problem(number, call, results.get(id)):
                assert last
                return Finding("permission", problem, len(run.calls), run.line_of(last))
        if not run.stopped and len(self.questions) > len(self.calls):
            return Finding(
                "permission", f"Your code asks about {self.questions[-1]} once too often."
            )
        return None

    def _problem(self, number: int, call: str, result: Any) -> str | None:
        asked = self.questions[number] if number < len(self.questions) else None
        if asked != call:
            if self.questions.count(call) < self.calls[: number + 1].count(call):
                again = " again" * (call in self.questions)
                why = self._past_the_limit(number) or " Ask about every call, each time."
                return f"Your code does not ask about {call}{again}.{why}"
            return (
                f"Your code asks about {asked} where {call} is next. Ask once for each, in order."
            )
        said = words_in(result["content"]) if result else None
        if self.answers[number]:
            if DENIED not in (said or ""):
                return None
            why = self._past_the_limit(number) or " A no is for one call only."
            return f"The user said yes to {call}, and your code answers it with DENIED.{why}"
        if said is None:
            return f"Nothing answers {call}, which was denied. A denial is a result like any other."
        if DENIED not in said:
            return f"{call} was denied, so its result must say DENIED. Yours is {said!r:.60}."
        return None

    def _past_the_limit(self, number: int) -> str:
        if not self._limit or number >= self._in_first_reply:
            return ""
        return (
            f" The `{self._limit}` limit is reached during this reply, but a limit stops only the "
            "next call to the model. Ask about each tool call, and go by the answer alone."
        )

    def _answers_to(self, call: str, times: int) -> list[object]:
        """The answers to the first `times` questions about a call. Past the script's, it is yes."""
        ready = [x for each, x in zip(self.calls, self.answers, strict=True) if each == call]
        return [*ready, *[True] * times][:times]
