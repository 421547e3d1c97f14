"""Put a lesson's diagram and its replay into the page itself, so that it fetches neither."""

import json
import re
from pathlib import Path

DIAGRAM = re.compile(r'<p><img alt="([^"]*)" src="(?:\.\./)*diagrams/([\w-]+\.svg)" ?/?></p>')
SUMMARY = re.compile(r"<summary>.*?</summary>", re.DOTALL)


def with_diagrams(html: str, folder: Path) -> str:
    """The page with each diagram inline, where the theme's colours can reach it."""

    def inline(image: re.Match[str]) -> str:
        if not (file := folder / image[2]).is_file():
            return image[0]  # MkDocs has reported it.
        svg = file.read_text(encoding="utf-8")
        return f'<div class="diagram" role="img" aria-label="{image[1]}">{svg}</div>'

    return DIAGRAM.sub(inline, html)


def with_code_in_questions(html: str) -> str:
    """The page with `code` set as code in each <summary>, where Markdown is otherwise not read."""
    return SUMMARY.sub(lambda found: re.sub(r"`([^`]+)`", r"<code>\1</code>", found[0]), html)


def replay_html(recording: str, chapter: str) -> str:
    """The element that `assets/replay.js` fills in."""
    # With no `<` left in it, no recorded text can close the script element.
    data = json.dumps(json.loads(recording)).replace("<", "\\u003c")
    return (
        '<div class="replay" data-search-exclude>'
        f'<script type="application/json">{data}</script>'
        "<noscript>The replay needs JavaScript. To see the same run in a terminal, write the core "
        f"and use <code>looplab run {chapter}</code>.</noscript></div>"
    )
