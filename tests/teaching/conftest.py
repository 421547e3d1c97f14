from functools import cache
from types import SimpleNamespace

import pytest

from looplab.teaching import grading
from looplab.teaching.assignment import Choices, prepare
from looplab.teaching.sample.making import write_sample
from looplab.teaching.sandbox.launch import Settings
from looplab.teaching.scoring import Grader
from tests.teaching.classes import CH02
from tests.teaching.practice import Desk


@pytest.fixture(scope="session")
def grader(tmp_path_factory):
    """Grades chapter 2 in the sandbox."""
    settings = Settings(tmp_path_factory.mktemp("settings"), seed=7, sandboxed=True)
    return Grader(prepare(Choices([CH02], "AB", seed=7), settings), settings)


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """A course of one small chapter."""
    return write_sample(tmp_path_factory.mktemp("practice"))[2]


@pytest.fixture(scope="session")
def proved():
    """Each assignment that has been rehearsed, and every score that the real grader has given."""
    return {}, []


@pytest.fixture
def proves_once(proved, monkeypatch, tmp_path_factory):
    """`looplab grade` rehearses an assignment, and proves a module, once for all of these tests."""
    rehearsed, scores = proved

    def prepare_once(choices, settings):
        key = repr(choices)
        if key not in rehearsed:
            own = Settings(tmp_path_factory.mktemp("settings"), *settings.arguments)
            rehearsed[key] = prepare(choices, own), own
        return rehearsed[key][0]

    class Remembering(Grader):
        def __init__(self, assignment, settings, *others):
            own = next(settings for each, settings in rehearsed.values() if each is assignment)
            own.cancel.clear()
            super().__init__(assignment, own, *others)

        def _scores(self, modules, known):
            found = super()._scores(modules, [*known, *scores])
            keys = {each.key for each in scores}
            scores.extend(
                each.model_copy(deep=True) for each in found.values() if each.key not in keys
            )
            return found

    def unused_lab(folder, *arguments):
        return SimpleNamespace(arguments=arguments, nursery=SimpleNamespace(close=lambda: None))

    monkeypatch.setattr(grading, "Settings", unused_lab)
    monkeypatch.setattr(grading, "prepare", prepare_once)
    monkeypatch.setattr(grading, "Grader", Remembering)
    monkeypatch.setattr(grading, "_check_programs", check_programs_once)


check_programs_once = cache(grading._check_programs)


@pytest.fixture
def desk(practice, proves_once, tmp_path):
    return Desk(tmp_path, practice)
