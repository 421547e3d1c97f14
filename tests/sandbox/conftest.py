import pytest

from tests.sandbox.cells import CH02, settings_in

HIDDEN = '''
from exercises.ch02.scripts import teacher_asks
from looplab.given.worksheets import Question
from looplab.proof import Scenario
from looplab.scripted import say


def a_secret_story(draw):
    """The secret rule."""
    return Scenario(play=teacher_asks(draw), replies=[say("Who?")], expect=Question("Who?"))


def test_task_1_in_secret(prove):
    prove(a_secret_story)
'''


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    made = settings_in(tmp_path_factory.mktemp("settings"), [CH02], {"ch02/test_hidden.py": HIDDEN})
    yield made
    made.nursery.close()
