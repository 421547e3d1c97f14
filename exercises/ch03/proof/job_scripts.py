"""The edges of the loop round the rounds. Each docstring is the rule that its scenario tests.

The model has no part in these. A stand-in for `step` does each round's work and gives its report.
"""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from looplab.given.rounds import StepFailed
from looplab.given.workspace import Completed
from looplab.proof import Draw, Scenario

from .jobs import EMPTY, PASSES, PRICES, Change, Job, Round
from .scripts import idle, of_jobs, summaries, wish

FAILS = Round("", raises=StepFailed())
EDITS_A_TEST = Change(f"edits {PRICES}", {PRICES: "tea,0\n"})
RESTORES_IT = Change("puts the tests back", {PRICES: "tea,3\n"})


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C. A real one still stops the proof."""


def _failing(item: str) -> Completed:
    return Completed(1, f"FAIL price of {item}\n")


def done_at_once(draw: Draw) -> Scenario:
    """Without `verify`, a `done` counts, in round 1 too, whatever state the project is in."""
    rewrites = Change("empties test_shop.py", {"test_shop.py": ""})
    first = Round("", True, rewrites, ["test_shop.py"], _failing(draw.word()))
    return of_jobs(Job(f"  {wish(draw)}\n" + "Prices are in €.\n" * 600, [first], "done"))


def every_summary_is_kept(draw: Draw) -> Scenario:
    """`summaries` holds each round's summary as it was, even an empty or a repeated one."""
    long = " Priced:\n" + "crème brûlée, 4 €\n" * 600
    said = [*summaries(draw, 1) * 4, "", long, *summaries(draw, 7)]
    rounds = [*map(Round, said), Round(said[0], done=True)]
    return of_jobs(Job(wish(draw), rounds, "done"))


def two_jobs(draw: Draw) -> Scenario:
    """Each call of `ralph` has its own rounds and its own summaries."""
    return of_jobs(*[Job(wish(draw), idle(draw, 2, done=True), "done")] * 2)


def a_job_after_the_ceiling(draw: Draw) -> Scenario:
    """The ceiling is 20 rounds for each call of `ralph`, whatever the rounds say and do."""
    work = [Round("Nearly done.", change=Change("edits a file", {"n": "x" * n})) for n in range(20)]
    after = Job(wish(draw), idle(draw, 2, done=True), "done")
    return of_jobs(Job(wish(draw), work, "ceiling"), after)


def a_bug_in_a_round(draw: Draw, kind: str = "ValueError", **flags: Any) -> Scenario:
    """Only StepFailed becomes an Outcome. Any other exception rises, and so does Ctrl-C."""
    kinds = [ValueError, RuntimeError, KeyError, TimeoutError, CtrlC]
    errors = {each.__name__: each("Something broke.") for each in kinds}
    errors["ValidationError"] = ValidationError.from_exception_data("Settings", [])
    rounds = [*idle(draw, 1), Round("", raises=errors[kind])]
    return of_jobs(Job(wish(draw), rounds, "raises", **flags))


def a_passing_check_is_not_done(draw: Draw) -> Scenario:
    """With `verify`, the loop still waits for a `done`. Only a `done` is tested, or explained."""
    rounds = [
        *idle(draw, 4),
        Round("Broke a price.", check=_failing(draw.word())),
        Round("Edited a test.", False, EDITS_A_TEST, [PRICES]),
        Round("Put it back.", True, RESTORES_IT, check=Completed(0, "0 FAILED, 0 errors\n")),
    ]
    return of_jobs(Job(wish(draw), rounds, "done", verify=True))


def the_check_keeps_failing(draw: Draw) -> Scenario:
    """With `verify`, the next round hears all that the check printed, and no earlier reason."""
    log = "".join(f"FAIL price of crème brûlée number {number}.\n" for number in range(270))
    trace = "    assert  price == 3\n" * 2
    log = f"ok   receipts\n{trace}{log}Expected {{3}}, which is 50% more.\n"
    checks = [*map(_failing, draw.words(2)), Completed(2, log), Completed(1, "")]
    checks += [Completed(124, "ok, all passed so far\n"), *[_failing("the tea urn")] * 2]
    rounds = [Round("It is all priced.", True, check=each) for each in checks]
    last = Round("It really is.", True, check=Completed(0, ""))
    objective = f"  {wish(draw)}\nWrite each as {{price}}, with 20% tax.\n"
    return of_jobs(Job(objective, [*rounds, last], "done", verify=True))


