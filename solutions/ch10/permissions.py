"""Chapter 10: permission and untrusted text.

Lesson: course/docs/chapters/10-permissions.md
Proof:  pytest exercises/ch10

`guard`, `guard_leaks` and `audit` each return a list of new tools, with the same definitions in the
same order. The tools that they were given are left as they were. A call that goes ahead runs the
real tool once, with the same input.
"""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.policies import Ask, Decision, Flows, Policy, Refused, Rule, wrapped

SEPARATORS = ";&|\n"  # Each of these ends one part of a command.
DOUBTFUL = "$`<>(){}\\*?[~"  # With any of these, bash may do more than the words say.
HIDDEN = "[secret]"  # For Track B.


def decide(policy: Policy, name: str, input: dict[str, Any]) -> Decision:
    """Whether this call of the tool `name` may run.

    Of the rules that match, deny wins over ask, and ask over allow. If none matches, ask. A rule
    matches calls of its own tool: all of them, or if it has a command, those whose command begins
    with the same words. Words are as `shlex.split` gives them.

    The input's "command" is cut into parts at each of the SEPARATORS, even inside quotes. Blank
    parts are dropped. Each part is judged alone, and the call gets the strictest decision. A call
    with no parts is matched only by rules that have no command.

    Doubt turns allow into ask, and leaves deny alone. There is doubt if the command holds any of
    DOUBTFUL; if a part leaves a quote open (its words are then `part.split()`); or if the input has
    a "command", "file_path" or "path" that is not a string (which is then left out of account).

    Deny the call if its "file_path", its "path" or any word of its command leads to a protected
    path, or into one. Judge by the real place from `policy.root`, and ignore capitals.
    """
    given = {key: input[key] for key in ("command", "file_path", "path") if key in input}
    texts = {key: value for key, value in given.items() if isinstance(value, str)}
    doubt = texts != given
    command, paths = texts.pop("command", ""), list(texts.values())
    decisions = []
    for part in _parts(command):
        try:
            words = shlex.split(part)
        except ValueError:  # A quote is left open.
            words, doubt = part.split(), True
        decisions.append(_by_rules(policy, name, words))
        paths += words
    if doubt or any(character in command for character in DOUBTFUL):
        decisions.append("ask")
    if any(_is_protected(policy, path) for path in paths):
        decisions.append("deny")
    return max(decisions, key=["allow", "ask", "deny"].index)


def guard(tools: Sequence[Tool], policy: Policy, ask: Ask | None = None) -> list[Tool]:
    """The tools, with each call put to `decide` before it can run.

    On allow, run it, and pass on its answer or its exception. On deny, raise Refused, with the
    tool's name in the message. Ask nobody in either case.

    On ask, call `ask(name, input)` once, and run the call only if that returns True itself. A yes
    is for that one call. Any other answer is refused. So is the call if `ask` is None, or raises an
    Exception. Ctrl-C and SystemExit are not caught.
    """

    def call(tool: Tool, input: dict[str, Any]) -> Any:
        decision = decide(policy, tool.name, input)
        if decision == "deny":
            raise Refused(f"This call of {tool.name} is forbidden. Do not look for a way round.")
        if decision == "ask" and not _says_yes(ask, tool.name, input):
            raise Refused(f"This call of {tool.name} needs the user's yes, and did not get it.")
        return tool.call(input)

    return [wrapped(tool, partial(call, tool)) for tool in tools]


def guard_leaks(tools: Sequence[Tool], flows: Flows, ask: Ask | None = None) -> list[Tool]:
    """Track A: the tools, with a question before any call that could carry a secret out.

    A call of an outbound tool needs a yes if two things are both true. First, an untrusted tool has
    run before it. Second, a private tool has run before it, or this tool is itself private.

    Asking and refusing are as in `guard`. Every other call runs with no question. Answers and
    exceptions are passed on.

    A tool has run once you have let it through, even if it then raises, and even if it raises
    Refused. That is never forgotten, but each list that this function returns starts with nothing
    run.
    """
    ran: set[str] = set()

    def call(tool: Tool, input: dict[str, Any]) -> Any:
        steered = ran.intersection(flows.untrusted)
        has_secrets = ran.intersection(flows.private) or tool.name in flows.private
        could_leak = steered and has_secrets and tool.name in flows.outbound
        if could_leak and not _says_yes(ask, tool.name, input):
            raise Refused(
                f"{tool.name} could carry private data out, and the user did not say yes."
            )
        ran.add(tool.name)
        return tool.call(input)

    return [wrapped(tool, partial(call, tool)) for tool in tools]


def audit(tools: Sequence[Tool], secrets: Sequence[str], log: Callable[[str], None]) -> list[Tool]:
    """Track B: the tools, with their secrets hidden and each call on record.

    Each secret becomes HIDDEN in every string of an answer, through lists and dicts and in keys
    too. A secret is plain text. If one secret contains another, all of the longer one is hidden. An
    empty secret is ignored. Nothing else changes, and neither the input nor the tool's own answer
    is altered.

    A Refused becomes a Refused, and any other Exception a ToolError, with the same message but its
    secrets hidden. Ctrl-C and SystemExit are not caught.

    When a call ends, however it ends, call `log` once with one line of JSON. It is an object with
    "tool", the name; "input", with secrets hidden; and "outcome": "ran", "refused" or "failed".
    Those keys, the name and the outcome stay as they are, even if a secret is a part of one.
    """
    longest_first = sorted(filter(None, secrets), key=len, reverse=True)

    def call(tool: Tool, input: dict[str, Any]) -> Any:
        record = {"tool": tool.name, "input": _hidden(input, longest_first), "outcome": "failed"}
        try:
            answer = tool.call(input)
            record["outcome"] = "ran"
            return _hidden(answer, longest_first)
        except Refused as refusal:
            record["outcome"] = "refused"
            raise Refused(_hidden(str(refusal), longest_first)) from None
        except Exception as error:  # `from None`, or a traceback would print the old message too.
            raise ToolError(_hidden(str(error), longest_first)) from None
        finally:
            log(json.dumps(record))

    return [wrapped(tool, partial(call, tool)) for tool in tools]


def _parts(command: str) -> list[str]:
    """The parts that are not blank. With none there is still a call to judge, so give one blank."""
    return [part for part in re.split(f"[{SEPARATORS}]", command) if part.strip()] or [""]


def _by_rules(policy: Policy, name: str, words: list[str]) -> Decision:
    def matches(rule: Rule) -> bool:
        start = shlex.split(rule.command)
        return rule.tool == name and words[: len(start)] == start

    if any(map(matches, policy.deny)):
        return "deny"
    if any(map(matches, policy.allow)) and not any(map(matches, policy.ask)):
        return "allow"
    return "ask"


def _is_protected(policy: Policy, path: str) -> bool:
    def names(path: str) -> list[str]:
        return [name.lower() for name in (policy.root / path).resolve().parts]

    place = names(path)
    return any(place[: len(each)] == each for each in map(names, policy.protected))


def _says_yes(ask: Ask | None, name: str, input: dict[str, Any]) -> bool:
    try:
        return ask is not None and ask(name, input) is True
    except Exception:
        return False


def _hidden(value: Any, secrets: Sequence[str]) -> Any:
    """A copy of plain data, without the secrets."""
    if isinstance(value, dict):
        return {_hidden(key, secrets): _hidden(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_hidden(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, HIDDEN)
    return value
