"""Messages as short lines of text, to set two requests side by side."""

import textwrap
from difflib import SequenceMatcher
from itertools import zip_longest
from os.path import commonprefix

from looplab.runs.cards import describe, label_of, speaker_of
from looplab.scripted.replies import Json
from looplab.text import one_line

COLUMN = 46
MOST_ROWS = 8
LONGEST_QUOTATION = 1200


def quotation(words: str) -> str:
    """An exception or an error result, whole, as indented lines. A huge one loses its middle."""
    words, half = " ".join(words.split()), LONGEST_QUOTATION // 2
    if len(words) > LONGEST_QUOTATION:
        words = f"{words[:half]} [...] {words[-half:]}"
    lines = textwrap.wrap(words, 92, break_on_hyphens=False) or ["(no text)"]
    return "\n".join(f"    {line}" for line in lines)


def lines_of(messages: list[Json]) -> list[str]:
    """One line for each block, with the role at the start of each message."""
    lines = []
    for message in messages:
        role = speaker_of(message["role"])
        for number, block in enumerate(message["content"] or [{"type": "(empty)"}]):
            parts = [f"{'' if number else role:5}", label_of(block), describe(block)]
            lines.append(" ".join(part for part in parts if part))
    return lines


def side_by_side(left: list[Json], right: list[Json]) -> tuple[tuple[str, str], ...]:
    """Two lists of messages as aligned rows, from just before where they first differ."""
    a, b = lines_of(left), lines_of(right)
    rows: list[tuple[str, str]] = []
    for _, a0, a1, b0, b1 in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        rows += zip_longest(a[a0:a1], b[b0:b1], fillvalue="      (nothing)")
    first = next((n for n, (mine, yours) in enumerate(rows) if mine != yours), 0)
    start = max(0, min(first - 2, len(rows) - MOST_ROWS))
    shown = [_fitted(*row) for row in rows[start:][:MOST_ROWS]]
    more = [("...", "...")]
    return tuple(more * (start > 0) + shown + more * (start + MOST_ROWS < len(rows)))


def in_columns(sides: dict[str, list[Json]]) -> str:
    """Two lists of messages, each under its heading, for a `Finding` to show."""
    (left, mine), (right, yours) = sides.items()
    rows = [(left, right), *side_by_side(mine, yours)]
    return "\n".join(f"  {left:{COLUMN}}  {right}" for left, right in rows)


def _fitted(left: str, right: str) -> tuple[str, str]:
    """A row in two columns. One that differs only past their edge skips to the difference."""
    shared = len(commonprefix([left, right]))
    if left != right and shared > COLUMN - 4:
        left, right = (f"{line[:20]}...{line[shared - 6 :]}" for line in (left, right))
    return one_line(left, COLUMN), one_line(right, COLUMN)
