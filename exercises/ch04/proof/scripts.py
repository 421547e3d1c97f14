"""The scenarios of chapter 4's core. Each docstring is the rule that its scenario tests.

Your code runs on both paths here, so most scenarios also state what each request must hold.
"""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from looplab.given import MODEL, Usage
from looplab.given.frames import CURRENT
from looplab.given.results import CallFailed, Cancel, Cancelled, Failure, Success, unwrap
from looplab.given.rounds import SYSTEM, Outcome
from looplab.given.subagents import format_of, repair_message
from looplab.proof import Draw, Finding, Run, Scenario, Sent, Stage
from looplab.scripted import HttpError, Reply, reply, say, tool_use

from .plays import Count, Student, answer, ask_user, back_in, in_session, look, looks


def two_calls(draw: Draw) -> Scenario:
    """Queries in one call share a conversation. Each call has a new, private one."""
    one, other = draw.words(2)
    before, after = "I am planning a quiz. Ready?", "What have I asked you so far?"
    topics = [f"Find out all you can about the {word}." for word in (one, other)]
    said = [
        "Ready.",
        *(f"Here are ten pages on the {one}.", f"The {one}, in one line."),
        *(f"Here are ten pages on the {other}.", f"The {other}, in one line."),
        "Only whether I was ready.",
    ]

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def research(topic: str) -> str:
            student.query(topic)
            return str(student.query("In one line?"))

        student.query(before)
        caller, results = CURRENT.get(), [*map(research, topics)]
        back_in(caller, stage)
        return [*results, student.query(after)]

    inner = [Sent(asked) for topic in topics for asked in ([topic], [topic, "In one line?"])]
    return Scenario(
        play=in_session(program),
        replies=[say(each) for each in said],
        sent=[Sent([before]), *inner, Sent([before, after])],
        expect=[Success(said[2]), Success(said[4]), said[5]],
    )


def arguments_by_value(draw: Draw) -> Scenario:
    """The body gets deep copies of its arguments, and the function keeps its name and docstring."""
    word, added = draw.words(2)

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def meddle(first: dict[str, list[str]], second: list[list[str]]) -> str:
            """Add a word."""
            first["words"].append(student.query(word))
            second[0].append(added)
            return " ".join(first["words"] + second[0])

        first, second = {"words": [word]}, [[word]]
        result = meddle(first, second=second)
        if (first, second) != ({"words": [word]}, [[word]]):
            stage.stop("shared-argument", "The body changed its caller's value. Pass deep copies.")
        return {"result": result, "name and docstring": [meddle.__name__, meddle.__doc__]}

    return Scenario(
        play=in_session(program),
        replies=[say(added)],
        expect={
            "result": Success(f"{word} {added} {word} {added}"),
            "name and docstring": ["meddle", "Add a word."],
        },
    )


def counting(question: str, **named: Any) -> Any:
    """A program that calls one subagent fn, with these settings, which asks for a Count."""

    def program(student: Student, stage: Stage) -> object:
        @student.subagent(**named)
        def count() -> int:
            counted = student.query(question, Count)
            if not isinstance(counted, Count):
                stage.stop("wrong-type", "Given a schema, `query` must return an instance of it.")
            return counted.count

        return count()

    return program


def repair_of(bad: Reply) -> str:
    try:
        Count.model_validate_json(bad.blocks[-1]["text"], strict=True)
    except ValidationError as error:
        return repair_message(error)
    raise ValueError("This answer needs no repair.")


def asks_for_a_count(run: Run) -> Finding | None:
    for number, call in enumerate(run.calls, 1):
        if call.request.get("output_config") != format_of(Count):
            message = "This request does not ask for the type. Give the loop `format_of(schema)`."
            return Finding("no-format", message, number, run.line_of(call))
    return None


def repaired_after_a_tool(draw: Draw) -> Scenario:
    """An invalid answer gets a follow-up turn. The first request is never sent again."""
    question, number = draw.sentence("?"), draw.randint(2, 99)
    bad = answer(count=str(number))
    again = "Starting over would run the tools again. Add `repair_message(error)` and go on."
    return Scenario(
        play=in_session(counting(question), tools=[look]),
        replies=[looks(draw.word()), bad, answer(count=number)],
        sent=[Sent([question]), Sent([question]), Sent([question, repair_of(bad)])],
        facts=[asks_for_a_count],
        expect=Success(number),
        advice={
            **dict.fromkeys(["lost-history", "repeated-message"], again),
            "too-few-calls": "The count came as a string, which strict validation turns down.",
        },
    )


