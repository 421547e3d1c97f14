"""The edges of `ralph`, `refine` and `load_workers`. Each docstring is its scenario's rule."""

import json
from itertools import count
from typing import Any

from pydantic import ValidationError

from looplab.given import Usage
from looplab.given.frames import Frame, session
from looplab.given.results import CallFailed, Cancel, Cancelled, Failure, Success, unwrap
from looplab.given.rounds import Outcome, Progress
from looplab.given.subagents import (
    Refined,
    Verdict,
    format_of,
    repair_message,
    review_prompt,
    revise_prompt,
)
from looplab.proof import Draw, Scenario, Sent, Stage
from looplab.scripted import normal_message, say, words_in

from .mistakes import IN_A_FN, about
from .plays import Student, answer, fail, in_session, look, require, without_the_model
from .track_scripts import workers_in

LIMITS: dict[str, Any] = {"model": "the-callers-model", "max_calls": 7, "repairs": 1}


def _repair_of(bad: str, schema: type[Progress] | type[Verdict]) -> str:
    try:
        schema.model_validate_json(bad, strict=True)
    except ValidationError as error:
        return repair_message(error)
    raise ValueError("This answer needs no repair.")


def ralph_twice(draw: Draw) -> Scenario:
    """Each call of `ralph` has its own objective, tools and summaries. The limits are inherited."""
    first, second = (f"Find the {word}." for word in draw.words(2))
    bad = "Found it."
    repair = _repair_of(bad, Progress)

    def program(student: Student, stage: Stage) -> object:
        return [student.ralph(first, stage.watch([look])), student.ralph(second, [])]

    story = "The session allows one repair. Job 1 needs it. Job 2 is still invalid after it."
    return Scenario(
        play=in_session(program, tools=[look], **LIMITS),
        replies=[say(bad), answer(done=True, summary=""), say(bad), say(bad)],
        sent=[
            *(Sent(said, tools=["look"]) for said in ([first], [first, repair])),
            *(Sent(said, tools=[]) for said in ([second], [second, repair])),
        ],
        expect=[Outcome("done", 1, [""]), Outcome("failed", 1, [])],
        diagnoses=[*IN_A_FN, about("wrong-result too-many-calls wrong-prompt crash", story)],
    )


def ralph_sets_nothing_else(draw: Draw) -> Scenario:
    """Ralph's step sets only `system` and `tools`. The objective and summary pass unchanged."""
    objective, summary = f" Find the {draw.word()}.\n", " Not done? Found it.\n" * 100
    bill = Usage(*draw.usage().values())

    def program(student: Student, stage: Stage) -> object:
        def loop(frame: Frame, output_config: object) -> str:
            _inherits(frame, "A round", LIMITS)
            require("no-format", "A round's format", format_of(Progress), output_config)
            require("wrong-prompt", "A round's list of prompts", [objective], _prompts(frame))
            frame.usage += bill
            return json.dumps({"done": True, "summary": summary})

        with session(stage.client, loop, **LIMITS) as caller:
            outcome = student.ralph(objective, [])
        what = "A round is a subagent call, so its caller pays. The usage of `ralph`'s caller"
        require("wrong-usage", what, bill, caller.usage)
        return outcome

    return without_the_model(program, Outcome("done", 1, [summary]))


def a_late_round_raises(draw: Draw) -> Scenario:
    """A Failure makes the status "failed", even in the last round. A bug rises."""
    said = f"No {draw.word()} yet."
    cases: list[tuple[int, BaseException, object]] = [
        (20, CallFailed("query"), Outcome("failed", 20, [said] * 19)),
        (20, Cancel(), Stage.raised(Cancel)),
        (2, CallFailed("depth"), Outcome("failed", 2, [said])),
        (1, CallFailed("cycle"), Outcome("failed", 1, [])),
        (2, KeyError("shelf"), Stage.raised(KeyError)),
    ]

    def program(student: Student, stage: Stage) -> None:
        def ending(last: int, error: BaseException) -> object:
            rounds = count(1)

            def loop(frame: Frame, output_config: object) -> str:
                if next(rounds) == last:
                    raise error
                return json.dumps({"done": False, "summary": said})

            with session(stage.client, loop):
                return stage.attempt(lambda: student.ralph("Find it.", []), type(error))

        for last, error, want in cases:
            what = f"The loop raised {type(error).__name__} in round {last}. The ending of `ralph`"
            require("wrong-ending", what, want, ending(last, error))

    return without_the_model(program)


def _prompts(frame: Frame) -> list[str]:
    return [words_in(normal_message(each)["content"]) for each in frame.history]


