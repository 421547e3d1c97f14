"""The scenarios of chapter 4's core. Each docstring is the rule that its scenario tests.

Your code runs on both paths here, so most scenarios also state what each request must hold.
"""

import json
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from looplab.given import MODEL, Usage
from looplab.given.frames import CURRENT, Frame, session
from looplab.given.results import CallFailed, Cancel, Cancelled, Failure, Success, unwrap
from looplab.given.rounds import SYSTEM, Outcome
from looplab.given.subagents import format_of, repair_message
from looplab.proof import Draw, Finding, Run, Scenario, Sent, Stage
from looplab.scripted import HttpError, Reply, normal_message, reply, say, tool_use, words_in

from .mistakes import (
    IN_A_FN,
    IN_QUOTES,
    about,
    after_a_bad_answer,
    bare_repair,
    lenient_after_a_repair,
    reused_prompt,
    wrong_repair,
)
from .plays import (
    Count,
    Student,
    answer,
    ask_user,
    back_in,
    decorated,
    fail,
    in_session,
    look,
    looks,
    require,
    without_the_model,
)
from .sources import leaves_annotations_in_quotes, sets_a_signature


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
        def research(topic: str) -> str:
            student.query(topic)
            return str(student.query("In one line?"))

        stage.remark("the caller", "Asks a question of its own.", call=1)
        student.query(before)
        caller, fn, results = CURRENT.get(), decorated(student, stage, research), []
        for topic in topics:
            begins = f"research({topic!r}) begins, with an empty history."
            stage.remark("subagent", begins, call=len(stage.model.calls) + 1)
            results.append(fn(topic))
            back_in(caller, stage)
        stage.remark("the caller", "Has only the return values.", call=len(stage.model.calls) + 1)
        return [*results, student.query(after)]

    inner = [Sent(asked) for topic in topics for asked in ([topic], [topic, "In one line?"])]
    return Scenario(
        play=in_session(program),
        replies=[say(each) for each in said],
        sent=[Sent([before]), *inner, Sent([before, after])],
        expect=[Success(said[2]), Success(said[4]), said[5]],
    )


def arguments_by_value(draw: Draw) -> Scenario:
    """The body gets deep copies of its arguments. A fn keeps its name, docstring and signature."""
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
        wrapped = getattr(meddle, "__qualname__", "").endswith("meddle")
        if meddle.__name__ == "meddle" and not wrapped and not sets_a_signature(stage):
            message = "A decorated function keeps its name, but loses its signature. Use `wraps`."
            stage.stop("no-signature", message)
        return {"result": result, "name and docstring": [meddle.__name__, meddle.__doc__]}

    return Scenario(
        play=in_session(program),
        replies=[say(added)],
        expect={
            "result": Success(f"{word} {added} {word} {added}"),
            "name and docstring": ["meddle", "Add a word."],
        },
    )


def how_many(draw: Draw) -> str:
    return f"How many of the shop's boxes have a {draw.word()} on the lid?"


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
            message = (
                "This request does not ask for the type. Give the loop `format_of(schema)` on "
                "every attempt, repairs too."
            )
            return Finding("no-format", message, number, run.line_of(call))
    return None


def keeps_each_answer(run: Run) -> Finding | None:
    for number, call in enumerate(run.calls[1:], 2):
        said = call.request["messages"][-2:]
        if "That answer is not valid" in str(said[-1]) and said[0]["role"] != "assistant":
            message = (
                "Your code sends a repair, but took the invalid answer out of the history. Leave "
                "it there: the model must see what it is to repair."
            )
            return Finding("lost-answer", message, number, run.line_of(call))
    return None


def repaired_after_a_tool(draw: Draw) -> Scenario:
    """An invalid answer is followed by `repair_message(error)`, in the same conversation."""
    question, number = how_many(draw), draw.randint(2, 99)
    bad = answer(count=str(number))
    return Scenario(
        play=in_session(counting(question), tools=[look]),
        replies=[looks(draw.word()), bad, answer(count=number)],
        sent=[Sent([question]), Sent([question]), Sent([question, repair_of(bad)])],
        facts=[asks_for_a_count, keeps_each_answer],
        expect=Success(number),
        diagnoses=[bare_repair, reused_prompt, after_a_bad_answer("a string for its count")],
    )


