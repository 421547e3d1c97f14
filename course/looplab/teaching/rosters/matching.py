"""Give each submission to its student or its group, and never by a number that happens to fit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from looplab.catalog import CourseError
from looplab.teaching.intake.layouts import Submission, merge
from looplab.teaching.rosters.groups import Groups
from looplab.teaching.rosters.people import People, resembles, same_person
from looplab.teaching.rosters.records import Member
from looplab.teaching.rosters.tables import key_of

GROUP_NAME = re.compile(
    r"(?:.*(?:group|team|pair|gruppe|groupe|grupo|equipo|équipe)[ _-]*\d+"
    r"|(?:.*[ _-])?(?:group|team|pair|gruppe|groupe|grupo)(?:[ _-].*)?"
    r"|(?:group|team|pair)[a-z])",
    re.I,
)


@dataclass(frozen=True)
class Enrolment:
    """Who is in the class, as far as is known."""

    people: People = field(default_factory=People)  # Those on the roster, and all others known.
    on_roster: frozenset[str] = frozenset()
    system: str = ""  # The roster's.
    groups: Groups = field(default_factory=dict)
    is_individual: bool = False  # Whether the instructor has said that there are no groups.


@dataclass
class Team:
    """The people who share one submission. Most teams are one student."""

    members: list[Member]
    submission: Submission
    formerly: dict[str, str] = field(default_factory=dict)  # Ids of earlier runs, and whose now.


def teams_of(submissions: Sequence[Submission], enrolment: Enrolment) -> list[Team]:
    """A team for everyone known, with or without work, and one for each stranger's submission."""
    _refuse_unknown_groups(submissions, enrolment)
    roster = People(
        m for m in enrolment.people.members.values() if m.student in enrolment.on_roster
    )
    matcher = _Matcher(enrolment, roster if roster.members else enrolment.people)
    for submission in (each for each in submissions if each.submitters):
        matcher.join(submission)
    guesses = [each for each in submissions if not each.submitters and not matcher.place(each)]
    for submission in guesses:
        matcher.guess(submission)
    return matcher.teams()


