"""Every chapter is whole, and its parts agree."""

import ast
import re

import pytest
from markdown.extensions.toc import slugify

from maintain.examples import pages, refreshed
from maintain.record import recordings
from maintain.starters import starter_of
from tests.support import ROOT, every_chapter, some_chapters

OUTLINE = ["Goal", "Your turn", "Break it", "Tracks", "Discussion"]


def prose_of(chapter):
    lesson = chapter.lesson_file.read_text(encoding="utf-8")
    return re.sub(r"```.*?```|!\[.*?\)|<!--.*?-->", "", lesson, flags=re.DOTALL)


@every_chapter
def test_the_pristine_starter_is_derived_from_the_solution(chapter):
    assert chapter.starter_file.read_text(encoding="utf-8") == starter_of(chapter)


@every_chapter
def test_points_and_hints(chapter):
    assert sum(task.points for task in chapter.tasks if not task.is_track) == 70
    assert [(t.id, t.points) for t in chapter.tasks if t.is_track] == [("A", 15), ("B", 15)]
    assert all(len(task.hints) == 3 and "?" in task.hints[0] for task in chapter.tasks)


@every_chapter
def test_the_lesson_has_its_outline_among_its_sections(chapter):
    headings = re.findall(r"^## (.*)", prose_of(chapter), flags=re.MULTILINE)
    assert [heading for heading in headings if heading in OUTLINE] == OUTLINE


@pytest.mark.parametrize("page", pages(ROOT), ids=lambda page: page.stem)
def test_a_page_reads_whole_and_its_examples_are_fresh(page):
    fresh = refreshed(page, ROOT)
    assert page.read_text(encoding="utf-8") == fresh, "Run: python -m maintain.examples"


@every_chapter
def test_every_section_that_a_failure_points_to_exists(chapter):
    headings = re.findall(r"^#+ (.*)", prose_of(chapter), flags=re.MULTILINE)
    wanted = {*chapter.sections, *(task.read for task in chapter.tasks)}
    assert wanted <= {slugify(heading, "-") for heading in headings}


@some_chapters
def test_the_recordings_are_fresh(chapter):
    for file, text in recordings(chapter).items():
        assert file.read_text(encoding="utf-8") == text, "Run: python -m maintain.record"


@every_chapter
def test_a_chapter_imports_neither_the_students_module_nor_another_chapter(chapter):
    for file in set(chapter.folder.glob("*.py")) - {chapter.student_file}:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                within = getattr(node, "level", 0) == 1
                names = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
                assert not (within and chapter.module in names), file
                assert not any(re.search(r"ch\d\d|solutions", name) for name in names), file
