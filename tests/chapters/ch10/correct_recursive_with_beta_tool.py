"""A recursive `decide`, one decorator for all three gates, and tools made with `beta_tool`."""

import json
import shlex
from contextlib import suppress
from functools import reduce

from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given.policies import Refused

ORDER = ["allow", "ask", "deny"]
KEYS = ("command", "file_path", "path")


def strictest(*decisions):
    return max(decisions, key=ORDER.index)


def touches(policy, path):
    target = (policy.root / path).resolve()
    around = {str(each).upper() for each in [target, *target.parents]}
    return any(str((policy.root / each).resolve()).upper() in around for each in policy.protected)


def decide(policy, name, input):
    for key in KEYS:
        if not isinstance(input.get(key, ""), str):
            return strictest("ask", decide(policy, name, {**input, key: ""}))
    command = input.get("command", "")
    lines = command.translate(str.maketrans(";&|", "\n\n\n")).split("\n")
    parts = list(filter(str.strip, lines))
    if len(parts) > 1:
        return strictest(*(decide(policy, name, {**input, "command": part}) for part in parts))
    part = "".join(parts)
    floor, words = "ask", part.split()
    with suppress(ValueError):
        words = shlex.split(part)
        floor = "allow" if set(part).isdisjoint("$`<>(){}\\*?[~") else "ask"
    if any(touches(policy, x) for x in [*words, *(input[k] for k in KEYS[1:] if k in input)]):
        return "deny"
    for decision in reversed(ORDER):
        for rule in getattr(policy, decision):
            wanted = shlex.split(rule.command)
            if rule.tool == name and wanted == words[: len(wanted)]:
                return strictest(floor, decision)
    return "ask"


def around(tools):
    def apply(middle):
        def one(tool):
            return beta_tool(lambda **input: middle(tool, input), **tool.to_dict())

        return list(map(one, tools))

    return apply


def insist(ask, tool, input):
    with suppress(Exception):
        if ask and ask(tool.name, input) is True:
            return
    raise Refused([{"type": "text", "text": f"The user did not allow `{tool.name}`."}])


def guard(tools, policy, ask=None):
    @around(tools)
    def guarded(tool, input):
        if (decision := decide(policy, tool.name, input)) != "allow":
            insist(ask if decision == "ask" else None, tool, input)
        return tool.call(input)

    return guarded


def guard_leaks(tools, flows, ask=None):
    history = []

    @around(tools)
    def guarded(tool, input):
        fooled = any(name in history for name in flows.untrusted)
        knows = any(name in [*history, tool.name] for name in flows.private)
        if fooled and knows and tool.name in flows.outbound:
            insist(ask, tool, input)
        history.append(tool.name)
        return tool.call(input)

    return guarded


def audit(tools, secrets, log):
    order = sorted(set(secrets) - {""}, key=len)[::-1]

    def hide(value):
        if isinstance(value, str):
            return reduce(lambda text, each: "[secret]".join(text.split(each)), order, value)
        if isinstance(value, dict):
            return dict(zip(map(hide, value), map(hide, value.values()), strict=True))
        return list(map(hide, value)) if isinstance(value, list) else value

    @around(tools)
    def audited(tool, input):
        answer, kind = None, KeyboardInterrupt
        try:
            answer, kind = tool.call(input), None
        except Exception as error:
            answer, kind = str(error), Refused if isinstance(error, Refused) else ToolError
        finally:
            outcome = {None: "ran", Refused: "refused"}.get(kind, "failed")
            log(json.dumps({"tool": tool.name, "input": hide(input), "outcome": outcome}) + "\n")
        if kind:
            raise kind(hide(answer))
        return hide(answer)

    return audited
