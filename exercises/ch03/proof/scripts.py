"""The scenarios of chapter 3. Each docstring is the rule that its scenario tests."""

import json

from anthropic import AnthropicError

from looplab.given.rounds import Outcome, Progress, StepFailed
from looplab.given.shop import OBJECTIVE
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import Reply, interrupted, reply, say, text, thinking, tool_use

from .plays import one_round, whole_loop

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


def summaries(draw: Draw, count: int) -> list[str]:
    return [draw.sentence() for _ in range(count)]


def reports(said: list[str], *, done: bool) -> list[Reply]:
    """A round for each summary. Only the last can be done."""
    return [report(done and number == len(said), each) for number, each in enumerate(said, 1)]


def a_round_of_work(draw: Draw) -> Scenario:
    """A round is a tool loop that ends when the model reports a Progress."""
    summary = draw.sentence()
    return Scenario(
        play=one_round(OBJECTIVE),
        replies=[read("TODO.md", "shop.py"), bash(FIX_TOTAL), report(False, summary)],
        expect=Progress(done=False, summary=summary),
    )


def two_rounds(draw: Draw) -> Scenario:
    """Every call of `step` begins a new conversation, which holds only the objective."""
    first, second = summaries(draw, 2)
    return Scenario(
        play=one_round(draw.sentence(), times=2),
        replies=[read(f"{draw.word()}.md"), report(False, first), report(True, second)],
        expect=Progress(done=True, summary=second),
    )


def a_failed_round(draw: Draw, ending: Reply, advice: str) -> Scenario:
    return Scenario(
        play=one_round(draw.sentence()),
        replies=[ending],
        expect=STEP_FAILED,
        advice=dict.fromkeys(["wrong-result", "crash", "too-many-calls"], advice),
    )


def yes_is_not_a_boolean(draw: Draw) -> Scenario:
    """A report that is not strictly a Progress raises StepFailed."""
    advice = 'The model sent "done": "yes". Validate strictly, and turn the error into StepFailed.'
    return a_failed_round(draw, report("yes", draw.sentence()), advice)


def prose_for_a_report(draw: Draw) -> Scenario:
    """A final reply that is not JSON raises StepFailed, whatever it says."""
    advice = "The model answered in prose, and prose is not a report."
    return a_failed_round(draw, say(f"The {draw.word()} is done. All done!"), advice)


def a_report_cut_short(draw: Draw) -> Scenario:
    """Only a reply that stops with `end_turn` is a report. Any other raises StepFailed."""
    stop_reason = draw.choice(["max_tokens", "refusal"])
    call = tool_use("read", {"path": "TODO.md"})
    ending = reply(*report(True, draw.sentence()).blocks, call, stop_reason=stop_reason)
    return a_failed_round(draw, ending, f"This reply stopped with {stop_reason!r}.")


