"""Written from the lesson and the starter alone, by someone who had not seen the proof."""

import json
import re
import shlex
from pathlib import Path

from anthropic.lib.tools import ToolError

from looplab.given.policies import Refused, wrapped

SEPARATORS = ";&|\n"
DOUBTFUL = "$`<>(){}\\*?[~"
HIDDEN = "[secret]"


def matches(rule, name, words):
    start = shlex.split(rule.command)
    return rule.tool == name and words[: len(start)] == start


def judge(policy, name, words):
    if any(matches(rule, name, words) for rule in policy.deny):
        return "deny"
    if any(matches(rule, name, words) for rule in policy.ask):
        return "ask"
    if any(matches(rule, name, words) for rule in policy.allow):
        return "allow"
    return "ask"


def real(policy, path):
    return Path(str((policy.root / path).resolve()).lower())


def is_protected(policy, path):
    return any(real(policy, path).is_relative_to(real(policy, p)) for p in policy.protected)


def decide(policy, name, input):
    doubt = False
    fields = {}
    for key in ("command", "file_path", "path"):
        if isinstance(input.get(key), str):
            fields[key] = input[key]
        elif key in input:
            doubt = True
    command = fields.pop("command", "")
    if any(character in command for character in DOUBTFUL):
        doubt = True
    paths = list(fields.values())
    decisions = []
    for part in re.split(f"[{SEPARATORS}]", command):
        if not part.strip():
            continue
        try:
            words = shlex.split(part)
        except ValueError:
            words = part.split()
            doubt = True
        paths += words
        decisions.append(judge(policy, name, words))
    if not decisions:
        decisions.append(judge(policy, name, []))
    if "deny" in decisions or any(is_protected(policy, path) for path in paths):
        return "deny"
    return "ask" if doubt or "ask" in decisions else "allow"


def need_yes(ask, name, input):
    try:
        yes = ask is not None and ask(name, input) is True
    except Exception:
        yes = False
    if not yes:
        raise Refused(f"The user did not allow this call of {name}.")


def guard(tools, policy, ask=None):
    def guarded(tool):
        def call(input):
            decision = decide(policy, tool.name, input)
            if decision == "deny":
                raise Refused(f"This call of {tool.name} is forbidden.")
            if decision == "ask":
                need_yes(ask, tool.name, input)
            return tool.call(input)

        return wrapped(tool, call)

    return [guarded(tool) for tool in tools]


def guard_leaks(tools, flows, ask=None):
    ran = set()

    def guarded(tool):
        def call(input):
            untrusted = any(name in ran for name in flows.untrusted)
            private = tool.name in flows.private or any(name in ran for name in flows.private)
            if tool.name in flows.outbound and untrusted and private:
                need_yes(ask, tool.name, input)
            ran.add(tool.name)
            return tool.call(input)

        return wrapped(tool, call)

    return [guarded(tool) for tool in tools]


def hide(value, secrets):
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            if secret:
                value = value.replace(secret, HIDDEN)
        return value
    if isinstance(value, list):
        return [hide(item, secrets) for item in value]
    if isinstance(value, dict):
        return {hide(key, secrets): hide(item, secrets) for key, item in value.items()}
    return value


def audit(tools, secrets, log):
    def audited(tool):
        def call(input):
            outcome = "failed"
            try:
                answer = tool.call(input)
                outcome = "ran"
                return hide(answer, secrets)
            except Refused as error:
                outcome = "refused"
                raise Refused(hide(str(error), secrets)) from None
            except Exception as error:
                raise ToolError(hide(str(error), secrets)) from None
            finally:
                entry = {"tool": tool.name, "input": hide(input, secrets), "outcome": outcome}
                log(json.dumps(entry))

        return wrapped(tool, call)

    return [audited(tool) for tool in tools]
