"""Every command in the teaching guide, run as it is written, in the order of the menu."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from looplab.cli import main
from looplab.site.contents import navigation
from looplab.teaching.results import read_result
from tests.support import ROOT, environment, needs
from tests.teaching.classes import NO_CAP, PLACE, SOLUTION, STARTER, rows_of, write, zipped
from tests.teaching.practice import blank, canvas_export, canvas_name

pytestmark = [needs("bwrap"), needs("git")]

DOCS = ROOT / "course" / "docs"
FENCE = re.compile(r"(?:`(\.\./[\w./-]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)
GIT = {
    f"GIT_{who}_{what}": "a@example.edu"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}
WORK = {"101": NO_CAP, "103": SOLUTION}
TERM = {
    "submissions.zip": zipped(
        {canvas_name(id, 900, "a.zip"): zipped({PLACE: WORK[id]}) for id in WORK}
    ),
    "late.zip": zipped({canvas_name("102", 950, "manual_loop.py", late=True): SOLUTION}),
    "gradescope-export.zip": zipped(
        {
            f"export/submission_1/{PLACE}": SOLUTION,
            "export/submission_metadata.yml": "submission_1:\n  :submitters:\n  - :sid: s101\n",
        }
    ),
    "export.csv": canvas_export(blank("101", "102", "103", "104", "105")),
    "101.py": SOLUTION,
}


def pages():
    names = [f"teaching/{page.name}" for page in DOCS.glob("teaching/*.md")]
    menu = next(each["Teaching"] for each in navigation(names, {}) if "Teaching" in each)
    return [(DOCS / name).read_text(encoding="utf-8") for name in menu]


def test_the_menu_has_the_pages_in_the_order_of_the_term():
    first, *others = pages()
    in_table = re.findall(
        r"\]\(([\w-]+\.md)\)", first.partition("## A term")[2].partition("## B")[0]
    )
    assert [(DOCS / "teaching" / name).read_text(encoding="utf-8") for name in in_table] == others


def shell(command, folder):
    programs = f'looplab() {{ "{sys.executable}" -m looplab.cli "$@"; }}; '
    programs += f'pytest() {{ "{sys.executable}" -m pytest "$@"; }}; '
    env = environment(**GIT)
    return subprocess.run(
        ["bash", "-c", programs + command],
        cwd=folder,
        env=env,
        capture_output=True,
        encoding="utf-8",
    )


def student_of(handout):
    """A clone with unsaved work, which has fallen behind the handout."""
    student = handout.with_name("student")
    if not student.exists():
        made = shell(
            "git init -q && git add -A && git commit -qm One && git clone -q . ../student", handout
        )
        assert made.returncode == 0, made.stderr
        write(handout, {PLACE: "# Mended.\n" + STARTER})
        write(student, {PLACE: STARTER + "# Mine.\n"})
        shell("git commit -qam Two", handout)
        shutil.copytree(handout, handout.with_name("NEWER"))
    return student


@pytest.mark.further
def test_every_command_runs_and_the_term_ends_with_the_right_grades(
    course, proves_once, monkeypatch, capsys
):
    beside = course.parent
    write(beside / "term", TERM)
    monkeypatch.chdir(course)
    for file, language, text in (fence for page in pages() for fence in FENCE.findall(page)):
        if file:
            write(course, {file: text})
        for command in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *words = shlex.split(command, comments=True)
            if program == "looplab":
                assert main(words) == 0, (command, capsys.readouterr())
            elif program == "pytest":  # Student 101's module fails.
                done = shell(command, course)
                assert done.returncode == ("--module" in words), (command, done.stdout)
            else:
                done = shell(command, student_of(beside / "agent-loops"))
                assert done.returncode == 0, (command, done.stderr)

    merged = (beside / "student" / PLACE).read_text(encoding="utf-8")
    assert merged.startswith("# Mended.") and merged.endswith("# Mine.\n")
    assert "  Boyd, Ben (102): was missing, is 45 of 50.\n" in capsys.readouterr().out
    totals = {row["student"]: row["total"] for row in rows_of(beside / "term/ch02/grades.csv")}
    assert [totals[id] for id in ("102", "103", "104", "105")] == ["40", "45", "45", "40"]
    assert rows_of(beside / "term/ch02/grades.csv")[0]["earned"] == "45"
    first = read_result(beside / "term/ch02/history/101/1/result.json")
    assert read_result(beside / "term/regrade-101/results/101.json").total == first.total < 45
