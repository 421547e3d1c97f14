"""Grade one team, from what it has handed in and what the folder keeps, and save the results."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from looplab.teaching.latest import Portfolio
from looplab.teaching.marks.totals import add_up
from looplab.teaching.outputs.folder import OutFolder
from looplab.teaching.results import Adjustment, ChapterScore, HandIn, StudentResult
from looplab.teaching.rosters.matching import Team
from looplab.teaching.rosters.records import Member
from looplab.teaching.scoring import Grader

NOT_AGAIN = "The grade is from an earlier run. "


@dataclass
class Recorder:
    """Threads may share it, each with teams of its own."""

    grader: Grader
    folder: OutFolder
    adjustments: Mapping[str, Sequence[Adjustment]]
    on_roster: frozenset[str]
    failed: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # Of whom the download had earlier work.

    def record(self, team: Team) -> None:
        ids = [*(member.student for member in team.members), *team.formerly]
        earlier = {id: result for id in ids if (result := self.folder.earlier(id))}
        known = [chapter for result in earlier.values() for chapter in result.chapters]
        kept: dict[str, Portfolio] = {}
        for id in ids:
            with suppress(FileNotFoundError):
                kept[id] = self.folder.portfolio(id, self.grader.chapters)
        for member in team.members:
            if member.student in kept or team.submission.entries:
                own = _portfolio_of(member, team, kept)
                known += self._record(member, team, known, own, earlier.get(member.student))
            else:
                self._leave(earlier[member.student], "The work has gone from the output folder.")
        for id in team.formerly if set(ids).isdisjoint(self.failed) else ():
            self.folder.retire(id)

    def _record(
        self,
        member: Member,
        team: Team,
        known: Sequence[ChapterScore],
        kept: Portfolio,
        earlier: StudentResult | None,
    ) -> list[ChapterScore]:
        submission = replace(team.submission, student=member.student, name=member.name)
        adjustments = self.adjustments.get(member.student, ())
        result, portfolio = self.grader.grade(submission, known, kept, adjustments)
        if result.status == "error":
            self.failed.append(member.student)
            if earlier and earlier.status in ("graded", "unreadable"):
                self._leave(earlier, result.notes[-1])
                return []
        if portfolio.passed_over:
            self.passed_over.append(member.name or member.student)
        self._remark(result, member, team)
        self.folder.save(result, portfolio.chapters if result.chapters else {})
        return result.chapters

    def _remark(self, result: StudentResult, member: Member, team: Team) -> None:
        if self.on_roster and member.student not in self.on_roster:
            result.flag("Not on the roster.")
        if not (hand_in := result.hand_in):
            return
        result.late |= member.late
        if member.draft:
            result.flag("Moodle has this as a draft, which was never submitted.")
        if hand_in.group not in ("", team.submission.group) and hand_in.system != "gradescope":
            result.look.append(f"Graded on the work of {hand_in.group}, and is no longer in it.")

    def _leave(self, earlier: StudentResult, why: str) -> None:
        """A fault on the grader's side costs no grade. New decisions count where they can."""
        earlier.look = [each for each in earlier.look if not each.startswith(NOT_AGAIN)]
        weights = self.grader.weights
        tasks = {each.id: {task.id for task in each.tasks} for each in earlier.chapters}
        if tasks == {id: set(own) for id, own in weights.tasks.items()}:
            add_up(earlier, weights, self.adjustments.get(earlier.student, ()))
        earlier.look = [*dict.fromkeys(earlier.look), NOT_AGAIN + why]
        self.folder.save_result(earlier)


def _portfolio_of(member: Member, team: Team, kept: Mapping[str, Portfolio]) -> Portfolio:
    """The group's work, if any member has it. Otherwise their own, and failing that a partner's."""
    group = team.submission.group

    def claim(id: str) -> tuple[bool, int, bool, int]:
        hand_in = kept[id].hand_in or HandIn()
        is_the_groups = bool(group) and hand_in.group == group
        return is_the_groups, hand_in.order * is_the_groups, id == member.student, hand_in.order

    def can_share(id: str) -> bool:
        hand_in = kept[id].hand_in
        return id == member.student or not hand_in or hand_in.group in ("", group)

    with_work = [id for id, each in kept.items() if each.chapters or each.hand_in]
    fits = [id for id in with_work if can_share(id) or id in team.formerly]
    return kept[max(fits, key=claim)] if fits else Portfolio()
