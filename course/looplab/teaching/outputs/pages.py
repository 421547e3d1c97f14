"""The pages for students and for staff: one file each, with no script and nothing to fetch."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from looplab.sources import decode_source
from looplab.teaching.latest import ChapterWork
from looplab.teaching.marks.totals import is_decided
from looplab.teaching.outputs.bugs import bugs_in
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.words import HIDDEN, NO_GRADE, decision, labels
from looplab.teaching.results import StudentResult, figure, file_name
from looplab.text import count, printable

Work = Mapping[str, ChapterWork]  # By chapter.
MOST_LINES = 3000


def lines_of(source: bytes) -> list[tuple[int, str]]:
    lines = printable(decode_source(source)).rstrip("\n").split("\n")
    return list(enumerate((line[:400] for line in lines[:MOST_LINES]), 1))


def excerpt(work: ChapterWork | None, line: int | None) -> list[tuple[int, str]]:
    """The line with two on each side, less the indentation that they share."""
    near = (
        [each for each in lines_of(work.source) if abs(each[0] - line) < 3] if work and line else []
    )
    indent = min((len(text) - len(text.lstrip()) for _, text in near if text.strip()), default=0)
    return [(number, text[indent:]) for number, text in near]


def prose(text: str) -> Markup:
    """With what stands between backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


TEMPLATES = Environment(
    loader=PackageLoader("looplab.teaching.outputs"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(figure=figure, prose=prose)
TEMPLATES.globals.update(
    {each.__name__: each for each in (bugs_in, count, decision, excerpt, is_decided, labels)},
    lines_of=lines_of,
    page_of=lambda student: f"{quote(file_name(student))}.html",
    HIDDEN=HIDDEN,
    NO_GRADE=NO_GRADE,
)


def feedback_page(result: StudentResult, work: Work | None = None) -> bytes:
    return _page("feedback", result=result, work=work or {}, for_staff=False)


def staff_page(result: StudentResult, work: Work) -> bytes:
    """The feedback, with the hidden tests, the reasons to look and all of the code."""
    return _page("feedback", result=result, work=work, for_staff=True)


def report_page(summary: ClassSummary) -> bytes:
    return _page("report", summary=summary)


def _page(name: str, **values: object) -> bytes:
    return TEMPLATES.get_template(f"{name}.html.jinja").render(values).encode(errors="replace")