def never_valid(draw: Draw) -> Scenario:
    """Three repairs make four attempts. Then `query` raises CallFailed("invalid")."""
    question = draw.sentence("?")

    def program(student: Student, stage: Stage) -> object:
        try:
            return student.query(question, Count)
        except CallFailed as error:
            if "That answer is not valid" in str(CURRENT.get().history[-1]):
                stage.stop("unsent-repair", "Your code leaves a repair in the history, unsent.")
            return error.failure

    bad = [say("Quite a few."), answer(total=3), answer(count=1.5), *[answer(count=None)] * 3]
    repairs = [repair_of(each) for each in bad]
    return Scenario(
        play=in_session(program),
        replies=bad,
        calls=4,
        sent=[Sent([question, *repairs[:number]]) for number in range(4)],
        expect=Failure("invalid"),
        advice=dict.fromkeys(["too-few-calls", "too-many-calls"], "The number of repairs is off."),
    )


def a_wrong_return_value(draw: Draw) -> Scenario:
    """A value that does not strictly fit the return annotation is Failure("invalid")."""

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def count() -> "list[int]":
            return [student.query("How many?")]

        return count()

    return Scenario(
        play=in_session(program),
        replies=[say(str(draw.randint(2, 99)))],
        expect=Failure("invalid"),
        advice={
            "wrong-result": "The annotation is `list[int]`, and the body returned a string in it."
        },
    )


def settings_are_inherited(draw: Draw) -> Scenario:
    """A named setting replaces the caller's, even an empty one. The rest come from the caller."""
    outer, middle, model = draw.sentence(), draw.sentence(), f"model-{draw.word()}"

    def program(student: Student, stage: Stage) -> object:
        def ask() -> str:
            return str(student.query("Who are you?"))

        heir, bare = student.subagent()(ask), student.subagent(system="", tools=[])(ask)

        @student.subagent(system=middle, model=model)
        def parent() -> str:
            heir()
            return ask()

        return [parent(), bare(), heir()]

    return Scenario(
        play=in_session(program, system=outer, tools=[look]),
        replies=[say("Me.")] * 4,
        sent=[
            *[Sent(system=middle, model=model, tools=["look"])] * 2,
            Sent(system="", model=MODEL, tools=[]),
            Sent(system=outer, model=MODEL, tools=["look"]),
        ],
        expect=[Success("Me.")] * 3,
        advice={"wrong-setting": "Only None means 'inherit', and it is from whoever calls it now."},
    )


def limits_are_inherited(draw: Draw) -> Scenario:
    """`max_calls` and `repairs` are settings like the rest, and `repairs=0` means none."""
    question, bad, tool = draw.sentence("?"), answer(count="many"), looks(draw.word())
    named: list[dict[str, int]] = [{}, {"repairs": 0}, {}, {"max_calls": 1}]

    def program(student: Student, stage: Stage) -> object:
        return [counting(question, **each)(student, stage) for each in named]

    first, repair = Sent([question]), Sent([question, repair_of(bad)])
    advice = "The session has repairs=1 and max_calls=2. One fn sets repairs=0, one max_calls=1."
    return Scenario(
        play=in_session(program, tools=[look], repairs=1, max_calls=2),
        replies=[bad, bad, bad, tool, tool, tool],
        sent=[first, repair, first, first, first, first],
        expect=[Failure("invalid")] * 2 + [Failure("query")] * 2,
        advice=dict.fromkeys(
            ["carried-over", "lost-history", "too-many-calls", "wrong-result"], advice
        ),
    )


def nested(draw: Draw, depth: int = 32) -> Scenario:
    """Calls nest MAX_DEPTH = 32 deep. One more is Failure("depth"), and does not run."""
    word = draw.word()

    def program(student: Student, stage: Stage) -> object:
        def link(inner: Any) -> Any:
            @student.subagent()
            def level() -> str:
                return str(unwrap(inner()) if inner else student.query("Anyone there?"))

            return level

        fn = None
        for _ in range(depth):
            fn = link(fn)
        assert fn
        return fn()

    return Scenario(
        play=in_session(program),
        replies=[say(word)],
        calls=int(depth <= 32),
        expect=Success(word) if depth <= 32 else Failure("depth"),
        advice={
            "no-call": "32 different functions of one name are neither too deep nor a cycle.",
            "too-many-calls": "Your code let a call run 33 deep.",
        },
    )


def one_after_another(draw: Draw) -> Scenario:
    """Calls that follow one another do not nest, and are no cycle."""

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def double(number: int) -> int:
            return 2 * number

        return [double(number) for number in range(40)]

    return Scenario(in_session(program), [], expect=[Success(2 * n) for n in range(40)])


def a_cycle(draw: Draw, through: int = 0) -> Scenario:
    """A function that reaches itself is Failure("cycle"), before that call makes any request."""
    prompts = [draw.sentence("?") for _ in range(through + 1)]

    def program(student: Student, stage: Stage) -> object:
        def link(number: int) -> Any:
            @student.subagent()
            def delegate() -> str:
                student.query(prompts[number])
                return str(unwrap(ring[(number + 1) % len(ring)]()))

            return delegate

        ring = [link(number) for number in range(len(prompts))]
        return ring[0]()

    return Scenario(
        play=in_session(program),
        replies=[say("Ask someone else.")] * (len(prompts) + 2),
        calls=len(prompts),
        expect=Failure("cycle"),
        advice={"too-many-calls": "A function was called again while it was still running."},
    )


