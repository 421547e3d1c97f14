"""The edges of `subagent`. Each docstring is the rule that its scenario tests.

The model has no part in these. Each body looks at the current frame, and ends in a chosen way.
"""

from asyncio import CancelledError
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pickle import PicklingError
from typing import Any, Literal

from anthropic import APIConnectionError
from httpx2 import Request
from pydantic import BaseModel

from looplab.given import MODEL, Usage
from looplab.given.frames import CURRENT, Frame, Settings, session
from looplab.given.results import CallFailed, Cancel, Cancelled, Failure, Success, unwrap
from looplab.proof import Draw, Scenario, Stage, one_line

from .plays import (
    Count,
    CtrlC,
    Student,
    ask_user,
    back_in,
    decorated,
    fail,
    judged,
    look,
    require,
    without_the_model,
)

BUGS = (
    *(ValueError, KeyError, TypeError, AttributeError, NameError, TimeoutError),
    *(RuntimeError, AssertionError, RecursionError, SystemExit, CancelledError, CtrlC),
)
# A wrapper's helpers may well have parameters of these names.
KEYWORDS = (
    *("system", "tools", "function", "fn", "func", "frame", "args", "token"),
    *("model", "repairs", "max_calls", "settings", "caller", "kwargs", "name", "chain"),
    *("topic", "notes", "notice", "draft"),
)
RULES = [lambda word: word.upper()]


@dataclass
class Basket:
    items: list[str]


class Order(BaseModel):
    items: list[str]


class Collector(Basket):
    def __call__(self, item: str) -> None:
        self.items.append(item)


class Trolley(Basket):
    __hash__ = object.__hash__  # As in any class that is written without `@dataclass`.


def _raising(error: BaseException) -> Callable[[], str]:
    def body() -> str:
        raise error

    return body


def defined_before_the_session(draw: Draw) -> Scenario:
    """A fn can be defined before any session. Each call takes after the frame that is current."""

    def play(stage: Stage) -> object:
        clients: list[object] = []

        def look_round() -> str:
            clients.append(CURRENT.get().client)
            return str(stage.student.query("Who is there?"))

        student = stage.student
        fn = stage.attempt(lambda: decorated(student, stage, look_round), LookupError)
        if fn == stage.raised(LookupError):
            message = "Your code reads CURRENT when a function is decorated. Read it on each call."
            fail("too-early", message)
        first_client = stage.client.copy()
        for name, client in zip(draw.words(2), (first_client, stage.client), strict=True):
            with session(client, lambda frame, output_config, name=name: name):  # type: ignore[misc]
                what = "In a new session, whose loop has a new answer, the result of the call"
                require("stale-frame", what, Success(name), fn())  # type: ignore[operator]
        if clients[-1] is first_client:
            fail(
                "stale-frame",
                "A call in a new session runs with the client of an earlier session. Keep no "
                "client between calls: take it from the caller's frame each time.",
            )
        return None

    return Scenario(judged(play), [], expect=None)