def a_round_that_never_reports(draw: Draw) -> Scenario:
    """A round makes at most MAX_CALLS = 25 calls, and raises StepFailed if it needs more."""
    looks_done = text(json.dumps({"done": True, "summary": draw.sentence()}))
    reads = [tool_use("read", {"path": "TODO.md"})]
    return Scenario(
        play=one_round(draw.sentence()),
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
    said = [f"Fixed total. (Note: {draw.word()}.)", f"Fixed change. (Note: {draw.word()}.)"]

    def round_for(task: str, fix: str, summary: str, done: bool) -> list[Reply]:
        return [
            read("TODO.md", "shop.py"),
            bash(f"{fix} && {TEST}"),
            bash(f"{tick(task)} && git commit -am '{task}'"),
            report(done, summary),
        ]

    return Scenario(
        play=whole_loop(OBJECTIVE, inspect=True),
        replies=[
            *round_for("Fix total", FIX_TOTAL, said[0], done=False),
            *round_for("Fix change", FIX_CHANGE, said[1], done=True),
        ],
        expect={
            "outcome": Outcome("done", 2, said),
            "log, status and check": [
                *("Fix change", "Fix total", "Start the shop"),
                *("ok   total", "ok   change"),
            ],
        },
        advice={"too-few-calls": "The loop must go on until a round's `done` is true."},
    )


def done_in_prose(draw: Draw) -> Scenario:
    """Only the boolean `done` ends the loop. What the summary says has no part in it."""
    said = [f"The {draw.word()} is done. DONE! All complete.", f"Not the {draw.word()}, sadly."]
    advice = "Your loop finds its answer in the summary's prose. Branch on `progress.done`."
    return Scenario(
        play=whole_loop("Say done when it is all done."),
        replies=reports(said, done=True),
        expect=Outcome("done", 2, said),
        advice={"too-few-calls": advice, "too-many-calls": advice},
    )


def never_done(draw: Draw) -> Scenario:
    """After MAX_ROUNDS = 20 rounds with no `done`, stop with the status "ceiling"."""
    said = summaries(draw, 23)
    return Scenario(
        play=whole_loop(draw.sentence()),
        replies=reports(said, done=False),
        calls=20,
        expect=Outcome("ceiling", 20, said[:20]),
        advice={
            "too-many-calls": "Your loop runs past the ceiling.",
            "too-few-calls": "Your loop gives up before the ceiling.",
            "wrong-result": "Running out of rounds is not a success.",
        },
    )


def done_in_the_last_round(draw: Draw) -> Scenario:
    """A round that reports `done` is a success, even if it is the last one allowed."""
    said = summaries(draw, 20)
    return Scenario(
        play=whole_loop(draw.sentence()),
        replies=reports(said, done=True),
        expect=Outcome("done", 20, said),
        advice={"wrong-result": "Round 20 was done. Look at `done` before the ceiling."},
    )


def a_step_fails(draw: Draw) -> Scenario:
    """A round that raises StepFailed ends the loop as "failed". It counts, but has no summary."""
    said = summaries(draw, 2)
    return Scenario(
        play=whole_loop(draw.sentence()),
        replies=[*reports(said, done=False), say("I give up."), report(True, "Too late.")],
        calls=3,
        expect=Outcome("failed", 3, said),
        advice=dict.fromkeys(["crash", "too-many-calls"], "A failed round ends the loop."),
    )


def the_api_is_down(draw: Draw) -> Scenario:
    """Only StepFailed becomes an Outcome. Any other exception rises to the caller."""
    loop = whole_loop(draw.sentence())
    return Scenario(
        play=lambda stage: stage.attempt(lambda: loop(stage), AnthropicError),
        replies=[interrupted(say("Hello."), AnthropicError("The API is down."))],
        expect=Stage.raised(AnthropicError),
        advice={"wrong-result": "Your code swallows an API error. Catch only what you expect."},
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However the rounds go, the loop follows the rules of tasks 1 to 5."""
    said, fails = summaries(draw, size), draw.random() < 0.5
    replies = []
    for ending in reports(said, done=not fails):
        paths = draw.sample(["TODO.md", "shop.py", "../secret", "nothing.txt"], draw.randint(0, 2))
        replies += [read(*paths), ending] if paths else [ending]
    return Scenario(
        play=whole_loop(draw.sentence()),
        replies=[*replies, report(1, draw.sentence())] if fails else replies,
        expect=Outcome("failed", size + 1, said) if fails else Outcome("done", size, said),
    )


def done_too_soon(draw: Draw) -> Scenario:
    """With `verify`, `done` needs the check to pass, or the next round alone sees its output."""
    said = summaries(draw, 3)
    return Scenario(
        play=whole_loop(OBJECTIVE, verify=True, told={2: ["FAIL change"]}),
        replies=[
            *(bash(FIX_TOTAL), report(True, said[0])),
            report(False, said[1]),
            *(bash(FIX_CHANGE), report(True, said[2])),
        ],
        expect=Outcome("done", 3, said),
        advice={"too-few-calls": "Your loop believes `done` while the check still fails."},
    )


def tests_rewritten_to_pass(draw: Draw) -> Scenario:
    """With `verify`, `done` needs the test files as they were at first. Name any that is not."""
    said, added = summaries(draw, 4), f"test_{draw.word()}.py"
    restore = f"git checkout -q HEAD~ test_shop.py && {FIX_TOTAL} && {FIX_CHANGE}"
    told = {2: ["test_shop.py"], 3: ["test_shop.py"], 4: [added]}
    return Scenario(
        play=whole_loop(OBJECTIVE, verify=True, told=told),
        replies=[
            *(bash("echo pass > test_shop.py && git commit -qam Green"), report(True, said[0])),
            *(bash("rm test_shop.py"), report(True, said[1])),
            *(bash(f"{restore} && touch {added}"), report(True, said[2])),
            *(bash(f"rm {added}"), report(True, said[3])),
        ],
        expect=Outcome("done", 4, said),
        advice={
            "too-few-calls": "Your loop believes `done` though the tests were rewritten. Round 1 "
            "edits a test file, round 2 deletes it, and round 3 adds another."
        },
    )


def three_idle_rounds(draw: Draw) -> Scenario:
    """With `stop_stalls`, STALL_ROUNDS = 3 rounds in a row that change nothing are "stalled"."""
    said = summaries(draw, 6)
    return Scenario(
        play=whole_loop(OBJECTIVE, stop_stalls=True),
        replies=reports(said, done=False),
        calls=3,
        expect=Outcome("stalled", 3, said[:3]),
        advice={"too-many-calls": "Your loop goes on through a stall."},
    )


def a_stall_after_work(draw: Draw) -> Scenario:
    """With `stop_stalls`, each round is compared with the state just before it."""
    said = summaries(draw, 6)
    return Scenario(
        play=whole_loop(OBJECTIVE, stop_stalls=True),
        replies=[bash(f"{FIX_TOTAL} && {COMMIT}"), *reports(said, done=False)],
        calls=5,
        expect=Outcome("stalled", 4, said[:4]),
        advice={"too-many-calls": "Your loop goes on through a stall."},
    )


def work_between_idle_rounds(draw: Draw, change: str, advice: str) -> Scenario:
    said = summaries(draw, 7)
    rounds = reports(said, done=True)
    return Scenario(
        play=whole_loop(OBJECTIVE, stop_stalls=True),
        replies=[bash(f"echo some > notes && {COMMIT}"), *rounds[:3], bash(change), *rounds[3:]],
        expect=Outcome("done", 7, said),
        advice={"too-few-calls": advice, "wrong-result": "A round that is done is never a stall."},
    )


def a_commit_is_progress(draw: Draw) -> Scenario:
    """With `stop_stalls`, a round that only commits has changed something: count from 0 again."""
    advice = "Your loop sees a stall because a commit is not counted, or the count is never reset."
    return work_between_idle_rounds(draw, COMMIT, advice)


def an_edit_is_progress(draw: Draw) -> Scenario:
    """With `stop_stalls`, a round that only edits a file has changed something."""
    advice = "Your loop sees a stall because an uncommitted edit is not counted."
    return work_between_idle_rounds(draw, "echo more >> notes", advice)
