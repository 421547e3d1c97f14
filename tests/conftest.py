import os
import sys

import pytest

# Before anything reads them: no test may use a key, a server or a model from the environment.
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "LOOPLAB_MODEL"))]:
    del os.environ[name]
# The tests start hundreds of processes, and each would compile the whole kit again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture
def course(tmp_path):
    """A fresh copy of the course, with untouched starters."""
    from tests.support import fresh_copy

    return fresh_copy(tmp_path / "course copy")


@pytest.fixture
def seeds():
    """The seeds that each correct solution is proved on. LOOPLAB_TEST_SEEDS=50 tries more."""
    return range(int(os.environ.get("LOOPLAB_TEST_SEEDS", "2")))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a browser, a kernel or a time limit."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(config, items):
    """The further cases run only when tests are chosen by mark or by name, or all are asked for."""
    if config.option.markexpr or config.option.keyword or os.environ.get("LOOPLAB_TEST_THOROUGH"):
        return
    config.hook.pytest_deselected(items=[x for x in items if x.get_closest_marker("further")])
    items[:] = [x for x in items if not x.get_closest_marker("further")]


def pytest_configure(config):
    config.addinivalue_line("markers", "further: a slow case that plain `pytest` leaves out")
    # Python 3.12 warns of any fork beside a thread. Here that is only xdist's reader, whose locks a
    # forked proof never takes.
    config.addinivalue_line("filterwarnings", "ignore:.*use of fork.*:DeprecationWarning")
