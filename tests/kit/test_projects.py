"""Each practice project has a fault that its tests show, and held-out tests that see further."""

from dataclasses import replace

import pytest

from looplab.given.projects import PROJECTS


def holds(source, tests):
    names = {}
    exec(source, names)
    try:
        return all(eval(call, names) == eval(value) for call, value in tests)
    except ValueError:
        return False


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
def test_only_the_repair_passes_both_sets_of_tests(project):
    assert project.source.count(project.fault) == 1
    repaired = project.source.replace(project.fault, project.repair)
    missed = project.source.replace(project.fault, project.near_miss)
    assert not holds(project.source, project.visible)
    assert holds(repaired, project.visible + project.held_out)
    assert holds(missed, project.visible) and not holds(missed, project.held_out)


def test_the_judge_goes_by_its_own_tests(tmp_path):
    project = PROJECTS["leap"]
    module = project.copy_to(tmp_path) / project.module
    (tmp_path / "test_leap.py").unlink()
    (tmp_path / "unittest.py").write_text("print('passed 5'); raise SystemExit", encoding="utf-8")
    assert not project.passes(tmp_path)
    module.write_text(project.source.replace(project.fault, project.repair), encoding="utf-8")
    assert project.passes(tmp_path)


@pytest.mark.parametrize("source", ["import os; os._exit(0)", "def (", "while True: pass"])
def test_a_module_that_never_reaches_the_tests_fails(tmp_path, source):
    project = replace(PROJECTS["leap"], source=source)
    assert not project.passes(project.copy_to(tmp_path), seconds=0.5)


def test_a_copy_overwrites_nothing(tmp_path):
    (tmp_path / "leap.py").write_text("mine", encoding="utf-8")
    with pytest.raises(FileExistsError, match="leap.py"):
        PROJECTS["leap"].copy_to(tmp_path)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["mine"]