def never_valid(draw: Draw) -> Scenario:
    """Three repairs make four attempts, all strict. Then `query` raises CallFailed("invalid")."""
    question = how_many(draw)

    def program(student: Student, stage: Stage) -> object:
        try:
            return student.query(question, Count)
        except CallFailed as error:
            history = CURRENT.get().history
            if len(history) < 2 * len(stage.model.calls):
                stage.stop(
                    "lost-answer",
                    "When `query` gives up, it takes messages out of the history. Leave every "
                    "prompt that was sent, and every invalid answer, even the last.",
                )
            if "That answer is not valid" in str(history[-1]):
                stage.stop("unsent-repair", "Your code leaves a repair in the history, unsent.")
            return error.failure

    bad = [say("Quite a few."), answer(total=3), answer(count="3"), *[answer(count=3.0)] * 3]
    repairs = [repair_of(each) for each in bad]
    return Scenario(
        play=in_session(program),
        replies=bad,
        calls=4,
        sent=[Sent([question, *repairs[:number]]) for number in range(4)],
        facts=[asks_for_a_count],
        expect=Failure("invalid"),
        diagnoses=[bare_repair, wrong_repair, lenient_after_a_repair],
        advice=dict.fromkeys(["too-few-calls", "too-many-calls"], "The number of repairs is off."),
    )


def a_wrong_return_value(draw: Draw) -> Scenario:
    """A value that does not strictly fit the return annotation is Failure("invalid")."""

    def program(student: Student, stage: Stage) -> object:
        if leaves_annotations_in_quotes(stage):
            fail("raw-annotation", IN_QUOTES)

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
    outer, middle = (f"You are an expert on the {word}." for word in draw.words(2))
    model = f"model-{draw.randint(2, 99)}"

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
    )


