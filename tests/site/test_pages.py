"""What keeps the pages whole as plain Markdown, and what the site makes from the source."""

import importlib
import pkgutil
import re

import pytest

import looplab.given
from looplab.catalog import CourseError
from looplab.site.given import given_reference
from looplab.site.terms import with_terms_linked
from maintain.examples import refresh

PART = """if 1:
    # --8<-- [start:a]
    inner = "```"
    # --8<-- [end:a]

@marked
def whole():
    return 1
"""


@pytest.fixture
def refreshed(tmp_path):
    (tmp_path / "part.py").write_text(PART, encoding="utf-8")
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/answer.py").touch()

    def refreshed(text):
        (page := tmp_path / "page.md").write_text(text, encoding="utf-8")
        refresh(page, tmp_path)
        assert not refresh(page, tmp_path)
        return page.read_text(encoding="utf-8")

    return refreshed


def test_an_include_becomes_the_text_and_stale_text_is_replaced(refreshed):
    fresh = '<!-- from: part.py:a -->\n````console\n$ run\ninner = "```"\n````\n'
    assert refreshed('```console\n$ run\n--8<-- "part.py:a"\n```\n') == fresh
    assert refreshed(fresh.replace("inner", "stale")) == fresh
    in_a_list = refreshed('- So:\n\n    ```python\n    --8<-- "part.py:whole"\n    ```\n')
    assert "    ```python\n    @marked\n    def whole():\n        return 1\n    ```" in in_a_list


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('```\n--8<-- "nowhere.py"\n```', "no file nowhere.py"),
        ('```\n--8<-- "part.py:b"\n```', "named b"),
        ('```\n--8<-- "solutions/answer.py"\n```', "may hold an answer"),
        ('```\nmine = 1\n--8<-- "part.py"\n```', "other text too"),
        ('--8<-- "part.py"', "no fenced block"),
        ("<!-- from: part.py -->\nWords.", "no fenced block"),
    ],
)
def test_an_example_that_cannot_be_filled_names_its_page_and_the_cause(refreshed, text, says):
    with pytest.raises(CourseError, match=f"page.md: .*{says}"):
        refreshed(text)


def test_the_reference_has_every_given_name_with_its_code():
    sections = dict(re.findall(r"^## (\S+)(.*?)(?=^## |\Z)", given_reference(), re.M | re.S))
    inner = pkgutil.iter_modules(looplab.given.__path__, "looplab.given.")
    for name in ["looplab.given", *(each.name for each in inner if "._" not in each.name)]:
        for each in getattr(importlib.import_module(name), "__all__", []):
            assert re.search(rf"### `(\w+\.)?{each}`\n\n(```|From)", sections[name]), (name, each)


def test_a_new_given_module_is_listed_without_its_bodies_or_private_parts(tmp_path):
    source = 'class Box:\n    """Holds."""\n    size: int  # Inches.\n    _key = 1\n'
    source += '    def open(self):\n        """Opens."""\n        return "secret"\n'
    (tmp_path / "boxes.py").write_text(source, encoding="utf-8")
    assert given_reference(tmp_path) == (
        "## looplab.given.boxes\n\n### `Box`\n\n```python\nclass Box:\n    size: int  # Inches.\n\n"
        '    def open(self):\n        """Opens."""\n```\n\nHolds.'
    )


def test_only_a_bold_term_of_the_glossary_is_linked(tmp_path):
    (glossary := tmp_path / "glossary.md").write_text("### Tool call\n", encoding="utf-8")
    others = " `**tool call**` **Task 1** [**tool call**](a.md)"
    assert with_terms_linked("**Tool\ncalls**" + others, glossary) == (
        "[**Tool\ncalls**](../glossary.md#tool-call){ .term }" + others
    )
