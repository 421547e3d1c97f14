"""Mutation testing makes the changes that it claims to, and reports those that pass."""

import subprocess
import sys
import tomllib

import pytest

from looplab.catalog import CourseError, find_chapter
from maintain.edits import solution_of
from maintain.mutants import mutants_of
from maintain.mutate import problems, reasons_file, reasons_for
from tests.support import CHAPTERS, THOROUGH, environment


def changes(body):
    return {mutant.change for mutant in mutants_of(f"def f():\n    {body}")}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a < b", {"a < b -> a <= b", "a < b -> a >= b"}),
        ("a and b", {"a and b -> a or b", "a and b -> a", "a and b -> b"}),
        ("if not a: pass", {"not a -> True", "not a -> False", "not a -> a"}),
        ("a += 2", {"a += 2 -> a -= 2", "a += 2 -> a = 2", "2 -> 1", "2 -> 3"}),
        ("g('ok', b=True)", {"'ok' -> 'okX'", "drop b=True", "True -> False"}),
        ("return list(a)", {"return list(a) -> return None", "list(a) -> a"}),
        ("g({a: b, **c})", {"drop a", "drop **", "delete the statement"}),
        ("for a in b: continue", {"continue -> break", "break after one pass"}),
        ("raise A('Oh.')", {"raise A('Oh.') -> raise Exception"}),
        ("try: pass\n    except (A, B): pass", {"except (A, B): -> except (A,):"}),
        ("g(f'It failed: {a}')", {"{a} -> ''"}),
    ],
)
def test_each_kind_of_change_is_made(body, expected):
    assert expected <= changes(body)


def test_words_and_types_are_left_out():
    source = '''"""Docstring."""
import json
T = TypeVar("T")
Kind = Literal["a", 1]
def f(a: Literal[1]) -> Literal["b"]:
    """Docstring."""
    raise A("Failed", 1) from g(2)
def g():
    return cast("T", B("Two words."))
if __name__ == "__main__":
    f(1)
'''
    found = {(mutant.number, mutant.change.partition(" ")[0]) for mutant in mutants_of(source)}
    assert found == {(7, "delete"), (7, "raise"), (9, "delete"), (9, "return")}


@pytest.mark.parametrize("chapter", CHAPTERS if THOROUGH else CHAPTERS[:2], ids=lambda x: x.id)
def test_every_listed_survivor_is_a_mutant(chapter):
    mutants = mutants_of(solution_of(chapter))
    assert len({mutant.key for mutant in mutants}) == len(mutants)
    assert set(reasons_for(chapter)) <= {mutant.key for mutant in mutants}


def test_a_printed_entry_explains_its_survivor_wherever_the_line_moves(course):
    chapter, source = find_chapter(course, "ch02"), "def f():\n    print('é', \"\\\\\")\n"
    entries = "".join(problems(chapter, mutants_of(source), {}))
    (file := reasons_file(chapter)).parent.mkdir(parents=True)
    file.write_text(entries, encoding="utf-8")
    assert "".join(problems(chapter, mutants_of(source), reasons_for(chapter))) == entries
    file.write_text(entries.replace('why = ""', 'why = "Unread."'), encoding="utf-8")
    first, *others = mutants_of("\n\n" + source)
    assert not list(problems(chapter, [first, *others], reasons_for(chapter)))
    [stale] = problems(chapter, others, reasons_for(chapter))
    assert "Stale" in stale and first.change in stale
    file.write_text("[[survivor]]\nwhy = 'No key.'", encoding="utf-8")
    with pytest.raises(CourseError, match="damaged"):
        reasons_for(chapter)


def test_the_command_finds_a_needless_line(course):
    chapter = find_chapter(course, "ch02")
    extra = "\n\ndef _cap():\n    unread = None\n    return 4\n\n\nMAX_ITERATIONS = _cap()\n"
    chapter.solution_file.write_text(solution_of(chapter) + extra, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "maintain.mutate", "2", "--only", "_cap", "--jobs", "2"],
        cwd=course,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
    )
    _, entries, rate = run.stdout.split("\n\n")
    assert (run.returncode, rate) == (1, "ch02: 4 of 5 mutants rejected (80.0%)\n")
    assert [each["line"] for each in tomllib.loads(entries)["survivor"]] == ["unread = None"]
