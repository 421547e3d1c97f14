"""The edges of `query`. Each docstring is the rule that its scenario tests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from looplab.given.frames import CURRENT, Frame, session
from looplab.given.results import CallFailed, Cancel, Failure, Success
from looplab.given.subagents import format_of
from looplab.proof import Draw, Fact, Finding, Run, Scenario, Sent, Stage
from looplab.scripted import HttpError, Reply, reply, say, text, thinking, tool_use

from .mistakes import bare_repair
from .plays import Count, Student, answer, ask_user, fail, in_session, require, without_the_model
from .scripts import counting, how_many, repair_of


class Shelves(BaseModel):
    """Which shelves, if any."""

    numbers: tuple[int, ...]


def _asks_for(schemas: Sequence[type[BaseModel] | None]) -> Fact:
    def fact(run: Run) -> Finding | None:
        for number, (schema, call) in enumerate(zip(schemas, run.calls, strict=False), 1):
            if call.request.get("output_config") != (schema and format_of(schema)):
                wanted = f"`format_of({schema.__name__})`" if schema else "None"
                message = f"This request has the wrong format. Its query's loop must get {wanted}."
                return Finding("no-format", message, number, run.line_of(call))
        return None

    return fact


def a_long_conversation(draw: Draw) -> Scenario:
    """Every query is sent as it is, with all that came before. Its answer comes back as it is."""
    list_of = f" Boxes with a {draw.word()}:\n" + "crème brûlée, 4 €\n" * 300
    prompts = [list_of, *["And the next?"] * 11]
    said = [list_of, *(f"Box {number // 2}." for number in range(11))]

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def go_through() -> list[str]:
            return [student.query(prompt) for prompt in prompts]

        return go_through()

    return Scenario(
        play=in_session(program),
        replies=[reply(text(each)) for each in said],
        sent=[Sent(prompts[: number + 1]) for number in range(len(prompts))],
        facts=[_asks_for([None] * len(prompts))],
        expect=Success(said),
    )


def one_query_after_another(draw: Draw) -> Scenario:
    """Each query has its own schema and its own repairs. The conversation keeps every turn."""
    first, second, plain, last = how_many(draw), "And now?", "Thank you.", "On which shelves?"
    fenced, half = say('```json\n{"count": 3}\n```'), answer(count=True)
    said = [first, repair_of(fenced), second, repair_of(half), plain, last]

    def program(student: Student, stage: Stage) -> object:
        asked = [(first, Count), (second, Count), (plain, None), (last, Shelves)]
        got = []
        for prompt, schema in asked:
            try:
                got.append(student.query(prompt, schema))
            except CallFailed:
                stage.stop(
                    "gave-up",
                    f"Query {len(got) + 1} gave up after call {len(stage.model.calls)}. Each query "
                    "has its own repairs, the answer to the last one counts, and the JSON text is "
                    "what is validated.",
                )
        return got

    return Scenario(
        play=in_session(program, repairs=1),
        replies=[fenced, answer(count=0), half, answer(count=4), say("{}"), answer(numbers=[1, 2])],
        sent=[Sent(said[: number + 1]) for number in range(len(said))],
        facts=[_asks_for([*[Count] * 4, None, Shelves])],
        expect=[Count(count=0), Count(count=4), "{}", Shelves(numbers=(1, 2))],
        diagnoses=[bare_repair, _took_the_fence],
    )


def _took_the_fence(run: Run, finding: Finding) -> Finding | None:
    if finding.call == 2 and "And now?" in str(run.calls[1].body["messages"][-1]):
        message = "`query` took JSON in a code fence. Validate the whole text, and mend nothing."
        return Finding("no-repair", message)
    return None


def many_repairs(draw: Draw) -> Scenario:
    """`repairs` may be any number, and the same mistake gets the same repair each time."""
    question, bad = how_many(draw), answer(count=None)
    said = [question, *[repair_of(bad)] * 6]

    def program(student: Student, stage: Stage) -> object:
        try:
            student.query(question, Count)
        except CallFailed:
            if (made := len(stage.model.calls)) < 7:
                message = f"`query` gave up after {made} attempts, and `settings.repairs` is 6."
                stage.stop("gave-up", message)
        return student.query("Never mind.")

    return Scenario(
        play=in_session(program, repairs=6),
        replies=[*[bad] * 7, say("Sorry.")],
        sent=[*(Sent(said[: number + 1]) for number in range(7)), Sent([*said, "Never mind."])],
        facts=[_asks_for([*[Count] * 7, None])],
        expect="Sorry.",
        diagnoses=[bare_repair],
    )


def nothing_to_repair(draw: Draw) -> Scenario:
    """With no schema, no repairs or no answer, the loop runs once. The prompt always stays."""
    question = how_many(draw)
    cases: list[tuple[str, type[Count] | None, int, str | Exception, object]] = [
        ("`repairs` is 0, and the answer is invalid", Count, 0, "Lots.", Failure("invalid")),
        ("`repairs` is 0, and the answer is valid", Count, 0, '{"count": 0}', Count(count=0)),
        ("There is no schema, and the answer is empty", None, 3, "", ""),
        ("There is no schema, and the loop raises", None, 3, CallFailed("query"), Failure("query")),
        ("The loop raises ValueError, a bug", Count, 3, ValueError(), Stage.raised(ValueError)),
        ('The loop raises CallFailed("depth")', Count, 3, CallFailed("depth"), Failure("depth")),
    ]

    def program(student: Student, stage: Stage) -> None:
        def ask(case: str, schema: object, repairs: int, given: str | Exception) -> object:
            answers = [given]

            def loop(frame: Frame, output_config: object) -> str:
                if not answers:
                    fail("extra-attempt", f"{case}. Your `query` runs the loop a second time.")
                if isinstance(last := answers.pop(), Exception):
                    raise last
                frame.history.append({"role": "assistant", "content": last})
                return last

            with session(stage.client, loop, repairs=repairs) as frame:
                try:
                    got = stage.attempt(lambda: student.query(question, schema), ValueError)
                except CallFailed as error:
                    got = error.failure
                if question not in str(frame.history[:1]):
                    fail("lost-prompt", f"{case}. `query` must leave its prompt in the history.")
            return got

        for case, schema, repairs, given, want in cases:
            got = ask(case, schema, repairs, given)
            require("wrong-answer", f"{case}. What came out of `query`", want, got)

    return without_the_model(program)


def the_loop_fails(draw: Draw, how: str = "error", repairs_first: int = 0) -> Scenario:
    """Only a ValidationError is repaired. What the loop raises rises out of `query` as it is."""
    endings: dict[str, Reply | HttpError] = {
        "error": HttpError(529),
        "refusal": say("No.", stop_reason="refusal"),
        "cancel": reply(tool_use("ask_user", {})),
    }
    raised = "Cancel" if how == "cancel" else 'CallFailed("query")'
    question = how_many(draw)

    def program(student: Student, stage: Stage) -> object:
        try:
            got: Any = stage.attempt(lambda: student.query(question, Count), Cancel)
        except CallFailed as error:
            got = error.failure
        what = f"The loop raised {raised}, which `query` must let rise. What came out of `query`"
        require("swallowed-failure", what, expected, got)
        if question not in str(CURRENT.get().history[:1]):
            message = f"The loop raised {raised}, and `query` took its prompt out of the history."
            fail("lost-prompt", f"{message} Leave it: tools may have run for it.")
        if len(CURRENT.get().history) <= repairs_first:
            message = f"A repair ended with {raised}, and `query` took the invalid answer out of"
            fail("lost-answer", f"{message} the history. Leave all that came before the error.")
        return got

    def swallowed(run: Run, finding: Finding) -> Finding | None:
        if finding.cause == "swallowed-failure" and run.calls:
            return replace(finding, line=run.line_of(run.calls[-1]))
        if finding.cause != "too-many-calls":
            return None
        message = f"The loop raised {raised}, and `query` called it again. Let that rise."
        return Finding("swallowed-failure", message)

    expected = Stage.raised(Cancel) if how == "cancel" else Failure("query")
    return Scenario(
        play=in_session(program, tools=[ask_user]),
        replies=[*[answer(count="many")] * repairs_first, endings[how]],
        expect=expected,
        diagnoses=[bare_repair, swallowed],
    )


def answers_that_the_api_spoils(draw: Draw) -> Scenario:
    """An answer that is blank, or that the API finds invalid, gets a repair like any other."""
    question, number = how_many(draw), draw.randint(2, 99)
    return Scenario(
        play=in_session(counting(question)),
        replies=[
            reply(thinking(), text("\n")),
            say('{"count": 1}', stop_reason="schema_enforcement_failed"),
            answer(count=number),
        ],
        expect=Success(number),
        beyond_contract="When a real reply is blank, or stops with 'schema_enforcement_failed', "
        'the loop returns no JSON. Your `query` does not repair that. See "On a real server" in '
        "the lesson.",
    )
