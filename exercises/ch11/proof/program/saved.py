"""What is kept of a session. It lies in the course's folder, out of the file tools' reach."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import psutil

from looplab.given import Usage
from looplab.given.agents import FileJournal
from looplab.given.journals import Journal
from looplab.student.live.programs import Halt

FORMAT = 1


class Saved:
    """One folder's conversation, and a log of notes in which the latest of each name counts."""

    def __init__(self, place: Path) -> None:
        self.place = place
        self.journal = FileJournal(place / "journal.jsonl")
        self._log = Journal(place / "notes.jsonl")
        try:
            self.notes: dict[str, Any] = {
                k: v for line in self._log.read() for k, v in line.items()
            }
            self.journal.read()
        except (ValueError, TypeError, AttributeError) as error:
            raise Halt(f"The session in {place} is damaged. Move it away to begin anew.") from error
        if self.notes.get("format", FORMAT) != FORMAT:
            raise Halt(f"A later release of the course wrote the session in {place}. Use that one.")

    @property
    def usage(self) -> Usage:
        return Usage(*self.notes.get("usage", ()))

    @property
    def was_killed(self) -> bool:
        return bool(self.notes.get("process")) and not self._is_in_use()

    def note(self, **notes: Any) -> None:
        self._log.append(notes)
        self.notes |= notes

    def spend(self, usage: Usage) -> None:
        self.note(usage=astuple(self.usage + usage), calls=self.notes.get("calls", 0) + 1)

    @contextmanager
    def held(self, folder: Path, *, scratch: bool) -> Iterator[None]:
        """Mark the session as this process's. Only a kill leaves the mark behind."""
        if self._is_in_use():
            raise Halt(f"Another agent is at work in {folder}. Leave that one first.")
        self.place.mkdir(parents=True, exist_ok=True)
        process = [os.getpid(), psutil.Process().create_time()]
        self.note(format=FORMAT, folder=str(folder), scratch=scratch, process=process)
        try:
            yield
        finally:
            self.note(process=None)

    def _is_in_use(self) -> bool:
        pid, began = self.notes.get("process") or (0, 0)
        with suppress(psutil.Error):
            if pid and abs((process := psutil.Process(pid)).create_time() - began) < 2:
                return process.status() != psutil.STATUS_ZOMBIE
        return False


def saved_for(root: Path, folder: Path, model: str) -> Saved:
    """One model cannot take up another's conversation, so each has its own."""
    return Saved(_sessions(root, model) / hashlib.sha256(os.fsencode(folder)).hexdigest()[:12])


def folder_left_by_a_kill(root: Path, model: str) -> Path | None:
    """The scratch folder of the latest session, if that one was killed."""
    logs = sorted(_sessions(root, model).glob("*/notes.jsonl"), key=lambda log: log.stat().st_mtime)
    with suppress(Halt):
        for latest in (Saved(log.parent) for log in logs[-1:]):
            if latest.was_killed and latest.notes["scratch"]:
                folder = Path(latest.notes["folder"])
                return folder if folder.is_dir() else None
    return None


def _sessions(root: Path, model: str) -> Path:
    return root / ".looplab" / "agent" / model
