"""A new release of the SDK may know more stop reasons than the chapter does."""

from typing import get_args

from anthropic.types import StopReason
from anthropic.types.beta import BetaStopReason

from exercises.ch06.proof.scripts import ENDINGS, PAUSES
from tests.support import chapter_named

KNOWN = {*get_args(StopReason), *get_args(BetaStopReason)}


def test_the_proof_plays_every_stop_reason_that_the_sdk_knows():
    assert {*ENDINGS, *PAUSES, "tool_use"} == KNOWN


def test_the_lesson_names_them_all():
    lesson = chapter_named("ch06").lesson_file.read_text(encoding="utf-8")
    assert not [reason for reason in KNOWN if f"`{reason}`" not in lesson]
