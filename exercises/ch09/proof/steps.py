"""One call of a student's tool, and the check of what came of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.proof import Stage

from .disk import Disk, Files

Check = Callable[[str], str | None]  # From what a tool said, to what is wrong with that.


@dataclass(frozen=True)
class Step:
    """A tool call. `why` is the fact about it that decides what must happen."""

    tool: str
    input: dict[str, Any]
    why: str
    fails: bool = False
    says: Check | None = None  # For its answer, or if it fails, for its error.
    changes: Files = field(default_factory=dict)
    meanwhile: Files = field(default_factory=dict)  # What someone else saves just before the call.
    may_fail: bool = False  # To fail is as good as to answer.

    def __str__(self) -> str:
        inputs = (f"{name}={short(value)}" for name, value in self.input.items())
        return f"{self.tool}({', '.join(inputs)})"


def short(value: object, width: int = 60) -> str:
    """A value as Python writes it, with a long one cut in the middle."""
    text = ascii(value) if "\\ud" in repr(value) else repr(value)
    return text if len(text) <= width else f"{text[: width // 2]}...{text[-width // 2 :]}"


def has_number(text: str, number: float) -> bool:
    """Whether a number stands alone in a text, with or without a separator for thousands."""
    spellings = "|".join(re.escape(format(number, form)) for form in ("", ",", "_"))
    zeros = "0*" if isinstance(number, float) else ""
    return bool(re.search(rf"(?<!\d)({spellings}){zeros}(?!\d)", text))


def naming(path: str, matches: int | None = None) -> Check:
    """An error must hold this path, and perhaps a number of matches."""

    def check(said: str) -> str | None:
        if path not in said and repr(path)[1:-1] not in said:
            return f"Its error does not name the path as the model wrote it: {path}"
        if matches and not has_number(said.replace(path, ""), matches):
            return f"Its error does not give the number of matches, which is {matches}."
        return None

    return check


def take(stage: Stage, disk: Disk, tool: Any, step: Step) -> str:
    """Call the tool as a loop would, and stop the run if anything is wrong with what it did."""
    disk.put(step.meanwhile)
    try:
        answer = tool.call(dict(step.input))
    except ToolError as error:
        _judge(stage, disk, step, str(error), failed=True)
        raise
    except Exception as error:
        if type(error).__name__ == "NotStarted":
            raise
        must = "It must fail with a ToolError" if step.fails else "It must work"
        fault = f"It raised {type(error).__name__}: {_masked(disk, str(error))[:200]}"
        stage.stop("crash", f"    {step}\n{fault}\n{must}: {step.why}.")
    if not isinstance(answer, str):
        stage.stop("wrong-type", f"    {step}\nIt returned {short(answer)}, and not a string.")
    _judge(stage, disk, step, answer, failed=False)
    return answer


def _judge(stage: Stage, disk: Disk, step: Step, said: str, *, failed: bool) -> None:
    def stop(cause: str, complaint: str) -> None:
        stage.stop(cause, _masked(disk, f"    {step}\n{complaint}"))

    quoted = f"\n    it said  {short(_masked(disk, said), 66)}"
    if failed and not (step.fails or step.may_fail):
        stop("false-error", f"It failed, but it must work: {step.why}.{quoted}")
    if step.fails and not failed:
        stop("no-error", f"It must fail, by raising ToolError: {step.why}.{quoted}")
    if wrong := disk.difference(step.changes):
        stop(wrong.cause, f"Here {step.why}. {wrong.message}")
    if step.says and (complaint := step.says(said)):
        if failed:
            stop("vague-error", f"Here {step.why}. {complaint}{quoted}")
        stop("wrong-answer", f"Here {step.why}. {complaint}")
    if not said and (failed or step.tool != "read"):
        stop("wrong-answer", f"Here {step.why}. It said nothing at all. Say what happened.")


def _masked(disk: Disk, text: str) -> str:
    """Without the temporary folder's name, which differs from run to run."""
    return text.replace(str(disk.folder), "...")
