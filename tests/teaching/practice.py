"""The sample class's small chapter, and an instructor's desk at which to grade it."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

from looplab.cli import main
from looplab.teaching.sample import making
from tests.teaching.classes import rows_of, write, zipped

MODULE = making.MODULE
ANSWER = (making.CHAPTER / "answer.py.txt").read_text(encoding="utf-8")


def module(*edits):
    source = ANSWER
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return source


# By the points that each earns. Tasks 1, 2, 3, A and B are worth 30, 20, 20, 15 and 15.
EARNS = {
    100: module(making.SPACES),
    85: module(making.BLANK),
    80: module(making.CAP),
    65: module(making.CAP, making.BLANK),
    0: module(making.SYNTAX),
}
NAMES = {
    "101": "Ann Abel",
    "102": "Ben Boyd",
    "103": "Cam Cruz",
    "104": "Dev Dunn",
    "105": "Eva Eng",
    "106": "Fay Ford",
    "107": "Gus Gray",
}


def canvas_name(student, attachment, file=MODULE, late=False, name=None):
    name = name or "".join(reversed(NAMES[student].lower().split()))
    return f"{name}_{'LATE_' * late}{student}_{attachment}_{file}"


def canvas_export(grades, out_of="100.00"):
    rows = [
        "Student,ID,SIS User ID,SIS Login ID,Section,Loops (7)",
        f"    Points Possible,,,,,{out_of}",
    ]
    for id, grade in grades.items():
        first, last = NAMES[id].split()
        rows.append(f'"{last}, {first}",{id},s{id},{first.lower()}@example.edu,A,{grade}')
    return "\n".join(rows) + "\n"


def moodle_name(id, name=None, file=MODULE):
    return f"{name or NAMES[id]}_{id}_assignsubmission_file/{file}"


def moodle_worksheet(grades, groups=None, statuses=None):
    rows = [
        f"Identifier,Full name,Email address,Status,{'Group,' * bool(groups)}Grade,Maximum Grade,"
        "Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments"
    ]
    for id, grade in grades.items():
        status = (statuses or {}).get(id, "Submitted for grading")
        group = f"{groups.get(id, '')}," if groups else ""
        about = f"Participant {id},{NAMES[id]},{id}@example.edu,{status}"
        rows.append(f"{about},{group}{grade},100.00,Yes,-,-,")
    return "\n".join(rows) + "\n"


def blank(*students):
    return dict.fromkeys(students, "")


@dataclass
class Desk:
    """Runs `looplab grade` in this process, always into one folder."""

    folder: Path
    course: Path
    said: str = ""

    @property
    def out(self):
        return self.folder / "out"

    def grade(self, download=None, *options, status=0, **files):
        """`download` is a path, or the files of a zip. `roster=TEXT` passes `--roster` a file."""
        if isinstance(download, dict):
            download = write(self.folder, {"download.zip": zipped(download)}) / "download.zip"
        words = ["grade", *filter(None, [download]), "--out", self.out, "--course", self.course]
        for name, text in files.items():
            words += [f"--{name}", write(self.folder, {f"{name}.csv": text}) / f"{name}.csv"]
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            ended = main([str(each) for each in (*words, *options)])
        self.said = said.getvalue()
        assert status is None or ended == status, self.said
        return self.totals() if ended == 0 else None

    def rows(self, file="grades.csv"):
        return {row["student"]: row for row in rows_of(self.out / file)}

    def totals(self):
        rows = self.rows().items()
        return {id: row["total"] if row["status"] != "missing" else "missing" for id, row in rows}

    def gradebook(self):
        rows = rows_of(self.out / "gradebook.csv")
        if "Identifier" in rows[0]:
            return {row["Identifier"].split()[1]: row["Grade"] for row in rows}
        return {row["ID"]: row["Loops (7)"] for row in rows[1:]}

    def result(self, student):
        return json.loads((self.out / "results" / f"{student}.json").read_bytes())

    def text(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def snapshot(self):
        return {file: file.read_bytes() for file in self.out.rglob("*") if file.is_file()}
