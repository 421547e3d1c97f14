"""Link each term that a lesson sets in bold to its entry in the glossary."""

import re
from pathlib import Path

from markdown.extensions.toc import slugify  # type: ignore[import-untyped]

# Code, headings and links are matched too, so that they are passed over.
BOLD = re.compile(
    r"(`+).*?\1|^#[^\n]*|\[[^]]*\]|\*\*(?P<term>[\w@ \n-]+)\*\*", re.DOTALL | re.MULTILINE
)


def with_terms_linked(lesson: str, glossary: Path) -> str:
    entries = glossary.read_text(encoding="utf-8") if glossary.is_file() else ""
    anchors = {slugify(term, "-") for term in re.findall(r"^### (.+)", entries, re.MULTILINE)}

    def link(found: re.Match[str]) -> str:
        slug = slugify(found["term"] or "", "-")
        anchor = next((each for each in (slug, slug.removesuffix("s")) if each in anchors), None)
        return f"[{found[0]}](../glossary.md#{anchor}){{ .term }}" if anchor else found[0]

    return BOLD.sub(link, lesson)
