"""The prompts and small records of the subagent job."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from anthropic import transform_schema
from anthropic.types import OutputConfigParam
from pydantic import BaseModel, ValidationError

from looplab.given.basics import Tool
from looplab.given.results import Result

__all__ = [
    "Refined",
    "Verdict",
    "Worker",
    "format_of",
    "repair_message",
    "review_prompt",
    "revise_prompt",
    "run_file",
]


def format_of(schema: type[BaseModel]) -> OutputConfigParam:
    """The `output_config` that asks for an answer of this type."""
    return {"format": {"type": "json_schema", "schema": transform_schema(schema)}}


def repair_message(error: ValidationError) -> str:
    """The text of a follow-up prompt that names everything wrong with a typed answer.

    It is a string. To send it, put it in a user message like any other prompt.
    """
    problems = (
        f"- {'.'.join(map(str, each['loc'])) or 'the answer'}: {each['msg']}"
        for each in error.errors()
    )
    return "\n".join(["That answer is not valid:", *problems, "Send only the corrected JSON."])


class Verdict(BaseModel):
    """What a reviewer makes of a draft."""

    good_enough: bool
    fix: str


@dataclass(frozen=True)
class Refined:
    """The last draft, and whether a reviewer passed it."""

    text: str
    approved: bool


def review_prompt(brief: str, draft: str) -> str:
    """What the reviewer is asked."""
    return f"Does this draft meet its brief? If not, give one fix.\n\nBrief: {brief}\n\n{draft}"


def revise_prompt(fix: str) -> str:
    """What the writer is asked after a review."""
    return f"A reviewer asks for this change. Send the whole revised draft.\n\n{fix}"


@dataclass(frozen=True)
class Worker:
    """A subagent fn from a file: `call` is for code, and `tool` is for a model."""

    call: Callable[..., Result[Any]]
    tool: Tool


def run_file(path: Path, **names: object) -> ModuleType:
    """Run a Python file as a new module, in which `names` are already defined."""
    module = ModuleType(path.stem)
    vars(module).update(names, __file__=str(path))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
