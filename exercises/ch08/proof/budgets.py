"""Keep the books of a shared budget beside the student's, and compare the two after each beat."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from looplab.given.audits import Budget
from looplab.proof import Stage, count
from looplab.scripted import Call

from .gates import Beat, Gatekeeper

CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens")
ALL_FOUR = ("input_tokens", "output_tokens", *CACHED)


def books_of(budget: Budget, keeper: Gatekeeper) -> Callable[[Stage, Beat], None]:
    at_first = replace(budget)

    def check(stage: Stage, beat: Beat) -> None:
        sent, answered = len(stage.run.calls), keeper.answered
        failed = sum(call.fault is not None for call in answered)
        if over := budget.calls - (at_first.calls - sent):
            reasons = [
                (over < 0, "Take 1 for a call that is made, and nothing at any other time."),
                (beat.does == "cancel", "A call that is cancelled is not given back."),
                (answered and over == sent, "Every worker changes the Budget that was passed in."),
                (over <= failed, "A call that fails is not given back."),
                (over == sent - len(answered), "Take each from the shared one, before it is sent."),
            ]
            stage.stop(
                "wrong-budget",
                f"{beat.when}, `budget.calls` is {budget.calls}. It was {at_first.calls}, and your "
                f"code has sent {count(sent, 'call')}. "
                + next((reason for applies, reason in reasons if applies), ""),
            )
        used = _tokens(answered, ALL_FOUR)
        if over := budget.tokens - (at_first.tokens - used):
            reasons = [
                (budget.tokens == 0 and over > 0, "The figure can go below 0."),
                (over == _tokens(answered, CACHED), "Cached tokens count: take all four counts."),
                (
                    over == _tokens(answered[-1:], ALL_FOUR),
                    "Take every reply's counts as it arrives.",
                ),
            ]
            stage.stop(
                "wrong-budget",
                f"{beat.when}, `budget.tokens` is {budget.tokens}. It was {at_first.tokens}, and "
                f"the replies so far have used {used}. "
                + next((reason for applies, reason in reasons if applies), ""),
            )

    return check


def _tokens(calls: Sequence[Call], kinds: Sequence[str]) -> int:
    bills = [call.reply["usage"] for call in calls if call.reply and not call.fault]
    return sum(bill.get(kind) or 0 for bill in bills for kind in kinds)
