"""A page's own examples run when they are pasted into one file, and print what the page shows."""

import re

import pytest

from tests.support import CHAPTERS, ROOT

PAGES = ["primer", "warm-ups", *(f"chapters/{chapter.page}" for chapter in CHAPTERS[:8])]
FENCE = re.compile(r"^(<!-- from: [^\n]*\n)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_print_what_the_page_shows(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "course" / "docs" / f"{page}.md").read_text(encoding="utf-8")
    text = re.sub(r"^## Break it.*?^(?=## )", "", text, flags=re.DOTALL | re.MULTILINE)
    blocks = [(kind, body) for copied, kind, body in FENCE.findall(text) if not copied]
    names, compared = {"__name__": "__main__"}, 0
    for (kind, body), (next_kind, shown) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if kind == "python":
            exec(body, names)
            assert capsys.readouterr().out == (shown if next_kind == "text" else ""), body
            compared += next_kind == "text"
    assert compared
