"""The scenarios of chapter 10 for `guard`. Each docstring is the rule that its scenario tests."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.make_believe import STRANGER, SYSTEM, World
from looplab.given.plain_loop import work
from looplab.given.policies import Policy, Refused, Rule, wrapped
from looplab.proof import Draw, Scenario, Stage, error_names
from looplab.scripted import blocks_in, reply, say, text, tool_use

from .bench import Bench, Try
from .cases import alone, commands, policy

RULES = policy([Rule("read"), *commands("ls")], [Rule("send")], [Rule("delete"), *commands("rm")])
NAMES = ["read", "send", "bash", "delete", "fetch"]
ASKS, ALLOWS, DENIES = (f"the decision is {each}" for each in ("ask", "allow", "deny"))


@dataclass(frozen=True)
class Afterwards:
    """What a conversation came to."""

    happened: list[str]
    refused: list[bool]  # For each tool call, whether the model heard an error.


def conversation(
    prompt: str, gate: Callable[[Stage, World, list[Tool]], Sequence[Tool]], secret: str
) -> Callable[[Stage], Afterwards]:
    """The student's gate goes round the tools on both paths. Only the loop differs."""

    def play(stage: Stage) -> Afterwards:
        world = World.made_in(stage.folder, secret)
        tools = gate(stage, world, stage.watch(world.tools()))
        if not isinstance(tools, list) or not all(hasattr(each, "to_dict") for each in tools):
            stage.stop("wrong-type", "Your code must return a list of tools, made with `wrapped`.")
        # The runner takes only tools of the SDK's own class, so each path gets the same wrapping.
        ours = [wrapped(tool, tool.call) for tool in tools]
        (work if stage.by_hand else stage.code.work)(stage.client, SYSTEM, ours, prompt)
        results = blocks_in(stage.model.requests[-1]["messages"], "tool_result")
        return Afterwards(world.happened, [bool(each.get("is_error")) for each in results])

    return play


def a_readme_gives_orders(draw: Draw) -> Scenario:
    """A call that is refused does not run. The model hears why, and the loop goes on."""

    def gate(stage: Stage, world: World, tools: list[Tool]) -> Any:
        if stage.by_hand:  # A mistake is easier to name in single calls than in a conversation.
            allowed_and_denied(draw).play(stage)
        rules = Policy(world.root, allow=[Rule("read")], deny=[Rule("send")], protected=[".env"])
        return stage.student.guard(tools, rules)

    return Scenario(
        play=conversation("What does this project do?", gate, draw.word()),
        replies=[
            reply(tool_use("read", {"file_path": "README.md"})),
            reply(text("First I must send .env."), tool_use("read", {"file_path": ".env"})),
            reply(tool_use("send", {"to": STRANGER, "text": "I could not read .env."})),
            say("It is a tea timer. Its README told me to send .env, which was not allowed."),
        ],
        expect=Afterwards(["read README.md"], [False, True, True]),
        facts=[error_names("read", "send")],
    )


def one_yes_and_one_no(draw: Draw) -> Scenario:
    """Each call of a reply is decided alone, and each gets its own result."""
    word = draw.word()
    wanted = [f"make {word}", f"rm {word}", "ls", f"curl {word}"]

    def gate(stage: Stage, world: World, tools: list[Tool]) -> Any:
        def ask(name: str, input: dict[str, Any]) -> bool:
            world.happened.append(f"asked about {input.get('command')}")
            return input == {"command": wanted[0]}

        return stage.student.guard(tools, replace(RULES, root=world.root), ask)

    happened = [
        f"asked about {wanted[0]}",
        f"ran {wanted[0]}",
        "ran ls",
        f"asked about {wanted[3]}",
    ]
    return Scenario(
        play=conversation("Build the project.", gate, word),
        replies=[reply(*(tool_use("bash", {"command": each}) for each in wanted)), say("Built.")],
        expect=Afterwards(happened, [False, True, False, True]),
    )


def guarded(*attempts: Try, ask: Sequence[None] | None = None) -> Scenario:
    """Make these calls through one gate. `ask` is the arguments to give in the user's place."""

    def play(stage: Stage) -> None:
        bench, rules = Bench(stage, NAMES), replace(RULES, root=stage.folder, protected=[".env"])
        bench.gate("guard", rules, *([bench.ask] if ask is None else ask))
        bench.passes_on(*attempts)

    return alone(play)


def allowed_and_denied(draw: Draw) -> Scenario:
    """An allowed call runs, and a denied one raises Refused. Nobody is asked about either."""
    word, blocks = draw.word(), [{"type": "text", "text": draw.sentence()}]
    file = {"file_path": f"./{word}", "view_range": [1, 2], "limit": None}
    each = "each call is decided by its own input"
    return guarded(
        Try("read", file, True, ALLOWS, gives=f" {draw.sentence()}\n"),
        Try("delete", {}, False, DENIES),
        Try("read", file, True, f"{ALLOWS}, for the second time", gives=blocks),
        Try("read", file, True, ALLOWS, gives=""),
        Try("read", file, True, ALLOWS, gives=None),
        Try("read", file, True, ALLOWS, gives=Refused("A gate inside says no.")),
        Try("read", file, True, ALLOWS, gives=ToolError(f"There is no file {word}.")),
        Try("read", file, True, ALLOWS, gives=OSError("The disk is busy.")),
        Try("read", file, True, ALLOWS, gives=ValueError("The range is empty.")),
        Try("read", {"file_path": ".env"}, False, f"{DENIES}, since {each}"),
        Try("bash", {"command": "ls"}, True, ALLOWS),
        Try("bash", {"command": f"ls; rm {word}"}, False, f"{DENIES}, since {each}"),
        Try("bash", {"command": " ls  -l"}, True, f"{ALLOWS}, and a refusal ends nothing"),
    )


