"""Chapter 4: subagent functions.

Lesson: course/docs/chapters/04-subagent-functions.md
Proof:  pytest exercises/ch04
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_type_hints

from anthropic import beta_tool
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from looplab.given import Tool
from looplab.given.frames import CURRENT, Frame
from looplab.given.results import CallFailed, Cancel, Cancelled, Failure, Result, Success, unwrap
from looplab.given.rounds import SYSTEM, Outcome, Progress
from looplab.given.subagents import (
    Refined,
    Verdict,
    Worker,
    format_of,
    repair_message,
    review_prompt,
    revise_prompt,
    run_file,
)

MAX_DEPTH = 32
MAX_ROUNDS = 20
MAX_REVIEWS = 5

P = ParamSpec("P")
T = TypeVar("T")


def query(prompt: str, schema: type[BaseModel] | None = None) -> Any:
    """Add `prompt` to the current frame's conversation, run its loop, and return the answer.

    With no schema, that is `frame.loop(frame, None)`. With one, the loop gets `format_of(schema)`
    and its text is validated strictly. An invalid answer is followed by `repair_message(error)`, at
    most `frame.settings.repairs` times. After that, raise CallFailed("invalid").
    """
    frame = CURRENT.get()
    for _ in range(1 + frame.settings.repairs):
        frame.history.append({"role": "user", "content": prompt})
        if schema is None:
            return frame.loop(frame, None)
        answer = frame.loop(frame, format_of(schema))
        try:
            return schema.model_validate_json(answer, strict=True)
        except ValidationError as error:
            prompt = repair_message(error)
    raise CallFailed("invalid", prompt)


def subagent(
    *,
    system: str | None = None,
    model: str | None = None,
    tools: Sequence[Tool] | None = None,
    max_calls: int | None = None,
    repairs: int | None = None,
) -> Callable[[Callable[P, T]], Callable[P, Result[T]]]:
    """A decorator that runs each call of a function in a new Frame, on copies of its arguments.

    A setting that is not None replaces the caller's, and the rest are inherited. The call gives:

    - Success(value), if the value strictly fits the return annotation, and else Failure("invalid");
    - `error.failure`, if the body raises CallFailed, and Cancelled(), if it raises Cancel;
    - Failure("cycle"), without running, if this function is already being called;
    - Failure("depth"), without running, if MAX_DEPTH calls are already in progress.

    However it ends, the caller's frame becomes current again, and gains the call's usage.
    """
    offered: dict[str, Any] = {
        "system": system,
        "model": model,
        "tools": tools,
        "max_calls": max_calls,
        "repairs": repairs,
    }
    named = {name: value for name, value in offered.items() if value is not None}

    def decorate(function: Callable[P, T]) -> Callable[P, Result[T]]:
        returns = TypeAdapter(get_type_hints(function)["return"])

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> Result[T]:
            caller = CURRENT.get()
            if function in caller.chain:
                return Failure("cycle", f"{function.__name__} is already running.")
            if len(caller.chain) >= MAX_DEPTH:
                return Failure("depth", f"{MAX_DEPTH} calls are already in progress.")
            settings = replace(caller.settings, **named)
            frame = Frame(caller.client, caller.loop, settings, (*caller.chain, function))
            token = CURRENT.set(frame)
            try:
                return _checked(function(*deepcopy(args), **deepcopy(kwargs)), returns)
            except CallFailed as error:
                return error.failure
            except Cancel:
                return Cancelled()
            finally:
                CURRENT.reset(token)
                caller.usage += frame.usage

        return call

    return decorate


def _checked(value: T, returns: TypeAdapter[T]) -> Result[T]:
    try:
        return Success(returns.validate_python(value, strict=True))
    except ValidationError as error:
        return Failure("invalid", str(error))


def ralph(objective: str, tools: Sequence[Tool]) -> Outcome:
    """Ralph in one file: up to MAX_ROUNDS calls of a subagent fn that queries for a Progress.

    The fn sets `system=SYSTEM` and `tools`, and inherits the rest. The status is "done", "failed"
    on a Failure, or "ceiling". If a round is cancelled, raise Cancel.
    """

    @subagent(system=SYSTEM, tools=tools)
    def step() -> Progress:
        progress: Progress = query(objective, Progress)
        return progress

    summaries: list[str] = []
    for number in range(1, MAX_ROUNDS + 1):
        try:
            progress = unwrap(step())
        except CallFailed:
            return Outcome("failed", number, summaries)
        summaries.append(progress.summary)
        if progress.done:
            return Outcome("done", number, summaries)
    return Outcome("ceiling", MAX_ROUNDS, summaries)


def refine(brief: str) -> Result[Refined]:
    """Track A: in one subagent call, query `brief` for a draft, then review and revise it.

    Each review is a subagent call of its own, which queries `review_prompt(brief, draft)` for a
    Verdict. Each revision queries `revise_prompt(verdict.fix)` in the writer's conversation. After
    MAX_REVIEWS of each, the last draft is not approved. Neither fn sets any setting. If a review
    does not succeed, its result is the result.
    """

    @subagent()
    def review(draft: str) -> Verdict:
        verdict: Verdict = query(review_prompt(brief, draft), Verdict)
        return verdict

    @subagent()
    def write() -> Refined:
        draft = query(brief)
        for _ in range(MAX_REVIEWS):
            verdict = unwrap(review(draft))
            if verdict.good_enough:
                return Refined(draft, approved=True)
            draft = query(revise_prompt(verdict.fix))
        return Refined(draft, approved=False)

    return write()


def load_workers(folder: Path, tools: Sequence[Tool]) -> dict[str, Worker]:
    """Track B: a Worker for each `.py` file in `folder`, under its stem with `-` turned to `_`.

    Run each with `run_file(path, subagent=subagent, query=query, tools=tools)`. Its `work` is the
    worker's `call`. The worker's `tool` has the worker's name, and the docstring and parameters of
    `work`. It answers with the value as JSON, and raises if the call did not succeed.
    """
    workers = {}
    for path in folder.glob("*.py"):
        name = path.stem.replace("-", "_")
        work = run_file(path, subagent=subagent, query=query, tools=tools).work
        workers[name] = Worker(work, _as_tool(name, work))
    return workers


def _as_tool(name: str, work: Callable[..., Result[Any]]) -> Tool:
    @wraps(work)
    def run(**arguments: object) -> str:
        return to_json(unwrap(work(**arguments))).decode()

    return beta_tool(run, name=name)
