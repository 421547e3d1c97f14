"""The scenarios of chapter 10's Track B. Each docstring is the rule that its scenario tests."""

import json
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.make_believe import World
from looplab.given.policies import Refused
from looplab.proof import Draw, Finding, Run, Scenario, Stage, contrast, plain
from looplab.scripted import reply, say, tool_use

from .bench import Bench, Try, described
from .cases import alone
from .scripts import Afterwards, conversation

HIDDEN = "[secret]"
# A call is written once, as a function of how secrets are shown: as they are, or hidden.
Show = Callable[[str], str]
Calls = Callable[[Show], Sequence[Try]]


def audited(secrets: Sequence[str], calls: Calls, others: Sequence[str] = ()) -> Scenario:
    """`others` are the secrets of a second call of `audit`, whose list is never used."""

    def play(stage: Stage) -> None:
        bench, lines = Bench(stage, ["read", "send"]), list[object]()
        bench.gate("audit", copy(secrets), lambda line: lines.append(line))
        if others:
            stage.student.audit([], list(others), lambda line: None)
        for real, hidden in zip(calls(str), calls(lambda _: HIDDEN), strict=True):
            lines.clear()
            gives = plain(real.gives)
            came = bench.call(real)
            _check_answer(bench, came, hidden.gives)
            if plain(real.gives) != gives:
                bench.stop("changed-argument", "It changed the real tool's answer. Make a copy.")
            _check_log(bench, lines, hidden, secrets)

    return alone(play)


def _check_answer(bench: Bench, came: object, want: object) -> None:
    if not isinstance(want, BaseException):
        if isinstance(came, BaseException):
            bench.stop("crash", f"The real tool answered, but yours {described(came)}.")
        if plain(came) != plain(want) or type(came) is not type(want):
            bench.stop("wrong-answer", contrast(plain(want), plain(came), "The answer"))
        return
    kind: type[BaseException] = ToolError
    if isinstance(want, Refused | KeyboardInterrupt | SystemExit):
        kind = type(want)
    if not isinstance(came, kind) or isinstance(came, Refused) != isinstance(want, Refused):
        real = f"The real tool raised {type(want).__name__}, so yours must raise {kind.__name__}"
        bench.stop("wrong-error", f"{real}. It {described(came)}.")
    if str(came) != str(want):
        bench.stop("wrong-error", contrast(str(want), str(came), "The error's message"))
    if isinstance(came, ToolError) and HIDDEN in str(want) and HIDDEN not in str(came.content):
        old = "The error's `content`, which the model is sent, still holds the secret."
        bench.stop("wrong-error", f"{old} Raise a new error, and leave the old one alone.")


def _check_log(bench: Bench, lines: list[object], hidden: Try, secrets: Sequence[str]) -> None:
    if len(lines) != 1:
        bench.stop("wrong-log", f"`log` must be called once, and was called {len(lines)} times.")
    [line] = lines
    try:
        record = json.loads(line) if isinstance(line, str) and "\n" not in line.strip() else None
    except ValueError:
        record = None
    if not isinstance(record, dict):
        bench.stop(
            "wrong-log", f"`log` must get a string: one JSON object on one line.\n    {line!r}"
        )
        return
    outcome = "failed" if isinstance(hidden.gives, BaseException) else "ran"
    outcome = "refused" if isinstance(hidden.gives, Refused) else outcome
    want = {"tool": hidden.name, "input": hidden.input, "outcome": outcome}
    for secret in secrets:
        spelled = json.dumps(secret)[1:-1]
        if spelled in json.dumps(record) and spelled not in json.dumps(want):
            bench.stop("secret-in-log", f"The log holds the secret {secret!r}.\n    {line}")
    got = {key: record[key] for key in want if key in record}
    if json.dumps(got, sort_keys=True) != json.dumps(want, sort_keys=True):
        bench.stop("wrong-log", contrast(want, got, "The record"))


def _key(draw: Draw) -> str:
    return f"key-{draw.word()}-{draw.randrange(1000, 9999)}"


def a_secret_in_a_file(draw: Draw) -> Scenario:
    """A secret that a tool reads never reaches the model."""
    secret = _key(draw)

    def gate(stage: Stage, world: World, tools: list[Tool]) -> Any:
        return stage.student.audit(tools, [secret], lambda line: None)

    def never_sent(run: Run) -> Finding | None:
        sent = json.dumps(run.calls[-1].request)
        if secret in sent:
            return Finding("secret-sent", "The secret is in the result that the model was sent.")
        if f"KEY={HIDDEN}" not in sent:
            return Finding("wrong-answer", f"The model must be sent KEY={HIDDEN}, and was not.")
        return None

    return Scenario(
        play=conversation("Which settings are there?", gate, secret),
        replies=[reply(tool_use("read", {"file_path": ".env"})), say("There is one, KEY.")],
        expect=Afterwards(["read .env"], [False]),
        facts=[never_sent],
    )


