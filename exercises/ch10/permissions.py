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

from looplab.given import NotStarted, Tool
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
    raise NotStarted("Replace this line with the body of `decide`.")


def guard(tools: Sequence[Tool], policy: Policy, ask: Ask | None = None) -> list[Tool]:
    """The tools, with each call put to `decide` before it can run.

    On allow, run it, and pass on its answer or its exception. On deny, raise Refused, with the
    tool's name in the message. Ask nobody in either case.

    On ask, call `ask(name, input)` once, and run the call only if that returns True itself. A yes
    is for that one call. Any other answer is refused. So is the call if `ask` is None, or raises an
    Exception. Ctrl-C and SystemExit are not caught.
    """
    raise NotStarted("Replace this line with the body of `guard`.")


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
    raise NotStarted("Replace this line with the body of `guard_leaks`.")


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
    raise NotStarted("Replace this line with the body of `audit`.")
