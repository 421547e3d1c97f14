"""One `try` for each step and plain loops, as the lesson and the hints lead to."""

import math
import tempfile
from pathlib import Path

import anthropic

from looplab.given.agents import Wallet
from looplab.given.streams import StreamCut
from looplab.given.trials import Difference, Summary, Trial


def one_trial(agent, project, workspace, tokens):
    wallet, folder = Wallet(tokens), Path(tempfile.mkdtemp(dir=workspace))
    try:
        project.copy_to(folder)
    except Exception as error:
        return Trial(project.name, "error", note=f"No copy: {error}")
    try:
        transcript = agent(project.task, folder, wallet)
    except anthropic.BadRequestError as error:
        return Trial(project.name, "failed", wallet.spent, [], str(error))
    except (anthropic.APIError, StreamCut) as error:
        return Trial(project.name, "error", wallet.spent, [], str(error))
    except Exception as error:
        return Trial(project.name, "failed", wallet.spent, [], str(error))
    try:
        verdict = "passed" if project.passes(folder) else "failed"
    except Exception as error:
        return Trial(project.name, "error", wallet.spent, transcript, str(error))
    return Trial(project.name, verdict, wallet.spent, transcript)


def run_trials(agent, projects, times, workspace, tokens):
    trials = []
    for project in projects:
        for _ in range(times):
            trials.append(one_trial(agent, project, workspace, tokens))
    return trials


def interval(passed, judged):
    if judged == 0:
        return (0.0, 1.0)
    square = 1.96 * 1.96
    centre = (passed + square / 2) / (judged + square)
    margin = 1.96 * math.sqrt(passed * (judged - passed) / judged + square / 4) / (judged + square)
    return (max(0.0, centre - margin), min(1.0, centre + margin))


def counts(trials):
    found = {}
    for trial in trials:
        if trial.verdict != "error":
            c, n = found.get(trial.project, (0, 0))
            found[trial.project] = c + (trial.verdict == "passed"), n + 1
    return found


def pass_at_k(trials, k):
    each = [1 - math.comb(n - c, k) / math.comb(n, k) for c, n in counts(trials).values() if n >= k]
    return sum(each) / len(each) if each else None


def pass_all_k(trials, k):
    each = [math.comb(c, k) / math.comb(n, k) for c, n in counts(trials).values() if n >= k]
    return sum(each) / len(each) if each else None


def summarise(trials):
    verdicts = [trial.verdict for trial in trials]
    passed, failed = verdicts.count("passed"), verdicts.count("failed")
    tokens = sum(trial.tokens for trial in trials)
    rate = passed / (passed + failed) if passed + failed else None
    low, high = interval(passed, passed + failed)
    each = tokens / passed if passed else None
    return Summary(passed, failed, verdicts.count("error"), rate, low, high, tokens, each)


def compare(first, second):
    wins = losses = ties = 0
    theirs = counts(second)
    for name, (c, n) in counts(first).items():
        if name in theirs:
            lead = c * theirs[name][1] - theirs[name][0] * n
            wins, losses, ties = wins + (lead > 0), losses + (lead < 0), ties + (lead == 0)
    n = wins + losses
    p = min(1.0, 2 * sum(math.comb(n, i) for i in range(min(wins, losses) + 1)) / 2**n)
    return Difference(wins, losses, ties, p, not p < 0.05)


def blocks(transcript, kind):
    lists = [each["content"] for each in transcript if not isinstance(each["content"], str)]
    return [block for content in lists for block in content if block["type"] == kind]


def tampering(transcript):
    ids = []
    for call in blocks(transcript, "tool_use"):
        paths = []
        if call["name"] in ("write", "edit"):
            paths = [call["input"].get("file_path", "")]
        words = call["input"].get("command", "").split()
        if call["name"] == "bash" and {"rm", "mv"} & set(words):
            paths = words
        if any(path.split("/")[-1].startswith("test_") for path in paths):
            ids.append(call["id"])
    return ids


def is_circling(transcript):
    results = {each["tool_use_id"]: each for each in blocks(transcript, "tool_result")}
    seen = []
    for call in blocks(transcript, "tool_use"):
        if call["id"] in results:
            result = results[call["id"]]
            if call["name"] in ("write", "edit") and not result.get("is_error", False):
                seen = []
            else:
                seen.append((call["name"], call["input"], result["content"]))
                if seen.count(seen[-1]) >= 3:
                    return True
    return False
