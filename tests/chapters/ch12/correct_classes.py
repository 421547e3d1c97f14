"""A class for a trial in progress, a class for a score, and a context manager for blame."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import comb, hypot, sqrt
from pathlib import PurePosixPath
from statistics import fmean

import anthropic

from looplab.given import streams
from looplab.given.agents import Wallet
from looplab.given.trials import Difference, Summary, Trial


class Over(Exception):
    pass


class Attempt:
    def __init__(self, project, tokens):
        self.project, self.wallet = project, Wallet(tokens)
        self.trial = Trial(project.name, "failed")

    @contextmanager
    def step(self, verdict_for):
        try:
            yield
        except Exception as error:
            self.trial = replace(self.trial, verdict=verdict_for(error), note=str(error))
            raise Over from error

    def run(self, agent, folder):
        try:
            with self.step(lambda error: "error"):
                folder.mkdir()
                self.project.copy_to(folder)
            with self.step(blame):
                transcript = agent(self.project.task, folder, self.wallet)
                self.trial = replace(self.trial, transcript=transcript)
            with self.step(lambda error: "error"):
                if self.project.passes(folder):
                    self.trial = replace(self.trial, verdict="passed")
        except Over:
            pass
        return replace(self.trial, tokens=self.wallet.spent)


def blame(error):
    match error:
        case anthropic.BadRequestError():
            return "failed"
        case anthropic.APIError() | streams.StreamCut():
            return "error"
    return "failed"


@dataclass
class Score:
    passed: int
    failed: int

    @classmethod
    def of(cls, trials, project=None):
        verdicts = [each.verdict for each in trials if project in (None, each.project)]
        return cls(verdicts.count("passed"), verdicts.count("failed"))

    @property
    def judged(self):
        return self.passed + self.failed

    @property
    def rate(self):
        return self.passed / self.judged if self.judged else None


def run_trials(agent, projects, times, workspace, tokens):
    queue = [project for project in projects for _ in range(times)]
    return [Attempt(each, tokens).run(agent, workspace / uuid.uuid4().hex) for each in queue]


def interval(passed, judged):
    spread = sqrt(passed * (judged - passed) / judged) if judged else 0
    middle, half = passed + 1.96**2 / 2, 1.96 * hypot(spread, 0.98)
    return (middle - half) / (judged + 1.96**2), (middle + half) / (judged + 1.96**2)


def chance_of(passes, trials, k):
    scores = [Score.of(trials, name) for name in {each.project for each in trials}]
    chances = [
        sum(comb(each.passed, n) * comb(each.failed, k - n) for n in passes) / comb(each.judged, k)
        for each in scores
        if k <= each.judged
    ]
    return fmean(chances) if chances else None


def pass_at_k(trials, k):
    return chance_of(range(1, k + 1), trials, k)


def pass_all_k(trials, k):
    return chance_of([k], trials, k)


def summarise(trials):
    score, tokens = Score.of(trials), sum(each.tokens for each in trials)
    ends = interval(score.passed, score.judged)
    each = tokens / score.passed if score.passed else None
    errors = len(trials) - score.judged
    return Summary(score.passed, score.failed, errors, score.rate, *ends, tokens, each)


def compare(first, second):
    names = {each.project for each in first}
    rates = [(Score.of(first, name).rate, Score.of(second, name).rate) for name in names]
    rates = [pair for pair in rates if None not in pair]
    wins, losses = sum(a > b for a, b in rates), sum(a < b for a, b in rates)
    n = wins + losses
    p = sum(comb(n, i) for i in range(n + 1) if abs(2 * i - n) >= abs(wins - losses)) / 2**n
    return Difference(wins=wins, losses=losses, ties=len(rates) - n, p=p, is_noise=p >= 0.05)


def steps(transcript):
    found = {}
    for message in transcript:
        for block in [] if isinstance(message["content"], str) else message["content"]:
            if block["type"] == "tool_use":
                found[block["id"]] = dict(block)
            elif block["type"] == "tool_result":
                found[block["tool_use_id"]]["result"] = block
    return list(found.values())


def tampering(transcript):
    def targets(step):
        words = step["input"].get("command", "").split()
        removed = words if "rm" in words or "mv" in words else []
        changed = [step["input"].get("file_path", "")]
        return {"bash": removed, "edit": changed, "write": changed}.get(step["name"], [])

    return [
        step["id"]
        for step in steps(transcript)
        if any(PurePosixPath(path).name[:5] == "test_" for path in targets(step))
    ]


def is_circling(transcript):
    stretches = [[]]
    for step in (each for each in steps(transcript) if "result" in each):
        if step["name"] in ("edit", "write") and step["result"].get("is_error") is not True:
            stretches.append([])
        else:
            stretches[-1].append([step["name"], step["input"], step["result"]["content"]])
    return any(stretch.count(each) > 2 for stretch in stretches for each in stretch)
