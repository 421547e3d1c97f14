"""Name what a `ralph` did wrong with a job, from the round at which it parted from the rules."""

from collections import Counter
from collections.abc import Sequence

from looplab.given.rounds import Outcome
from looplab.proof import Finding, contrast, count, one_line

from .jobs import UNTOUCHED, Job, Round


def in_prompt(
    number: int, prompt: object, objective: str, reasons: Sequence[str] | None
) -> Finding | None:
    """A round gets the objective, and after it these reasons. With None, it gets nothing else."""
    if not isinstance(prompt, str) or objective not in prompt:
        message = f"Round {number}'s prompt does not hold the whole objective, as it was given."
        shown = contrast(objective, prompt, "It") if isinstance(prompt, str) else ""
        return Finding("lost-objective", f"{message} {shown}")
    if reasons is None and prompt != objective:
        return Finding(
            "carried-over",
            f"Context has carried over: round {number} must get the objective and nothing else, "
            f"but its prompt adds {prompt.replace(objective, '', 1)[:60]!r}.",
        )
    for reason, times in Counter(reasons).items():
        if prompt.partition(objective)[2].count(reason) < times:
            told = f"Round {number} is not told why the last `done` was turned down."
            if reason in prompt.partition(objective)[0]:
                told = f"Round {number}'s prompt has the reason before the objective."
            elif any(each in prompt.partition(objective)[2] for each in reasons or []):
                told = f"Round {number} is told only a part of why `done` was turned down."
            often = f" {times} times, as the check's output does" if times > 1 else ""
            wanted = f"After the objective, its prompt must hold {reason[:60]!r}{often}."
            return Finding("not-told-why", f"{told} {wanted}")
    return None


def in_jobs_prompt(job: Job, number: int, prompt: str) -> Finding | None:
    """As `in_prompt`, and a round must hear of nothing but the round before it."""
    told = [_reasons(job, each) for each in job.rounds[: number - 1]]
    earlier, last = told[:-1], told[-1] if told else None
    found = in_prompt(number, prompt, job.objective, last)
    if last is None or (found and found.cause == "lost-objective"):
        return found
    before, added = job.rounds[number - 2], prompt.replace(job.objective, "", 1)
    if before.tests_differ and any(line in added for line in before.check.output.splitlines()):
        return Finding(
            "wrong-reason",
            f"Round {number} is told the check's output, though test files differ. The test files "
            "come first, and the check's output is the reason only if they are as they were.",
        )
    # The check's command names test_shop.py, and a prompt is free to quote that.
    old = [each for reasons in earlier for each in reasons or [] if each != "test_shop.py"]
    stale = next((each for each in old if each in added and each not in last), None)
    if found and stale:
        return Finding(
            "wrong-reason",
            f"Round {number} is told an old reason, {one_line(stale, 50)!r}, and not the new one. "
            "Look at the test files and run the check again for every `done`.",
        )
    if found:
        return found
    if not before.tests_differ and not _in_order(last, added):
        message = f"Round {number} is told the lines of the check's output in another order."
        return Finding("wrong-reason", f"{message} Pass `.output` on as it is.")
    if UNTOUCHED in added:
        message = f"Round {number}'s prompt names {UNTOUCHED}, which has not changed."
        return Finding("wrong-reason", f"{message} Name only the test files that differ.")
    if stale:
        return Finding(
            "carried-over",
            f"Old reasons pile up: round {number}'s prompt still holds "
            f"{one_line(stale, 50)!r}. It must hold only why the last `done` was turned down.",
        )
    return None


def _in_order(lines: Sequence[str], text: str) -> bool:
    for line in filter(None, lines):
        _, found, text = text.partition(line)
        if not found:
            return False
    return True


def _reasons(job: Job, round: Round) -> Sequence[str] | None:
    if not (job.verify and round.done):
        return None
    return round.tests_differ or round.check.output.splitlines()


def in_going_on(job: Job, prompt: object) -> Finding:
    """Why the round after the job's last should not have begun."""
    number, last = len(job.rounds), job.rounds[-1]
    why = {
        "done": f"Your loop goes on after round {number}, which {_story(job, last)}. A `done` "
        "that counts ends the loop, whatever the summary says.",
        "ceiling": f"Your loop runs past the ceiling: it begins round {number + 1}.",
        "failed": f"Your loop goes on after round {number} raised StepFailed. A failed round ends "
        "the loop.",
        "raises": f"Your loop swallows the {type(last.raises).__name__} that round {number} "
        "raised, and goes on. Catch only StepFailed.",
        "stalled": f"Your loop goes on through a stall: rounds {number - 2} to {number} changed "
        "nothing.",
    }[job.status]
    named = [name for each in job.rounds for name in each.tests_differ if name in str(prompt)]
    if job.status == "done" and job.verify and named:
        why += f" Your prompt objects to {named[-1]}. Compare it with what it was before round 1."
    if job.status == "stalled" and any(each.done for each in job.rounds[-3:]):
        why += " A `done` that is turned down is a round like any other, and counts as idle too."
    if job.status == "ceiling" and any(each.done for each in job.rounds):
        why += " A round whose `done` is turned down counts towards it."
    return Finding("too-many-rounds", why)


