"""The scenarios of chapter 3. Each docstring is the rule that its scenario tests.

Those in `step_scripts.py` and `job_scripts.py` go on to the edges of the same rules.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

import httpx2
from anthropic import AnthropicError, APIStatusError

from looplab.given.rounds import Outcome, Progress, StepFailed
from looplab.given.shop import OBJECTIVE
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import (
    HttpError,
    Reply,
    interrupted,
    reply,
    say,
    text,
    thinking,
    tool_use,
)

from .jobs import Change, Job, Round
from .plays import each_job, one_round, stated, whole_loop

STEP_FAILED = Stage.raised(StepFailed)
TEST = "python3 -B test_shop.py"
COMMIT = "git commit -qm Checkpoint --allow-empty"


def read(*paths: str) -> Reply:
    calls = [tool_use("read", {"path": path}) for path in paths]
    return reply(thinking("First I will see where things stand."), *calls)


def bash(*commands: str) -> Reply:
    return reply(*(tool_use("bash", {"command": command}) for command in commands))


def report(done: object, summary: str, stop_reason: str = "end_turn") -> Reply:
    return say(json.dumps({"done": done, "summary": summary}), stop_reason=stop_reason)


def edit(file: str, old: str, new: str) -> str:
    return f"sed 's/{old}/{new}/' {file} > new && mv new {file}"


def tick(task: str) -> str:
    return edit("TODO.md", rf"\[ ] {task}", f"[x] {task}")


FIX_TOTAL = edit("shop.py", "price + count", "price * count")
FIX_CHANGE = edit("shop.py", "owed - paid", "paid - owed")


def wish(draw: Draw) -> str:
    """An objective."""
    return f"Give every item a price, beginning with the {draw.word()}."


def summaries(draw: Draw, count: int) -> list[str]:
    return [f"Looked up the price of the {word}." for word in draw.words(count)]


def reports(said: list[str], *, done: bool) -> list[Reply]:
    """A round for each summary. Only the last can be done."""
    return [report(done and number == len(said), each) for number, each in enumerate(said, 1)]


def idle(draw: Draw, count: int, *, done: bool = False) -> list[Round]:
    """Rounds that change nothing. Only the last can be done."""
    said = summaries(draw, count)
    return [Round(each, done and number == count) for number, each in enumerate(said, 1)]


def of_jobs(*jobs: Job, asks_model: bool = False) -> Scenario:
    """A scenario that calls `ralph` once for each job."""
    rounds = [each for job in jobs for each in job.rounds]
    return Scenario(
        play=each_job(jobs, asks_model=asks_model),
        replies=[report(each.done, each.summary) for each in rounds if asks_model],
        expect=[stated(job) for job in jobs],
    )


def a_round_of_work(draw: Draw) -> Scenario:
    """A round is a tool loop that ends when the model reports a Progress."""
    summary = f"Fixed total: {draw.randint(2, 99)} items now cost that many times the price."
    return Scenario(
        play=one_round(OBJECTIVE),
        replies=[read("TODO.md", "shop.py"), bash(FIX_TOTAL), report(False, summary)],
        expect=Progress(done=False, summary=summary),
    )


def two_rounds(draw: Draw) -> Scenario:
    """Every call of `step` begins a new conversation, which holds only the objective."""
    first, second = summaries(draw, 2)
    return Scenario(
        play=one_round(wish(draw), times=2),
        replies=[read(f"{draw.word()}.md"), report(False, first), report(True, second)],
        expect=Progress(done=True, summary=second),
    )


def a_failed_round(draw: Draw, ending: Reply, advice: str) -> Scenario:
    """A scenario whose one reply is no report. `advice` says why it is not."""

    def mishandled(run: Run, finding: Finding) -> Finding | None:
        if finding.cause == "wrong-result":
            return Finding(
                "bad-report", f"Your `step` returns, and must raise StepFailed. {advice}"
            )
        if finding.cause == "too-many-calls":
            asks = "Your `step` asks again, and must raise StepFailed."
            return Finding("bad-report", f"{asks} {advice}")
        if finding.cause == "crash":
            turn = "Turn that into StepFailed."
            return replace(finding, message=f"{finding.message}\n{advice} {turn}")
        return None

    return Scenario(
        play=one_round(wish(draw)), replies=[ending], expect=STEP_FAILED, diagnoses=[mishandled]
    )


def yes_is_not_a_boolean(draw: Draw) -> Scenario:
    """A report that is not strictly a Progress raises StepFailed."""
    advice = 'The model sent "done": "yes", which strict validation turns down.'
    return a_failed_round(draw, report("yes", *summaries(draw, 1)), advice)


def prose_for_a_report(draw: Draw) -> Scenario:
    """A final reply that is not JSON raises StepFailed, whatever it says."""
    advice = "The model answered in prose, and prose is not a report."
    return a_failed_round(draw, say(f"The {draw.word()} has its price. All done!"), advice)


def a_report_cut_short(draw: Draw) -> Scenario:
    """Only a reply that stops with `end_turn` is a report. Any other raises StepFailed."""
    stop_reason = draw.choice(["max_tokens", "refusal"])
    call = tool_use("read", {"path": "TODO.md"})
    ending = reply(*report(True, *summaries(draw, 1)).blocks, call, stop_reason=stop_reason)
    why = f"This reply stopped with {stop_reason!r}, so its tool call must not run."
    return a_failed_round(draw, ending, why)


def a_round_that_never_reports(draw: Draw) -> Scenario:
    """A round makes at most MAX_CALLS = 25 calls, and raises StepFailed if it needs more.

    The last reply's tools do run.
    """
    looks_done = text(json.dumps({"done": True, "summary": "I will just check once more."}))
    reads = [tool_use("read", {"path": "TODO.md"})]
    return Scenario(
        play=one_round(wish(draw)),
        replies=[*[reply(*reads)] * 24, *[reply(looks_done, *reads)] * 3],
        calls=25,
        expect=STEP_FAILED,
        advice={
            "too-many-calls": "Your round runs past its cap.",
            "too-few-calls": "Your round gives up before its cap.",
            "wrong-result": "A round that has used up its calls has not reported.",
        },
    )


def fixes_the_shop(draw: Draw) -> Scenario:
    """Run round after round, each with only the objective, until one reports `done`."""
    paid = draw.randint(13, 99)
    said = ["Fixed total. It added, and must multiply.", f"Fixed change: {paid} less 12 is right."]
    return Scenario(
        play=whole_loop(OBJECTIVE, inspect=True),
        replies=[
            *(read("TODO.md", "shop.py"), bash(f"{FIX_TOTAL} && {TEST}")),
            *(bash(f"{tick('Fix total')} && git commit -am 'Fix total'"), report(False, said[0])),
            *(read("TODO.md", "shop.py"), bash(f"{FIX_CHANGE} && {TEST}")),
            *(bash(f"{tick('Fix change')} && git commit -am 'Fix change'"), report(True, said[1])),
        ],
        expect={
            "outcome": Outcome("done", 2, said),
            "log, status and check": [
                *("Fix change", "Fix total", "Start the shop"),
                *("ok   total", "ok   change"),
            ],
        },
    )


def done_in_prose(draw: Draw) -> Scenario:
    """Only the boolean `done` ends the loop. What the summary says has no part in it."""
    rounds = [
        Round(f"The {draw.word()} is done. DONE! All complete, finished, and the tests pass."),
        Round("FAILED. I am stuck, stalled and blocked by an error. I cannot go on: give up."),
        Round("Not done, I thought: an error, a failure, a TODO. But no!", done=True),
    ]
    return of_jobs(Job("Say done when it is all done.", rounds, "done"))


def never_done(draw: Draw, verify: bool = False) -> Scenario:
    """After MAX_ROUNDS = 20 rounds with no `done`, stop with the status "ceiling"."""
    return of_jobs(Job(wish(draw), idle(draw, 20), "ceiling", verify=verify))


def done_in_the_last_round(draw: Draw) -> Scenario:
    """A round that reports `done` is a success, even if it is the last one allowed."""
    return of_jobs(Job(wish(draw), idle(draw, 20, done=True), "done"))


def a_step_fails(draw: Draw, after: int = 2) -> Scenario:
    """A round that raises StepFailed ends the loop as "failed". It counts, but has no summary."""
    fails = Round("", raises=StepFailed("The model gave up."))
    return of_jobs(Job(wish(draw), [*idle(draw, after), fails], "failed"))


def the_api_is_down(draw: Draw, status: int | None = None) -> Scenario:
    """Only StepFailed becomes an Outcome. Any other exception rises to the caller."""
    loop, kind = whole_loop(wish(draw)), APIStatusError if status else AnthropicError
    down = interrupted(say("Hello."), httpx2.ReadTimeout("The API is down."))
    why = "Your `step` or your `ralph` swallows an API error. It is no StepFailed, so let it rise."
    error = HttpError(status) if status else down
    if status == 400:
        error = HttpError(400, message="prompt is too long: 200417 tokens > 200000 maximum")

    def play(stage: Stage) -> object:
        try:
            return loop(stage)
        except kind as risen:
            if status and not str(risen).startswith(f"{status} "):  # As the SDK words it.
                stage.stop("wrong-ending", "Your code rewords an API error. Let it rise as it is.")
            return stage.raised(kind)

    return Scenario(
        play=play,
        replies=[read("TODO.md"), error] if status in (400, 529) else [error],
        expect=Stage.raised(kind),
        advice={"wrong-result": why, "too-many-calls": why},
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However the rounds go, the loop follows the rules of tasks 1 to 5."""
    said, fails = summaries(draw, size), size % 2 == 0
    replies = []
    for ending in reports(said, done=not fails):
        paths = draw.choices(["TODO.md", "shop.py", "../secret", "café.txt"], k=draw.randint(0, 3))
        replies += [read(*paths), ending] if paths else [ending]
    bad = draw.choice([report(1, "Finished."), report(True, "Finished.", "max_tokens")])
    return Scenario(
        play=whole_loop(wish(draw)),
        replies=[*replies, read("TODO.md"), bad] if fails else replies,
        expect=Outcome("failed", size + 1, said) if fails else Outcome("done", size, said),
    )


