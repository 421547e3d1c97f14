"""A scenario: a script, the way to play it, and what must come of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from looplab.judge.stage import Stage
from looplab.runs.records import Finding, Run
from looplab.scripted.scripts import Script

Fact = Callable[[Run], Finding | None]
Diagnosis = Callable[[Run, Finding], Finding | None]


@dataclass(frozen=True)
class Sent:
    """What one request must hold. A field left as None may be anything."""

    said: Sequence[str] | None = None  # Every text of the user's, oldest first.
    system: str | None = None
    tools: Sequence[str] | None = None
    model: str | None = None


@dataclass(frozen=True)
class Scenario:
    """One story, played once through the twin and once through the student's code.

    The docstring of the function that returns it states its rule, and is shown when it fails.
    """

    play: Callable[[Stage], object]
    replies: Script
    expect: object  # What `play` must return.
    calls: int | None = None  # How many calls it takes. By default, one for each reply in a list.
    # Where the student's logic runs on both paths, they can agree and both be wrong.
    sent: Sequence[Sent] = ()
    facts: Sequence[Fact] = ()  # Checked on the hand-written run, if it came to a result.
    # A sentence to add to a finding, by its cause.
    advice: Mapping[str, str] = field(default_factory=dict)
    # "prefix": the runner lacks the feature, so it goes on for longer or ends another way.
    compare: Literal["equal", "prefix"] = "equal"
    runner_replies: Script | None = None  # The twin's script, if not the same one.
    # Takes out of both runs what may differ, such as retried calls or the order of arrival.
    align: Callable[[Run], Run] | None = None
    # Asked only about a run that has failed. The first to recognise a mistake in it names that.
    diagnoses: Sequence[Diagnosis] = ()
    # For what no released lesson promised: a run that fails gets this note, and loses no points.
    beyond_contract: str = ""
    # The other track, if this one needs both. Played only when that track has passed.
    together_with: str = ""

    @property
    def stated_calls(self) -> int:
        if self.calls is not None:
            return self.calls
        scripts = self.replies.values() if isinstance(self.replies, Mapping) else [self.replies]
        return sum(len(script) if isinstance(script, Sequence) else 0 for script in scripts)