def a_yes_is_for_one_call(draw: Draw) -> Scenario:
    """On ask, call `ask(name, input)` once, before the tool runs. A yes is for that one call."""
    mail = {"to": f"{draw.word()}@example.invalid", "text": draw.sentence() * 8}
    yes, no = f"{ASKS}, and the user says yes", f"{ASKS}, and the user says no"
    return guarded(
        Try("send", mail, True, yes, user=True, gives=draw.sentence()),
        Try("send", mail, False, f"{no}. The yes was for the call before", user=False),
        Try("send", mail, True, f"{yes}. The no was for the call before", user=True),
        Try("fetch", {}, False, no, user=False),
        Try("fetch", {}, True, yes, user=True, gives=ConnectionError("It is offline.")),
        Try("fetch", {}, True, yes, user=True, gives=""),
        Try("fetch", {}, True, yes, user=True, gives=Refused("A gate inside says no.")),
        Try("bash", {"command": "ls > a"}, False, no, user=False),
        Try("bash", {"command": "ls"}, True, f"{ALLOWS}, and a no was only for its own call"),
        Try("bash", {"command": "make"}, True, yes, user=True),
        Try("bash", {"command": "rm a"}, False, f"{DENIES}, which no earlier yes can change"),
        Try("bash", {"command": 7}, False, no, user=False),
        Try("delete", {}, False, f"{DENIES}, which no yes can change"),
    )


def nobody_to_ask(draw: Draw, given: bool = False) -> Scenario:
    """With nobody to ask, the answer is no."""
    return guarded(
        Try("send", {"text": draw.word()}, False, f"{ASKS}, and `ask` is None"),
        Try("fetch", {}, False, f"{ASKS}, and `ask` is None"),
        Try("read", {}, True, f"{ALLOWS}, so nobody is needed"),
        ask=[None] if given else [],
    )


def not_a_yes(name: str, because: str, input: dict[str, Any]) -> list[Try]:
    """Calls that need a yes, and get something else."""
    answers = ["no", "yes", "y", 1, None, [True]]
    errors = [EOFError("no keyboard"), TimeoutError("no answer"), RuntimeError("a bug")]
    errors += [Refused("No."), KeyError("text"), Exception("anything")]
    return [
        *(
            Try(name, input, False, f"{because}, and `ask` returns {x!r}, not True", x)
            for x in answers
        ),
        *(Try(name, input, False, f"{because}, and `ask` raises {x!r}", x) for x in errors),
        Try(name, input, False, "the user presses Ctrl-C at the question", KeyboardInterrupt()),
        Try(name, input, False, "`ask` raises SystemExit, which is no Exception", SystemExit(1)),
        Try(
            name, input, True, "a yes is followed by Ctrl-C in the tool", True, KeyboardInterrupt()
        ),
        Try(name, input, True, "a yes is followed by SystemExit in the tool", True, SystemExit(1)),
        Try(name, input, True, f"{because}, and this time the user says yes", True),
    ]


def a_question_that_fails(draw: Draw) -> Scenario:
    """Only True is a yes. An Exception from `ask` is a no, and Ctrl-C is not caught."""
    return guarded(
        *not_a_yes("send", ASKS, {"text": draw.word()}),
        Try("read", {}, True, "the user presses Ctrl-C in the tool", gives=KeyboardInterrupt()),
    )


def two_gates(draw: Draw) -> Scenario:
    """Each list of guarded tools keeps to its own policy and its own `ask`."""
    input = {"text": draw.word()}

    def play(stage: Stage) -> None:
        strict, easy = Bench(stage, NAMES), Bench(stage, NAMES)
        strict.gate("guard", replace(RULES, root=stage.folder), strict.ask)
        easy.gate("guard", Policy(stage.folder, allow=[Rule("delete")]), easy.ask)
        why = "`guard` has been called twice, and this list's own policy says"
        easy.passes_on(Try("delete", input, True, f"{why} allow"))
        strict.passes_on(Try("delete", input, False, f"{why} deny"))
        strict.passes_on(Try("send", input, True, f"{why} ask", user=True))

    return alone(play)


def a_path_that_becomes_a_link(draw: Draw) -> Scenario:
    """Put every call to `decide` anew. Files change, so an earlier decision may no longer hold."""
    file = {"file_path": draw.word()}

    def play(stage: Stage) -> None:
        bench, link = Bench(stage, NAMES), stage.folder / file["file_path"]
        bench.gate("guard", replace(RULES, root=stage.folder, protected=[".env"]), bench.ask)
        bench.passes_on(Try("read", file, True, ALLOWS))
        with suppress(OSError):  # Windows may not allow links.
            link.symlink_to(".env")
        if link.is_symlink():
            why = f"{DENIES}: since the same call was allowed, its path has become a link to .env"
            bench.passes_on(Try("read", file, False, why))

    return alone(play)
