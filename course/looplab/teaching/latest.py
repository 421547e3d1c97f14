"""Which work counts: what was just handed in, or what an earlier run graded.

Downloads are graded in any order and more than once, so each chapter's work carries its origin, and
earlier work never takes the place of later.
"""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from looplab.catalog import Chapter
from looplab.teaching.intake.entries import Unreadable
from looplab.teaching.intake.layouts import Submission
from looplab.teaching.intake.picking import Picked, pick_modules
from looplab.teaching.results import HandIn, Origin
from looplab.text import one_line

PARSING = threading.Lock()  # Python 3.11's `ast.parse` can fail if two threads are in it.
SAME_DOWNLOAD = 60  # Seconds. Moodle dates each file by when the zip was made.


@dataclass(frozen=True)
class ChapterWork:
    """One chapter's module, with the student's own files that it imports."""

    path: str  # In the submission.
    files: dict[str, bytes]  # By name, the module first.
    origin: Origin = field(default_factory=Origin)
    replaced: tuple[str, ...] = ()

    @property
    def source(self) -> bytes:
        return next(iter(self.files.values()))

    @property
    def helpers(self) -> dict[str, bytes]:
        return dict(list(self.files.items())[1:])

    @property
    def digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.digests).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Portfolio:
    """All of a student's work that counts, and the last that they handed in."""

    chapters: Mapping[str, ChapterWork] = field(default_factory=dict)
    hand_in: HandIn | None = None
    passed_over: Sequence[str] = ()  # The chapters of which this download had earlier work.


def updated(kept: Portfolio, submission: Submission, chapters: Sequence[Chapter]) -> Portfolio:
    """The portfolio, with whatever in the submission is later than what it holds."""
    if not submission.entries:
        if submission.look and not (kept.chapters or kept.hand_in):  # Some work may be theirs.
            unsure = {each.id: "no work could be matched for certain." for each in chapters}
            return Portfolio(hand_in=HandIn(look=submission.look, unsure=unsure))
        return kept
    try:
        with PARSING:
            picked = pick_modules(submission.entries, chapters)
    except Unreadable as error:
        picked = Picked(unsure={each.id: one_line(str(error), 400) for each in chapters})
    shared: dict[str, Any] = {"system": submission.system, "group": submission.group}
    shared["late"] = submission.late
    work, passed_over = dict(kept.chapters), []
    for chapter in (each for each in chapters if each.id in picked.modules):
        module, old = picked.modules[chapter.id], work.get(chapter.id)
        when: dict[str, Any] = {"order": module.entry.order, "changed": module.entry.changed}
        origin = Origin(**shared, **when, notes=module.notes, look=module.look)
        files = {chapter.student_file.name: module.source, **module.helpers}
        new = ChapterWork(module.entry.path, files, origin)
        if not old:
            work[chapter.id] = new
        elif _takes_over(new, old):
            digests = dict.fromkeys([*old.replaced, old.digest])
            work[chapter.id] = replace(new, replaced=tuple(d for d in digests if d != new.digest))
        elif new.digest != old.digest:
            work[chapter.id] = replace(old, replaced=tuple(sorted({*old.replaced, new.digest})))
            passed_over.append(chapter.id)
    hand_in = _hand_in(submission, picked, shared)
    if kept.hand_in and (passed_over or _is_earlier(hand_in, kept.hand_in)):
        hand_in = kept.hand_in
    elif kept.hand_in and not hand_in.reply_to:  # Work that came by mail is answered in the LMS.
        hand_in.reply_to = kept.hand_in.reply_to
    return Portfolio(work, hand_in, passed_over)


def _hand_in(submission: Submission, picked: Picked, shared: dict[str, Any]) -> HandIn:
    changed = [each.changed for each in submission.entries]
    changed += (module.entry.changed for module in picked.modules.values())
    is_empty = not (picked.modules or picked.absent or picked.unsure)
    remarks = [*picked.closed, *(["The submission is empty."] if is_empty else [])]
    return HandIn(
        **shared,
        order=submission.order,
        changed=max(changed),
        notes=[*submission.notes, *remarks],
        look=[*submission.look, *remarks],
        reply_to=submission.reply_to,
        absent=picked.absent,
        unsure=picked.unsure,
    )


def _is_earlier(new: Origin, old: Origin) -> bool:
    """Whether the LMS itself shows it to be."""
    if new.system != old.system or _is_regrouped(new, old):
        return False
    if new.system == "moodle":
        return 0 < new.changed < old.changed - SAME_DOWNLOAD
    return new.order < old.order


def _is_regrouped(new: Origin, old: Origin) -> bool:
    """Whether the instructor has moved the student. On Gradescope, students choose each time."""
    return new.group != old.group and new.system != "gradescope"


def _takes_over(new: ChapterWork, old: ChapterWork) -> bool:
    """Where nothing gives the order, work is later unless it has been replaced once already."""
    if _is_regrouped(new.origin, old.origin):
        return True
    if _is_earlier(new.origin, old.origin):
        return False
    if new.digest == old.digest:
        return bool(new.origin.system or not old.origin.system)
    if new.digest not in old.replaced:
        return True
    if new.origin.system == old.origin.system == "moodle":
        return _is_earlier(old.origin, new.origin)
    if new.origin.system:
        return new.origin.system == old.origin.system and new.origin.order > old.origin.order
    return new.origin.changed > old.origin.changed
