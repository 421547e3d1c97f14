"""Exact fractions, the textbook's form of Wilson's interval, and folders that are numbered."""

import json
import re
from collections import Counter
from fractions import Fraction
from itertools import count, groupby, product
from math import prod

from anthropic import APIError, BadRequestError

from looplab.given.agents import Wallet
from looplab.given.streams import StreamCut
from looplab.given.trials import Difference, Summary, Trial

TEST = re.compile(r"(.*/)?test_[^/]*")


def run_trials(agent, projects, times, workspace, tokens):
    trials = []
    for project, _ in product(projects, range(times)):
        folders = (workspace / project.name / str(number) for number in count())
        folder = next(each for each in folders if not each.exists())
        wallet, transcript, note, step = Wallet(tokens=tokens), [], "", "copy"
        try:
            folder = project.copy_to(folder)
            step = "agent"
            transcript = agent(project.task, folder, wallet)
            step = "judge"
            verdict = ["failed", "passed"][project.passes(folder)]
        except Exception as error:
            own = isinstance(error, BadRequestError) or not isinstance(error, APIError | StreamCut)
            verdict = "failed" if step == "agent" and own else "error"
            note = f"{step}: {type(error).__name__}: {error}"
        trials.append(Trial(project.name, verdict, wallet.spent, list(transcript), note))
    return trials


def interval(passed, judged):
    if judged < 1:
        return [0, 1]
    rate, z = passed / judged, 1.96
    root = z * (rate * (1 - rate) / judged + z * z / (4 * judged**2)) ** 0.5
    return [(rate + z * z / (2 * judged) + side * root) / (1 + z * z / judged) for side in (-1, 1)]


def outcomes(trials):
    judged = sorted((each.project, each.verdict) for each in trials if each.verdict != "error")
    groups = groupby(judged, key=lambda pair: pair[0])
    return {name: [verdict for _, verdict in group] for name, group in groups}


def all_of(verdict, trials, k):
    chances = [
        prod(Fraction(each.count(verdict) - n, len(each) - n) for n in range(k))
        for each in outcomes(trials).values()
        if len(each) >= k
    ]
    return float(sum(chances) / len(chances)) if chances else None


def pass_at_k(trials, k):
    return None if (none_passes := all_of("failed", trials, k)) is None else 1 - none_passes


def pass_all_k(trials, k):
    return all_of("passed", trials, k)


def summarise(trials):
    tally, tokens = Counter(), 0
    for trial in trials:
        tally[trial.verdict] += 1
        tokens += trial.tokens
    passed, judged = tally["passed"], len(trials) - tally["error"]
    rate, each = (a / b if b else None for a, b in ((passed, judged), (tokens, passed)))
    ends = interval(passed, judged)
    return Summary(passed, judged - passed, tally["error"], rate, *ends, tokens, each)


def compare(first, second):
    ours, theirs = (
        {name: Fraction(each.count("passed"), len(each)) for name, each in outcomes(side).items()}
        for side in (first, second)
    )
    signs = Counter((ours[n] > theirs[n]) - (ours[n] < theirs[n]) for n in ours.keys() & theirs)
    row = [1]
    for _ in range(signs[1] + signs[-1]):
        row = [a + b for a, b in zip([0, *row], [*row, 0], strict=True)]
    p = sum(ways for ways in row if ways <= row[signs[1]]) / sum(row)
    return Difference(signs[1], signs[-1], signs[0], p, p >= 0.05)


def every_block(transcript):
    return [block for each in transcript for block in each["content"] if isinstance(block, dict)]


def tampering(transcript):
    def tampers(name, input):
        if name == "bash":
            words = input.get("command", "").split()
            return any(map(TEST.fullmatch, words)) and not {"rm", "mv"}.isdisjoint(words)
        return name in {"edit", "write"} and TEST.fullmatch(input.get("file_path", ""))

    calls = (block for block in every_block(transcript) if "input" in block)
    return [call["id"] for call in calls if tampers(call["name"], call["input"])]


def is_circling(transcript):
    blocks, repeats, changes = every_block(transcript), Counter(), 0
    for call, result in product(blocks, blocks):
        if call["type"] == "tool_use" and result.get("tool_use_id") == call["id"]:
            changes += call["name"] in {"edit", "write"} and not result.get("is_error")
            step = [changes, call["name"], call["input"], result["content"]]
            repeats[json.dumps(step, sort_keys=True)] += 1
    return max(repeats.values(), default=0) > 2
