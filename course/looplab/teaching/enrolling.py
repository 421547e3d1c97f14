"""Who is in the class for one run: the roster, the groups, and everyone whom the folder knows."""

from collections.abc import Iterable, Sequence

from looplab.teaching.marks.adjustments import Finder
from looplab.teaching.options import NONE, Options
from looplab.teaching.outputs.memory import Memory
from looplab.teaching.rosters.groups import Groups, read_groups
from looplab.teaching.rosters.matching import Enrolment
from looplab.teaching.rosters.people import People
from looplab.teaching.rosters.records import Member, Roster
from looplab.teaching.rosters.tables import key_of


def enrolment_of(
    options: Options, roster: Roster | None, memory: Memory, recorded: Iterable[Member] = ()
) -> Enrolment:
    """Whoever is `recorded` stays in the class, on the roster or not. The memory is updated."""
    if roster:
        memory.roster, memory.system = roster.members, roster.system
    people = People([*memory.roster, *recorded])
    for student in (each.student for own in memory.adjustments.values() for each in own):
        people.add(Member(student))
    if options.groups == NONE:
        memory.groups = {}
    elif options.groups:
        memory.groups = read_groups(options.groups, people, is_closed=bool(memory.roster))
    groups = memory.groups
    if groups is None:
        groups = {member.student: member.group for member in memory.roster if member.group}
    known = {m.student: group for id, group in groups.items() for m in people.with_id(id)}
    if not memory.roster:
        for student in groups:
            people.add(Member(student))
        known = groups
    on_roster = frozenset(member.student for member in memory.roster)
    return Enrolment(people, on_roster, memory.system, known, memory.groups == {})


def finder(people: People, groups: Groups) -> Finder:
    """Finds a student by id, login, mail address or name, and a group by its name."""

    def find(who: str) -> Sequence[str]:
        fits = [member.student for member in people.called(who)]
        members = [student for student, group in groups.items() if key_of(group) == key_of(who)]
        if len(fits) > 1:
            raise LookupError(f"{who} fits {' and '.join(fits)}. Use an id.")
        if fits and members and fits != members:
            raise LookupError(f"{who} is both a student and a group. Use a name or a login.")
        if not fits and not members:
            raise LookupError(f"{who} is no student or group of this class.")
        return fits or members

    return find
