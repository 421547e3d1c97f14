"""Why a fan-out went wrong, worked out from what the gates saw."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from looplab.given.audits import Budget, Result, read_invoice
from looplab.proof import Fact, Finding, Run, count, plain
from looplab.scripted import Call, blocks_in, words_in

from .gates import Gatekeeper, Mismatch

Diagnosis = Callable[[Run, Finding], Finding | None]

OVERLAP = {
    "missing-call": "Your jobs run one after another. Start them all before you await any.",
    "wrong-result": "These jobs end in another order. Each gives its result in its own place.",
}
BOUND = {
    "extra-call": "Too many jobs have begun. Each holds its place from its first call to its last.",
    "missing-call": "A place is free. The next job begins at once, and not with the next batch.",
}
WORD_FOR_WORD = "A worker's first message is its job, word for word, white space included."
ALONE = "One job's failure must stay in its own place, while the others go on."
FAILURE = {
    **dict.fromkeys(["crash", "ended-early"], ALONE),
    "missing-call": "A job that fails must free its place, so that the next can begin.",
    "extra-call": "A job that has failed is not tried again.",
}


def traffic(keeper: Gatekeeper, budget: Budget | None) -> Diagnosis:
    """Says why a call is one too many, or is missing, and gives the line that sent an extra one."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        odd = keeper.mismatch
        if not (odd and run.stopped and finding.cause in (run.stopped.cause, "too-many-calls")):
            return None
        own = [call for call in run.calls if call.conversation == odd.conversation]
        if odd.is_extra:
            advice, line = _why_extra(odd, own, keeper, budget), run.line_of(own[-1])
        else:
            advice, line = _why_missing(odd, own, keeper, budget), None
        return Finding(run.stopped.cause, f"{run.stopped.message}\n{advice}".strip(), line=line)

    return diagnose


def _why_extra(odd: Mismatch, own: list[Call], keeper: Gatekeeper, budget: Budget | None) -> str:
    if odd.beat.does == "cancel":
        return "The cancellation has not reached every worker, or one has swallowed it."
    if budget and (budget.calls < 0 or budget.tokens <= 0):
        spent = "`budget.calls`" if budget.calls < 0 else "`budget.tokens`"
        which = "every call, and not only a job's first" if len(own) > 1 else "every call"
        return f"{spent} was 0 or less when that call was sent. Look at it before {which}."
    earlier = [call for call in own if any(call is each for each in keeper.answered)]
    if earlier and not _asks_for_tools(earlier[-1]):
        failed = earlier[-1].fault or (earlier[-1].reply or {})["stop_reason"] != "end_turn"
        return FAILURE["extra-call"] if failed else "That job has given its answer already."
    if earlier:
        return f"That worker has made {count(len(earlier), 'call')}, and may make no more."
    if not odd.conversation:
        return WORD_FOR_WORD
    if odd.in_flight > len(odd.beat.waiting):
        return BOUND["extra-call"]
    return "Jobs begin in the order given, and each keeps its place until it ends."


def _why_missing(odd: Mismatch, own: list[Call], keeper: Gatekeeper, budget: Budget | None) -> str:
    answered = [call for call in own if any(call is each for each in keeper.answered)]
    if len(own) - len(answered) >= odd.beat.waiting.count(odd.conversation):
        return "That call was sent, and your code has cancelled it. Its worker should still wait."
    if own and not (answered and _asks_for_tools(answered[-1])):
        return "That job has been given twice. Go by a job's place, not its text."
    if budget:
        return f"The budget allows that call: {budget} is left."
    if own:
        return "That worker's last reply asked for a tool, so it has another call to make."
    if odd.beat.does == "start":
        room = f"There is room for {len(odd.beat.waiting)} jobs at once in this run."
        return OVERLAP["missing-call"] if odd.in_flight == 1 else room
    last = keeper.answered[-1]
    if last.fault or (last.reply or {})["stop_reason"] != "end_turn":
        return FAILURE["missing-call"]
    if not _others_go_on(odd, keeper):
        return f"There is room for {count(len(odd.beat.waiting), 'job')}, and no earlier one runs."
    return BOUND["missing-call"]


def _others_go_on(odd: Mismatch, keeper: Gatekeeper) -> bool:
    """Whether some other job was under way when this beat ended one."""
    before = next(keeper.beats[n - 1] for n, beat in enumerate(keeper.beats) if beat is odd.beat)
    return len(before.waiting) + len(before.reading) > 1


