"""The calls that a lab's cells make. Notebooks import them from `looplab.lab`."""

import linecache
from typing import Any

from looplab.catalog import CourseError, find_chapter, find_root
from looplab.execute.module import StudentModule, read_module
from looplab.judge.comparison import Comparison, Story, compare_paths, stories
from looplab.runs.pairing import first_difference, paired
from looplab.runs.records import Run
from looplab.runs.timeline import timeline
from looplab.scripted import ScriptedModel
from looplab.student.notebook.kernel import as_in_a_proof
from looplab.student.notebook.tables import conversation_lines, request_lines, side_by_side
from looplab.student.notebook.views import Banner, View
from looplab.student.scenarios import first_gap, named
from looplab.text import count, printable


class LabError(CourseError):
    """Jupyter shows it as one line, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [printable(str(self))]


class Lab:
    """One chapter of the course around the notebook. After it, `exercises` can be imported."""

    def __init__(self, chapter: str) -> None:
        try:
            self._chapter = find_chapter(find_root(), str(chapter))
        except CourseError as error:
            raise LabError(str(error)) from None
        self._stories = stories(self._chapter)

    def __repr__(self) -> str:
        return f"Lab({self._chapter.id!r})"

    @property
    def scenarios(self) -> list[str]:
        """The names that `compare` takes."""
        return list(self._stories)

    def compare(self, scenario: str | Story | None = None, *, seed: int = 0) -> View:
        """Play a scenario through the twin and through your module, as it is now on disk.

        Give a name from `scenarios`, a title from a failure, or a function of your own like those
        in `scripts.py`.
        """
        story, details = self._chosen(scenario or self._chapter.demo)
        with as_in_a_proof() as printed:
            module = read_module(self._chapter, self._chapter.student_file)
            comparison = compare_paths(module, story, seed, **details)
        banner, finding = _verdict(module, comparison), comparison.finding
        if not (comparison.runner.steps or comparison.by_hand.steps):
            return View(banner, printed=printed.text)
        pairs = paired(comparison.runner, comparison.by_hand)
        wrong = first_difference(pairs, finding) if finding and banner.mood == "bad" else None
        return View(banner, pairs=list(side_by_side(pairs, wrong)), printed=printed.text)

    def _chosen(self, scenario: str | Story) -> tuple[Story, dict[str, Any]]:
        if callable(scenario):
            return scenario, {}
        try:
            choice = named(self._chapter, str(scenario))
        except CourseError:
            known = ", ".join(self._stories)
            raise LabError(f"There is no scenario {scenario!r:.60}. Choose from {known}.") from None
        return choice.story, choice.details


def conversation(model: ScriptedModel) -> View:
    """Every call that a scripted model has had: what was new in its request, and its reply."""
    if not _checked(model).calls:
        return View(Banner("plain", "This model has had no call yet."))
    return View(lines=conversation_lines(timeline(Run([*model.calls]))[:-1]))


def request(model: ScriptedModel, number: int) -> View:
    """The whole of one request, counting from 1."""
    calls = _checked(model).calls
    if number not in range(1, len(calls) + 1):
        had = count(len(calls), "call")
        raise LabError(f"There is no request {number!r}. This model has had {had}, counted from 1.")
    call = calls[number - 1]
    return View(lines=request_lines(call.request, number), body=call.body)


def predicted(guess: object, actual: object, *, within: float = 0) -> View:
    """Set a prediction beside what happened. With `...` for a guess, it gives nothing away.

    An estimate of a number may be off by as much as `within`.
    """
    if guess is ...:
        return View(Banner("plain", "Put your prediction in place of ... and run the cell again."))
    if guess == actual or (isinstance(guess, tuple) and list(guess) == actual):
        return View(Banner("good", "As you predicted.", (repr(actual),)))
    if (
        isinstance(guess, int | float)
        and isinstance(actual, int | float)
        and abs(guess - actual) <= within
    ):
        return View(Banner("good", "A good estimate.", (f"It was {actual!r}.",)))
    lines = (f"you predicted  {guess!r}", f"it was         {actual!r}")
    return View(Banner("bad", "Not as you predicted.", lines))


def _checked(model: object) -> ScriptedModel:
    if not isinstance(model, ScriptedModel):
        raise LabError(f"Pass the ScriptedModel itself, not this {type(model).__name__}.")
    return model


def _verdict(module: StudentModule, comparison: Comparison) -> Banner:
    chapter, finding = module.chapter, comparison.finding
    rule = [f"The rule: {comparison.rule}"] if comparison.rule else []
    if finding is None:
        return Banner("good", f'Your code passes "{comparison.title}".', tuple(rule))
    if finding.cause == "not-started" and (gap := first_gap(module)):
        finding = gap[1]  # The earliest, since later tasks build on it.
    place = chapter.student_path + (f":{finding.line}" if finding.line else "")
    if finding.cause == "not-started":
        advice = f"Edit {place}, save it, and run this cell again."
        return Banner("plain", "This part is not written yet.", (finding.message, advice))
    source = linecache.getline(str(module.file), finding.line or 0).strip()
    at = f" at call {finding.call}" if finding.call else ""
    lines = (finding.message, *rule, f"From {place}  {source}".strip())
    return Banner("bad", f'Your code fails "{comparison.title}"{at}.', lines)