def any_argument_is_copied(draw: Draw) -> Scenario:
    """Every argument is copied deeply, whatever its type, its place and its name."""
    word = draw.word()

    def program(student: Student, stage: Stage) -> None:
        kinds: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {
            "a list in a tuple": (lambda: (word, [word]), lambda it: it[1].clear()),
            "a set": (lambda: {word}, lambda it: it.clear()),
            "a dataclass": (lambda: Basket([word]), lambda it: it.items.clear()),
            "a list in a pydantic model": (lambda: Order(items=[word]), lambda it: it.items.pop()),
            "an object that can be called": (lambda: Collector([]), lambda it: it(word)),
            "an object that can be hashed": (lambda: Trolley([word]), lambda it: it.items.pop()),
            "None": (lambda: None, lambda it: None),
            "a list four deep": (lambda: [[[[word]]]], lambda it: it[0][0][0].clear()),
            "an empty list": (list, lambda it: it.append(word)),
            "a long list": (lambda: [word] * 1100, lambda it: it.clear()),
        }

        @student.subagent()
        def apply(rules: Any) -> Any:
            return rules[0](word)

        if stage.attempt(lambda: apply([*RULES]), PicklingError) == stage.raised(PicklingError):
            fail(
                "lost-argument",
                "Your code copies arguments with `pickle`, which raises for a list that holds a "
                "lambda. Use `deepcopy`, which can copy that list.",
            )

        @student.subagent()
        def meddle(kind: str, *values: Any, **named: Any) -> int:
            for value in (*values, *named.values()):
                if value != (made := kinds[kind][0]()):
                    what = f"Every call needs new copies of its arguments. The copy of {kind}"
                    require("changed-argument", what, made, value)
                kinds[kind][1](value)
            return len(values) + len(named)

        for number, (kind, (make, _)) in enumerate(kinds.items()):
            made = [make() for _ in range(4)]
            named = dict(zip(KEYWORDS[number :: len(kinds)], made[2:], strict=True))
            for _ in range(2):
                result = meddle(kind, *made[:2], **named)
                if any(each != make() for each in made):
                    message = f"The body changed its caller's value, {kind}. Pass deep copies."
                    fail("shared-argument", message)
                what = f"A call has four arguments, each {kind}. The count of those in the body"
                require("lost-argument", what, Success(4), result)

        @student.subagent()
        def empty(value: Any) -> None:
            value.clear()

        caller, awkward = CURRENT.get(), [word, (letter for letter in word)]
        stage.attempt(lambda: empty(awkward), Exception)
        if not awkward:
            fail(
                "shared-argument",
                "`deepcopy` raised, since a list held a generator. Your code then gave the body "
                "the caller's own list, and the body changed it. Let that error rise.",
            )
        if CURRENT.get() is not caller:
            fail(
                "frame-not-restored",
                "`deepcopy` raised, since a generator cannot be copied, and the new frame stayed "
                "current. Copy the arguments before `CURRENT.set`, or inside the `try`.",
            )

    return without_the_model(program)


def an_argument_cannot_be_copied(draw: Draw) -> Scenario:
    """The TypeError from `deepcopy` is a bug in the caller, so it rises."""

    def program(student: Student, stage: Stage) -> object:
        @student.subagent()
        def spell(letters: Any) -> None:
            pass

        return stage.attempt(lambda: spell(letter for letter in draw.word()), TypeError)

    return replace(
        without_the_model(program, Stage.raised(TypeError)),
        beyond_contract="`deepcopy` raises TypeError for an argument that cannot be copied, such "
        "as an open file. Your decorator hides that error from the caller. Let it rise.",
    )


def the_same_call_twice(draw: Draw) -> Scenario:
    """Every call runs the body, in a frame of its own that starts with nothing."""

    def program(student: Student, stage: Stage) -> None:
        frames: list[Frame] = []

        @student.subagent()
        def work(topic: str) -> int:
            frames.append(frame := CURRENT.get())
            if frame.history:
                fail("carried-over", "Context has carried over: a new frame has a history.")
            frame.history.append({"role": "user", "content": topic})
            return len(frames)

        @student.subagent()
        def manager() -> list[int]:
            own = CURRENT.get()
            own.history.append({"role": "user", "content": "Get it done twice."})
            results = [unwrap(work("stocktaking"))]
            back_in(own, stage, "inside another call has ended")
            results.append(unwrap(work("stocktaking")))
            if len(own.history) != 1:
                fail("carried-over", "An inner call changed its caller's history.")
            return results

        what = "Two calls with the same argument must each run the body. Their count of runs"
        require("not-run", what, Success([1, 2]), manager())

    return without_the_model(program)


def every_kind_of_value(draw: Draw) -> Scenario:
    """A value that strictly fits the annotation is a Success, even an empty one. No other is."""
    fits: list[tuple[Any, object]] = [
        *[(int, 0), (str, ""), (bool, False), (list[int], []), (None, None), (int | None, None)],
        *[(str, " Error: failed.\n" * 900), (Count, Count(count=0)), (Any, Failure("query"))],
    ]
    misfits: list[tuple[Any, object]] = [
        *[(int, "7"), (int, True), (int, 1.0), (int, None), (str, None), (str, 0), (None, 0)],
        *[(list[int], (1,)), (list[int], [*[1] * 50, "2"]), (dict[str, int], {"a": "1"})],
        *[(Count, "1"), (Literal["yes"], "no"), (str, Success("a")), (str, Cancelled())],
        *[(int | None, "7"), (bool, 1), (float, "1.5"), (Count, Basket([]))],
    ]
    plain_types = (int, float, str, bool, Count)

    def program(student: Student, stage: Stage) -> None:
        caller = CURRENT.get()
        for number, (annotation, value) in enumerate([*fits, *misfits]):

            def body(value: object = value) -> object:
                return value

            body.__annotations__ = {"return": annotation}
            name = annotation.__name__ if annotation in plain_types else annotation
            shown = one_line(repr(value), 40)
            what = f"A body annotated `-> {name}` returned {shown}. The call's result"
            want = Success(value) if number < len(fits) else Failure("invalid")
            require("wrong-check", what, want, student.subagent()(body)())
            back_in(caller, stage, f"has returned {shown}")

    return without_the_model(program)


