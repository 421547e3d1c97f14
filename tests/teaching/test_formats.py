"""A result that was stored in format 1 still opens. The fixture is never regenerated."""

import json
from pathlib import Path

import pytest
from pydantic import BaseModel

from looplab.catalog import CourseError, chapters
from looplab.teaching import results
from looplab.teaching.assignment import Choices
from looplab.teaching.outputs.memory import Memory
from looplab.teaching.outputs.pages import feedback_page, report_page
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.results import read_result
from tests.support import ROOT

STORED = Path(__file__).parent / "fixtures" / "result-format-1.json"


def test_format_1_opens_with_nothing_lost():
    result = read_result(STORED)
    assert (result.student, result.total, result.chapters[0].tasks[2].status) == (
        "1003",
        80,
        "failed",
    )
    assert result.model_dump(exclude_unset=True) == json.loads(STORED.read_bytes())
    assert b"Your code made 4 calls" in feedback_page(result)


def test_format_1_is_reported_in_the_words_that_it_has(practice):
    summary = ClassSummary(Choices(chapters(practice), "AB"))
    summary.add(read_result(STORED))
    assert [each.students for each in summary.mistakes()] == [["1003"]]
    assert b"Your code made 4 calls" in report_page(summary)


def test_a_later_format_is_refused_and_a_damaged_file_is_graded_again(tmp_path):
    file = tmp_path / "1003.json"
    for damaged in (STORED.read_bytes()[:200], b"[]", b'{"format": 1}', b"\xff"):
        file.write_bytes(damaged)
        assert read_result(file) is None
    file.write_bytes(b'{"format": 2}')
    with pytest.raises(CourseError, match="newer looplab"):
        read_result(file)


def test_every_field_is_in_the_reference():
    page = (ROOT / "course/docs/reference/formats.md").read_text(encoding="utf-8")
    models = [each for each in vars(results).values() if isinstance(each, type(BaseModel))]
    models = [each for each in models if each is not BaseModel]
    fields = {name for each in (*models, Memory) for name in each.model_fields}
    assert not [name for name in fields if f"`{name}`" not in page]
