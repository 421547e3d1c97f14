"""What a page holds, as plain Markdown, where the site puts a replay or the chapters' cards."""

import re
from pathlib import Path

from looplab.catalog import Chapter, chapters

# Its opening comment alone is a slot too, with nothing in it yet.
SLOT = re.compile(r"<!-- (replay|chapters) -->(?:.*?<!-- end \1 -->)?", re.DOTALL)
ORIGIN = re.compile(r"^ *<!-- from: .*-->\n(?=\s*```)", re.MULTILINE)


def with_stand_ins(markdown: str, page: Path, root: Path) -> str:
    """The page with each slot filled for a reader who has no site."""
    found = chapters(root)

    def fill(slot: re.Match[str]) -> str:
        if slot[1] == "chapters":
            text = "\n".join(f"- [{numbered(c)}](chapters/{c.page}.md)" for c in found)
        else:
            text = "".join(_replay(each) for each in found if each.lesson_file == page)
        return f"<!-- {slot[1]} -->\n{text}\n<!-- end {slot[1]} -->"

    return SLOT.sub(fill, markdown)


def for_the_site(markdown: str) -> str:
    """The page with its slots empty, and without the comments that say where examples are from."""
    return SLOT.sub(r"<!-- \1 -->", ORIGIN.sub("", markdown))


def numbered(chapter: Chapter) -> str:
    return f"{int(chapter.id.removeprefix('ch'))}\\. {chapter.title}"


def _replay(chapter: Chapter) -> str:
    return f"*To step through this run, open the lesson with `looplab read {chapter.id}`.*"