def in_rising(words: str, risen: BaseException) -> Finding | None:
    """What is wrong with the exception that left `ralph`, if the round's own said `words`."""
    if str(risen) == words:
        return None
    return Finding(
        "wrong-ending",
        f"Your `ralph` rewords an exception. The round's said {one_line(words, 50)!r}, and the one "
        f"that rises says {one_line(str(risen), 60)!r}. Catch only StepFailed, and let any other "
        "exception rise as it is.",
    )


def in_outcome(job: Job, begun: int, got: Outcome) -> Finding | None:
    """What is wrong with ending in this way, after `begun` rounds."""
    if not begun:
        return Finding("no-round", "Your `ralph` returned without calling the `step` it was given.")
    last, want = job.rounds[begun - 1], job.outcome
    if begun < want.rounds or got.status != want.status:
        ended = f"Your loop ends as {got.status!r} after round {begun}, which {_story(job, last)}."
        cause = "false-stall" if got.status == "stalled" else "wrong-ending"
        return Finding(cause, f"{ended} {_why_not(job, begun, got.status)}")
    if got.rounds != begun:
        message = f"Your loop began {count(begun, 'round')}, but its Outcome says {got.rounds!r}."
        return Finding("wrong-count", f"{message} Every round that begins counts.")
    if isinstance(got.summaries, list | tuple) and list(got.summaries) != want.summaries:
        return Finding("wrong-summaries", _about_summaries(job, list(got.summaries)))
    return None


def _why_not(job: Job, begun: int, status: str) -> str:
    last, is_last = job.rounds[begun - 1], begun == len(job.rounds)
    if is_last and job.status == "raises":
        return "Only StepFailed becomes an Outcome. Let any other exception rise."
    if is_last and job.status == "done":
        return f"Round {begun} was done, and that comes before the ceiling or a stall."
    if is_last and job.status == "failed":
        return "The status must be 'failed'."
    if status == "done" and last.done:
        return "With `verify`, that `done` does not count."
    if status == "done" and is_last and job.status == "ceiling":
        return "Running out of rounds is not a success: the status must be 'ceiling'."
    if is_last and job.status == "stalled":
        return "That makes three rounds in a row with no change: the status must be 'stalled'."
    if status == "done":
        return "Only `progress.done` ends the loop. Do not look for it in prose, or anywhere else."
    if status == "stalled":
        return _why_no_stall(job, begun)
    if is_last:
        return f"The status must be {job.status!r}."
    return "It gives up before the ceiling, and must go on."


def _why_no_stall(job: Job, begun: int) -> str:
    if not job.stop_stalls:
        return "`stop_stalls` is off, so there is no such thing as a stall."
    for number in range(begun, max(0, begun - 3), -1):
        if change := job.rounds[number - 1].change:
            return (
                f"That is no stall, since round {number} {change.words}. Any change of `head()` "
                "or `files()` sets the count of idle rounds back to 0."
            )
    return "A stall takes three such rounds in a row."


def _about_summaries(job: Job, got: list[str]) -> str:
    want = job.outcome.summaries
    if len(got) < len(want) and all(each in want for each in got):
        place = next(n for n, each in enumerate(want) if got[n : n + 1] != [each])
        again = " It is the same as an earlier one." if want[place] in want[:place] else ""
        return (
            f"Your `summaries` has {len(got)} of {len(want)}. It lacks that of round {place + 1}, "
            f"which {_story(job, job.rounds[place])}.{again} Keep every one that is reported."
        )
    rule = "It must hold one summary for each round that reported, unchanged and in order."
    return f"{contrast(want, got, 'Your `summaries`')}\n{rule}"


def _story(job: Job, round: Round) -> str:
    if round.raises:
        return f"raised {type(round.raises).__name__}"
    told = f"reported done={round.done} and {one_line(round.summary, 40)!r}"
    if not round.done:
        return told
    if not job.verify:
        off = not round.check.passed or round.tests_differ
        return f"{told} (`verify` is off, so the tests have no say)" if off else told
    if round.tests_differ:
        how = f"it {round.change.words}" if round.change else "an earlier round changed them"
        return f"reported done=True with the test files not as they were before round 1 ({how})"
    printed = one_line(round.check.output.strip(), 40)
    check = "passes" if round.check.passed else f"still fails with status {round.check.status}"
    during = f", and {job.check_writes.words}" if job.check_writes else ""
    return (
        "reported done=True with the test files as they were before round 1, while the check "
        f"{check} and prints {repr(printed) if printed else 'nothing'}{during}"
    )
