"""Choose, among a submission's files, the one that is each chapter's module."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from pathlib import Path

from looplab.catalog import Chapter
from looplab.sources import decode_source, helpers_of
from looplab.teaching.intake.entries import MAX_MODULE, Entry, Unreadable
from looplab.teaching.intake.unpacking import unpack

# The course's own answers, should a student hand in a whole checkout.
ANSWERS = re.compile(r"(^|/)(solutions/ch\d\d|tests/chapters/ch\d\d|course/starters)/[^/]+$", re.I)
SOURCES = (".py", ".txt")
# What a person could find code in, and the grader cannot.
DOCUMENTS = (".ipynb", "text.html", "link.html", ".pdf", ".doc", ".docx", ".odt", ".rtf")
MOST_CANDIDATES = 20
MOST_HELPERS = 30

Found = tuple[Entry, bytes]


@dataclass
class Module:
    """The file that is graded for a chapter, and how it was chosen."""

    entry: Entry
    source: bytes
    helpers: dict[str, bytes] = field(default_factory=dict)  # The student's own, by file name.
    notes: list[str] = field(default_factory=list)
    look: list[str] = field(default_factory=list)  # Those notes that a person should act on.


@dataclass
class Picked:
    """What a submission holds of each chapter."""

    modules: dict[str, Module] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # Plainly not handed in.
    unsure: dict[str, str] = field(default_factory=dict)  # Why a person has to decide.
    closed: list[str] = field(default_factory=list)  # Why each unopened archive was not opened.


def pick_modules(entries: Sequence[Entry], wanted: Sequence[Chapter]) -> Picked:
    """Raises `Unreadable` if the submission is unsafe, or nothing in it can be opened."""
    picked = Picked()
    with ExitStack() as keep:
        contents = unpack(entries, keep)
        files = sorted(contents.files, key=lambda each: (-each.order, each.depth, each.path))
        for chapter in wanted if files else ():
            _pick(chapter, files, picked)
    if contents.closed and not picked.modules:
        raise Unreadable(contents.closed[0])
    picked.closed = contents.closed[:3]
    documents = [each.path for each in files if _is_document(each)]
    if documents or contents.closed or not picked.modules:
        what = f" Only .py files are graded, and not {documents[0]}." if documents else ""
        picked.unsure |= {id: why + what for id, why in picked.absent.items()}
        picked.absent = {}
    return picked


def _is_document(entry: Entry) -> bool:
    return entry.path.lower().endswith(DOCUMENTS) and "labs" not in entry.parts


def _pick(chapter: Chapter, files: Sequence[Entry], picked: Picked) -> None:
    name, starter = chapter.student_file.name, _text(chapter.starter_file.read_bytes())
    own = [each for each in files if not ANSWERS.search(each.path)]
    exact = ((each, each.read()) for each in own if each.parts[-1] == name)
    found = list(chain(islice(exact, MOST_CANDIDATES), _renamed(chapter, own)))
    current = _distinct(each for each in found if not _is_replaced(each[0], found))
    edited = [each for each in current if _text(each[1]) != starter]
    best = _best(chapter, edited or current)
    if len(best) > 1:
        names = ", ".join(entry.path for entry, _ in best)
        picked.unsure[chapter.id] = f"any of these could be {name}: {names}."
    elif not best:
        copy = any(each.parts[-1] == name for each in files)
        but = ", except the course's own solution, which is never graded" if copy else ""
        picked.absent[chapter.id] = f"there is no {name}{but}."
    else:
        picked.modules[chapter.id] = module = Module(*best[0])
        module.helpers = _helpers(module, own)
        _explain(module, name, found, edited)


def _is_replaced(entry: Entry, found: Sequence[Found]) -> bool:
    return any(each.series == entry.series and each.order > entry.order for each, _ in found)


def _best(chapter: Chapter, candidates: list[Found]) -> list[Found]:
    """The right name comes first, then a file outside an inner zip, then the chapter's folder."""

    def rank(found: Found) -> tuple[bool, int, bool]:
        entry = found[0]
        is_named = chapter.student_file.name in (entry.parts[-1], entry.series)
        return not is_named, entry.depth, entry.parts[-2:-1] != (chapter.id,)

    return [each for each in candidates if rank(each) == min(map(rank, candidates))]


def _renamed(chapter: Chapter, files: Sequence[Entry]) -> Iterator[Found]:
    """Files with the module's name in another spelling, or with all of its core's functions."""
    core = {name for task in chapter.tasks if not task.is_track for name in task.writes}
    taken = _names_in(chapter.root) - {_spelling(chapter.module)}
    fits = 0
    for entry in files:
        spelling = _spelling(entry.parts[-1])
        is_source = entry.path.lower().endswith(SOURCES) and entry.size <= MAX_MODULE
        if not is_source or spelling in taken or entry.parts[-1] == chapter.student_file.name:
            continue
        try:
            source = entry.read()
        except Unreadable:
            if spelling == _spelling(chapter.module):
                raise
            continue
        defined = set(re.findall(r"^(?:async def|def|class) +(\w+)", decode_source(source), re.M))
        if core <= defined or (spelling == _spelling(chapter.module) and defined):
            yield entry, source
            if (fits := fits + 1) == MOST_CANDIDATES:
                return


@cache
def _names_in(root: Path) -> frozenset[str]:
    """The course's file names. A file with one of them is not another chapter's module."""
    return frozenset(_spelling(file.name) for file in root.glob("exercises/*/**/*.py"))


def _spelling(name: str) -> str:
    """`Manual-Loop (2).py.txt` and `manual_loop` are spelled alike."""
    return re.sub(r"[^a-z]|copy", "", name.lower().partition(".")[0])


def _distinct(found: Iterable[Found]) -> list[Found]:
    first: dict[str, Found] = {}
    for each in found:
        first.setdefault(_text(each[1]), each)
    return list(first.values())


def _text(source: bytes) -> str:
    return decode_source(source).strip()


def _helpers(module: Module, files: Sequence[Entry]) -> dict[str, bytes]:
    """From beside the module, or else handed in loose with it. `files` has the latest first."""
    beside = [each for each in files if each.parts[:-1] == module.entry.parts[:-1]]
    loose = [each for each in files if not each.depth and len(each.parts) <= each.top + 1]
    read_so_far: list[str] = []

    def read(name: str) -> bytes | None:
        for each in chain(beside, loose):
            if each != module.entry and name in (each.parts[-1], each.series):
                read_so_far.append(name)
                if len(read_so_far) > MOST_HELPERS:
                    limit = f"the limit of {MOST_HELPERS} files"
                    raise Unreadable(f"{module.entry.path} imports more than {limit}.")
                return each.read()
        return None

    return helpers_of(module.source, read)


def _explain(module: Module, name: str, found: Sequence[Found], edited: Sequence[Found]) -> None:
    entry, source = module.entry, module.source
    differing = [each for each, text in found if _text(text) != _text(source)]
    others = [each for each in differing if each.parts[-1] not in module.helpers]
    if others:
        names = ", ".join(dict.fromkeys(each.path for each in others))
        module.notes.append(f"graded {entry.path}, and not {names}.")
        # A zip left over from an earlier `looplab submit` is no rival. A copy beside it is.
        rivals = [each for each, _ in edited if each in others]
        if any(each.depth <= entry.depth or each.order > entry.order for each in rivals):
            module.look += module.notes
    elif entry.parts[-1] != name:
        module.notes.append(f"graded {entry.path} as {name}.")
    if source.decode(errors="ignore").encode() != source or b"\0" in source:
        module.notes.append(f"{entry.parts[-1]} is not UTF-8, and was read in another encoding.")
