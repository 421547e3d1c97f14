"""Get a proof ready before its module is known, so that the wait for a verdict is short.

`looplab watch` and the grader both collect the tests, play the twins, and only then take a module.
Each test is told of as lines of JSON: `{"starts": its id}`, and then `{"verdict": ...}`.
"""

import contextlib
import gc
import inspect
import io
from collections.abc import Callable, Collection
from pathlib import Path
from types import ModuleType
from typing import Any

import anthropic
import pytest

from looplab.catalog import Chapter, CourseError
from looplab.execute.module import read_module
from looplab.judge.comparison import Setting, Story, Twins, play_twin
from looplab.proof.attempt import Sitting
from looplab.proof.plugin import SITTING, post_sentry
from looplab.scripted import (
    HttpError,
    ScriptedModel,
    redacted_thinking,
    reply,
    text,
    thinking,
    tool_use,
    web_search,
)

Tell = Callable[[dict[str, Any]], None]


def warm_the_sdk() -> None:
    """Build all that the SDK builds on first use for a hand-written loop."""
    blocks = thinking("a"), text("b"), tool_use("c", {"d": 1})
    rare = reply(redacted_thinking(), *web_search("a", "b"), {"type": "unknown"}, text("c"))
    client = ScriptedModel([HttpError(400), rare, rare, *[reply(*blocks)] * 3]).client
    request: Any = {"model": "a", "max_tokens": 9, "messages": [{"role": "user", "content": "b"}]}
    with contextlib.suppress(anthropic.BadRequestError):
        client.messages.create(**request)
    for _ in range(2):
        answer = client.messages.create(**request)
        answer.to_dict(warnings=False)
        with client.messages.stream(**request) as stream:
            stream.until_done()
    result = {"type": "tool_result", "tool_use_id": answer.to_dict()["content"][2]["id"]}
    request["messages"] += [
        {"role": "assistant", "content": answer.content},
        {"role": "user", "content": [result | {"content": "e"}]},
    ]
    client.messages.create(**request)


def twins_of(chapter: Chapter, tests: Collection[ModuleType], seed: int) -> Twins:
    """The runner's run of each scenario that these test files name. No student's code runs."""
    setting = Setting(twins={})
    starter = read_module(chapter, chapter.starter_file)

    def only_the_twin(story: Story, **details: object) -> None:
        play_twin(starter, story, seed, details, setting)

    for name, test in (each for module in tests for each in vars(module).items()):
        if name.startswith("test_") and inspect.isfunction(test):
            # A test with other fixtures, or that looks at what it gets, plays its twins later.
            with contextlib.suppress(Exception):
                test(
                    **dict.fromkeys(
                        {"prove", "play"} & set(test.__code__.co_varnames), only_the_twin
                    )
                )
    assert setting.twins is not None
    return setting.twins


def when_collected(
    chapter: Chapter,
    arguments: list[str],
    then: Callable[[pytest.Session], None],
    *,
    seed: int = 0,
    warm: bool = True,
) -> None:
    """Collect the tests, play their twins if `warm`, and hand them to `then`, with no sentry.

    Nothing outside the course has a say in pytest's options.
    """

    def get_ready(session: pytest.Session) -> None:
        post_sentry(session.config, None)
        session.config.pluginmanager.unregister(name="terminalreporter")
        if warm:
            _ = [item.location for item in session.items]  # Slow to find, and then remembered.
            files = {item.module for item in session.items if isinstance(item, pytest.Function)}
            session.items[0].stash[SITTING].setting.twins = twins_of(chapter, files, seed)
            gc.freeze()
        then(session)

    options = [
        *("-c", str(chapter.root / "pyproject.toml"), "--rootdir", str(chapter.root)),
        *("-p", "no:cacheprovider", "--disable-plugin-autoload", "--tb=short"),
        *(f"--module={chapter.starter_file.resolve()}", f"--seed={seed}"),
    ]
    taking_over, complaints = _TakeOver(get_ready), io.StringIO()
    with contextlib.redirect_stderr(complaints):
        pytest.main([*options, *arguments], plugins=[taking_over])
    if not taking_over.called:
        said = complaints.getvalue().strip().removeprefix("ERROR: ")
        raise CourseError([*taking_over.problems, said or "No test was found."][0])


def seat(session: pytest.Session, file: Path) -> Sitting:
    """Have the tests prove this file, in place of the starter that they were collected with."""
    sitting = session.items[0].stash[SITTING]
    sitting.module = read_module(sitting.module.chapter, file)
    return sitting


def run_tests(session: pytest.Session, tell: Tell, skip: Collection[str] = ()) -> None:
    items = [item for item in session.items if item.nodeid not in skip]
    session.config.pluginmanager.register(Reporter(tell))
    for item, following in zip(items, [*items[1:], None], strict=False):
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)


class Reporter:
    """A plugin that tells of each test as it starts and ends."""

    def __init__(self, tell: Tell) -> None:
        self.tell = tell

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.tell({"starts": nodeid})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if verdict := getattr(report, "verdict", None):
            self.tell({"verdict": verdict})


class _TakeOver:
    def __init__(self, then: Callable[[pytest.Session], None]) -> None:
        self.then, self.called = then, False
        self.problems: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            last = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.problems.append(f"{Path(report.nodeid).name} cannot be loaded: {last}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in session.items:
            if SITTING not in item.stash:
                self.problems.append(f"{item.name} does not take the `prove` fixture.")
        if session.items and not self.problems:
            self.called = True
            self.then(session)
        return True
