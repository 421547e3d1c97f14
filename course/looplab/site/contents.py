"""The navigation and the list of chapters, from the files that this copy of the course has."""

import re
from collections.abc import Sequence
from pathlib import Path

from looplab.catalog import Chapter
from looplab.site.stand_ins import numbered

Nav = list[str | dict[str, str] | dict[str, list[str]]]

HOME = "index.md"
FIRST = ["setup.md", "primer.md", "warm-ups.md"]
LAST = ["glossary.md", "troubleshooting.md"]


def navigation(pages: Sequence[str]) -> Nav:
    """Every page, in reading order. MkDocs titles each one by its first heading."""

    def within(folder: str) -> list[str]:
        found = [page for page in pages if page.startswith(f"{folder}/")]
        return sorted(found, key=lambda page: (Path(page).name != "index.md", page))

    def named(names: list[str]) -> list[str]:
        return [name for name in names if name in pages]

    sections = {
        "Chapters": within("chapters") + named(["live.md"]),
        "Teaching": within("teaching"),
        "Reference": within("reference"),
        "Help": named(LAST),
    }
    placed = {HOME, *FIRST, *(page for section in sections.values() for page in section)}
    sections["Reference"] += sorted(set(pages) - placed)
    filled = [{title: section} for title, section in sections.items() if section]
    return [{"Overview": HOME}, *named(FIRST), *filled]


def chapter_list(chapters: Sequence[Chapter]) -> str:
    """Markdown for the home page: a card for each lesson, with the first sentence of its goal."""
    cards = []
    for chapter in chapters:
        lesson = chapter.lesson_file.read_text(encoding="utf-8")
        goal = re.search(r"^## Goal\s+(.*?\.)\s", lesson, flags=re.DOTALL | re.MULTILINE)
        sentence = " ".join(goal[1].split()) if goal else ""
        cards.append(f"- [{numbered(chapter)}](chapters/{chapter.page}.md)\n  {sentence}")
    return '<div class="chapters" markdown>\n\n' + "\n".join(cards) + "\n\n</div>"


def with_lab(lesson: str, chapter: Chapter) -> str:
    """The lesson with a pointer to its lab at the end of its first section."""
    if not chapter.lab_file.is_file():
        return lesson
    note = (
        '!!! lab "The lab"\n\n'
        f"    To experiment with this loop in a notebook, run `looplab lab {chapter.id}`.\n"
        "    It works before you have written anything. See [Set up](../setup.md#the-labs).\n\n"
    )
    headings = [found.start() for found in re.finditer(r"^## ", lesson, flags=re.MULTILINE)]
    place = headings[1] if len(headings) > 1 else len(lesson)
    return f"{lesson[:place]}\n{note}{lesson[place:]}"
