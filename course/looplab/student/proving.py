"""Prove a student's module from a command, in a child process. Also a plugin for that child."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

from looplab.catalog import Chapter, CourseError
from looplab.proof.forked import prove_forked
from looplab.runs.verdicts import Verdict, remember


def prove(chapter: Chapter) -> list[Verdict]:
    """The verdicts on the student's module, which are also remembered for `looplab hint`."""
    try:
        source = chapter.student_file.read_bytes()
    except OSError:
        advice = f"`looplab reset {chapter.id}` brings back the starter."
        raise CourseError(f"Cannot read {chapter.student_file.name}. {advice}") from None
    with _own_temporary_folder():
        verdicts = prove_forked(chapter, chapter.student_file, options=["-p", __name__])
    remember(chapter, source, verdicts)
    return verdicts


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """End the proof at the first endless loop, since each later test would wait for it too."""
    report = yield
    if getattr(report, "verdict", {}).get("cause") == "endless":
        item.session.shouldfail = "The module never ends."
    return report


@contextmanager
def _own_temporary_folder() -> Iterator[None]:
    """A child that is killed cannot tidy up, so its temporary files go where the parent can."""
    with tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True) as folder:
        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            yield
        finally:
            tempfile.tempdir = usual