def _inherits(frame: Frame, who: str, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        what = f"{who} must inherit `{name}`. Its `{name}`"
        require("wrong-setting", what, value, getattr(frame.settings, name))


DRAFT = " Found in the café.\n" * 300
YES, NO = (json.dumps({"good_enough": each, "fix": "Be kind. "}) for each in (True, False))
NO_FIX = json.dumps({"good_enough": False, "fix": ""})
# What the loop gives in turn (a draft, a verdict, a draft and so on), and the result of it all.
WAYS_TO_GO: dict[str, tuple[list[str | Failure | Cancelled | KeyError], object]] = {
    "the first draft is approved": ([DRAFT, YES], Success(Refined(DRAFT, True))),
    "the draft and the fix repeat": ([*[DRAFT, NO] * 4, DRAFT, YES], Success(Refined(DRAFT, True))),
    "a fix and a draft are empty": (
        [DRAFT, NO_FIX, "", NO, "Hi.", YES],
        Success(Refined("Hi.", True)),
    ),
    "no draft is approved": ([*[DRAFT, NO] * 5, "Hi."], Success(Refined("Hi.", False))),
    "the first draft fails": ([Failure("query")], Failure("query")),
    "the last revision fails": ([*[DRAFT, NO] * 5, Failure("query")], Failure("query")),
    "the second review fails": ([DRAFT, NO, "Hi.", Failure("invalid")], Failure("invalid")),
    "a review is cancelled": ([DRAFT, Cancelled()], Cancelled()),
    "the last review fails": ([*[DRAFT, NO] * 4, DRAFT, Failure("query")], Failure("query")),
    "the last review is cancelled": ([*[DRAFT, NO] * 4, DRAFT, Cancelled()], Cancelled()),
    "a review has a bug, which must rise": ([DRAFT, KeyError("fix")], Stage.raised(KeyError)),
}


def reviews_go(draw: Draw, how: str = "the first draft is approved") -> Scenario:
    """Only `good_enough` or the fifth revision ends the work, unless a query or a review fails."""
    brief = f" Write a notice about the {draw.word()}.\n" + "Mention the café.\n" * 300
    turns, result = WAYS_TO_GO[how]
    times, verdict_format = 2 if len(turns) < 7 else 1, format_of(Verdict)
    settings = {**LIMITS, "system": "You write for an office."}

    def program(student: Student, stage: Stage) -> object:
        taken, writer = 0, [brief]

        def loop(frame: Frame, output_config: object) -> str:
            nonlocal taken
            if taken == len(turns):
                message = f"`refine` goes on after query {taken}, its last. In this case, {how}."
                fail("too-many-queries", message)
            reviews = taken % 2
            if taken and not reviews:
                writer.append(revise_prompt(json.loads(str(turns[taken - 1]))["fix"]))
            who = f"Query {taken + 1}, {'a review' if reviews else 'a draft'},"
            wanted = [review_prompt(brief, str(turns[taken - 1]))] if reviews else writer
            require("wrong-prompt", f"{who} has a list of prompts that", wanted, _prompts(frame))
            _inherits(frame, who, settings)
            typed = verdict_format if reviews else None
            require("no-format", f"{who} has a format that", typed, output_config)
            turn, taken = turns[taken], taken + 1
            frame.usage += Usage(output=1)
            if isinstance(turn, KeyError):
                raise turn
            return turn if isinstance(turn, str) else unwrap(turn)

        results = []
        for _ in range(times):  # A second call must owe nothing to the first.
            taken, writer[1:] = 0, []
            with session(stage.client, loop, **settings) as caller:
                got = stage.attempt(lambda: student.refine(brief), CallFailed, Cancel, KeyError)
            results.append(got)
            if taken < len(turns):
                message = f"`refine` stops after {taken} of {len(turns)} queries, when "
                message += f"{'a review' if taken % 2 else 'a draft'} is due."
                fail("too-few-queries", f"{message} In this case, {how}.")
            require("wrong-result", f"In this case, {how}. The result", result, got)
            what = "The writer and each review are subagent calls, so `refine`'s caller pays. Each "
            what += "query used 1 token. The caller's usage"
            require("wrong-usage", what, Usage(output=taken), caller.usage)
        return results

    return without_the_model(program, [result] * times)


WORKER = '''\
from typing import Any

from pydantic import BaseModel

from looplab.given.results import CallFailed, Cancel
from looplab.given.rounds import Progress
from looplab.given.subagents import Refined

FileName = str


class Find(BaseModel):
    place: str | None = None


@subagent()
def file_name() -> "FileName":
    return "{name}"


@subagent()
def work(kind: str, times: int = 1, place: str | None = "attic") -> Any:
    """Speak for {name}.

    Be brief.
    """
    if kind in ("fail", "cancel"):
        raise CallFailed("invalid") if kind == "fail" else Cancel
    values = dict(name=file_name().value, none=None, yes=True, words='"é"\\n' * times, empty=[])
    values["records"] = [Refined("Hi.", True), Progress(done=True, summary="")]
    values.update(place=place, nothing=[Find(), dict(place=None), None])
    return values.get(kind, [tool.name for tool in tools])
'''


def a_folder_of_workers(draw: Draw) -> Scenario:
    """Each `.py` file in the folder is a worker, whose tool runs its own `work` and gives JSON."""
    stems = ["happy", "__init__", "Test-2.old", f"find-a-{draw.word()}"]
    names = [stem.replace("-", "_") for stem in stems]

    def program(student: Student, stage: Stage) -> object:
        workers_in(stage, stage.folder, [])
        (stage.folder / "old").mkdir()
        for path in [*(f"{stem}.py" for stem in stems), "old/retired.py", "copy.py.bak", "t.pyi"]:
            (stage.folder / path).write_bytes(WORKER.format(name=path).encode())
        workers = workers_in(stage, stage.folder, names)
        for stem, name in zip(stems, names, strict=True):
            _check_worker(stage, workers[name], name, f"{stem}.py")
        (stage.folder / "happy.py").write_bytes(WORKER.format(name="its new text").encode())
        again = workers_in(stage, stage.folder, names)["happy"].call("name")
        what = "A file was edited, and the folder loaded again. The result of its worker"
        require("worker-call", what, Success("its new text"), again)
        return None

    return without_the_model(program)


def _check_worker(stage: Stage, worker: Any, name: str, file: str) -> None:
    def through_tool(**arguments: object) -> object:
        output = stage.attempt(lambda: worker.tool.call(arguments), Cancel, Exception)
        if isinstance(output, bytes):
            fail("worker-tool", "A worker's tool returned bytes. It must be a JSON string.")
        try:
            return json.loads(output) if isinstance(output, str) else output
        except ValueError:
            message = (
                f"The tool must answer with the call's value, as JSON. It gave {output!r:.60}."
            )
            fail("worker-tool", message)

    require("worker-call", f"The result of {file}'s `call`", Success(file), worker.call("name"))
    require("worker-call", "A worker's `tools`", Success(["look"]), worker.call("tools"))
    definition = worker.tool.to_dict()
    has = [
        definition["name"],
        " ".join(definition.get("description", "").split()),
        [*definition["input_schema"].get("properties", [])],
    ]
    if not {"args", "kwargs"}.isdisjoint(has[2]):
        fail(
            "worker-tool",
            f"The tool's parameters are {has[2]}, and must be the parameters of `work`. Both "
            "wrappers need `wraps`: the tool's, and the one in `subagent`.",
        )
    parameters = ["kind", "times", "place"]
    what = "A tool needs its worker's name, and the docstring and parameters of `work`. The list"
    require("worker-tool", what, [name, f"Speak for {file}. Be brief.", parameters], has)
    schema = definition["input_schema"]
    has = [schema["properties"]["times"].get("type"), schema.get("required")]
    what = "In `work`, only `kind` has no default. The tool's [type of `times`, required names]"
    require("worker-tool", what, ["integer", ["kind"]], has)
    if (spoke := through_tool(kind="name")) != file and str(spoke).endswith(".py"):
        fail(
            "late-binding",
            f"The tool of {file} ran the `work` of {spoke}. A function made in a loop reads the "
            "loop's variable when it is called, and by then that holds the last value. Make each "
            "tool's function in a call of a helper.",
        )
    cases: list[tuple[str, object]] = [("name", file), ("none", None), ("yes", True), ("empty", [])]
    records = [{"text": "Hi.", "approved": True}, {"done": True, "summary": ""}]
    for kind, want in [*cases, ("words", '"é"\n' * 3000), ("records", records)]:
        what = f"The tool must answer with the call's value, as JSON. For {want!r:.20}, its answer"
        require("worker-tool", what, want, through_tool(kind=kind, times=3000))
    what = "The tool must pass on every argument, even `times=0`. Its answer"
    require("worker-tool", what, "", through_tool(kind="words", times=0))
    what = "The tool must pass on every argument, even `place=None`. The `place` that `work` got"
    require("worker-tool", what, None, through_tool(kind="place", place=None))
    what = "The tool must answer with the whole value, and keep each None in it. Its answer"
    require("worker-tool", what, [*[{"place": None}] * 2, None], through_tool(kind="nothing"))
    what = "A call failed, so its tool must raise. What the tool did"
    require("worker-tool", what, Stage.raised(Exception), through_tool(kind="fail"))
    what = "A call was cancelled, so its tool must let Cancel rise. What the tool did"
    require("worker-tool", what, Stage.raised(Cancel), through_tool(kind="cancel"))