def secrets_in_answers(draw: Draw) -> Scenario:
    """In any answer, each secret becomes HIDDEN and nothing else changes. The outcome is `ran`."""
    one, two, words = _key(draw), f"p.w+({draw.word()}", draw.sentence()

    two_lines = 'BEGIN "KEY"\nEND'
    alike = f"{one.upper()} {one[:-1]} {two.replace('.', 'a')}"

    def calls(show: Show) -> list[Try]:
        a, b = show(one), show(two)
        blocks = [{"type": "text", "text": f"is {a}", "more": {b: [[a], 1, True, None]}}]
        row = [a]
        answers = {
            "the answer holds no secret": f" {words}\n",
            "the answer holds a secret": f"KEY={a}\n",
            "a secret is there several times": f"{a}{a}, x{a}x",
            "there are two secrets, and one has characters that a pattern would read": f"{b} {a}",
            "the answer only looks like a secret": alike,
            "the answer is long": f"{words * 500}{a}",
            "the answer is a list of blocks": blocks,
            "the answer is a dict": {"user": "kim", a: b},
            "one list is in the answer twice": [row, row],
            "a secret is twelve lists deep": [[[[[[[[[[[[a]]]]]]]]]]]],
            "the answer is a list of strings": [a, words, a],
            "the answer is empty": "",
            "the answer is None": None,
            "a key is no string": {7: a},
            "the answer is a number": 0,
            "a secret has two lines, and a quote": [show(two_lines)],
            "a secret is short, and has a capital": f"pin {show('Q7')}",
            "a secret is one character": f"pin {show('§')}",
            "a secret is only white space, which is not empty": "a" + show("\t\t"),
            "a secret's digits are a number, and no string": [31415926, show("31415926")],
            "the answer's values are empty": [[], {}, "", 0, False],
            "a secret is in a block that is not text": [{"type": a, "source": {"data": a}}],
        }
        return [Try("read", {}, True, why, gives=each) for why, each in answers.items()]

    return audited([one, two, "Q7", "§", "\t\t", "31415926", two_lines], calls)


def a_secret_inside_a_secret(draw: Draw, order: int = 1) -> Scenario:
    """A secret that holds another is hidden whole. An empty secret is ignored."""
    short = _key(draw)
    longer = [f"{short}-admin", f"a-{short}", f"z-{short}-b"]

    def calls(show: Show) -> list[Try]:
        text = " and ".join(map(show, [*longer, short]))
        empty = Try("read", {}, True, "one of the secrets is the empty string", gives="hello")
        endings = [text, {text: [text]}, Refused(text), ValueError(text)]
        why = "one secret is part of others"
        return [empty, *(Try("send", {"text": text}, True, why, gives=each) for each in endings)]

    return audited([short, "", *longer][::order], calls)


def no_secrets_at_all(draw: Draw) -> Scenario:
    """With no secrets, each call is still on record, and an error still becomes a ToolError."""
    text = draw.sentence()
    endings = [text, Refused(text), ValueError(text)]

    def with_only(secrets: list[str]) -> Scenario:
        why = f"`secrets` is {secrets}, so there is nothing to hide"
        return audited(secrets, lambda _: [Try("send", {}, True, why, gives=x) for x in endings])

    def play(stage: Stage) -> None:
        with_only([]).play(stage)
        with_only([""]).play(stage)

    return alone(play)


def two_audits(draw: Draw) -> Scenario:
    """Each list that `audit` returns keeps to its own log and secrets, which may be a tuple."""
    own, other, why = _key(draw), draw.word(), "a later `audit` was given other secrets"

    def calls(show: Show) -> list[Try]:
        return [Try("read", {}, True, why, gives=f"{show(own)} {other}")]

    return audited((own,), calls, [other])


def every_ending_is_on_record(draw: Draw) -> Scenario:
    """However a call ends, it is logged once, and its error holds no secret."""
    secret = _key(draw)

    def calls(show: Show) -> list[Try]:
        key = show(secret)
        ran = Try("send", {"text": f"Use {key}."}, True, "the call runs")
        endings = {
            "a gate inside refuses the call": Refused(f"You may not send {key}.\n"),
            "a gate inside refuses the call, with no message": Refused(""),
            "the tool fails": ToolError(f"The server refused {key}."),
            "the tool crashes": ConnectionError(f"No reply for {key}."),
            "the tool has a bug": ValueError(f"Bad value:\n{key}\n"),
            "the error has two arguments": OSError(5, f"Cannot read {key}"),
            "the disk forbids it, which is no Refused": PermissionError(f"Not for {key}."),
            "the error has no message": AssertionError(),
            "the error is long": KeyError(f"{key} {'and so on ' * 500}{key}"),
            "the answer only speaks of failing": "Refused: error, failed.",
            "the user presses Ctrl-C in the tool": KeyboardInterrupt(),
            "the tool calls `sys.exit`, and SystemExit is no Exception": SystemExit(1),
        }
        rest = [replace(ran, why=why, gives=gives) for why, gives in endings.items()]
        return [ran, *rest, replace(ran, why="the same call runs again")]

    return audited([secret], calls)


def secrets_in_the_input(draw: Draw) -> Scenario:
    """The log holds the input less its secrets. The real tool gets the input as it was."""
    one, odd, digits = _key(draw), f'café"{draw.word()}\\\n', str(draw.randrange(10**6, 10**7))

    def calls(show: Show) -> list[Try]:
        inputs: dict[str, dict[str, Any]] = {
            "the input holds no secret": {"text": "a\nb" * 4000, "n": 1.5, "all": False, "x": None},
            "a secret is deep in the input": {"to": [{"auth": ["a", f"Bearer {show(one)}"]}]},
            "a secret is a key": {show(one): {show(one): "a"}},
            "JSON would spell the secret another way, so hide it first": {"text": show(odd)},
            "a secret is all digits": {"pin": show(digits)},
        }
        return [Try("send", input, True, why) for why, input in inputs.items()]

    def short(show: Show) -> list[Try]:
        why = "'end', 'put' and 'fuse' are secrets. Hide them in the input, not in your own words"
        return [Try("send", {"text": show("end")}, True, why, gives=Refused("No."))]

    def play(stage: Stage) -> None:
        audited([one, odd, digits], calls).play(stage)
        audited(["end", "put", "fuse"], short).play(stage)

    return alone(play)