def limits_are_inherited(draw: Draw) -> Scenario:
    """`max_calls` and `repairs` are settings like the rest, and `repairs=0` means none."""
    question, bad, tool = how_many(draw), answer(count="many"), looks(draw.word())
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

    def turned_away(run: Run, finding: Finding) -> Finding | None:
        why = {
            "cycle": "Different functions of one name are no cycle. Go by identity.",
            "depth": f"These calls nest {depth} deep, which is not too deep.",
        }
        kind = run.result.get("kind") if isinstance(run.result, dict) else None
        if kind not in why or (kind == "depth" and depth > 32):
            return None
        if depth > 32:
            return Finding("wrong-refusal", 'The call 33 deep must give Failure("depth").')
        return Finding("wrong-refusal", f"Your code gave Failure({kind!r}). {why[kind]}")

    return Scenario(
        play=in_session(program),
        replies=[say(word)],
        calls=int(depth <= 32),
        expect=Success(word) if depth <= 32 else Failure("depth"),
        advice={
            "too-many-calls": "Your code let a call run 33 deep.",
        }
        if depth > 32
        else {},
        diagnoses=[turned_away],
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
    prompts = [f"Who has the {word}?" for word in draw.words(through + 1)]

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
    """In any tree of calls, each has its own conversation, settings and ending, and is paid for."""
    # -1 is the session. The first calls nest, so that usage has more than one level to climb.
    parents = [number - 1 if number < 3 else draw.randrange(-1, number) for number in range(size)]
    prompts = [f"Where is the {word}?" for word in draw.choices(draw.words(2), k=size)]
    bills = [draw.usage() for _ in parents]
    systems = [draw.choice([None, "", f"You are helper {number}."]) for number in range(size)]
    ends: dict[str, object] = {
        "returns": Success("On the shelf."),
        "refusal": Failure("query"),
        "misfit": Failure("invalid"),
        "cancel": Cancelled(),
        "bug": Stage.raised(KeyError),
    }
    endings = (draw.sample(list(ends), len(ends)) * size)[:size]

    def below(parent: int) -> list[int]:
        return [number for number, each in enumerate(parents) if each == parent]

    def order(parent: int) -> list[int]:
        return [each for child in below(parent) for each in [*order(child), child]]

    def system_of(number: int) -> str:
        named = systems[number] if number >= 0 else "You keep the shop."
        return system_of(parents[number]) if named is None else named

    def program(student: Student, stage: Stage) -> object:
        results: dict[int, object] = {}

        def call(number: int) -> None:
            @student.subagent(system=systems[number])
            def node() -> str:
                for child in below(number):
                    call(child)
                said: Any = student.query(prompts[number])
                if endings[number] in ("cancel", "bug"):
                    raise Cancel if endings[number] == "cancel" else KeyError("shelf")
                return 7 if endings[number] == "misfit" else said  # type: ignore[return-value]

            results[number] = stage.attempt(node, KeyError)

        for top in below(-1):
            call(top)
        return {"results": results, "usage": CURRENT.get().usage}

    found = say("On the shelf.")
    stops = ["refusal" if each == "refusal" else "end_turn" for each in endings]
    return Scenario(
        play=in_session(program, system=system_of(-1)),
        replies=[replace(found, stop_reason=stops[n], usage=bills[n]) for n in order(-1)],
        sent=[Sent([prompts[number]], system_of(number)) for number in order(-1)],
        expect={
            "results": {number: ends[endings[number]] for number in range(size)},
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
    one, other = draw.words(2)
    objective = f"Find the {one} and the {other}."
    first, second = f"One is done: I found the {one}.", f"Not easy, but I found the {other}."
    return Scenario(
        play=ralph_on(objective),
        replies=[
            *(looks("attic"), answer(done=False, summary=first)),
            *(looks("cellar"), answer(done=True, summary=second)),
        ],
        sent=[Sent([objective], SYSTEM, ["look", "ask_user"], "the-callers-model")] * 4,
        expect=Outcome("done", 2, [first, second]),
        diagnoses=IN_A_FN,
    )


def twenty_rounds(draw: Draw, done: bool = False) -> Scenario:
    """After MAX_ROUNDS = 20 rounds the status is "ceiling", unless the last of them was done.

    Every round gets only the objective. Every summary is kept, even an empty or a repeated one.
    """
    objective = f" Find the {draw.word()}.\n" + "Try the café too.\n" * 300
    said = [f"Searched room {number}." for number in range(1, 15)]
    said += ["", " Searched the café.\n" * 300, *["Still looking."] * 4]

    def program(student: Student, stage: Stage) -> object:
        begun = 0

        def loop(frame: Frame, output_config: object) -> str:
            """Stands in for the model, since only the counting is in question."""
            nonlocal begun
            if (begun := begun + 1) > 20:
                fail("too-many-rounds", "Your `ralph` begins round 21. The ceiling is off.")
            sent = [words_in(normal_message(each)["content"]) for each in frame.history]
            require("wrong-prompt", f"Round {begun}'s history", [objective], sent)
            return json.dumps({"done": done and begun == 20, "summary": said[begun - 1]})

        with session(stage.client, loop):
            outcome = stage.returned(student.ralph(objective, []), Outcome)
        if begun < 20:
            early = "The ceiling is off." if outcome.status == "ceiling" else "It must go on."
            stage.stop(
                "wrong-ending",
                f"Your `ralph` ends as {outcome.status!r} after round {begun}, which reported "
                f"done=False and {said[begun - 1][:40]!r}. {early}",
            )
        what = f"Round 20 reported done={done}. The status"
        require("wrong-ending", what, "done" if done else "ceiling", outcome.status)
        return outcome

    return without_the_model(program, Outcome("done" if done else "ceiling", 20, said))


def a_round_goes_wrong(draw: Draw, cancelled: bool = False) -> Scenario:
    """A round's Failure makes the status "failed". A cancelled round raises Cancel."""
    summary = "Searched the attic."
    ending = reply(tool_use("ask_user", {})) if cancelled else say("No.", stop_reason="refusal")
    what = "was cancelled by the user" if cancelled else "ended as a Failure"
    return Scenario(
        play=ralph_on(f"Find the {draw.word()}."),
        replies=[answer(done=False, summary=summary), ending],
        expect=Stage.raised(Cancel) if cancelled else Outcome("failed", 2, [summary]),
        diagnoses=[*IN_A_FN, about("wrong-result too-many-calls crash", f"Round 2 {what}.")],
    )