def every_kind_of_exception(draw: Draw) -> Scenario:
    """CallFailed gives its own `.failure`, and Cancel gives Cancelled. Everything else rises."""
    detail = f"The {draw.word()} is missing."
    kinds: list[Any] = ["query", "invalid", "depth", "cycle"]
    cases: list[tuple[BaseException, object]] = [
        *((CallFailed(kind, detail), Failure(kind)) for kind in kinds),
        (Cancel(), Cancelled()),
        *((bug(), Stage.raised(bug)) for bug in BUGS),
        (APIConnectionError(request=Request("POST", "/")), Stage.raised(APIConnectionError)),
    ]

    def program(student: Student, stage: Stage) -> None:
        def try_each() -> None:
            caller = CURRENT.get()
            for error, want in cases:
                fn, name = student.subagent()(_raising(error)), type(error).__name__
                name = "KeyboardInterrupt" if name == "CtrlC" else name
                got = stage.attempt(fn, CallFailed, Cancel, type(error))
                require("wrong-ending", f"The body raised {name}. The ending", want, got)
                if isinstance(got, Failure) and got.detail != detail:
                    fail("wrong-ending", "The detail is lost. Return the error's `.failure`.")
                back_in(caller, stage, f"has ended with {name}")
                again = stage.attempt(fn, CallFailed, Cancel, type(error))
                what = f"After a call that ended with {name}, the ending of the same call"
                require("wrong-ending", what, want, again)

        try_each()
        what = "The result of a call that went on after its inner calls had failed"
        require("wrong-ending", what, Success(None), student.subagent()(try_each)())

    return without_the_model(program)


def _settings_now() -> dict[str, object]:
    settings = CURRENT.get().settings
    return {**asdict(replace(settings, tools=())), "tools": [tool.name for tool in settings.tools]}


def every_setting(draw: Draw) -> Scenario:
    """A setting that is not None replaces the caller's. The rest come from whoever calls it now."""
    outer: dict[str, Any] = {"system": f"Guard the {draw.word()}.", "model": "outer"}
    outer |= {"tools": [look], "max_calls": 7, "repairs": 2}
    middle = {
        "system": "Help.",
        "model": "middle",
        "tools": [ask_user],
        "max_calls": 99,
        "repairs": 9,
    }
    empty = {"system": "", "model": "", "tools": [], "max_calls": 0, "repairs": 0}
    usual = {"model": MODEL, "max_calls": Settings.max_calls, "repairs": Settings.repairs}
    singles = [{name: each[name]} for each in (middle, empty, usual) for name in each]

    def spelled(settings: dict[str, Any]) -> dict[str, Any]:
        names = [tool.name for tool in settings.get("tools", [])]
        return {**settings, "tools": names} if "tools" in settings else settings

    def program(student: Student, stage: Stage) -> None:
        def peek() -> Any:
            return _settings_now()

        fns = [(named, student.subagent(**named)(peek)) for named in [{}, *singles, middle]]

        def call_each(caller: dict[str, Any], who: str) -> None:
            for named, fn in fns:
                sets = ", ".join(f"{key}={value!r}" for key, value in spelled(named).items())
                what = (
                    f"A fn that names {sets or 'no setting'} is called {who}. Its frame's Settings"
                )
                require("wrong-setting", what, spelled(caller | named), unwrap(fn()))
                what = f"After a call that names {sets or 'no setting'}, the caller's Settings"
                require("wrong-setting", what, spelled(caller), _settings_now())

        def parent() -> None:
            call_each(middle, "again, by a fn that has settings of its own")

        def grandparent() -> None:
            unwrap(student.subagent()(parent)())

        call_each(outer, "by the session")
        unwrap(student.subagent(**middle)(grandparent)())

    return without_the_model(program, **outer)


