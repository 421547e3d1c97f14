"""The pytest plugin: the options, the `play` and `prove` fixtures, and the verdicts.

It is loaded by `addopts` and not by an entry point, so other projects never meet its options.
"""

import io
import os
import sys
from collections.abc import Callable, Generator
from dataclasses import asdict
from pathlib import Path

import pytest

from looplab.catalog import Chapter, CourseError, find_chapter, find_root
from looplab.execute import guards, watchdog
from looplab.execute.module import read_module
from looplab.judge.comparison import Comparison, Outcome, Setting
from looplab.proof.attempt import Attempt, Sitting
from looplab.proof.sentry import Sentry
from looplab.proof.summary import Summary

SITTING = pytest.StashKey[Sitting]()
ATTEMPT = pytest.StashKey[Attempt]()
SENTRY = pytest.StashKey[Sentry | None]()
STATUS = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("looplab", "Agent Loops proofs")
    group.addoption("--solutions", action="store_true", help="prove the reference solutions")
    group.addoption("--seed", type=int, default=0, metavar="N", help="vary the scripts (default 0)")
    group.addoption("--module", metavar="FILE", help="prove FILE in place of the student's module")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    sittings: dict[str, Sitting] = {}
    tests: dict[str, set[str]] = {}
    try:
        for item in items:
            if {"prove", "play"}.intersection(getattr(item, "fixturenames", ())):
                name = item.path.parent.name
                if name not in sittings:
                    chapter = find_chapter(find_root(config.rootpath), name)
                    module = read_module(chapter, _file_to_prove(config, chapter))
                    setting = Setting(debug=config.getoption("usepdb"))
                    sittings[name] = Sitting(module, config.getoption("seed"), setting)
                item.stash[SITTING] = sittings[name]
                chapter = sittings[name].module.chapter
                chapter.task_of(item.name)
                tests.setdefault(chapter.id, set()).add(item.nodeid)
    except CourseError as error:
        raise pytest.UsageError(str(error)) from None
    if config.getoption("module") and len(tests) > 1:
        raise pytest.UsageError("--module takes one chapter: pytest exercises/ch02 --module FILE")
    if sittings:
        only_proofs = all(SITTING in item.stash for item in items)
        modules = [each.module for each in sittings.values()]
        config.pluginmanager.register(Summary(modules, tests, only_proofs))
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.stash[SENTRY] = Sentry(2)  # Now, while that is still the terminal.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors != "replace":
        # With -s, a module must not fail for printing a letter that the code page lacks.
        sys.stdout.reconfigure(errors="backslashreplace")


def post_sentry(config: pytest.Config, sentry: Sentry | None) -> None:
    """Have another sentry watch for a hang inside C, or none."""
    if former := config.stash[SENTRY]:
        former.close()
    config.stash[SENTRY] = sentry


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    if any(
        guards.STRAY_THREAD in each.stash[ATTEMPT].notes
        for each in session.items
        if ATTEMPT in each.stash
    ):
        session.config.stash[STATUS] = exitstatus


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config: pytest.Config) -> None:
    post_sentry(config, None)
    if STATUS in config.stash:  # Python would wait for the module's thread, perhaps for ever.
        sys.stdout.flush()
        os._exit(config.stash[STATUS])


def _file_to_prove(config: pytest.Config, chapter: Chapter) -> Path:
    module, solutions = config.getoption("module"), config.getoption("solutions")
    if module and solutions:
        raise CourseError("Give either --solutions or --module, not both.")
    if module:
        file = config.invocation_params.dir / Path(module).expanduser()
        if not file.is_file():
            raise CourseError(f"--module {module}: there is no such file.")
        return file
    if solutions and not chapter.solution_file.is_file():
        raise CourseError("This copy of the course has no solutions. Leave out --solutions.")
    return chapter.solution_file if solutions else chapter.student_file


@pytest.fixture
def prove(request: pytest.FixtureRequest) -> Callable[..., Comparison]:
    """`prove(story, **details)` plays a scenario down both paths, and fails the test if need be."""
    return _attempt(request.node).prove


@pytest.fixture
def play(request: pytest.FixtureRequest) -> Callable[..., tuple[Outcome, Outcome]]:
    """`runner, by_hand = play(story, **details)` leaves the comparing to the test's own asserts."""
    return _attempt(request.node).play


def _attempt(item: pytest.Item) -> Attempt:
    if ATTEMPT not in item.stash:
        sitting = item.stash[SITTING]
        item.stash[ATTEMPT] = Attempt(sitting, sitting.module.chapter.task_of(item.name))
    return item.stash[ATTEMPT]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """What the judge found during `play` explains a failed assert, and fails a test without one."""
    if SITTING not in item.stash:
        return (yield)
    attempt, module = _attempt(item), item.stash[SITTING].module
    if sentry := item.config.stash[SENTRY]:
        sentry.begin(module.chapter.root, module.chapter.id, module.file, item.nodeid)
        watchdog.heartbeat = sentry.heartbeat
    try:
        yield
    except Exception:
        attempt.settle()
        raise
    finally:
        watchdog.heartbeat = None
    return attempt.settle()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Attach a verdict, as plain data, to the report that decides a proof test."""
    report = yield
    if SITTING in item.stash and (report.when == "call" or not report.passed):
        attempt = _attempt(item)
        verdict = attempt.verdict(report)
        if report.failed:
            report.longrepr = verdict.explanation
        vars(report).update(chapter=attempt.sitting.module.chapter.id, verdict=asdict(verdict))
    return report