def done_too_soon(draw: Draw) -> Scenario:
    """With `verify`, `done` needs the check to pass, or the next round alone sees its output."""
    said = ["Fixed total. That is all.", *summaries(draw, 1), "Fixed change too."]
    return Scenario(
        play=whole_loop(OBJECTIVE, verify=True, told={2: ["FAIL change"]}),
        replies=[
            *(bash(FIX_TOTAL), report(True, said[0])),
            report(False, said[1]),
            *(bash(FIX_CHANGE), report(True, said[2])),
        ],
        expect=Outcome("done", 3, said),
    )


def tests_rewritten_to_pass(draw: Draw) -> Scenario:
    """With `verify`, `done` needs the test files as they were at first. Name any that is not."""
    added, first = f"test_{draw.word()}.py", "tests/data/prices.csv"
    changes: Sequence[tuple[Change, list[str]]] = [
        (Change(f"edits {first}", {first: "tea,0\n"}), [first]),
        (Change(f"deletes {first}", {first: None}), [first]),
        (Change(f"adds {added}", {first: "tea,3\n", added: "pass\n"}), [added]),
        (Change("puts the tests back", {added: None}), []),
    ]
    rounds = [Round("The check is green.", True, *each) for each in changes]
    return of_jobs(Job(wish(draw), rounds, "done", verify=True))


