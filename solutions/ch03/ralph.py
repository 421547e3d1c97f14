"""Chapter 3: Ralph loops.

Lesson: course/docs/chapters/03-ralph-loops.md
Proof:  pytest exercises/ch03
"""

from collections.abc import Callable, Sequence

from anthropic import Anthropic
from anthropic.types import Message, MessageParam
from pydantic import ValidationError

from looplab.given import MAX_TOKENS, MODEL, Tool, answer_tool_calls, text_of
from looplab.given.replies import without_blanks
from looplab.given.rounds import PROGRESS_FORMAT, SYSTEM, Outcome, Progress, StepFailed
from looplab.given.workspace import Workspace

MAX_CALLS = 25
MAX_ROUNDS = 20
STALL_ROUNDS = 3


def step(client: Anthropic, tools: Sequence[Tool], objective: str) -> Progress:
    """One round: a tool loop on a new conversation that begins with only `objective`.

    Every request holds MODEL, MAX_TOKENS, SYSTEM, the tools' definitions, the round's history and
    `output_config=PROGRESS_FORMAT`. Return the final reply's text as a strictly validated Progress.
    Raise StepFailed if it is not one, if that reply's stop_reason is not "end_turn", or if the
    model still wants tools after MAX_CALLS calls. (The last reply's tools do run.)
    """
    history: list[MessageParam] = [{"role": "user", "content": objective}]
    for _ in range(MAX_CALLS):
        reply = client.messages.create(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=SYSTEM,
            tools=[tool.to_dict() for tool in tools],
            output_config=PROGRESS_FORMAT,
            messages=history,
        )
        has_call = any(block.type == "tool_use" for block in reply.content)
        if reply.stop_reason != "tool_use" or not has_call:
            return _progress(reply)
        history.append({"role": "assistant", "content": without_blanks(reply)})
        history.append(answer_tool_calls(reply, tools))
    raise StepFailed(f"The round was still going after {MAX_CALLS} calls.")


def _progress(reply: Message) -> Progress:
    if reply.stop_reason != "end_turn":
        raise StepFailed(f"The round stopped with {reply.stop_reason}.")
    try:
        return Progress.model_validate_json(text_of(reply), strict=True)
    except ValidationError as error:
        raise StepFailed(f"The round's report is not a Progress: {error}") from error


def ralph(
    step: Callable[[str], Progress],
    objective: str,
    workspace: Workspace,
    *,
    verify: bool = False,
    stop_stalls: bool = False,
) -> Outcome:
    """Call `step(objective)` round after round, until one reports `done`.

    The status is "done", or "failed" as soon as a round raises StepFailed, or "ceiling" after
    MAX_ROUNDS rounds. Only the tracks need the workspace.

    Track A: with `verify`, `done` counts only if the test files are as they were before round 1 and
    the check passes. If not, the next round alone gets the objective followed by the reason: the
    names of the test files that differ, or else the check's output.
    Track B: with `stop_stalls`, the status is "stalled" after STALL_ROUNDS rounds in a row that
    change neither the latest commit nor any file. A `done` that counts is never a stall.
    """
    summaries: list[str] = []
    tests = workspace.test_files()
    objection, idle = "", 0
    for number in range(1, MAX_ROUNDS + 1):
        before = _state(workspace) if stop_stalls else None
        try:
            progress = step(objective + objection)
        except StepFailed:
            return Outcome("failed", number, summaries)
        summaries.append(progress.summary)
        # Before the check, which may write files of its own.
        idle = idle + 1 if stop_stalls and _state(workspace) == before else 0
        objection = _objection(workspace, tests) if verify and progress.done else ""
        if progress.done and not objection:
            return Outcome("done", number, summaries)
        if idle == STALL_ROUNDS:
            return Outcome("stalled", number, summaries)
    return Outcome("ceiling", MAX_ROUNDS, summaries)


def _objection(workspace: Workspace, tests: dict[str, bytes]) -> str:
    """Why `done` does not count, for the next round's prompt. Empty if it does count."""
    now = workspace.test_files()
    if changed := sorted(name for name in tests | now if tests.get(name) != now.get(name)):
        return f"\n\nThese test files were changed. Put them back: {', '.join(changed)}"
    check = workspace.check()
    return "" if check.passed else f"\n\nThe job is not done. The check says:\n{check.output}"


def _state(workspace: Workspace) -> tuple[str, dict[str, bytes]]:
    return workspace.head(), workspace.files()
