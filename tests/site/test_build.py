"""The site builds from whatever part of the course is there, and from nothing broken."""

import re
import subprocess
import sys

import pytest
from mkdocs.exceptions import Abort
from pymdownx.snippets import SnippetMissingError

from looplab.catalog import chapters
from looplab.site.contents import navigation
from tests.site.building import append, built, keep_only
from tests.support import environment, every_chapter, sample


def html_of(site, page):
    return (site / f"{page}.html").read_text(encoding="utf-8")


def test_pages_are_put_in_reading_order():
    order = [
        *("index.md", "setup.md", "primer.md", "warm-ups.md", "chapters/01-a.md"),
        *("chapters/02-b.md", "chapters/10-c.md", "glossary.md", "troubleshooting.md", "live.md"),
        *("reference/commands.md", "stray.md", "teaching/index.md", "teaching/schedules.md"),
        *("teaching/grading.md", "teaching/added.md"),
    ]
    menu = navigation(sorted(order), {1: "One", 9: "Two"})
    assert re.findall(r"[\w/-]+\.md", str(menu)) == order
    assert {"Two": ["chapters/10-c.md"]} in menu
    assert navigation(["index.md"], {}) == [{"Overview": "index.md"}]


@every_chapter
def test_a_lesson_is_listed_and_has_its_diagram_and_replay(site, chapter):
    cards = html_of(site, "index").partition('<div class="chapters">')[2].partition("</div>")[0]
    assert re.search(rf'href="chapters/{chapter.page}.html">[^<]+</a>\s+\w', cards)
    lesson = html_of(site, f"chapters/{chapter.page}")
    assert re.search(r'<div class="diagram" role="img" aria-label="[^"]+"><svg', lesson)
    assert not re.search(r"<summary>[^<]*`", lesson)
    assert lesson.count('<div class="replay"') == 1


def test_a_lesson_points_to_its_lab_if_it_has_one(source):
    keep_only(source, "ch01", "ch02")
    first, second = chapters(source)
    append(first.lab_file, "")
    second.lab_file.unlink(missing_ok=True)
    site = built(source)
    assert f"looplab lab {first.id}" in html_of(site, f"chapters/{first.page}")
    assert "admonition lab" not in html_of(site, f"chapters/{second.page}")


def test_an_included_section_is_dedented(source):
    keep_only(source, "ch01")
    append(source / "part.py", "if 1:\n    # --8<-- [start:a]\n    inner\n    # --8<-- [end:a]")
    append(source / "course/docs/glossary.md", '```text\n--8<-- "part.py:a"\n```')
    assert "<code>inner\n" in html_of(built(source), "glossary")


def test_a_handout_builds_with_plain_text_for_the_pages_that_it_lacks(source):
    keep_only(source, "ch02")
    links = "[The guide](teaching/index.md#start), [a *round*](chapters/03-ralph-loops.md#goal)"
    kept = "`[code](teaching/index.md)`, [ours](chapters/02-manual-loop.md)"
    append(source / "course/docs/glossary.md", f"{links}, {kept}")
    site = built(source)
    assert (
        "<p>The guide, a <em>round</em>, <code>[code](teaching/index.md)</code>, "
        '<a href="chapters/02-manual-loop.html">ours</a>'
    ) in html_of(site, "glossary")
    for page in ("index", "setup", "primer"):
        assert not re.search(r"(exercises/|hint |lab )ch01\b(?!/)", html_of(site, page)), page
    assert 'href="/index.html">overview' in html_of(site, "404")
    assert "03-ralph-loops" not in html_of(site, "chapters/02-manual-loop")
    assert set(re.findall(r'href="(chapters/[^"]*|teaching/)', html_of(site, "index"))) == {
        "chapters/02-manual-loop.html"
    }


@pytest.mark.parametrize(
    "target",
    sample(
        ["nowhere.md", "setup.md#nowhere", "#nowhere", "chapters/02-typo.md", "teaching/typo.md"], 3
    ),
)
def test_any_other_broken_link_fails_the_build(source, target, caplog):
    keep_only(source, "ch02")
    if target.startswith("teaching"):
        append(source / "course/docs/teaching/index.md", "# Teaching")
    append(source / "course/docs/glossary.md", f"[A link]({target})")
    with pytest.raises(Abort):
        built(source)
    assert target in caplog.text


@pytest.mark.parametrize(
    ("file", "says"),
    [
        ("recorded/ch01/replay.json", "maintain.record ch01"),
        ("diagrams/01-minimal-loop.svg", "svg"),
    ],
)
def test_a_missing_replay_or_diagram_fails_the_build(source, file, says, caplog):
    keep_only(source, "ch01")
    (source / "course/docs" / file).unlink()
    with pytest.raises(Abort):
        built(source)
    assert says in caplog.text


def test_a_missing_include_fails_the_build(source):
    keep_only(source, "ch01")
    append(source / "course/docs/glossary.md", '--8<-- "nowhere.py"')
    with pytest.raises(SnippetMissingError):
        built(source)


def test_the_command_builds_from_any_folder_without_the_sdk(source, tmp_path):
    command = ["-X", "importtime", "-m", "mkdocs", "build", "--strict", "-f", source / "mkdocs.yml"]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0 and (source / "site/index.html").is_file()
    assert "looplab.site" in done.stderr and "anthropic" not in done.stderr