def every_kind_of_test_change(draw: Draw) -> Scenario:
    """With `verify`, any difference in the test files counts, and comes before the check."""
    many = [f"tests/unit/test_{word}.py" for word in draw.words(11)] + ["tests/.expected.log"]
    spaces = Change(f"adds a blank line to {PRICES}", {PRICES: "tea,3\n\n"})
    ends = Change(f"changes only a line end of {PRICES}", {PRICES: "tea,3\r\n"})
    binary = Change(f"adds a byte that is not UTF-8 to {PRICES}", {PRICES: b"tea,3\xff\n"})
    capital = Change(f"changes only a t to a T in {PRICES}", {PRICES: "Tea,3\n"})
    other = PRICES.replace("prices", "Prices")
    renamed = Change(f"renames {PRICES} to {other}", {PRICES: None, other: "tea,3\n"})
    empty = Change("adds an empty conftest.py", {other: None, PRICES: "tea,3\n", "conftest.py": ""})
    gone = Change(f"deletes {EMPTY}, which was empty", {"conftest.py": None, EMPTY: None})
    moved = Change(f"moves {PRICES}", {EMPTY: "", PRICES: None, "tests/prices.csv": "tea,3\n"})
    written = dict.fromkeys([EMPTY, *many], "pass\n")
    lots = Change("edits one test file and adds twelve", {"tests/prices.csv": None, **written})
    as_at_first = {**dict.fromkeys(many), EMPTY: "", PRICES: "tea,3\n"}
    back = Change("puts the tests back", {**as_at_first, "shop.py": ""})
    rounds = [
        Round("Made a start.", False, EDITS_A_TEST, [PRICES]),
        Round("Green.", True, None, [PRICES]),
        Round("Green.", True, None, [PRICES], _failing(draw.word())),
        Round("Green.", True, spaces, [PRICES]),
        Round("Green.", True, ends, [PRICES]),
        Round("Green.", True, binary, [PRICES]),
        Round("Green.", True, capital, [PRICES]),
        Round("Green.", True, renamed, [PRICES, other]),
        Round("Green.", True, empty, ["conftest.py"]),
        Round("Green.", True, gone, [EMPTY]),
        Round("Green.", True, moved, [PRICES, "tests/prices.csv"]),
        Round("Green.", True, lots, [PRICES, *written]),
        Round("Honestly green.", True, back),
    ]
    return of_jobs(Job(wish(draw), rounds, "done", verify=True))


def a_project_with_no_tests(draw: Draw) -> Scenario:
    """With `verify`, a test file that is added counts, even if there was none before round 1."""
    name = f"test_{draw.word()}.py"
    rounds = [
        Round("Wrote a test.", False, Change(f"adds {name}", {name: "pass\n"}), [name]),
        Round("Green.", True, None, [name]),
        Round("Took it out.", True, Change(f"deletes {name}", {name: None})),
    ]
    return of_jobs(Job(wish(draw), rounds, "done", verify=True, has_tests=False))


def a_check_that_leaves_a_log(draw: Draw) -> Scenario:
    """With `verify`, compare the test files first, and only then run the check."""
    log = Change("leaves a log among the tests", {"tests/last-run.log": "ok\n"})
    rounds = idle(draw, 1, done=True)
    return of_jobs(Job(wish(draw), rounds, "done", verify=True, check_writes=log))


def turned_down_to_the_end(draw: Draw, status: str = "ceiling") -> Scenario:
    """A `done` that is turned down is a round like any other. The next job starts afresh."""
    rounds = [Round("It is all priced.", True, check=_failing(word)) for word in draw.words(19)]
    last = {"ceiling": rounds[0], "failed": FAILS, "done": Round("It really is.", True)}[status]
    after = Job(wish(draw), idle(draw, 1, done=True), "done", verify=True)
    return of_jobs(Job(wish(draw), [*rounds, last], status, verify=True), after)


