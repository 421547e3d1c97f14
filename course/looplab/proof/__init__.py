"""What a chapter's scenarios, and an instructor's extra tests, are written with."""

import looplab.execute.sdk_import  # noqa: F401

# isort: split
from looplab.judge.draw import Draw
from looplab.judge.facts import error_names, shown_in_time
from looplab.judge.scenario import Fact, Scenario, Sent
from looplab.judge.stage import Stage
from looplab.runs.records import Finding, Run, Shown, ToolRun
from looplab.runs.values import contrast, plain
from looplab.text import count

__all__ = [
    "Draw",
    "Fact",
    "Finding",
    "Run",
    "Scenario",
    "Sent",
    "Shown",
    "Stage",
    "ToolRun",
    "contrast",
    "count",
    "error_names",
    "plain",
    "shown_in_time",
]
