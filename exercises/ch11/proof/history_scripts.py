"""Scenarios for `history_of`, which call no model."""

import copy
from itertools import cycle, groupby

from looplab.given.agents import INTERRUPTED, Json, error_result
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import text, thinking

from .props import FOUND, MANY, REMOTE, SEALED, SEARCH, runs
from .story import Said
from .wording import MISSHAPEN, blocks_of, difference, normal


def _journal(draw: Draw, shape: str, twice: bool = False) -> Scenario:
    """In `shape`, "u" is a request, "a" an answer, and "3:1" three calls with one result saved."""
    records: list[Json] = []
    stated: list[Said] = []

    def save(role: str, *blocks: Json) -> None:
        records.append({"role": role, "content": list(blocks)})
        stated.extend((role, block) for block in blocks)

    for place, part in enumerate(shape.split(), 1):
        if part == "u":
            save("user", *(text(draw.sentence()) for _ in range(1 + (place % 4 == 3))))
        elif part == "again":
            save(records[-1]["role"], *records[-1]["content"])
        elif part == "a":
            thought = {**thinking(""), "signature": draw.word()}
            save("assistant", thought, SEALED, *[SEARCH, FOUND][: place % 3], text(draw.sentence()))
        else:
            asked, saved = map(int, part.split(":"))
            ids = [f"toolu_{word}{place}" for word in draw.words(asked)]
            remark = [text(draw.sentence())] * (place % 2)
            first, *others = ({**runs(), "id": id} for id in ids)
            lead, search = ([SEALED], [SEARCH, FOUND, REMOTE]) if place % 3 == 0 else ([], [])
            save("assistant", *lead, first, *search, *others, *remark)
            for id, content in zip(ids[:saved], cycle([draw.word(), "", [text(draw.word())]])):
                failed = {"is_error": True} if content and draw.random() < 0.4 else {}
                result = {"type": "tool_result", "tool_use_id": id, "content": content}
                save("user", {**result, **failed})
            stated.extend(("user", error_result(id, INTERRUPTED)) for id in ids[saved:])

    def play(stage: Stage) -> list[str]:
        given = copy.deepcopy(records)
        history = stage.returned(stage.student.history_of(given), list)
        try:
            blocks = blocks_of(history)
        except MISSHAPEN:
            stage.stop("not-a-message", "`history_of` must return a list of messages.")
        if wrong := difference(normal(stated), blocks, "Your history"):
            stage.stop("wrong-history", wrong)
        if len(history) > len(roles):
            stage.stop("not-joined", "Your history has neighbours with one role. Join them.")
        if given != records:
            stage.stop("changed-argument", "Your code changes `records`, or a list inside it.")
        if twice and blocks_of(stage.student.history_of(given)) != blocks:
            stage.stop("wrong-history", "A second call gives another history. Keep no state.")
        return [message["role"] for message in history]

    roles = [role for role, _ in groupby(role for role, _ in stated)]
    return Scenario(play, [], roles)


def neighbours_are_joined(draw: Draw) -> Scenario:
    """Records that follow one another with the same role become one message."""
    return _journal(draw, "u 3:3 a a u u again 1:1" + " u" * MANY)


def an_empty_journal(draw: Draw) -> Scenario:
    """No records make no history."""
    return _journal(draw, "")


def results_are_missing_at_the_end(draw: Draw) -> Scenario:
    """Each call that has no result gets INTERRUPTED, after the results that were saved."""
    return _journal(draw, "u 3:1", twice=True)


def results_are_missing_before_a_request(draw: Draw) -> Scenario:
    """A missing result goes where it should have been, which is before the user's next words."""
    return _journal(draw, "u 2:0 u 3:2 u a")


def results_are_missing_between_replies(draw: Draw) -> Scenario:
    """Fill in missing results first. Two replies with a result between them are not neighbours.

    Only a block whose type is "tool_use" is owed a result.
    """
    return _journal(draw, "u 1:0 2:1 a 2:0 a u 2:0")


def a_generated_journal(draw: Draw, size: int) -> Scenario:
    """Whatever is missing and wherever, the history can be sent."""
    parts = ["u", "a", "1:0", "1:1", "2:0", "2:1", "4:2", "4:4", "12:3"]
    return _journal(draw, " ".join(["u", *draw.choices(parts, k=size)]))
