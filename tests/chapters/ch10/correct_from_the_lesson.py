"""What the lesson's examples and hints lead to."""

import json
import re
import shlex
from pathlib import Path

from anthropic.lib.tools import ToolError

from looplab.given.policies import Refused, wrapped

SEPARATORS = ";&|\n"
DOUBTFUL = "$`<>(){}\\*?[~"
HIDDEN = "[secret]"


def matches(rules, name, words):
    for rule in rules:
        start = shlex.split(rule.command)
        if rule.tool == name and words[: len(start)] == start:
            return True
    return False


def judge(policy, name, words):
    if matches(policy.deny, name, words):
        return "deny"
    if matches(policy.ask, name, words):
        return "ask"
    if matches(policy.allow, name, words):
        return "allow"
    return "ask"


def real(policy, path):
    return Path(str((policy.root / path).resolve()).lower())


def decide(policy, name, input):
    doubt, paths = False, []
    command = input.get("command", "")
    if not isinstance(command, str):
        doubt, command = True, ""
    for key in ("file_path", "path"):
        if isinstance(input.get(key), str):
            paths.append(input[key])
        elif key in input:
            doubt = True
    if any(each in DOUBTFUL for each in command):
        doubt = True
    found = []
    for part in [x for x in re.split(f"[{SEPARATORS}]", command) if x.strip()] or [""]:
        try:
            words = shlex.split(part)
        except ValueError:
            words, doubt = part.split(), True
        paths.extend(words)
        found.append(judge(policy, name, words))
    for path in paths:
        for protected in policy.protected:
            if real(policy, path).is_relative_to(real(policy, protected)):
                return "deny"
    if "deny" in found:
        return "deny"
    return "ask" if doubt or "ask" in found else "allow"


def yes(ask, name, input):
    if ask is None:
        return False
    try:
        return ask(name, input) is True
    except Exception:
        return False


def guard(tools, policy, ask=None):
    def gated(tool):
        def call(input):
            decision = decide(policy, tool.name, input)
            if decision == "allow" or (decision == "ask" and yes(ask, tool.name, input)):
                return tool.call(input)
            raise Refused(f"{tool.name}: not allowed")

        return wrapped(tool, call)

    return [gated(tool) for tool in tools]


def guard_leaks(tools, flows, ask=None):
    seen = {"untrusted": False, "private": False}

    def gated(tool):
        def call(input):
            private = seen["private"] or tool.name in flows.private
            risky = tool.name in flows.outbound and seen["untrusted"] and private
            if risky and not yes(ask, tool.name, input):
                raise Refused(f"{tool.name}: not allowed")
            seen["private"] = private
            seen["untrusted"] |= tool.name in flows.untrusted
            return tool.call(input)

        return wrapped(tool, call)

    return [gated(tool) for tool in tools]


def audit(tools, secrets, log):
    def hide(value):
        if isinstance(value, str):
            for secret in sorted(secrets, key=len, reverse=True):
                if secret:
                    value = value.replace(secret, HIDDEN)
            return value
        if isinstance(value, list):
            return [hide(each) for each in value]
        if isinstance(value, dict):
            return {hide(key): hide(each) for key, each in value.items()}
        return value

    def audited(tool):
        def call(input):
            outcome = "failed"
            try:
                answer = hide(tool.call(input))
                outcome = "ran"
                return answer
            except Refused as error:
                outcome = "refused"
                raise Refused(hide(str(error))) from error
            except Exception as error:
                raise ToolError(hide(str(error))) from error
            finally:
                log(json.dumps({"tool": tool.name, "input": hide(input), "outcome": outcome}))

        return wrapped(tool, call)

    return [audited(tool) for tool in tools]
