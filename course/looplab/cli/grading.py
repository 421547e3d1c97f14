"""`looplab grade`, `looplab gradescope` and `looplab sample-class`."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from looplab.catalog import CourseError
from looplab.text import count, printable

if TYPE_CHECKING:
    from looplab.teaching.options import Options
    from looplab.teaching.outputs.summary import ClassSummary

app = typer.Typer()

MOST_LISTED = 20  # In the terminal. The report has them all.

Chapters = Annotated[
    list[str] | None, typer.Option(metavar="LIST", help="Such as ch02,ch03. By default, all.")
]
Tracks = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="The tracks that count: a,b (default), a, b or none."),
]
Seed = Annotated[
    int | None,
    typer.Option(metavar="N", help="Vary the scripts. Students see 0, so keep yours private."),
]
ExtraTests = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Hidden tests, in a folder for each chapter.")
]
Course = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Grade by this course folder, not the one looplab came with."),
]
Weights = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own points for chapters and tasks.")
]
Adjustments = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Points to set or add, with reasons. May be repeated."),
]
Groups = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Canvas's group export, or a plain list.")
]
Roster = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A class list, Canvas gradebook or Moodle worksheet."),
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code with access to your files and network.")
]


@app.command()
def grade(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where grades and feedback go.")],
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="PATH",
            help="A folder or zip of submissions: plain, or from Canvas, Moodle or Gradescope.",
        ),
    ] = None,
    chapters: Chapters = None,
    tracks: Tracks = None,
    roster: Roster = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The Canvas assignment to fill in.")
    ] = None,
    groups: Groups = None,
    weights: Weights = None,
    adjustments: Adjustments = None,
    overwrite_grades: Annotated[
        bool,
        typer.Option("--overwrite-grades", help="Replace grades that were entered in the LMS."),
    ] = False,
    seed: Seed = None,
    extra_tests: ExtraTests = None,
    course: Course = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Students at once. By default, one a core."),
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade a class. Run it again to resume, or to add late work or adjustments.

    The --out folder keeps everyone who has been graded, and remembers the options.
    """
    from looplab.teaching.grading import Machine, grade_class

    if column and not roster:
        raise CourseError("--column needs a Canvas gradebook: add --roster FILE.")
    options = _options(
        chapters,
        tracks,
        seed,
        adjustments,
        extra_tests=extra_tests,
        course=course,
        weights=weights,
        groups=groups,
        roster=roster,
    )
    options = replace(options, column=column, overwrite_grades=overwrite_grades)
    machine, out = Machine(jobs, sandboxed=not no_sandbox), out.expanduser()
    with _progress_bar() as on_progress:
        summary = grade_class(path and path.expanduser(), out, options, machine, on_progress)
    for line in _summary(summary, out):
        print(printable(line))
    if summary.failed:
        number = count(len(summary.failed), "submission")
        raise CourseError(f"The grader failed on {number}: see the report, and run it again.")


@app.command()
def gradescope(
    out: Annotated[Path, typer.Option(metavar="ZIP", help="The file to write.")],
    chapters: Chapters = None,
    tracks: Tracks = None,
    weights: Weights = None,
    adjustments: Adjustments = None,
    roster: Roster = None,
    groups: Groups = None,
    seed: Seed = None,
    extra_tests: ExtraTests = None,
    course: Course = None,
    minutes: Annotated[
        int, typer.Option(metavar="N", min=2, help="The assignment's autograder timeout.")
    ] = 10,
) -> None:
    """Write a Gradescope autograder. Upload it to a programming assignment."""
    from looplab.teaching.gradescope.building import write_autograder
    from looplab.teaching.results import figure

    options = _options(
        chapters,
        tracks,
        seed,
        adjustments,
        extra_tests=extra_tests,
        course=course,
        weights=weights,
        groups=groups,
        roster=roster,
    )
    worth = write_autograder(out.expanduser(), options, minutes)
    ids, points = ", ".join(worth.tasks), figure(worth.of())
    print(printable(f"Wrote {out} for {ids}. Set the assignment's autograder points to {points}."))


@app.command()
def sample_class(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    no_sandbox: NoSandbox = False,
) -> None:
    """Make up a small class and grade it. It shows what grading gives you."""
    from looplab.teaching.sample.making import write_sample
    from looplab.teaching.sandbox import bubblewrap

    if not no_sandbox:
        bubblewrap.check()
    folder = folder.expanduser()
    download, roster, course = write_sample(folder)
    words = ["looplab", "grade", download, "--out", folder / "graded", "--roster", roster]
    words += ["--course", course, *(["--no-sandbox"] if no_sandbox else [])]
    print("Made up a class, and a practice chapter for it to hand in. Now running:\n")
    print(printable(f"    {shlex.join(map(str, words))}\n"), flush=True)
    grade(folder / "graded", download, roster=roster, course=course, no_sandbox=no_sandbox)


def _options(
    chapters: list[str] | None,
    tracks: str | None,
    seed: int | None,
    adjustments: list[Path] | None,
    **paths: Path | None,
) -> "Options":
    from looplab.teaching.options import Options

    given: dict[str, Any] = {name: path.expanduser() for name, path in paths.items() if path}
    given["adjustments"] = [each.expanduser() for each in adjustments or ()]
    return Options(",".join(chapters) if chapters else None, tracks, seed, **given)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. In a log, a line for each tenth of the class."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(
        "{task.description}", *columns, console=console, transient=True, refresh_per_second=4
    )
    task = bar.add_task("Reading the submissions", total=None)

    def show(done: int, of: int) -> None:
        bar.update(task, description="Grading" if done else "Starting", completed=done, total=of)
        if not console.is_terminal and done and done * 10 // of > (done - 1) * 10 // of:
            console.print(f"Graded {done} of {of}")

    if console.is_terminal:
        with bar:
            yield show
    else:
        yield show


def _summary(summary: "ClassSummary", out: Path) -> Iterator[str]:
    statuses = ", ".join(f"{number} {status}" for status, number in summary.statuses.most_common())
    yield f"{count(len(summary.results), 'student')}: {statuses}."
    if summary.middle:
        yield f"Points: {summary.middle}."
    yield from (*summary.facts, *summary.warnings)
    if summary.to_look_at:
        yield f"The report lists {count(len(summary.to_look_at), 'submission')} to look at."
    blank = {
        each.student: each.look[-1]
        for each in summary.to_look_at
        if each.total is None and each.status != "error"
    }
    for title, remarks in {
        "Left with no grade:": blank,
        "Grades that were in the LMS already (see --overwrite-grades):": summary.in_lms,
        "Changed since the last run:": summary.changes,
    }.items():
        yield from ("", title) if remarks else ()
        for student, remark in list(remarks.items())[:MOST_LISTED]:
            name = summary.results[student].name
            yield f"  {f'{name} ({student})' if name else student}: {remark}"
        if len(remarks) > MOST_LISTED:
            yield f"  The report has {len(remarks) - MOST_LISTED} more."
    yield ""
    yield from (f"{purpose:10} {out / name}" for purpose, name in summary.written.items())
