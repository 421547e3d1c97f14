"""`looplab run --live` and `--practice`: a module, its chapter's `live.py`, and a server."""

import pprint
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import httpx2

from looplab.catalog import Chapter, CourseError
from looplab.execute.module import StudentModule
from looplab.given import MODEL
from looplab.judge.crashes import explain_crash
from looplab.runs.records import Finding, Run
from looplab.scripted.engine import Engine
from looplab.scripted.practice import practice as practice_script
from looplab.scripted.recording import Recorder
from looplab.scripted.server import Server as Loopback
from looplab.student.live import Live, ask
from looplab.student.live.meter import Halt, Meter
from looplab.student.live.server import Server, server_from_environment
from looplab.student.narration import Narrator, tokens
from looplab.student.terminal import shown
from looplab.text import count

CALLS_UNASKED = 50  # A loop with a bug in its stop condition spends real money.
PACE = 0.08  # Seconds between a practice stream's events on a terminal, so they are seen to arrive.


def run_live(
    module: StudentModule,
    prompt: str,
    folder: Path | None,
    *,
    practice: bool = False,
    record: Path | None = None,
) -> None:
    """Run the module and show its calls. However it ends, the tokens used are shown."""
    chapter = module.chapter
    if module.unreadable:
        raise CourseError(_located(module.unreadable, module))
    if folder and not folder.is_dir():
        raise CourseError(f"--folder {shown(folder)}: there is no such folder.")
    if record:
        _check_is_free(record)
    if (driver := _part_of(chapter, "live")) is None:
        flag = "--practice" if practice else "--live"
        raise CourseError(f"{chapter.id} has no live.py, so it cannot run live. Leave out {flag}.")
    narrator = Narrator()
    with ExitStack() as stack:
        if practice:
            server = stack.enter_context(_practice_server(chapter, narrator, suggest=not prompt))
        else:
            server = server_from_environment()
            narrator.line(
                f"{chapter.id} {chapter.title}: live, on {MODEL} at {server.name}", "bold"
            )
        meter = Meter(narrator, server.name, lambda: _ask_to_go_on(narrator))
        meter.recorder = Recorder(record, server.key) if record else None
        place = stack.enter_context(_or_scratch(folder, narrator))
        clients = stack.enter_context(server.client(meter)), server.async_client(meter)
        solution = module.file == chapter.solution_file
        live = Live(
            *clients, prompt, place, narrator, meter, server, chapter.root, solution, not folder
        )
        stack.callback(_sum_up, meter, practice)
        _drive(lambda code: driver.run(code, live), module, server, meter)


def _drive(
    run: Callable[[Any], object], module: StudentModule, server: Server, meter: Meter
) -> None:
    narrator = meter.narrator
    try:
        loaded = module.blank_module()
        exec(module.code or "", vars(loaded))
        result = run(loaded)
        if narrator.calls and not meter.answered and not meter.muted:
            # The loop made a result of the error.
            raise Halt(server.refused(*meter.error) if meter.error else server.unreachable)
        meter.finish()
    except BaseException as error:
        with suppress(Halt):
            meter.finish()
        narrator.line()
        raise _explained(error, module, server, meter) from None
    narrator.line()
    if result is not None:
        words = result if isinstance(result, str) else pprint.pformat(result, width=90)
        narrator.line("Result " + words.replace("\n", "\n       "))


def _sum_up(meter: Meter, practice: bool) -> None:
    narrator = meter.narrator
    if meter.answered:
        free = " (estimated, and free)" if practice else ""
        narrator.line(f"Used   {count(narrator.calls, 'call')}: {tokens(narrator.usage)}{free}")
    if meter.recorder:
        file = shown(meter.recorder.file)
        narrator.line(f"Saved  {file} (replay it with: looplab serve --script FILE)")


def _check_is_free(record: Path) -> None:
    """A recording cost money, so none is written over, and a bad path shows before any call."""
    if record.exists():
        raise CourseError(f"--record {shown(record)}: that already exists. Give another name.")
    if record.suffix == ".py":
        raise CourseError(f"--record {shown(record)}: a recording is JSON. End its name in .json.")
    if not record.parent.is_dir():
        raise CourseError(f"--record {shown(record)}: its folder does not exist.")
    record.touch()
    record.unlink()


@contextmanager
def _practice_server(chapter: Chapter, narrator: Narrator, *, suggest: bool) -> Iterator[Server]:
    rules = _part_of(chapter, "practice")
    narrator.line(f"{chapter.id} {chapter.title}: practice", "bold")
    narrator.line("The practice model is a few rules that react. It is no language model.")
    if suggest and hasattr(rules, "TRY"):
        narrator.line(f"Try    {getattr(rules, 'TRY', '')}")
    engine = Engine(practice_script(*([rules.respond] if rules else [])))
    with Loopback(engine, pace=PACE if sys.stdout.isatty() else 0).in_background() as loopback:
        yield Server(httpx2.URL(loopback.url), "practice", practice=True)


def _part_of(chapter: Chapter, name: str) -> ModuleType | None:
    if not (chapter.proof_folder / f"{name}.py").is_file():
        return None
    if str(chapter.root) not in sys.path:
        sys.path.insert(0, str(chapter.root))
    return import_module(f"{chapter.proof_package}.{name}")


def _ask_to_go_on(narrator: Narrator) -> None:
    if narrator.calls and narrator.calls % CALLS_UNASKED == 0:
        so_far = f"That is {narrator.calls} calls so far: {tokens(narrator.usage)}."
        if not ask(narrator, f"{so_far} Go on?"):
            raise Halt(f"Stopped after {narrator.calls} calls.")


@contextmanager
def _or_scratch(folder: Path | None, narrator: Narrator) -> Iterator[Path]:
    """The user's folder, or a new one, which is kept if the run leaves anything in it."""
    place = (folder or Path(tempfile.mkdtemp(prefix="looplab-live-"))).resolve()
    try:
        yield place
    finally:
        if not folder and place.is_dir():
            if any(place.iterdir()):
                narrator.line(f"Files  {place} (carry on there with --folder)")
            else:
                place.rmdir()


def _explained(
    error: BaseException, module: StudentModule, server: Server, meter: Meter
) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, KeyboardInterrupt):
        return error
    if isinstance(error, Halt):
        return CourseError(str(error))
    blamed = server.blame(error, meter.answered)
    return CourseError(blamed or _located(explain_crash(error, module, Run()), module))


def _located(finding: Finding, module: StudentModule) -> str:
    place = shown(module.file) + (f":{finding.line}" if finding.line else "")
    unwritten = "This is not written yet. " if finding.cause == "not-started" else ""
    return f"{place}: {unwritten}{' '.join(finding.message.split())}"