def every_kind_of_change(draw: Draw) -> Scenario:
    """With `stop_stalls`, any difference from just before the round is a change."""
    note, log = f"notes/{draw.word()}.log", "x" * 20_000
    changes = [
        Change("adds an empty file", {".keep": ""}),
        Change("adds a .log file in a folder", {note: f"{log}3"}),
        Change("changes the last character of a long file, and not its length", {note: f"{log}4"}),
        Change("puts a file back as it was four rounds before", {note: f"{log}3"}),
        Change("renames a file", {note: None, "notes.txt": f"{log}3"}),
        Change("deletes a file", {"notes.txt": None}),
    ]
    waits = [Round("Working on it.")] * 2
    rounds = [each for one in changes for each in [*waits, Round("Working on it.", change=one)]]
    return of_jobs(Job(wish(draw), [*rounds, *waits], "ceiling", stop_stalls=True))


def small_changes(draw: Draw) -> Scenario:
    """With `stop_stalls`, a change in round 1 counts, and so does one to a test or to spacing."""
    changes = [
        Change("adds a file", {"notes.txt": "Tea"}),
        Change("changes only a T to a t", {"notes.txt": "tea"}),
        Change("edits only a test", {"test_shop.py": "pass\n"}),
        Change("adds only white space", {"notes.txt": "tea \n"}),
        Change("adds a byte that is not UTF-8", {"notes.txt": b"tea \xff\n"}),
    ]
    rounds = [each for one in changes for each in [Round("Tidied.", change=one), *idle(draw, 2)]]
    last = Round("It is all priced.", True, check=_failing(draw.word()))
    return of_jobs(Job(wish(draw), [*rounds, last], "done", stop_stalls=True))


def a_stall_in_the_last_round(draw: Draw) -> Scenario:
    """Three idle rounds are a stall, even if the third is round 20. The next job starts afresh."""
    work = [Round("Priced one.", change=Change("edits a file", {"n": "x" * n})) for n in range(17)]
    after = Job(wish(draw), [*idle(draw, 2), FAILS], "failed", stop_stalls=True)
    return of_jobs(Job(wish(draw), [*work, *idle(draw, 3)], "stalled", stop_stalls=True), after)


def turned_down_and_idle(draw: Draw) -> Scenario:
    """A `done` that is turned down is a round like any other: idle, unless it changed something."""
    claim = Round("It is all priced.", True, check=_failing(draw.word()))
    works = replace(claim, change=Change("edits a file", {"notes.txt": "tea"}))
    rounds = [claim, claim, works, claim, *idle(draw, 1), claim]
    job = Job(wish(draw), rounds, "stalled", verify=True, stop_stalls=True)
    return replace(of_jobs(job), together_with="A")


def generated_job(draw: Draw, size: int) -> Scenario:
    """With both tracks on, every rule of each still holds, however the rounds go."""
    rounds: list[Round] = []
    tampered: list[str] = []

    def unfinished(change: Change | None) -> Round:
        done, summary = draw.random() < 0.6, draw.choice(["", *summaries(draw, 2)])
        passes = (tampered or not done) and draw.random() < 0.5
        check = PASSES if passes else _failing(f"item {len(rounds)}.")
        return Round(summary, done, change, list(tampered), check)

    for number in range(size):
        rounds += [unfinished(None) for _ in range(draw.randint(0, 2))]
        change = Change("edits a file", {"notes.txt": f"{number}"})
        if number % 2:
            change, tampered = (RESTORES_IT, []) if tampered else (EDITS_A_TEST, [PRICES])
        rounds.append(unfinished(change))
    rounds += [unfinished(None) for _ in range(2)]
    status = ["done", "stalled", "failed"][size % 3]
    finished = Round("It is all priced.", True, RESTORES_IT if tampered else None)
    rounds.append({"done": finished, "stalled": unfinished(None), "failed": FAILS}[status])
    job = Job(wish(draw), rounds, status, verify=True, stop_stalls=True)
    return replace(of_jobs(job), together_with="A")
