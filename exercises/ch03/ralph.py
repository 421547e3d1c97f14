"""Chapter 3: Ralph loops.

Lesson: course/docs/chapters/03-ralph-loops.md
Proof:  pytest exercises/ch03
"""

from collections.abc import Callable, Sequence

from anthropic import Anthropic
from anthropic.types import Message, MessageParam
from pydantic import ValidationError

from looplab.given import MAX_TOKENS, MODEL, NotStarted, Tool, answer_tool_calls, text_of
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
    raise NotStarted("Replace this line with the body of `step`.")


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
    if verify:
        raise NotStarted("Track A: make `verify` work.")
    if stop_stalls:
        raise NotStarted("Track B: make `stop_stalls` work.")
    raise NotStarted("Replace this line with the body of `ralph`.")
