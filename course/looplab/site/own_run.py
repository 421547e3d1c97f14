"""`looplab run --open`: a page that stands alone, with the student's run in the replay viewer."""

import html
import webbrowser
from pathlib import Path

from looplab.catalog import Chapter, CourseError
from looplab.files import write_whole
from looplab.judge.comparison import Comparison
from looplab.site.embeds import replay_html
from looplab.site.replay import replay_json
from looplab.student.terminal import say

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{styles}</style>
<body class="own-run" data-md-color-scheme="default" data-md-color-primary>
<script>
const dark = matchMedia("screen and (prefers-color-scheme: dark)").matches;
document.body.dataset.mdColorScheme = dark ? "slate" : "default";
</script>
<h1>{title}</h1>
<pre>{verdict}</pre>
{replay}
<script>{script}</script>
</html>
"""


def open_run(chapter: Chapter, comparison: Comparison, verdict: str) -> None:
    """Write the page, and open it in the browser."""
    file = chapter.root / ".looplab" / "runs" / f"{chapter.id}.html"
    assets = chapter.root / "course" / "docs" / "assets"
    page = PAGE.format(
        title=html.escape(f"{chapter.id} {chapter.title}: your run"),
        styles=_text(assets / "site.css") + _text(assets / "replay.css"),
        script=_text(assets / "replay.js"),
        verdict=html.escape(verdict),
        replay=replay_html(replay_json(comparison, with_lines=True), chapter.id),
    )
    write_whole(file, page.encode(errors="replace"))
    say(f"\nYour run is at {file.as_uri()}")
    webbrowser.open(file.as_uri())


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8")
    except OSError as error:
        raise CourseError(f"Cannot read {file}. Restore it from the course.") from error
