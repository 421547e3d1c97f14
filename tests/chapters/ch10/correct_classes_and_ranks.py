"""Decisions as numbers, and gates as classes that do without `wrapped`."""

import copy
import json
import os
import re
import shlex

from anthropic.lib.tools import ToolError

from looplab.given.policies import Refused

ALLOW, ASK, DENY = range(3)


def place(policy, path):
    return os.path.realpath(policy.root / path).casefold() + os.sep


def ranks(policy, name, input):
    texts = {}
    for key in input.keys() & {"command", "file_path", "path"}:
        if type(input[key]) is str:
            texts[key] = input[key]
        else:
            yield ASK
    command = texts.pop("command", "")
    yield ASK if re.search(r"[$`<>(){}\\*?\[~]", command) else ALLOW
    named = set(texts.values())
    for part in re.findall(r"[^;&|\s][^;&|\n]*", command) or [""]:
        try:
            words = shlex.split(part)
        except ValueError:
            words = part.split()
            yield ASK
        named.update(words)
        beginnings = [words[:size] for size in range(len(words) + 1)]
        yield max(
            (
                rank
                for rank, rules in enumerate([policy.allow, policy.ask, policy.deny])
                for rule in rules
                if rule.tool == name and shlex.split(rule.command) in beginnings
            ),
            default=ASK,
        )
    protected = tuple(place(policy, each) for each in policy.protected)
    yield from (DENY for each in named if place(policy, each).startswith(protected))


def decide(policy, name, input):
    return ["allow", "ask", "deny"][max(ranks(policy, name, input))]


class NoYes(Refused):
    pass


class Gate:
    def __init__(self, tool, **settings):
        self.tool, self.name = tool, tool.name
        vars(self).update(settings)

    def to_dict(self):
        return self.tool.to_dict()

    def confirm(self, input):
        try:
            answer = self.ask(self.name, copy.deepcopy(input))
        except Exception as error:
            raise NoYes(f"Could not ask about {self.name}: {error}") from error
        if answer is not True:
            raise NoYes(f"No yes for {self.name}")


class Guard(Gate):
    def call(self, input):
        match decide(self.policy, self.name, input):
            case "deny":
                raise Refused(self.name)
            case "ask":
                self.confirm(input)
        return self.tool.call(dict(input))


class LeakGuard(Gate):
    def call(self, input):
        mine = {kind for kind in ("untrusted", "private") if self.name in getattr(self.flows, kind)}
        if self.name in self.flows.outbound and len(self.seen | (mine - {"untrusted"})) == 2:
            self.confirm(input)
        try:
            return self.tool.call(input)
        finally:
            self.seen.update(mine)


class Audit(Gate):
    def hide(self, value):
        match value:
            case str():
                return self.pattern.sub("[secret]", value)
            case dict():
                return dict(self.hide(list(value.items())))
            case list() | tuple():
                return type(value)(map(self.hide, value))
        return value

    def note(self, input, outcome, **more):
        record = {"outcome": outcome, "input": self.hide(input), "tool": self.name}
        record.update(self.hide(more))
        self.log(json.dumps(record, ensure_ascii=False, separators=(",", ":")))

    def call(self, input):
        try:
            answer = self.tool.call(input)
        except BaseException as error:
            refused = isinstance(error, Refused)
            self.note(input, "refused" if refused else "failed", error=str(error))
            if not isinstance(error, Exception):
                raise
            raise (Refused if refused else ToolError)(self.hide(str(error))) from None
        self.note(input, "ran")
        return self.hide(answer)


def guard(tools, policy, ask=None):
    return [Guard(tool, policy=policy, ask=ask) for tool in tools]


def guard_leaks(tools, flows, ask=None):
    seen = set()
    return [LeakGuard(tool, flows=flows, ask=ask, seen=seen) for tool in tools]


def audit(tools, secrets, log):
    choices = [re.escape(each) for each in sorted(secrets, key=lambda x: -len(x)) if each]
    pattern = re.compile("|".join(choices) or "(?!)")
    return [Audit(tool, pattern=pattern, log=log) for tool in tools]
