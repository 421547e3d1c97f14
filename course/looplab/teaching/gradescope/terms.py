"""The instructor's weights and adjustments, as they travel to Gradescope and apply there."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from looplab.teaching.marks.totals import Weights
from looplab.teaching.outputs.words import Sections
from looplab.teaching.results import Adjustment

TERMS = "terms.json"


class Person(BaseModel):
    """A student who has adjustments, by all that Gradescope may know them by."""

    keys: list[str]  # Mail addresses and student ids, in lower case.
    adjustments: list[Adjustment]


class Terms(BaseModel):
    weights: Weights
    sections: Sections
    minutes: int  # After which Gradescope ends the run.
    people: list[Person] = []

    def adjustments_for(self, users: Sequence[set[str]]) -> tuple[list[Adjustment], bool]:
        """Those that all of the submitters have, and whether there are any that only some have.

        Gradescope gives a group one score, so one member's points would go to them all.
        """
        each_users = [
            [a for person in self.people if keys & set(person.keys) for a in person.adjustments]
            for keys in users
        ]
        first = each_users[0] if each_users else []
        shared = [each for each in first if all(each in own for own in each_users)]
        return shared, any(len(own) > len(shared) for own in each_users)


def submitters(root: Path) -> list[set[str]]:
    """Each one's mail address and student id. Gradescope lists nobody for a test run."""
    try:
        users = json.loads((root / "submission_metadata.json").read_bytes()).get("users") or []
    except FileNotFoundError:
        return []
    return [
        {str(user[key]).casefold() for key in ("email", "sid") if user.get(key)} for user in users
    ]
