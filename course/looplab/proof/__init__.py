"""What a chapter's scenarios, and an instructor's extra tests, are written with."""

import looplab.execute.sdk_import  # noqa: F401

# isort: split
from looplab.judge.draw import Draw
from looplab.judge.facts import error_names, shown_in_time
from looplab.judge.scenario import Diagnosis, Fact, Scenario, Sent
from looplab.judge.stage import Stage
from looplab.judge.transcript import in_columns
from looplab.runs.records import Finding, Run, Shown, ToolRun
from looplab.runs.values import TYPE, contrast, plain
from looplab.text import count, one_line

__all__ = [
    "TYPE",
    "Diagnosis",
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
    "in_columns",
    "one_line",
    "plain",
    "shown_in_time",
]