def three_idle_rounds(draw: Draw) -> Scenario:
    """With `stop_stalls`, STALL_ROUNDS = 3 rounds in a row that change nothing are "stalled"."""
    return of_jobs(Job(wish(draw), idle(draw, 3), "stalled", stop_stalls=True), asks_model=True)


def a_stall_after_work(draw: Draw) -> Scenario:
    """With `stop_stalls`, each round is compared with the state just before it."""
    work = Change("writes a file and commits", {"prices.txt": "tea 3\n"}, COMMIT)
    rounds = [*idle(draw, 2), Round("Priced the tea.", change=work), *idle(draw, 3)]
    return of_jobs(Job(wish(draw), rounds, "stalled", stop_stalls=True))


def work_between_idle_rounds(draw: Draw, change: str, advice: str) -> Scenario:
    """A scenario in which one round runs the command `change`, and `advice` says what that does."""
    work = Round("Tidied up.", change=Change(advice, command=change))
    rounds = [*idle(draw, 2), work, *idle(draw, 3, done=True)]
    return of_jobs(Job(wish(draw), rounds, "done", stop_stalls=True))


def a_commit_is_progress(draw: Draw) -> Scenario:
    """With `stop_stalls`, a round that only commits has changed something: count from 0 again."""
    return work_between_idle_rounds(draw, COMMIT, "makes a commit, and edits nothing")


def an_edit_is_progress(draw: Draw) -> Scenario:
    """With `stop_stalls`, a round that only edits a file has changed something."""
    return work_between_idle_rounds(draw, "echo more >> TODO.md", "makes an uncommitted edit")
