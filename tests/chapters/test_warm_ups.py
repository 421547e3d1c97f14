"""The warm-ups' checks pass the answers, and say what is wrong with the usual mistakes."""

import shutil
import xml.etree.ElementTree as ElementTree

import pytest

from looplab.teaching.handout_files import material_files
from maintain.edits import edited
from maintain.starters import warm_up_starters
from tests.support import CHAPTERS, ROOT, run_pytest

# By the function that it spoils: the file, what is replaced and by what, and words of the message.
MISTAKES = {
    "make_labeller": ("closures", "return labelled", "return labelled('')", "return a function"),
    "make_meter": ("closures", "        nonlocal total\n", "", "declare it `nonlocal`"),
    "make_greeters": (
        "closures",
        "[greeter_for(name) ",
        "[lambda: f'Hello, {name}.' ",
        "last name",
    ),
    "stripped": ("decorators", ".strip()\n\n    return wrapper", ".strip()", "`return wrapper`"),
    "or_else": ("decorators", "except ValueError", "except Exception", "Catch ValueError alone"),
    "quote": ("context_vars", "SPEAKER.get()", "SPEAKER.value", "Line 16 raised AttributeError"),
    "call_as": ("context_vars", "action()\n    finally", "action()\n    except OSError", "before"),
    "speaking": ("context_vars", "        yield\n", "        pass\n", "needs a `yield`"),
    "one_by_one": ("coroutines", "[await fetch", "[fetch", "`await` missing"),
    "all_at_once": (
        "coroutines",
        "await asyncio.gather(*(fetch(name) for name in names))",
        "[await fetch(name) for name in names]",
        "1 at a time",
    ),
    "a_few_at_once": (
        "coroutines",
        "with places",
        "with asyncio.Semaphore(limit)",
        "one Semaphore",
    ),
    "stop": (
        "coroutines",
        "    await asyncio.gather(task, return_exceptions=True)",
        "",
        "only asks",
    ),
}


@pytest.fixture
def course(tmp_path):
    """A handout's files, with the warm-ups' answers beside them."""
    for name, data in material_files(ROOT, []).items():
        if not name.startswith("course/docs"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
    shutil.copytree(ROOT / "solutions" / "warmups", tmp_path / "solutions" / "warmups")
    return tmp_path


def test_the_pristine_warm_ups_are_derived_from_their_answers():
    starters = list(warm_up_starters(ROOT))
    assert len(starters) == 4
    assert all(each.pristine.read_text(encoding="utf-8") == each.text for each in starters)


def test_a_handout_holds_pristine_warm_ups_whatever_a_student_did_to_them(course):
    shutil.copytree(course / "solutions/warmups", course / "exercises/warmups", dirs_exist_ok=True)
    (course / "exercises/warmups/test_mine.py").write_text("# Mine.", encoding="utf-8")
    again, first = (material_files(root, []) for root in (course, ROOT))
    assert again == {name: data for name, data in first.items() if "course/docs" not in name}
    assert (
        b"raise NotStarted" in material_files(ROOT, CHAPTERS[:1])["exercises/warmups/closures.py"]
    )


def test_an_untouched_warm_up_says_where_to_begin_and_its_answer_passes(course):
    untouched = run_pytest(course, "exercises/warmups", "-k", "contextvar")
    assert untouched.returncode == 0
    assert "Next, write `quote`." in untouched.stdout
    assert "warm-ups.md#contextvar" in untouched.stdout
    assert (
        f"{len(MISTAKES)} passed" in run_pytest(course, "exercises/warmups", "--solutions").stdout
    )


def test_each_mistake_is_named_without_a_traceback(course):
    shutil.copytree(course / "solutions/warmups", course / "exercises/warmups", dirs_exist_ok=True)
    for name, old, new, _ in MISTAKES.values():
        file = course / "exercises" / "warmups" / f"{name}.py"
        file.write_text(edited(file.read_text(encoding="utf-8"), old, new), encoding="utf-8")
    shown = run_pytest(course, "exercises/warmups", "--junitxml=results.xml").stdout
    assert "`make_labeller` is not right yet." in shown
    assert "FAILURES" not in shown
    cases = ElementTree.parse(course / "results.xml").iter("testcase")
    said = {case.get("name"): " ".join(case.findtext("failure", "").split()) for case in cases}
    for function, (*_, words) in MISTAKES.items():
        assert words in said[f"test_{function}"]
