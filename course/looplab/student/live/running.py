"""`looplab run --live`: a module, its chapter's `live.py`, and a real server."""

import pprint
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from looplab.catalog import Chapter, CourseError
from looplab.execute.module import StudentModule
from looplab.given import MODEL
from looplab.judge.crashes import explain_crash
from looplab.runs.records import Finding, Run
from looplab.student.live import Live, ask
from looplab.student.live.meter import Halt, Meter
from looplab.student.live.server import Server, server_from_environment
from looplab.student.narration import Narrator, tokens
from looplab.student.terminal import shown
from looplab.text import count

CALLS_UNASKED = 50  # A loop with a bug in its stop condition spends real money.


def run_live(module: StudentModule, prompt: str, folder: Path | None) -> None:
    """Run the module and show its calls. However it ends, the tokens used are shown."""
    chapter = module.chapter
    if module.unreadable:
        raise CourseError(_located(module.unreadable, module))
    if folder and not folder.is_dir():
        raise CourseError(f"--folder {shown(folder)}: there is no such folder.")
    run, server, narrator = _run_of(chapter), server_from_environment(), Narrator()
    meter = Meter(narrator, server.name, lambda: _ask_to_go_on(narrator))
    narrator.line(f"{chapter.id} {chapter.title}: live, on {MODEL} at {server.name}", "bold")
    with _or_scratch(folder, narrator) as place, server.client(meter) as client:
        try:
            loaded = module.blank_module()
            exec(module.code or "", vars(loaded))
            result = run(loaded, Live(client, server.async_client(meter), prompt, place, narrator))
            if narrator.calls and not meter.answered:  # The loop made a result of the error.
                raise Halt(server.refused(*meter.error) if meter.error else server.unreachable)
        except BaseException as error:
            meter.finish()
            narrator.line()
            raise _explained(error, module, server, meter) from None
        else:
            meter.finish()
            narrator.line()
            if result is not None:
                words = result if isinstance(result, str) else pprint.pformat(result, width=90)
                narrator.line("Result " + words.replace("\n", "\n       "))
        finally:
            if meter.answered:
                narrator.line(f"Used   {count(narrator.calls, 'call')}: {tokens(narrator.usage)}")


def _run_of(chapter: Chapter) -> Callable[[Any, Live], object]:
    if not (chapter.proof_folder / "live.py").is_file():
        raise CourseError(f"{chapter.id} has no live.py, so it cannot run live. Leave out --live.")
    if str(chapter.root) not in sys.path:
        sys.path.insert(0, str(chapter.root))
    run: Callable[[Any, Live], object] = import_module(f"{chapter.proof_package}.live").run
    return run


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