class _Matcher:
    def __init__(self, enrolment: Enrolment, listed: People) -> None:
        self.enrolment, self.people, self.listed = enrolment, enrolment.people, listed
        self.groups = dict(enrolment.groups)
        self.work: dict[str, Submission] = {}  # By student.
        self.formerly: dict[str, str] = {}
        self.maybe: dict[str, str] = {}

    def join(self, submission: Submission) -> None:
        """Gradescope says who is in each group."""
        members = []
        for person in submission.submitters:
            by_id = [] if self.enrolment.system else self.listed.with_id(person.id)
            fits = by_id or self.listed.with_alias(person.id)
            fits = fits or self.listed.with_alias(person.email)
            fits = fits or self.listed.with_name(person.name) * bool(self.enrolment.on_roster)
            if len(fits) == 1:
                self._note_former(fits[0], person.id)
            new = Member(person.id, person.name, aliases=[person.email])
            members.append(fits[0] if len(fits) == 1 else self._stranger(new, "gradescope"))
        if len(members) > 1 and not any(each.student in self.groups for each in members):
            group = " & ".join(sorted(each.name or each.student for each in members))
            self.groups |= {each.student: group for each in members}
        for member in members:
            self._give(member, submission)

    def place(self, submission: Submission) -> bool:
        """By its group's name or its own id, where that is certain."""
        named = key_of(submission.name or submission.student)
        groups = {group for group in self.groups.values() if key_of(group) == named}
        fits = self._by_id(submission)
        if len(groups) == 1 and (submission.system == "moodle" or not fits):
            first = next(student for student, group in self.groups.items() if group in groups)
            fits = self.people.with_id(first)
            if not submission.system or not self.listed.with_id(submission.student):
                self._note_former(fits[0], submission.student)
        if fits:
            is_alone = self.groups and fits[0].student not in self.groups
            if is_alone and GROUP_NAME.fullmatch(submission.name):
                submission.look.append(f"Handed in as {submission.name}, but is in no group.")
            self._give(fits[0], submission)
        return bool(fits)

    def guess(self, submission: Submission) -> None:
        """A match by anything but the id never joins work that a member already has."""
        fits = self._likely(submission) if self.enrolment.on_roster or self.groups else []
        if len(fits) == 1 and fits[0].student not in self.work:
            submission.notes.append(f"Handed in as {submission.student}.")
            self._note_former(fits[0], submission.student)
            self._give(fits[0], submission)
            return
        stranger = self._stranger(Member(submission.student, submission.name), submission.system)
        self.maybe |= {each.student: stranger.student for each in fits}
        self._give(stranger, submission)

    def teams(self) -> list[Team]:
        teams: dict[tuple[str, str], Team] = {}
        for member in self.people.members.values():
            if member.student in self.formerly:
                continue
            group = self.groups.get(member.student, "")
            empty = Submission(member.student, member.name, group=group)
            team = teams.setdefault((group, "" if group else member.student), Team([], empty))
            team.members.append(member)
            team.formerly |= {old: id for old, id in self.formerly.items() if id == member.student}
            if own := self.work.get(member.student):
                if own.entries[:1] != team.submission.entries[:1] or not own.entries:
                    merge(team.submission, own)
            elif stranger := self.maybe.get(member.student):
                team.submission.look.append(f"The work handed in as {stranger} may be theirs.")
        return list(teams.values())

    def _by_id(self, submission: Submission) -> list[Member]:
        fits, system = self.listed.with_id(submission.student), submission.system
        if not fits or not system:
            return fits
        if self.enrolment.system not in ("", system):
            return []
        if system == "moodle":  # The number may be a group's, or not the roster's kind of id.
            is_blind = self.enrolment.system == system and not fits[0].name
            is_own = same_person(submission.name, fits[0].name) and bool(fits[0].name)
            is_unnamed = not fits[0].name and not self.groups
            return fits if is_own or is_unnamed or (is_blind and "-" in submission.name) else []
        named = [] if self.enrolment.system else self.listed.with_name(submission.name)
        return [] if named and fits[0] not in named else fits

    def _likely(self, submission: Submission) -> list[Member]:
        people, id = self.listed, submission.student
        if submission.system:  # Its own LMS's roster would have had the id.
            if submission.system == self.enrolment.system:
                return []
            by_alias = people.with_alias(id) if submission.system == "canvas" else []
            return people.with_name(submission.name) or by_alias * (not self.enrolment.system)
        # A classroom's repositories are named like loops-ab12.
        endings = [id[gap.end() :] for gap in re.finditer(r"[-_ ]", id)]
        ends = {m.student: m for e in endings for m in people.with_id(e) + people.with_alias(e)}
        return people.with_alias(id) or people.with_name(id) or list(ends.values())

    def _stranger(self, new: Member, system: str) -> Member:
        """Under an id that is nobody else's."""
        if any(
            each.student in self.enrolment.on_roster
            or each.student in self.groups
            or (system == "moodle" and not same_person(each.name, new.name))
            for each in self.people.with_id(new.student)
        ):
            new = replace(new, student=f"{new.name}_{new.student}")
        self.people.add(new)
        return self.people.with_id(new.student)[0]

    def _give(self, member: Member, submission: Submission) -> None:
        merge(self.work.setdefault(member.student, Submission(member.student)), submission)
        if not member.name and submission.name and member.student not in self.groups:
            self.people.rename(member, submission.name)

    def _note_former(self, member: Member, id: str) -> None:
        for old in self.people.with_id(id):
            is_listed = old.student in self.enrolment.on_roster or old.student in self.groups
            if old.student != member.student and not is_listed:
                self.formerly[old.student] = member.student


def _refuse_unknown_groups(submissions: Sequence[Submission], enrolment: Enrolment) -> None:
    if enrolment.groups or enrolment.is_individual:
        return
    if names := list(_like_groups(submissions, enrolment)):
        raise CourseError(
            f"This looks like group work, with names such as {', '.join(names[:3])}. Say who "
            "is in each group with --groups FILE, or with Moodle's grading worksheet as --roster. "
            "If it is not group work, add --groups none."
        )


def _like_groups(submissions: Sequence[Submission], enrolment: Enrolment) -> Iterator[str]:
    """Names like "Pair A", or a download in which most ids belong to someone of another name."""
    from_lms = [each for each in submissions if each.name and each.system in ("canvas", "moodle")]
    unlike = []
    for each in from_lms:
        agrees = resembles if each.system == "canvas" else same_person
        fits = [
            m for m in enrolment.people.with_id(each.student) if m.student in enrolment.on_roster
        ]
        namesakes = enrolment.people.with_name(each.name)
        if any(m.name and agrees(each.name, m.name) for m in fits) or any(
            m.student in enrolment.on_roster for m in namesakes
        ):
            continue
        if GROUP_NAME.fullmatch(each.name):
            yield each.name
        elif fits and fits[0].name and enrolment.system == each.system:
            unlike.append(each.name)
    if 2 * len(unlike) > len(from_lms) and len(enrolment.on_roster) > len(from_lms):
        yield from unlike
