"""Loads each warm-up for its tests, and prints a checklist in place of tracebacks."""

import runpy
import textwrap
import traceback
from collections.abc import Generator
from pathlib import Path
from types import SimpleNamespace

import pytest

from looplab.given import NotStarted

HERE = Path(__file__).resolve().parent
# A test file's topic is its anchor on the page of warm-ups. This is the file that it checks.
FILES = {
    "closures": "closures.py",
    "decorators": "decorators.py",
    "contextvar": "context_vars.py",
    "asyncio": "coroutines.py",
}
MARKS = {"passed": "[x]", "failed": "[!]", "skipped": "[ ]"}


def pytest_ignore_collect(config: pytest.Config) -> bool | None:
    """Warm-ups are optional, so `pytest exercises` leaves them out."""
    asked = (config.invocation_params.dir / each.partition("::")[0] for each in config.args)
    return None if any(path.resolve().is_relative_to(HERE) for path in asked) else True


@pytest.fixture
def yours(request: pytest.FixtureRequest) -> SimpleNamespace:
    """The warm-up that this test file is about. With --solutions, its answer."""
    folder = HERE
    if request.config.getoption("solutions", False):
        folder = HERE.parents[1] / "solutions" / HERE.name
    return SimpleNamespace(**runpy.run_path(str(folder / FILES[_topic(request.path.name)])))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo:
        if call.excinfo.errisinstance(NotStarted):
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, "Not started.")
        else:
            report.longrepr = _explained(call.excinfo.value, FILES[_topic(item.path.name)])
    if report.when == "call" or not report.passed:
        vars(report)["warm_up"] = [_topic(item.path.name), item.name.removeprefix("test_")]
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal and {item.path.resolve().parent for item in session.items} == {HERE}:
        session.config.option.tbstyle, terminal.reportchars = "no", ""


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [each for kind in MARKS for each in terminalreporter.stats.get(kind, [])]
    ours = [each for each in reports if hasattr(each, "warm_up")]
    ours.sort(key=lambda each: (list(FILES).index(each.warm_up[0]), each.location[1]))
    for line in _checklist(ours) if ours else []:
        terminalreporter.write_line(line)


def _topic(test_file: str) -> str:
    return test_file.removeprefix("test_").removesuffix(".py")


def _checklist(reports: list[pytest.TestReport]) -> list[str]:
    rows = [(each, each.warm_up[0], each.warm_up[1]) for each in reports]
    lines = [*(f"  {MARKS[each.outcome]} {topic:11} {name}" for each, topic, name in rows), ""]
    undone = [row for row in rows if row[0].failed] or [row for row in rows if row[0].skipped]
    if not undone:
        return [*lines, "All done."]
    report, topic, name = undone[0]
    lines.append(f"`{name}` is not right yet." if report.failed else f"Next, write `{name}`.")
    lines += report.longreprtext.splitlines() if report.failed else []
    edit = f"Edit   exercises/warmups/{FILES[topic]}"
    return [*lines, "", edit, f"Read   course/docs/warm-ups.md#{topic}"]


def _explained(error: BaseException, file: str) -> str:
    """A test's own words, or the exception and the line of the warm-up that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [each.lineno for each in frames if Path(each.filename).name == file]
    if isinstance(error, AssertionError | pytest.fail.Exception) and not lines:
        words, _, compared = str(error).partition("\nassert ")
        shown = f"\n    This is not true: {compared.splitlines()[0]}" if " == " in compared else ""
        return textwrap.fill(words, 79) + shown
    where = f"Line {lines[-1]}" if lines else "Using it"
    return textwrap.fill(f"{where} raised {type(error).__name__}: {error}", 79)
