"""Tell who handed in what, from the names in a plain folder or a Canvas or Moodle download."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from looplab.teaching.intake.canvas_names import NAME as CANVAS
from looplab.teaching.intake.canvas_names import Upload, read_names
from looplab.teaching.intake.entries import Entry

# The number is the participant's or the group's. The group of those who have none has no number.
MOODLE = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)_?(?P<file>.*)"
)
PAPERWORK = (".csv", ".tsv", ".xlsx", ".md", ".yml", ".json", ".html", ".txt")


@dataclass(frozen=True)
class Submitter:
    """Someone whom Gradescope lists on a submission."""

    id: str
    name: str
    email: str


@dataclass
class Submission:
    """One student's or one group's files, not yet looked into."""

    student: str
    name: str = ""
    late: bool = False
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    look: list[str] = field(default_factory=list)
    system: str = ""  # canvas, moodle or gradescope.
    reply_to: str = ""  # The name under which that system takes a file of feedback.
    group: str = ""
    submitters: list[Submitter] = field(default_factory=list)

    @property
    def order(self) -> int:
        return max((each.order for each in self.entries), default=0)


@dataclass
class Download:
    """A class's submissions, and the files that are nobody's."""

    submissions: list[Submission]
    ignored: list[str]


def from_lms(name: str) -> bool:
    return bool(MOODLE.fullmatch(name) or CANVAS.fullmatch(name))


def is_paperwork(entry: Entry) -> bool:
    name = entry.path.lower()
    is_loose = not entry.folder and not from_lms(entry.path)
    return is_loose and name.endswith(PAPERWORK) and not name.endswith(".py.txt")


def sorted_out(entries: Sequence[Entry], ids: Collection[str] = ()) -> Download:
    """The entries at the top of a download, by whose they are."""
    ignored = [each.path for each in entries if is_paperwork(each) or each.path == ".."]
    entries = [each for each in entries if each.path not in ignored]
    uploads = read_names((each.path for each in entries), ids) if _is_canvas(entries) else {}
    found: dict[tuple[str, ...], Submission] = {}
    for entry in entries:
        if upload := uploads.get(entry.path):
            one = _from_canvas(entry, upload)
        else:
            one = _from_moodle(entry) or _plain(entry)
        # In Moodle, a group and a student can have one number.
        whose = one.system, one.student.casefold(), one.name if one.system == "moodle" else ""
        if (known := found.setdefault(whose, one)) is not one:
            merge(known, one)
    return Download(list(found.values()), ignored)


def _is_canvas(entries: Sequence[Entry]) -> bool:
    """Students choose how their files' names end, so it goes by how all of the names begin."""
    for name in {each.path for each in entries}:
        moodle, canvas = MOODLE.fullmatch(name), CANVAS.fullmatch(name)
        if moodle and not (canvas and canvas.start("id") < moodle.end("name")):
            return False
    # A Canvas download is flat, so a folder named like cs_101_2026_ab is not from one.
    files = [each.path for each in entries if not each.folder]
    return 2 * sum(bool(CANVAS.fullmatch(name)) for name in files) > len(files)


def merge(submission: Submission, other: Submission) -> None:
    """Add to a submission another part of the same work."""
    if other.order > submission.order or not submission.reply_to:
        submission.reply_to = other.reply_to or submission.reply_to
    submission.entries += other.entries
    submission.notes += other.notes
    submission.look += other.look
    submission.late |= other.late
    submission.name = submission.name or other.name
    submission.system = submission.system or other.system


def _from_canvas(entry: Entry, upload: Upload) -> Submission:
    entry = replace(entry, parts=(upload.file,), order=upload.attachment, series=upload.series)
    return Submission(
        upload.id, upload.name, upload.late, [entry], system="canvas", reply_to=upload.reply_to
    )


def _from_moodle(entry: Entry) -> Submission | None:
    if not (named := MOODLE.fullmatch(entry.path)):
        return None
    name, id = named["name"], named["id"]
    entry = replace(entry, parts=(named["file"] or "files",), top=1)
    reply_to = moodle_reply_to(name, id) if id else ""
    return Submission(id or name, name, entries=[entry], system="moodle", reply_to=reply_to)


def moodle_reply_to(name: str, id: str) -> str:
    """Moodle splits a feedback file's name at underscores, and skips one that looks hidden."""
    name = re.sub(r"[^\w -]|_", " ", name).strip() or "Participant"
    return f"{name}_{id}_assignsubmission_file_feedback.html"


def _plain(entry: Entry) -> Submission:
    if entry.folder:
        return Submission(entry.path, entries=[replace(entry, top=1)])
    stem = PurePosixPath(re.sub(r"\.(tar|py)(?=\.\w+$)", "", entry.path)).stem
    return Submission(stem, entries=[entry])
