"""The events that MkDocs calls, in the order in which it calls them."""

import logging
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

from looplab.catalog import Chapter, chapters
from looplab.site.contents import HOME, chapter_list, navigation, with_lab
from looplab.site.embeds import replay_html, with_diagrams
from looplab.site.links import unlinked
from looplab.site.stand_ins import for_the_site

CHAPTERS = "<!-- chapters -->"
REPLAY = "<!-- replay -->"

log = logging.getLogger("mkdocs.hooks.looplab")


def on_files(files: Files, config: MkDocsConfig) -> None:
    config.nav = navigation([file.src_uri for file in files.documentation_pages()])


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    markdown = unlinked(for_the_site(markdown), page.file.src_uri, _root(config))
    lessons = _lessons(config)
    if page.file.src_uri == HOME:
        return markdown.replace(CHAPTERS, chapter_list(list(lessons.values())))
    chapter = lessons.get(page.file.src_uri)
    return with_lab(markdown, chapter) if chapter else markdown


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    docs = Path(config.docs_dir)
    html = with_diagrams(html, docs / "diagrams")
    chapter = _lessons(config).get(page.file.src_uri)
    if chapter and REPLAY in html:
        recording = docs / "recorded" / chapter.id / "replay.json"
        if recording.is_file():
            return html.replace(REPLAY, replay_html(recording.read_text("utf-8"), chapter.id))
        log.warning(f"{chapter.id} has no replay. Run: python -m maintain.record {chapter.id}")
    return html


def _root(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path).resolve().parent


def _lessons(config: MkDocsConfig) -> dict[str, Chapter]:
    found = chapters(_root(config))
    return {f"chapters/{each.page}.md": each for each in found if each.lesson_file.is_file()}
