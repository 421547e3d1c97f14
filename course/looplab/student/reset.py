"""`looplab reset`: bring back the starter, and keep what was there."""

import time
from itertools import count
from pathlib import Path

from looplab.catalog import Chapter
from looplab.files import write_whole
from looplab.sources import decode_source
from looplab.student.hints import forget_hints
from looplab.student.terminal import shown


def reset(chapter: Chapter) -> list[str]:
    """Restore the starter, and say what was done. Nothing is overwritten until it is copied."""
    file, starter = chapter.student_file, chapter.starter_file.read_bytes()
    work = file.read_bytes() if file.exists() else None
    if work is not None and decode_source(work) == decode_source(starter):
        forget_hints(chapter)
        return [f"{shown(file)} is already the starter."]
    kept = [] if work is None else [f"Your version is kept in {shown(_keep(chapter, work))}"]
    write_whole(file, starter)
    forget_hints(chapter)
    return [f"{shown(file)} is the starter again.", *kept]


def _keep(chapter: Chapter, work: bytes) -> Path:
    folder = chapter.root / ".looplab" / "backups" / chapter.id
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{chapter.module}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.py" for n in count(1))
    copy = next(name for name in names if not name.exists())
    write_whole(copy, work)
    return copy
