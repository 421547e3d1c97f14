"""The events that MkDocs calls, in the order in which it calls them."""

import logging
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

from looplab.catalog import Chapter, chapters
from looplab.site.contents import FIRST, HELP, HOME, chapter_list, navigation, starting_at, with_lab
from looplab.site.embeds import replay_html, with_code_in_questions, with_diagrams
from looplab.site.given import given_reference
from looplab.site.links import unlinked
from looplab.site.stand_ins import for_the_site
from looplab.site.terms import with_terms_linked

CHAPTERS = "<!-- chapters -->"
GIVEN = "<!-- given -->"
REPLAY = "<!-- replay -->"
NOT_FOUND = (
    "<h1>There is no such page</h1><p>Your copy of the course may not have this chapter. "
    'Try the search, or go to the <a href="/index.html">overview</a>.</p>'
)

log = logging.getLogger("mkdocs.hooks.looplab")


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = [file.src_uri for file in files.documentation_pages()]
    config.nav = navigation(pages, config.extra.get("parts", {}))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    path, lessons = page.file.src_uri, _lessons(config)
    page.meta.setdefault("search", {"boost": _boost(path, list(lessons))})
    markdown = for_the_site(markdown)
    if lessons and path in (HOME, *FIRST, *HELP):
        markdown = starting_at(markdown, next(iter(lessons.values())))
    markdown = unlinked(markdown, path, _root(config))
    if chapter := lessons.get(path):
        return with_lab(with_terms_linked(markdown, Path(config.docs_dir, "glossary.md")), chapter)
    if CHAPTERS in markdown:
        cards = chapter_list(list(lessons.values()), config.extra.get("parts", {}))
        return markdown.replace(CHAPTERS, cards)
    return markdown.replace(GIVEN, given_reference()) if GIVEN in markdown else markdown


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    docs = Path(config.docs_dir)
    html = with_code_in_questions(with_diagrams(html, docs / "diagrams"))
    chapter = _lessons(config).get(page.file.src_uri)
    if chapter and REPLAY in html:
        recording = docs / "recorded" / chapter.id / "replay.json"
        if recording.is_file():
            return html.replace(REPLAY, replay_html(recording.read_text("utf-8"), chapter.id))
        log.warning(f"{chapter.id} has no replay. Run: python -m maintain.record {chapter.id}")
    return html


def on_post_template(output: str, template_name: str, config: MkDocsConfig) -> str:
    return output.replace("<h1>404 - Not found</h1>", NOT_FOUND)


def _boost(page: str, lessons: list[str]) -> float:
    """Search puts lessons first, and the earliest that uses a word, since it is taught there."""
    if page in lessons:
        return round(1.5 + 6 * 0.6 ** lessons.index(page), 2)
    return {"reference/given.md": 0.2, "reference/commands.md": 3, "troubleshooting.md": 3}.get(
        page, 1
    )


def _root(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path).resolve().parent


def _lessons(config: MkDocsConfig) -> dict[str, Chapter]:
    found = chapters(_root(config))
    return {f"chapters/{each.page}.md": each for each in found if each.lesson_file.is_file()}