def _chain(student: Student, length: int, end: Callable[[list[Any]], object]) -> list[Any]:
    """Subagent fns that each call the next. The last returns `end(all of them)`."""

    def link(number: int) -> Any:
        @student.subagent()
        def level(note: str = "") -> Any:
            return unwrap(fns[number + 1]()) if number + 1 < length else end(fns)

        return level

    fns = [link(number) for number in range(length)]
    return fns


def the_chain_of_calls(draw: Draw) -> Scenario:
    """A new frame's `chain` is its caller's, with its own function added at the end."""

    def chain_is(when: str, *names: str) -> None:
        chain = [getattr(each, "__name__", each) for each in CURRENT.get().chain]
        if len(chain) != len(names) or (
            all(isinstance(x, str) for x in chain) and chain != [*names]
        ):
            fail("wrong-chain", f"{when}, the frame's `chain` holds {chain}, not {[*names]}.")

    def program(student: Student, stage: Stage) -> None:
        @student.subagent()
        def research() -> None:
            chain_is("In `research`, called by `plan`", "plan", "research")

        @student.subagent()
        def plan() -> None:
            chain_is("In `plan`", "plan")
            research()
            chain_is("In `plan`, after `research` has returned", "plan")

        plan()
        chain_is("In the session, after `plan` has returned")

    return without_the_model(program)


def turned_away_and_carrying_on(draw: Draw) -> Scenario:
    """A call that is turned away gives its caller a Failure, runs nothing, and leaves no trace."""

    def program(student: Student, stage: Stage) -> None:
        ran: list[str] = []

        def extra() -> None:
            ran.append("extra")

        def refused(call: Callable[[], object], kind: Any, what: str) -> None:
            caller = CURRENT.get()
            got = stage.attempt(call, CallFailed)
            require("wrong-refusal", f"{what} Its result", Failure(kind), got)
            back_in(caller, stage, "was turned away")

        def too_deep(fns: list[Any]) -> None:
            refused(student.subagent()(extra), "depth", "A call is made 33 deep.")
            if ran:
                fail("wrong-refusal", "The call 33 deep ran. Turn it away before its body.")

        def back_to(place: int) -> Callable[[list[Any]], None]:
            def end(fns: list[Any]) -> None:
                what = f"Function {len(fns)} of a chain calls function {place + 1}, which is still "
                what += "running, with another argument."
                if ran:
                    fail("wrong-refusal", f"{what} That is a cycle, and its body ran again.")
                ran.append("end")
                refused(lambda: fns[place]("again"), "cycle", what)
                ran.clear()

            return end

        chains = [(2, back_to(1)), (3, back_to(1)), (30, back_to(0)), (32, too_deep)]
        for length, end in chains:
            first = _chain(student, length, end)[0]
            for time in ("", " a second time"):
                what = f"A chain of {length} calls is run{time}, and outlives a refusal. Its result"
                require("wrong-refusal", what, Success(None), first())

    return without_the_model(program)


def paid_for_however_it_ends(draw: Draw) -> Scenario:
    """When a call ends, in any way, its usage is added once, to its own caller's."""
    bill = Usage(*draw.usage().values())
    errors: dict[str, BaseException | None] = {
        "returned": None,
        "returned a value of the wrong type": None,
        "raised CallFailed": CallFailed("query"),
        "raised Cancel": Cancel(),
        "raised KeyError, a bug": KeyError("shelf"),
        "was stopped by Ctrl-C": CtrlC(),
    }

    def program(student: Student, stage: Stage) -> None:
        @student.subagent()
        def spend(how: str, spent: Usage) -> bool:
            frame = CURRENT.get()
            require("wrong-usage", "The usage of a new frame", Usage(), frame.usage)
            frame.usage += spent
            if error := errors[how]:
                raise error
            return how == "returned" or "no"  # type: ignore[return-value]

        def spend_each() -> None:
            caller = CURRENT.get()
            where = "inside another call " if caller.chain else ""
            for how, spent in [*((how, bill) for how in errors), ("returned", Usage(cache_read=9))]:
                before = caller.usage
                stage.attempt(lambda: spend(how, spent), KeyError, CtrlC)  # noqa: B023
                what = f"A call {where}used tokens and {how}. Its caller's usage"
                require("wrong-usage", what, before + spent, caller.usage)

        spend_each()
        once = CURRENT.get().usage
        student.subagent()(spend_each)()
        what = "A call's inner calls used tokens. The session's usage"
        require("wrong-usage", what, once + once, CURRENT.get().usage)

    return without_the_model(program)
