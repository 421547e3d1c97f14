"""A chapter's verdicts as the lines that a student reads. Light to import: no SDK, no pytest."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from looplab.catalog import Chapter
from looplab.runs.verdicts import Basis, Verdict, status_of
from looplab.text import count, one_line

MARKS = {"passed": "[x]", "failed": "[!]", "not started": "[ ]", None: "[-]"}
COLOURS = {"  [x]": "green", "  [!]": "red"}
PROVED = "Proved: the hand-written path and the SDK's tool runner agree."
BASES: dict[Basis, str] = {
    "equal": "in every request and in the result",
    "prefix": "only as far as the runner can follow; the rest is checked against the lesson",
    "no call": "with no model call to compare; these are checked against the lesson",
}
PRINTED_LINES = 8


def headline(chapter: Chapter, verdicts: Sequence[Verdict]) -> str:
    """One line: how many of the core's tasks pass, and where each track stands."""
    core = [status_of(task, verdicts) for task in chapter.tasks if not task.is_track]
    tracks = [
        f"track {task.id} {status_of(task, verdicts) or 'not run'}"
        for task in chapter.tasks
        if task.is_track
    ]
    score = f"core {core.count('passed')}/{len(core)}"
    return "   ".join([f"{chapter.id} {chapter.title}", score, *tracks])


def failures(chapter: Chapter, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts that fail the run, by task. A track that is not started does not."""
    order = [task.id for task in chapter.tasks]
    return [
        each
        for each in sorted(verdicts, key=lambda each: order.index(each.task))
        if each.status == "failed"
        or (each.status == "not started" and not chapter.task(each.task).is_track)
    ]


def checklist(
    chapter: Chapter, verdicts: Sequence[Verdict], *, explain_all: bool = False
) -> Iterator[str]:
    """The headline, a line for each task, and the explanation of the first failure."""
    yield from (headline(chapter, verdicts), "")
    for task in chapter.tasks:
        status = status_of(task, verdicts)
        remark = {"failed": "  (failed)", None: "  (not run)"}.get(status, "")
        yield f"  {MARKS[status]} {task.label:7}  {task.title}{remark}"
    for note in dict.fromkeys(line for each in verdicts for line in each.note.splitlines()):
        yield from ("", *textwrap.wrap(f"Note: {note}", 79, break_on_hyphens=False))
    # A module that cannot load fails every test in the same words.
    failed = list({each.explanation: each for each in failures(chapter, verdicts)[::-1]}.values())
    failed.sort(key=failures(chapter, verdicts).index)
    for failure in failed if explain_all else failed[:1]:
        yield from _explained(failure)
    others = sum(each.status == "failed" for each in failed[1:])
    if others and not explain_all:
        yield from ("", f"{others} more failed. Fix this one first. `pytest -v` explains them all.")


def proved(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """The banner, and on how many scenarios the runner had the whole say, a part or none."""
    yield PROVED
    bases = Counter(basis for verdict in verdicts for basis in verdict.bases)
    for basis, words in BASES.items():
        if bases[basis]:
            yield f"  {count(bases[basis], 'scenario'):>13} {words}"


def colour_of(line: str) -> str | None:
    """The colour of a line of the checklist, if its mark has one."""
    return COLOURS.get(line[:5])


def _explained(failure: Verdict) -> Iterator[str]:
    yield from ("", *failure.explanation.split("\n"))
    if failure.status == "failed":
        yield f"Test   {failure.test.rpartition('::')[2]}"
    if printed := failure.printed.splitlines()[-PRINTED_LINES:]:
        yield from ("", "The last that your code printed:")
        yield from (f"    {one_line(line, 92)}" for line in printed)
