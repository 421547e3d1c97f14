"""`looplab run`: play one scenario through a module, and show the conversation."""

from collections.abc import Iterator
from dataclasses import replace

from looplab.catalog import Chapter, CourseError
from looplab.execute.module import StudentModule, read_module
from looplab.judge.comparison import Comparison, compare_paths, stories
from looplab.judge.report import explanation
from looplab.runs.checklist import failures
from looplab.runs.timeline import timeline
from looplab.site.own_run import open_run
from looplab.student.narration import Narrator, tokens
from looplab.student.overview import up_to_date
from looplab.student.scenarios import Choice, failed_in, first_gap, named
from looplab.student.terminal import say, say_all, wrapped
from looplab.text import count


def module_of(chapter: Chapter, solution: bool) -> StudentModule:
    if solution and not chapter.solution_file.is_file():
        raise CourseError("This copy of the course has no solutions. Leave out --solution.")
    return read_module(chapter, chapter.solution_file if solution else chapter.student_file)


def scenario_list(chapter: Chapter) -> Iterator[str]:
    for name, story in stories(chapter).items():
        yield f"{name}{'  (the default)' if name == chapter.demo else ''}"
        yield from wrapped(" ".join((story.__doc__ or "").split()), "    ")


def play(module: StudentModule, scenario: str | None, seed: int, in_browser: bool = False) -> bool:
    """Show the hand-written path's run and the verdict on it. Returns whether it passed."""
    chapter = module.chapter
    failing = _last_failure(module) if in_browser and not scenario else None
    choice = failing or named(chapter, scenario or chapter.demo)
    if unread := module.unread_flag(choice.task):
        say(explanation(module, choice.task, unread, None))
        return False
    try:
        comparison = compare_paths(module, choice.story, seed, **choice.details)
    except (TypeError, ValueError, LookupError) as error:
        if not choice.details:
            raise
        raise CourseError(f"The scenario {scenario!r} cannot be made: {error}") from None
    task, finding = choice.task, comparison.finding
    if finding and finding.cause == "no-program":
        raise CourseError(finding.message)
    if comparison.by_hand.steps and not in_browser:
        _tell(chapter, comparison)
    if finding and finding.cause == "not-started":  # Send the student to the earliest gap.
        task, finding = first_gap(module) or (task, finding)
    verdict = explanation(module, task, finding, comparison) if finding else "This scenario passes."
    say(verdict, None if finding else "green")
    if failing and not finding:
        say("It failed in your last proof. If that had a --seed, give the same one here.")
    if in_browser and (comparison.runner.steps or comparison.by_hand.steps):
        if finding:  # The viewer draws what its table would.
            verdict = explanation(module, task, replace(finding, rows=()), comparison)
        open_run(chapter, comparison, verdict)
    return finding is None


def _last_failure(module: StudentModule) -> Choice | None:
    chapter = module.chapter
    failed = failures(chapter, up_to_date(chapter).verdicts) if module.is_students else []
    return failed_in(chapter, failed[0]) if failed else None


def _tell(chapter: Chapter, comparison: Comparison) -> None:
    say(f'{chapter.id} {chapter.title}: "{comparison.title}", on the scripted model', "bold")
    say_all(wrapped(comparison.rule))
    narrator, (*events, end) = Narrator(), timeline(comparison.by_hand)
    for event in events:
        narrator.tell(event)
    say()
    if not comparison.by_hand.stopped:
        say_all(wrapped(end.cards[0].parts[0].text, "Result "))
    say(f"Used   {count(narrator.calls, 'call')}: {tokens(narrator.usage)}\n")
