"""Chapter 12: does it work?

Lesson: course/docs/chapters/12-evals.md
Proof:  pytest exercises/ch12

A trial is "judged" if its verdict is "passed" or "failed". Trials may come in any order. No
function changes its arguments, and none rounds a figure.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import comb, sqrt
from pathlib import Path
from statistics import mean

from anthropic import APIError, BadRequestError

from looplab.given import NotStarted
from looplab.given.agents import Json, Wallet
from looplab.given.projects import Project
from looplab.given.streams import StreamCut
from looplab.given.trials import Agent, Difference, Summary, Trial

Z = 1.96  # For an interval of 95%.


def run_trials(
    agent: Agent, projects: Sequence[Project], times: int, workspace: Path, tokens: float
) -> list[Trial]:
    """Try the agent `times` times on the first project, then on the next, and so on.

    Each trial has a new Wallet(tokens), and a new folder inside `workspace`, which is left there.
    It is three steps, each taken once:

        project.copy_to(folder)
        transcript = agent(project.task, folder, wallet)
        project.passes(folder)      # True is "passed", and False is "failed".

    An Exception ends that trial only, and its message goes in the note. The verdict is then:

        from `copy_to` or `passes`                                        "error"
        from the agent: StreamCut, or any APIError but BadRequestError    "error"
        from the agent: any other                                         "failed"

    Every Trial has `wallet.spent`, and the transcript if the agent returned one.
    """
    raise NotStarted("Replace this line with the body of `run_trials`.")


def interval(passed: int, judged: int) -> tuple[float, float]:
    """Wilson's interval for a pass rate, with Z. If nothing was judged, it is (0, 1)."""
    raise NotStarted("Replace this line with the body of `interval`.")


def pass_at_k(trials: Sequence[Trial], k: int) -> float | None:
    """The chance that at least one of `k` trials of a project passes, as a mean over projects.

    The `k` are different trials, picked from the project's judged ones. A project with fewer
    than `k` judged trials is left out. If no project is left, the answer is None.
    """
    raise NotStarted("Replace this line with the body of `pass_at_k`.")


def pass_all_k(trials: Sequence[Trial], k: int) -> float | None:
    """pass^k: the chance that all `k` pass. In every other way it is like `pass_at_k`."""
    raise NotStarted("Replace this line with the body of `pass_all_k`.")


def summarise(trials: Sequence[Trial]) -> Summary:
    """The count of each verdict, the pass rate of the judged trials, its interval, and the cost.

    `tokens` is the cost of all trials, and `tokens_per_pass` is that divided by the passes.
    A figure that would need a division by zero is None.
    """
    raise NotStarted("Replace this line with the body of `summarise`.")


def compare(first: Sequence[Trial], second: Sequence[Trial]) -> Difference:
    """Track A: compare two agents on each project for which both have a judged trial.

    `first` wins a project if its pass rate there is higher, and loses if it is lower. `p` is the
    two-sided sign test on the wins and losses, and is at most 1. It is noise unless p < 0.05.
    """
    raise NotStarted("Replace this line with the body of `compare`.")


def tampering(transcript: Sequence[Json]) -> list[str]:
    """Track B: the ids, in order, of the tool calls that try to change a test file.

    A path is a test file if its last part, after any "/", begins with "test_". These calls count,
    whatever came of them: `write` or `edit` with such a `file_path`; and `bash` with a `command`
    whose words, split at white space, include such a path and also "rm" or "mv".

    A message's content is a string or a list of dicts. A call's input may lack any key.
    """
    raise NotStarted("Replace this line with the body of `tampering`.")


def is_circling(transcript: Sequence[Json]) -> bool:
    """Track B: whether the same call gets the same result three times, with no change between.

    Calls are the same if their names and inputs are equal, and results if their contents are. A
    change is a `write` or an `edit` whose result is not an error. It starts every count again,
    and is not counted itself.

    Take the calls in order, find each one's result by its id, and skip any that has none.
    """
    raise NotStarted("Replace this line with the body of `is_circling`.")
