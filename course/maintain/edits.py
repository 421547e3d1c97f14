"""Prove a changed copy of a module, as the recordings, the tests and mutation testing all do."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from looplab.catalog import Chapter
from looplab.runs.verdicts import Verdict
from maintain.forked import ids_of_tests, prove_forked


def edited(source: str, old: str, new: str) -> str:
    """The source with the one occurrence of `old` replaced."""
    if source.count(old) != 1:
        raise ValueError(f"Expected to find this once, not {source.count(old)} times: {old!r}")
    return source.replace(old, new)


def solution_of(chapter: Chapter) -> str:
    return chapter.solution_file.read_text(encoding="utf-8")


def prove_source(
    chapter: Chapter,
    source: str,
    seed: int = 0,
    *,
    tests: Sequence[str] | None = None,
    until_failure: bool = False,
) -> list[Verdict]:
    """The verdicts that a student would get with `source` as their module."""
    tests = ids_of_tests(chapter) if tests is None else tests
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder).resolve() / chapter.student_file.name
        file.write_text(source, encoding="utf-8")
        verdicts = prove_forked(chapter, file, seed, tests, until_failure)
    return [
        replace(each, explanation=each.explanation.replace(str(file), chapter.student_path))
        for each in verdicts
    ]
