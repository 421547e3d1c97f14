"""The navigation and the list of chapters, from the files that this copy of the course has."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from looplab.catalog import Chapter
from looplab.site.stand_ins import numbered

Nav = list[str | dict[str, str] | dict[str, list[str]]]

HOME = "index.md"
FIRST = ["setup.md", "primer.md", "warm-ups.md"]
HELP = ["glossary.md", "troubleshooting.md", "live.md"]
# Within its folder, a page that is not named here comes after those that are.
ORDER = [
    *("index", "commands", "given", "schedules", "handing-out", "discussion", "points"),
    *("hidden-tests", "submissions", "grading", "rosters", "groups", "gradescope", "report"),
    *("feedback", "late-work", "rubric", "adjustments", "regrades", "limits"),
]


def navigation(pages: Sequence[str], parts: Mapping[int, str]) -> Nav:
    """Every page, in reading order. `parts` titles each part by the number of its first chapter."""

    def within(folder: str) -> list[str]:
        found = sorted(page for page in pages if page.startswith(f"{folder}/"))
        return sorted(found, key=lambda page: [*ORDER, Path(page).stem].index(Path(page).stem))

    def named(names: list[str]) -> list[str]:
        return [name for name in names if name in pages]

    sections: dict[str, list[str]] = {}
    for page in within("chapters"):
        sections.setdefault(_part_of(Path(page).stem, parts), []).append(page)
    sections |= {
        "Help": named(HELP),
        "Reference": within("reference"),
        "Teaching": within("teaching"),
    }
    placed = {HOME, *FIRST, *(page for section in sections.values() for page in section)}
    sections["Reference"] += sorted(set(pages) - placed)
    filled = [{title: section} for title, section in sections.items() if section]
    return [{"Overview": HOME}, *named(FIRST), *filled]


def _part_of(page: str, parts: Mapping[int, str]) -> str:
    number = re.match(r"\d+", page)
    begun = [first for first in parts if number and first <= int(number[0])]
    return parts[max(begun)] if begun else "Chapters"


def chapter_list(chapters: Sequence[Chapter], parts: Mapping[int, str]) -> str:
    """Markdown for the home page: a card for each lesson, with the first sentence of its goal."""
    cards: dict[str, str] = {}
    for chapter in chapters:
        lesson = chapter.lesson_file.read_text(encoding="utf-8")
        goal = re.search(r"^## Goal\s+(.*?\.)\s", lesson, flags=re.DOTALL | re.MULTILINE)
        sentence = " ".join(goal[1].split()) if goal else ""
        part = _part_of(chapter.page, parts)
        card = f"- [{numbered(chapter)}](chapters/{chapter.page}.md)\n  {sentence}\n"
        cards[part] = cards.get(part, "") + card
    lists = "\n".join(f"### {part}\n\n{items}" for part, items in cards.items())
    return f'<div class="chapters" markdown>\n\n{lists}\n</div>'


def starting_at(markdown: str, first: Chapter) -> str:
    """A page for newcomers, sending them to the first chapter that this copy of the course has."""
    markdown = re.sub(
        r"(?<=pytest exercises/)ch01\b|\b(looplab \w+ )ch01\b", rf"\g<1>{first.id}", markdown
    )
    return re.sub(r"(?<=\[first chapter\]\(chapters/)[\w-]+", first.page, markdown)


def with_lab(lesson: str, chapter: Chapter) -> str:
    """The lesson with a pointer to its lab at the end of its first section."""
    if not chapter.lab_file.is_file():
        return lesson
    note = (
        '!!! lab "The lab"\n\n'
        f"    To experiment with this loop in a notebook, run `looplab lab {chapter.id}`.\n"
        "    It works before you have written anything. See [Set up](../setup.md#the-labs).\n"
        "    For a word that you do not know, see the [glossary](../glossary.md).\n\n"
    )
    headings = [found.start() for found in re.finditer(r"^## ", lesson, flags=re.MULTILINE)]
    place = headings[1] if len(headings) > 1 else len(lesson)
    return f"{lesson[:place]}\n{note}{lesson[place:]}"