def three_endings(draw: Draw) -> Scenario:
    """CallFailed is a Failure and Cancel is Cancelled. Any other exception is a bug, and rises."""
    word = draw.word()

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def work(count: Any = 1) -> str:
            return f"{student.query('Go on.')} {Count(count=count).count}"

        return [
            work(),
            work(),
            stage.attempt(lambda: work("many"), ValidationError),
            work(),
        ]

    return Scenario(
        play=in_session(program, tools=[ask_user]),
        replies=[HttpError(529), reply(tool_use("ask_user", {})), say(word), say(word)],
        sent=[Sent(["Go on."])] * 4,
        expect=[
            Failure("query"),
            Cancelled(),
            Stage.raised(ValidationError),
            Success(f"{word} 1"),
        ],
        advice={
            "wrong-result": "The calls meet, in turn: an API error, Cancel, a bug in the body "
            "(which happens to raise ValidationError), and no trouble."
        },
    )


def generated(draw: Draw, size: int) -> Scenario:
    """In any tree of calls, each call's usage adds up into its caller, even if it fails."""
    parents = [draw.randrange(-1, number) for number in range(size)]  # -1 is the session.
    prompts, bills = [draw.sentence("?") for _ in parents], [draw.usage() for _ in parents]
    endings = [*(draw.choice(["end_turn", "refusal"]) for _ in parents[1:]), "refusal"]

    def below(parent: int) -> list[int]:
        return [number for number, each in enumerate(parents) if each == parent]

    def order(parent: int) -> list[int]:
        return [each for child in below(parent) for each in [*order(child), child]]

    def program(student: Student, stage: Stage) -> object:
        results: dict[int, object] = {}

        def call(number: int) -> None:
            @student.subagent()
            def node() -> str:
                for child in below(number):
                    call(child)
                return str(student.query(prompts[number]))

            results[number] = node()

        for top in below(-1):
            call(top)
        return {"results": results, "usage": CURRENT.get().usage}

    return Scenario(
        play=in_session(program),
        replies=[replace(say(f"{n}", stop_reason=endings[n]), usage=bills[n]) for n in order(-1)],
        sent=[Sent([prompts[number]]) for number in order(-1)],
        expect={
            "results": {
                n: Success(f"{n}") if endings[n] == "end_turn" else Failure("query")
                for n in range(size)
            },
            "usage": sum((Usage(*bill.values()) for bill in bills), Usage()),
        },
    )


def ralph_on(objective: str) -> Any:
    def program(student: Student, stage: Stage) -> object:
        tools = stage.watch([look, ask_user])
        return stage.attempt(lambda: student.ralph(objective, tools), Cancel)

    return in_session(program, system="You are the caller.", model="the-callers-model")


def ralph_in_one_file(draw: Draw) -> Scenario:
    """Each round is a subagent call that sets `system` and `tools`, and inherits the rest."""
    objective, first, second = (draw.sentence() for _ in range(3))
    return Scenario(
        play=ralph_on(objective),
        replies=[
            *(looks(draw.word()), answer(done=False, summary=f"Not done. {first}")),
            *(looks(draw.word()), answer(done=True, summary=second)),
        ],
        sent=[Sent([objective], SYSTEM, ["look", "ask_user"], "the-callers-model")] * 4,
        expect=Outcome("done", 2, [f"Not done. {first}", second]),
    )


def twenty_rounds(draw: Draw, done: bool = False) -> Scenario:
    """After MAX_ROUNDS = 20 rounds the status is "ceiling", unless the last of them was done."""
    said = [draw.word() for _ in range(22)]
    return Scenario(
        play=ralph_on(draw.sentence()),
        replies=[answer(done=done and n == 20, summary=each) for n, each in enumerate(said, 1)],
        calls=20,
        expect=Outcome("done" if done else "ceiling", 20, said[:20]),
        advice=dict.fromkeys(["too-few-calls", "too-many-calls"], "The ceiling is off."),
    )


def a_round_goes_wrong(draw: Draw, cancelled: bool = False) -> Scenario:
    """A round's Failure makes the status "failed". A cancelled round raises Cancel."""
    summary = draw.sentence()
    ending = reply(tool_use("ask_user", {})) if cancelled else say("No.", stop_reason="refusal")
    return Scenario(
        play=ralph_on(draw.sentence()),
        replies=[answer(done=False, summary=summary), ending],
        expect=Stage.raised(Cancel) if cancelled else Outcome("failed", 2, [summary]),
    )
