"""The student's commands: their arguments and help. The work is done in `looplab.student`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from looplab.catalog import Chapter, CourseError, chapters, find_chapter, find_root
from looplab.student.progress import current, progress_of
from looplab.student.terminal import say_all

app = typer.Typer()

NAMED = "Such as ch03, 03 or 3."
AnyChapter = Annotated[
    str | None, Argument(metavar="CHAPTER", help=f"{NAMED} Default: the one you are on.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]


def overview() -> None:
    from looplab.student.overview import overview, up_to_date

    say_all(overview([up_to_date(chapter) for chapter in chapters(find_root())]))


@app.command()
def read(
    chapter: Annotated[
        str | None,
        Argument(
            metavar="CHAPTER",
            help="Or the path that a failure names. Default: where the last failure points.",
        ),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Serve on this port.")
    ] = None,
    no_browser: NoBrowser = False,
) -> None:
    """Open the lessons in your browser."""
    from looplab.site.reading import read

    read(find_root(), chapter, port, not no_browser)


@app.command()
def watch(
    chapter: Annotated[
        str | None, Argument(metavar="CHAPTER", help=f"{NAMED} Default: whichever you save.")
    ] = None,
    poll: Annotated[
        bool, Option("--poll", help="Keep looking at the files, for a mounted drive.")
    ] = False,
) -> None:
    """Prove your module again each time you save it."""
    first = _chapter(chapter)
    from looplab.student.watching import watch

    watch(chapters(first.root), first, follow=chapter is None, poll=poll)


@app.command()
def hint(
    chapter: AnyChapter = None,
    task: Annotated[
        str | None, Option(metavar="ID", help="Such as 2 or A. Default: the first that fails.")
    ] = None,
) -> None:
    """Give the next hint for the task that you are on."""
    from looplab.student.hints import next_hint

    say_all(next_hint(progress_of(_chapter(chapter)), task))


@app.command()
def run(
    chapter: AnyChapter = None,
    prompt: Annotated[
        str | None, Argument(metavar="PROMPT", help="With --practice or --live: what to ask.")
    ] = None,
    scenario: Annotated[str | None, Option(metavar="NAME", help="The scenario to play.")] = None,
    list_them: Annotated[bool, Option("--list", help="List the scenarios.")] = False,
    seed: Annotated[int | None, Option(metavar="N", help="Vary the script. Default: 0.")] = None,
    solution: Annotated[bool, Option("--solution", help="Run the reference solution.")] = False,
    open_it: Annotated[
        bool, Option("--open", help="Step through your failing run in the browser.")
    ] = False,
    practice: Annotated[
        bool, Option("--practice", help="Use the practice model: rules, and no language model.")
    ] = False,
    live: Annotated[bool, Option("--live", help="Use a real model. Needs a key.")] = False,
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="Work here, not in a scratch folder.")
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Save the model's replies as a script.")
    ] = None,
) -> None:
    """Run your module and show the conversation."""
    chosen = _chapter(chapter)
    if live and practice:
        raise CourseError("Choose one of --practice and --live.")
    unscripted = live or practice
    if unscripted and (scenario is not None or seed is not None or list_them):
        kind = "live" if live else "practice"
        raise CourseError(f"A {kind} run has no script. Leave out --scenario, --list and --seed.")
    if open_it and (unscripted or list_them):
        raise CourseError("--open replays a scripted run. Leave out --live, --practice and --list.")
    if not unscripted and (prompt is not None or folder is not None):
        raise CourseError(
            "A prompt or --folder needs --live or --practice. To pick a script, use --scenario."
        )
    if not unscripted and record is not None:
        raise CourseError("--record needs --live or --practice.")
    from looplab.student import playing

    if list_them:
        say_all(playing.scenario_list(chosen))
    elif unscripted:
        from looplab.student.live.running import run_live

        run_live(
            playing.module_of(chosen, solution),
            (prompt or "").strip(),
            folder and folder.expanduser(),
            practice=practice,
            record=record and record.expanduser().absolute(),
        )
    elif not playing.play(
        playing.module_of(chosen, solution), scenario, seed or 0, in_browser=open_it
    ):
        raise typer.Exit(1)


@app.command()
def serve(
    script: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: the practice model, which is no language model."),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Serve on this port.")
    ] = None,
) -> None:
    """Serve a scripted Messages API to any agent on this machine."""
    from looplab.student.serving import serve

    serve(script and script.expanduser(), port)


@app.command()
def lab(chapter: AnyChapter = None, no_browser: NoBrowser = False) -> None:
    """Open a chapter's notebook in JupyterLab."""
    from looplab.student.notebook.jupyter import open_lab

    open_lab(_chapter(chapter), not no_browser)


@app.command()
def reset(chapter: Annotated[str, Argument(metavar="CHAPTER", help=NAMED)]) -> None:
    """Bring back the starter, and keep a copy of your file."""
    from looplab.student.reset import reset

    say_all(reset(_chapter(chapter)))


@app.command()
def submit(
    names: Annotated[
        list[str] | None, Argument(metavar="CHAPTER...", help="Default: all of them.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="ZIP", help="Default: submission.zip in the course folder.")
    ] = None,
) -> None:
    """Write the zip to hand in."""
    from looplab.student.submit import submit

    root = find_root()
    chosen = [find_chapter(root, name) for name in names or []] or chapters(root)
    say_all(submit(chosen, out.expanduser() if out else root / "submission.zip"))


def _chapter(name: str | None) -> Chapter:
    root = find_root()
    if name is not None:
        return find_chapter(root, name)
    return current([progress_of(chapter) for chapter in chapters(root)]).chapter
