"""What a page holds, as plain Markdown, where the site puts something that it generates."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from looplab.catalog import Chapter, chapters
from looplab.site.given import given_reference
from looplab.text import one_line

# Its opening comment alone is a slot too, with nothing in it yet.
SLOT = re.compile(r"<!-- (replay|chapters|given) -->(?:.*?<!-- end \1 -->)?", re.DOTALL)
ORIGIN = re.compile(r"^ *<!-- from: .*-->\n(?=\s*```)", re.MULTILINE)


def with_stand_ins(markdown: str, page: Path, root: Path) -> str:
    """The page with each slot filled for a reader who has no site."""
    found = chapters(root)

    def fill(slot: re.Match[str]) -> str:
        if slot[1] == "chapters":
            text = "\n".join(f"- [{numbered(c)}](chapters/{c.page}.md)" for c in found)
        elif slot[1] == "given":
            text = f"\n{given_reference()}\n"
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
    """The hand-written path's run, folded away."""
    recording = chapter.root / "course" / "docs" / "recorded" / chapter.id / "replay.json"
    rows = json.loads(recording.read_bytes())["rows"] if recording.is_file() else []
    lines = (line for row in rows if row["by_hand"] for line in _lines(row["by_hand"]))
    text = "\n".join(one_line(line, 98).rstrip() for line in lines)
    summary = f"The run in brief. To step through it: <code>looplab read {chapter.id}</code>"
    return f"<details><summary>{summary}</summary>\n\n```text\n{text}\n```\n\n</details>"


def _lines(event: dict[str, Any]) -> Iterator[str]:
    """What a tool gives is in the next request, and what a stream shows is in its reply."""
    yield ". ".join(filter(None, [event["heading"], event.get("note")]))
    cards = [] if event["kind"] in ("tool", "stream") else event.get("cards", [])
    for card in cards[event.get("echoes", 0) :]:
        who = {"user": "user  ", "assistant": "model "}.get(card["role"], "")
        yield from (f"    {who}{label}: {text}" for label, text, *_ in card["parts"] if text)
