"""A comparison as the data behind a replay, which `course/docs/assets/replay.js` draws."""

import json
from typing import Any

from looplab.judge.comparison import Comparison
from looplab.runs.pairing import Pair, first_difference, paired
from looplab.runs.timeline import Event, timeline

FORMAT = 1


def replay_json(comparison: Comparison, *, with_lines: bool = False) -> str:
    """The replay as JSON, with one row on each line so that a change makes a short diff."""
    pairs = paired(comparison.runner, comparison.by_hand)
    head: dict[str, Any] = {"format": FORMAT, "title": comparison.title, "rule": comparison.rule}
    if comparison.finding:
        head["start"] = first_difference(pairs, comparison.finding)
    head["lanes"] = {
        "runner": _lanes(timeline(comparison.runner)),
        "by_hand": _lanes(timeline(comparison.by_hand)),
    }
    left_out = ["tokens", "retries", *([] if with_lines else ["line"])]
    rows = ",\n".join(json.dumps(_row(pair, left_out), default=vars) for pair in pairs)
    return json.dumps(head).removesuffix("}") + f', "rows": [\n{rows}\n]}}\n'


def _row(pair: Pair, left_out: list[str]) -> dict[str, Any]:
    """Fields that are empty are left out too."""
    sides = {
        path: event and {k: v for k, v in vars(event).items() if v and k not in left_out}
        for path, event in vars(pair).items()
    }
    return {"same": pair.same, "differs": pair.differs, **sides}


def _lanes(events: list[Event]) -> list[dict[str, int]]:
    """When each call was sent and answered, by a clock that ticks at each of those."""
    ticks = [each for each in events if each.kind in ("request", "reply", "fault")]
    last = {each.call: n for n, each in enumerate(ticks) if each.kind != "request"}
    return [
        {"call": x.call, "lane": x.conversation, "from": n, "to": last.get(x.call, len(ticks))}
        for n, x in enumerate(ticks)
        if x.kind == "request"
    ]
