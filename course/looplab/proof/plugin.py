"""The pytest plugin: the options, the `play` and `prove` fixtures, and the verdicts.

It is loaded by `addopts` and not by an entry point, so other projects never meet its options.
"""

from collections.abc import Callable, Generator
from dataclasses import asdict
from pathlib import Path

import pytest

from looplab.catalog import Chapter, CourseError, find_chapter, find_root
from looplab.execute.module import StudentModule, read_module
from looplab.judge.comparison import Comparison, Outcome
from looplab.proof.attempt import Attempt
from looplab.proof.summary import Summary

MODULE = pytest.StashKey[StudentModule]()
ATTEMPT = pytest.StashKey[Attempt]()
UNMET = pytest.StashKey[dict[str, set[str]]]()  # By chapter, the tasks that have not passed.


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("looplab", "Agent Loops proofs")
    group.addoption("--solutions", action="store_true", help="prove the reference solutions")
    group.addoption("--seed", type=int, default=0, metavar="N", help="vary the scripts (default 0)")
    group.addoption("--module", metavar="FILE", help="prove FILE in place of the student's module")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    modules: dict[str, StudentModule] = {}
    tests: dict[str, set[str]] = {}
    try:
        for item in items:
            if {"prove", "play"}.intersection(getattr(item, "fixturenames", ())):
                name = item.path.parent.name
                if name not in modules:
                    chapter = find_chapter(find_root(config.rootpath), name)
                    modules[name] = read_module(chapter, _file_to_prove(config, chapter))
                modules[name].chapter.task_of(item.name)
                item.stash[MODULE] = modules[name]
                tests.setdefault(modules[name].chapter.id, set()).add(item.nodeid)
    except CourseError as error:
        raise pytest.UsageError(str(error)) from None
    if config.getoption("module") and len(tests) != 1:
        raise pytest.UsageError("--module takes one chapter: pytest exercises/ch02 --module FILE")
    if modules:
        only_proofs = all(MODULE in item.stash for item in items)
        config.pluginmanager.register(Summary(list(modules.values()), tests, only_proofs))
    yield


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
        module, option = item.stash[MODULE], item.config.getoption
        task = module.chapter.task_of(item.name)
        unmet = item.config.stash.setdefault(UNMET, {}).setdefault(module.chapter.id, set())
        item.stash[ATTEMPT] = Attempt(module, task, option("seed"), option("usepdb"), unmet)
    return item.stash[ATTEMPT]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """What the judge found during `play` explains a failed assert, and fails a test without one."""
    try:
        yield
    except Exception:
        if ATTEMPT in item.stash:
            item.stash[ATTEMPT].settle()
        raise
    if ATTEMPT in item.stash:
        item.stash[ATTEMPT].settle()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Attach a verdict, as plain data, to the report that decides a proof test."""
    report = yield
    if MODULE in item.stash and (report.when == "call" or not report.passed):
        attempt = _attempt(item)
        verdict = attempt.verdict(report)
        if report.failed:
            report.longrepr = verdict.explanation
        vars(report).update(chapter=attempt.module.chapter.id, verdict=asdict(verdict))
    return report
