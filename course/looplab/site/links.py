"""Turn a link into plain text where a handout has left its page out on purpose."""

import posixpath
import re
from pathlib import Path

# Code is matched too, so that what looks like a link inside it is passed over.
CODE_OR_LINK = re.compile(
    r"(`+).*?\1|\[(?P<text>[^][]+)\]\((?P<path>[\w./-]+)(?:#[^)]*)?\)", re.DOTALL
)


def unlinked(markdown: str, page: str, root: Path) -> str:
    """The page with only the words of each link to a part that is left out."""

    def mend(found: re.Match[str]) -> str:
        if not found["path"]:
            return found[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), found["path"]))
        return found["text"] if _left_out(root, target) else found[0]

    return CODE_OR_LINK.sub(mend, markdown)


def _left_out(root: Path, target: str) -> bool:
    """Whether a path under `course/docs` belongs to a chapter or a guide that is not here.

    A wrong name within a part that is here is a broken link, and is left for MkDocs to report.
    """
    docs = root / "course" / "docs"
    if target.startswith(
        "../"
    ):  # A file of the course, which an editor can open and a site cannot.
        return (docs / target).exists() or target.startswith("../../exercises/")
    if (docs / target).exists():
        return False
    if lesson := re.fullmatch(r"(?:chapters|labs)/(\d\d)-[\w-]+\.(?:md|ipynb)", target):
        return not (root / "exercises" / f"ch{lesson[1]}" / "chapter.toml").is_file()
    return target.startswith("teaching/") and not any(docs.glob("teaching/*.md"))
