"""A whole term, told by a seed, and checked after every run against what it should have given.

The class hands in, late and again, in pairs and alone. The instructor grades the downloads in any
order, changes the roster, adjusts grades and types some into the LMS. Runs are killed, and the disk
fills up.
"""

import errno
import json
import os
import zipfile
from pathlib import Path
from random import Random

import pytest

from tests.support import needs
from tests.teaching.practice import (
    EARNS,
    MODULE,
    NAMES,
    canvas_export,
    canvas_name,
    moodle_name,
    moodle_worksheet,
)

pytestmark = needs("bwrap")

TEAMS = {
    "Otters": ["101", "102"],
    "Wrens": ["103", "104"],
    **{id: [id] for id in ("105", "106", "107")},
}
GROUPS = {id: team for team, members in TEAMS.items() if len(members) > 1 for id in members}
GROUP_NUMBERS = {"Otters": "105", "Wrens": "101"}  # Which are students' numbers too.
JOINS, LEAVES = "107", "106"
TERMS = int(os.environ.get("LOOPLAB_TEST_SEEDS", "3"))


class Killed(BaseException):
    """Nothing catches it, and nothing is written after it."""


def downloads_of(lms, draw, folder):
    """Each day's download, of the class or of one team, and each team's (day, points) in it."""
    latest = {}
    for day in range(1, 9):
        active = draw.sample(sorted(TEAMS), 4 if day == 1 else 2)
        latest |= {team: (day, draw.choice(sorted(EARNS))) for team in active}
        held = dict(latest) if draw.random() < 0.6 else {active[0]: latest[active[0]]}
        with zipfile.ZipFile(file := folder / f"day-{day}.zip", "w") as archive:
            for team, (handed_in, points) in held.items():
                name = name_in(lms, team, handed_in, draw)
                archive.writestr(zipfile.ZipInfo(name, (2026, 10, day, 9, 0, 0)), EARNS[points])
        yield file, held


def name_in(lms, team, day, draw):
    if lms == "moodle":
        return moodle_name(GROUP_NUMBERS.get(team, team), team if team in GROUP_NUMBERS else None)
    attachment = 9000 + 10 * day + sorted(TEAMS).index(team)
    file = MODULE.replace(".", f"-{day}.") if day > 1 else MODULE
    called = team.lower() if team in GROUP_NUMBERS else None
    return canvas_name(draw.choice(TEAMS[team]), attachment, file, late=day > 3, name=called)


class Term:
    """What is true, kept apart from the grader."""

    def __init__(self, lms):
        self.lms = lms
        self.work = {}  # Each team's latest (day, points) in any download that was graded.
        self.sets, self.adds, self.by_hand = {}, {}, {}
        self.in_lms = {id: "" for id in NAMES if id != JOINS}

    def total(self, student):
        earned = self.work.get(GROUPS.get(student, student), (0, None))[1]
        if (points := self.sets.get(student, earned)) is not None:
            return max(0, points + self.adds.get(student, 0))
        return None

    def totals(self):
        return {id: total for id in NAMES if (total := self.total(id)) is not None}

    def export(self):
        if self.lms == "moodle":
            return moodle_worksheet(self.in_lms, GROUPS)
        return canvas_export(self.in_lms)

    def adjustments(self):
        rows = [f"{id},{points},,Agreed" for id, points in self.sets.items()]
        rows += [f"{id},,{points},Late" for id, points in self.adds.items()]
        return "\n".join(["student,set,add,reason", *rows])


def on_disk(desk):
    results = (json.loads(file.read_bytes()) for file in desk.out.glob("results/*.json"))
    return {
        each["student"]: each["total"]
        for each in results
        if each["status"] == "graded" or any(a["set"] is not None for a in each["adjustments"])
    }


def cut_off(desk, run, monkeypatch, writes, error):
    """Run until that many files have been written. The next is left half written."""
    real, left = Path.write_bytes, [writes]

    def write_bytes(file, data):
        if file.is_relative_to(desk.out):
            left[0] -= 1
            if left[0] < 0:
                real(file, data[: len(data) // 2 * (left[0] == -1)])
                raise error
        return real(file, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_bytes)
        try:
            run(status=None)
        except Killed:
            return
    assert left[0] >= 0 or "No space left" in desk.said


@pytest.mark.parametrize("lms", ["canvas", "moodle"])
@pytest.mark.parametrize("seed", range(TERMS))
def test_no_grade_is_lost_and_each_is_what_the_latest_work_and_the_adjustments_give(
    desk, monkeypatch, lms, seed
):
    draw, term = Random(f"{lms} {seed}"), Term(lms)
    downloads = list(downloads_of(lms, draw, desk.folder))
    steps = downloads + draw.sample(downloads, 3)
    draw.shuffle(steps)
    faults = [Killed(), Killed(), *[OSError(errno.ENOSPC, "No space left on device")] * 2]
    faults = dict(zip(draw.sample(range(len(steps)), len(faults)), faults, strict=True))
    ever_graded = {}
    for step, (download, held) in enumerate(steps):
        before, files = term.totals(), {}
        if step == 3:
            term.in_lms[JOINS] = ""
        if step == 6:
            del term.in_lms[LEAVES]
        if step == 0 and lms == "canvas":
            files["groups"] = "student,group\n" + "".join(f"{s},{g}\n" for s, g in GROUPS.items())
        if step in (0, 3, 6, len(steps) - 1) or draw.random() < 0.6:
            files["roster"] = term.export()
        if step % 3 == 1:
            student = draw.choice(sorted(term.in_lms))
            if draw.random() < 0.5:
                term.sets[student] = draw.randrange(40, 100)
            else:
                term.adds[student] = -draw.randrange(1, 20)
            files["adjustments"] = term.adjustments()
        term.work |= {team: max(work, term.work.get(team, work)) for team, work in held.items()}

        def run(status=0, download=download, files=files):
            desk.grade(download, status=status, **files)

        if step in faults:
            cut_off(desk, run, monkeypatch, draw.randrange(14), faults[step])
            survived = on_disk(desk)
            assert set(before) <= set(survived)
            assert all(survived[id] in (before.get(id), term.total(id)) for id in survived)
        run()

        assert on_disk(desk) == term.totals()
        assert {id: desk.rows()[id]["total"] for id in term.totals()} == {
            id: str(total) for id, total in term.totals().items()
        }
        if step and step not in faults:
            listed = desk.said.partition("Changed since the last run:")[2]
            assert all(
                f"({id})" in listed for id in term.totals() if term.total(id) != before.get(id)
            )
        for team, (_, points) in term.work.items():
            for student in TEAMS[team]:
                assert desk.text(f"modules/{student}/{MODULE}") == EARNS[points]
                ever_graded.setdefault(student, set()).add(EARNS[points])
        if "roster" in files:
            ours = {id: f"{total:.2f}" for id, total in term.totals().items()}
            assert desk.gradebook() == {id: (ours | term.by_hand).get(id, "") for id in term.in_lms}
            if draw.random() < 0.7:
                term.in_lms = desk.gradebook()
        if step in (2, 7):
            student = draw.choice(sorted(term.in_lms))
            term.in_lms[student] = term.by_hand[student] = f"{draw.randrange(100)}.50"

    for student, sources in ever_graded.items():
        kept = [
            *desk.out.glob(f"history/{student}/*/{MODULE}"),
            desk.out / "modules" / student / MODULE,
        ]
        assert sources <= {file.read_text(encoding="utf-8") for file in kept}
    assert not (desk.out / "history" / "edited").exists()
