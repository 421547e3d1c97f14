"""`looplab watch`: prove a module again each time it is saved."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from looplab.catalog import Chapter, CourseError
from looplab.runs.checklist import checklist, failures, proved
from looplab.runs.verdicts import Verdict
from looplab.student.hints import next_hint
from looplab.student.keys import keyboard, pressed
from looplab.student.progress import progress_of
from looplab.student.proving import Prover
from looplab.student.saves import Saves
from looplab.student.terminal import is_screen, say, say_all, shown, wrapped

CLEAR = "\x1b[H\x1b[2J"
CLEAR_LINE = "\r\x1b[K"


def watch(course: Sequence[Chapter], first: Chapter, *, follow: bool, poll: bool) -> None:
    """Prove `first` now and at each save, until q or Ctrl-C. `follow` moves to what is saved."""
    for name in ("SIGTERM", "SIGHUP"):  # As Ctrl-C does, these end the proof too.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with keyboard() as has_keys:
        try:
            Watch(course, first, follow, poll, has_keys).run()
        finally:
            _erase(CLEAR_LINE)


class Watch:
    """One chapter on the screen, and what moves it on."""

    def __init__(
        self, course: Sequence[Chapter], chapter: Chapter, follow: bool, poll: bool, has_keys: bool
    ) -> None:
        self.course, self.chapter, self.follow, self.has_keys = course, chapter, follow, has_keys
        self.saves = Saves(course, poll)
        self.prover: Prover | None = None  # It gets ready while the student thinks.
        self.report: list[str] = []
        self.proved_at = ""
        self.key = ""  # One that was pressed during a proof.

    def run(self) -> None:
        due = True
        with closing(self.saves.ticks()) as ticks, ExitStack() as ending:
            ending.callback(self._replace_prover, None)
            for saved in ticks:
                key, self.key = self.key or pressed(), ""
                if key == "q":
                    return
                if saved and (self.follow or self.chapter in saved):
                    self.chapter, due = self.chapter if self.chapter in saved else saved[0], True
                if key == "n" and (later := self._later()):
                    self.chapter, due = later, True
                if due or key == "r":
                    due = not self._prove()
                    self._replace_prover(Prover(self.chapter, warm=True))
                if key == "h" and not due:
                    self._draw(next_hint(progress_of(self.chapter)))

    def _prove(self) -> bool:
        """Prove the chapter and show the verdict. False if a newer save or a key cut it short."""
        chapter = self.chapter
        _erase(CLEAR_LINE)
        say(f"Proving {chapter.id}...", "yellow", end="" if is_screen() else "\n")
        prover = self._ready_prover()
        try:
            if (verdicts := prover.prove(self._overtaken)) is None:
                return False
        except CourseError as error:
            self.report = [str(error)]
        else:
            self.report = list(checklist(chapter, verdicts))
            if not failures(chapter, verdicts):
                self.report += self._onwards(verdicts)
        self.proved_at = time.strftime("%H:%M:%S")
        self._draw()
        return True

    def _ready_prover(self) -> Prover:
        if not self.prover or self.prover.chapter != self.chapter:
            self._replace_prover(Prover(self.chapter))
        assert self.prover
        return self.prover

    def _replace_prover(self, prover: Prover | None) -> None:
        former, self.prover = self.prover, prover
        if former:
            former.close()

    def _overtaken(self) -> bool:
        self.key = pressed() or self.key
        return self.key in ("q", "n") or self.saves.pending()

    def _onwards(self, verdicts: list[Verdict]) -> Iterator[str]:
        yield from ("", *proved(verdicts))
        if track := progress_of(self.chapter).next_task:
            yield f"More   {track.label}, {track.title}, if you want it"
        if later := self._later():
            yield f"Next   {shown(later.lesson_file)}"

    def _later(self) -> Chapter | None:
        return next((each for each in self.course if each.id > self.chapter.id), None)

    def _draw(self, hint: Sequence[str] = ()) -> None:
        _erase(CLEAR)
        say(self.report[0], "bold")
        say_all(part for line in [*self.report[1:], ""] for part in wrapped(line))
        if hint:
            say("\n".join([*hint, ""]), "cyan")
        keys = ["h hint", "r rerun", *(["n next"] if self._later() else []), "q quit"]
        status = f"{self.proved_at}  Watching {self.chapter.student_file.name}"
        ending = "" if is_screen() else "\n\n"
        say("   ".join([status, *(keys if self.has_keys else ["Ctrl-C stops"])]), "dim", ending)


def _erase(code: str) -> None:
    if is_screen():
        print(code, end="", flush=True)
