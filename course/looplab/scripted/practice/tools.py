"""Rules for tools that the practice model has never seen: pick one, call it, read its answer."""

import json
import re

from looplab.scripted.forms import words_in
from looplab.scripted.practice.schemas import Filler
from looplab.scripted.practice.talk import Step, Talk
from looplab.scripted.practice.words import keywords, shortened
from looplab.scripted.replies import Json, Reply, say

MOST_TRIES = 3
COMPLAINT = re.compile(r"\s*(problems?|errors?|invalid|failed)\b", re.I)
LIMIT = re.compile(
    r"(?:at most|no more than|up to|equal to|limit is|maximum(?: is| of)?|\d to) (\d+)"
)


def use_tools(talk: Talk) -> Reply | None:
    """The next move with tools. None if they have no part in this turn."""
    choice = talk.request.get("tool_choice", {})
    forced = choice.get("type") in ("any", "tool") and talk.tools
    if talk.steps and not forced:
        return _after(talk.steps[-1], talk)
    name = choice.get("name") or _best_tool(talk) or (next(iter(talk.tools)) if forced else None)
    if name not in talk.tools:
        return None
    filler = Filler(talk.tools[name].get("input_schema", {}), talk.said, but=keywords(name))
    input = filler.whole()
    if filler.unsafe and not forced:
        return say(f"I will not make up the {filler.unsafe} for {name}. Put it in `backticks`.")
    return talk.call(name, input if isinstance(input, dict) else {})


def typed(answer: Reply, talk: Talk) -> Reply:
    """The answer as JSON of the right shape, if the request asks for that."""
    wanted = talk.request.get("output_config", {}).get("format")
    if not isinstance(wanted, dict) or answer.stop_reason != "end_turn":
        return answer
    words = words_in(list(answer.blocks)) if talk.steps or talk.said.endswith("?") else ""
    filler = Filler(wanted.get("schema", {}), talk.said, words=words)
    return say(json.dumps(filler.whole(), ensure_ascii=False))


def _best_tool(talk: Talk) -> str | None:
    """The tool with most of its name in what the user said. Its description breaks a tie."""
    said = keywords(talk.said)

    def score(name: str) -> tuple[int, int]:
        described = keywords(str(talk.tools[name].get("description", "")))
        return len(said & keywords(name)), len(said & described)

    best = max(talk.tools, key=score, default=None)
    return best if best and score(best) >= (0, 2) else None


def _after(step: Step, talk: Talk) -> Reply:
    answer = shortened(step.output) or "(nothing)"
    if not step.failed and not COMPLAINT.match(step.output):
        return say(f"{step.name} answered: {answer}")
    mended = _mended(step, talk)
    if len(talk.steps) < MOST_TRIES and all(mended != tried.input for tried in talk.steps):
        return talk.call(step.name, mended, f"{step.name} complained, so I will put that right.")
    return say(f"{step.name} failed, and I cannot put it right. It said: {answer}")


def _mended(step: Step, talk: Talk) -> Json:
    """The input with any field that the complaint misses, and within any limit that it names."""
    schema = talk.tools.get(step.name, {}).get("input_schema", {})
    named = [n for n in schema.get("properties", {}) if keywords(n) & keywords(step.output)]
    filler = Filler({**schema, "required": named}, talk.said, but=keywords(step.name))
    missing = filler.whole()
    mended = (missing if isinstance(missing, dict) and not filler.unsafe else {}) | step.input
    if found := LIMIT.search(step.output):
        for name in named or list(mended):
            value, limit = mended.get(name), int(found[1])
            if isinstance(value, list) or (isinstance(value, str) and "character" in step.output):
                mended[name] = value[:limit]
            elif isinstance(value, int | float) and value > limit:
                mended[name] = limit
    return mended
