"""Prove a changed copy of a module, as the recordings, the tests and mutation testing all do."""

import contextlib
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from looplab.catalog import Chapter
from looplab.runs.verdicts import Verdict
from maintain.forked import prove_forked


def edited(source: str, old: str, new: str) -> str:
    """The source with the one occurrence of `old` replaced."""
    if source.count(old) != 1:
        raise ValueError(f"Expected to find this once, not {source.count(old)} times: {old!r}")
    return source.replace(old, new)


def solution_of(chapter: Chapter) -> str:
    return chapter.solution_file.read_text(encoding="utf-8")


def prove_source(
    chapter: Chapter, source: str, seed: int = 0, options: Sequence[str] = ()
) -> list[Verdict]:
    """The verdicts that a student would get with `source` as their module."""
    # In the folder too, since wrong code may write files wherever it finds itself.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        file = Path(folder).resolve() / chapter.student_file.name
        file.write_text(source, encoding="utf-8")
        verdicts = prove_forked(chapter, file, seed, options)
    return [
        replace(each, explanation=each.explanation.replace(str(file), chapter.student_path))
        for each in verdicts
    ]
