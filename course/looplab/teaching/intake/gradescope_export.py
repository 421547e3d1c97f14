"""Gradescope's export: a numbered folder for each submission, and a file that says whose it is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

import yaml

from looplab.teaching.intake.entries import Entry, Unreadable, clean, explaining
from looplab.teaching.intake.layouts import Download, Submission, Submitter

METADATA = "submission_metadata.yml"
FOLDER = re.compile(r"submission_(\d+)")


def is_one(entries: Sequence[Entry]) -> bool:
    return any(each.path == METADATA for each in entries)


def read(entries: Sequence[Entry]) -> Download:
    listed = _submitters(next(each for each in entries if each.path == METADATA))
    download = Download([], [])
    for entry in (each for each in entries if each.path != METADATA):
        if not (numbered := FOLDER.fullmatch(entry.path)):
            download.ignored.append(entry.path)
            continue
        own = replace(entry, top=1, order=int(numbered[1]), series="gradescope")
        submission = Submission(entry.path, entries=[own], system="gradescope")
        submission.submitters = listed.get(entry.path, [])
        if not submission.submitters:
            submission.look.append(f"{METADATA} does not say whose {entry.path} is.")
        download.submissions.append(submission)
    return download


def _submitters(metadata: Entry) -> dict[str, list[Submitter]]:
    people: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    try:
        with explaining(METADATA), metadata.open() as file:
            for path, value in _values(file):
                if len(path) == 4 and path[1] == "submitters" and value not in ("~", "null"):
                    people[path[0], path[2]][path[3]] = clean(value).strip()
    except yaml.YAMLError as error:
        raise Unreadable(f"{METADATA} is damaged ({' '.join(str(error).split())}).") from error
    found = defaultdict(list)
    for (folder, _), person in people.items():
        sid, name, email = (person.get(key, "") for key in ("sid", "name", "email"))
        if id := sid or email or name:
            found[folder].append(Submitter(id, name, email))
    return found


def _values(file: IO[bytes]) -> Iterator[tuple[list[str], str]]:
    """Each value with the keys that lead to it. Every attempt's output is in the file, so it is
    read as a stream."""
    path: list[str] = []
    counts: list[int] = []  # Of the nodes so far in each open collection.
    mappings: list[bool] = []
    for event in yaml.parse(file, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            del path[-1], counts[-1], mappings[-1]
        elif isinstance(event, yaml.NodeEvent):
            text = event.value if isinstance(event, yaml.ScalarEvent) else ""
            if path:
                counts[-1] += 1
                if not mappings[-1]:
                    path[-1] = str(counts[-1])
                elif counts[-1] % 2:
                    path[-1] = text.lstrip(":")  # Ruby writes a key as `:name`.
                elif text:
                    yield path, text
            if isinstance(event, yaml.CollectionStartEvent):
                path.append("")
                counts.append(0)
                mappings.append(isinstance(event, yaml.MappingStartEvent))