def _asks_for_tools(call: Call) -> bool:
    return bool(call.reply and not call.fault and call.reply["stop_reason"] == "tool_use")


def at_the_gate(run: Run, finding: Finding) -> Finding | None:
    """What the gates saw of a call too many says more than the number of calls does."""
    seen = run.stopped and run.stopped.cause in ("extra-call", "left-running")
    return run.stopped if seen and finding.cause == "too-many-calls" else None


def changed_job(run: Run, finding: Finding) -> Finding | None:
    """That a conversation opens with no job matters more than when its call was sent."""
    stray = next((call for call in run.calls if not call.conversation), None)
    if not stray or finding.cause != "extra-call":
        return None
    opening = "".join(words_in(each["content"]) for each in stray.request["messages"][:1])
    message = f"Your code opens a conversation with {opening!r:.100}. {WORD_FOR_WORD}"
    message += " The lead has just one conversation, which opens with the first text in the inbox."
    return Finding("extra-call", message, line=run.line_of(stray))


def wrong_ending(expect: Sequence[object]) -> Diagnosis:
    """Says in words that `work` returned where it should have raised, or the other way round."""

    def told(outcome: object) -> str:
        return f"raise {outcome['error']}" if isinstance(outcome, dict) else "return the text"

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        lasts = [call for call in run.calls if not _asks_for_tools(call)] or run.calls[-1:]
        if finding.cause != "wrong-result" or len(lasts) != len(expect):
            return None
        for want, got, last in zip(plain(expect), run.result, lasts, strict=True):
            if want != got and (isinstance(want, dict) or isinstance(got, dict)):
                whole = None if last.fault else last.reply
                reason = whole and f"stops with {whole['stop_reason']!r}"
                status = (last.fault or "").isdigit()
                fault = f"the API error {last.fault}" if status else "a lost connection"
                does = f"raises {got['error']}" if _is_raised(got) else f"returns {got!r:.40}"
                number = next(n for n, call in enumerate(run.calls, 1) if call is last)
                message = (
                    f"Call {number} {reason or f'fails with {fault}'}. `work` "
                    f"must then {told(want)}, and yours {does}."
                )
                return Finding("wrong-result", message, number)
        return None

    return diagnose


def _is_raised(outcome: object) -> bool:
    return isinstance(outcome, dict) and "error" in outcome


def wrong_results(stated: Sequence[Result]) -> Diagnosis:
    """Recognises the right results in the wrong order, and results that have been left out."""

    def diagnose(run: Run, finding: Finding) -> Finding | None:
        got = run.result.get("results") if isinstance(run.result, dict) else run.result
        if finding.cause != "wrong-result" or not isinstance(got, list) or got == plain(stated):
            return None
        if sorted(map(str, got)) == sorted(map(str, plain(stated))):
            advice = OVERLAP["wrong-result"]
        elif len(got) != len(stated):
            advice = f"There are {len(stated)} jobs, and each needs a result, however it ended."
        elif len(set(map(str, got))) < len(set(map(str, plain(stated)))) == len(stated):
            advice = "Two jobs have the same result. Go by a job's place, not its text."
        else:
            return None
        return replace(finding, message=f"{finding.message}\n{advice}")

    return diagnose


def tools_ran_once(keeper: Gatekeeper) -> Fact:
    """Each call in a reply that stopped with `tool_use` was run once, and no other was run."""

    def fact(run: Run) -> Finding | None:
        replies = [call.reply for call in keeper.answered if call.reply and _asks_for_tools(call)]
        calls = [x for x in blocks_in(replies, "tool_use") if x["name"] == read_invoice.name]
        asked = Counter(str(call["input"]) for call in calls)
        ran = Counter(str(each.input) for each in run.tools)
        for input in asked - ran:
            message = f"A reply asked for read_invoice({input}), and your code did not run it."
            return Finding("tool-not-run", message)
        for input in ran - asked:
            return Finding("tool-ran-twice", f"Your code ran read_invoice({input}) once too often.")
        return None

    return fact


def begin_in_order(jobs: Sequence[str]) -> Fact:
    def fact(run: Run) -> Finding | None:
        firsts = [call for call in run.calls if len(call.request["messages"]) == 1]
        for job, call in zip(jobs, firsts, strict=False):
            if call.conversation != job:
                message = f"{call.conversation!r} begins before {job!r}, which is ahead of it."
                return Finding("wrong-order", message, line=run.line_of(call))
        return None

    return fact
