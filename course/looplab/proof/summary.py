"""What pytest prints after a proof, in place of its tracebacks."""

from collections.abc import Iterator

import pytest

from looplab.catalog import Chapter, chapters
from looplab.execute.module import StudentModule
from looplab.files import seen_from
from looplab.runs.checklist import checklist, colour_of, failures, headline, proved
from looplab.runs.verdicts import Verdict, remember


class Summary:
    """Collects verdicts. Prints each chapter's standing and explains the first failure."""

    def __init__(
        self, modules: list[StudentModule], tests: dict[str, set[str]], alone: bool
    ) -> None:
        self.modules = modules
        self.tests = tests  # By chapter, before `-k` has had its say.
        self.alone = alone  # Whether proofs are all that runs.
        self.verdicts: dict[str, list[Verdict]] = {name: [] for name in tests}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if verdict := getattr(report, "verdict", None):
            self.verdicts[report.chapter].append(Verdict(**verdict))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        chosen = {item.nodeid for item in session.items}
        for module in self.modules:
            self._drop_half_run(module.chapter, chosen)
            if self._whole(module) and module.is_students:
                remember(module.chapter, module.raw, self.verdicts[module.chapter.id])
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and self.alone:
            session.config.option.tbstyle, terminal.reportchars = "no", ""

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines(explain_all=terminalreporter.verbosity > 0):
            colour = colour_of(line)
            terminalreporter.write_line(line, **({colour: True} if colour else {}))

    def _drop_half_run(self, chapter: Chapter, chosen: set[str]) -> None:
        """A task that Ctrl-C cut short has not passed."""
        verdicts = self.verdicts[chapter.id]
        unrun = (self.tests[chapter.id] & chosen) - {each.test for each in verdicts}
        tasks = {chapter.task_of(test).id for test in unrun}
        verdicts[:] = [x for x in verdicts if x.status != "passed" or x.task not in tasks]

    def _lines(self, explain_all: bool) -> Iterator[str]:
        explained = False
        for module in self.modules:
            chapter = module.chapter
            if not (verdicts := self.verdicts[chapter.id]):
                continue
            failed = failures(chapter, verdicts)
            if len(self.modules) > 1 and not (failed and (explain_all or not explained)):
                yield headline(chapter, verdicts)
                continue
            yield from checklist(chapter, verdicts, explain_all=explain_all)
            if self._whole(module) and not failed:
                yield from _proved(module, verdicts)
            yield ""
            explained = True

    def _whole(self, module: StudentModule) -> bool:
        """Whether every test of the chapter ran."""
        chapter, verdicts = module.chapter, self.verdicts[module.chapter.id]
        every_task = {each.task for each in verdicts} == {task.id for task in chapter.tasks}
        return every_task and {each.test for each in verdicts} == self.tests[chapter.id]


def _proved(module: StudentModule, verdicts: list[Verdict]) -> Iterator[str]:
    chapter = module.chapter
    yield from ("", *proved(verdicts))
    later = [each for each in chapters(chapter.root) if each.id > chapter.id]
    if later and module.is_students:
        yield f"Next   {seen_from(chapter.root, later[0].lesson_file)}"
