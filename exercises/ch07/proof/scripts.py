"""The scenarios of chapter 7's core. Each docstring is the rule that its scenario tests."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import get_args

from anthropic.types import StopReason
from pydantic import ValidationError

from looplab.given import Usage
from looplab.given.journals import Ending, Journal
from looplab.proof import Draw, Finding, Run, Scenario, Stage, error_names
from looplab.scripted import Reply, reply, say, text, thinking, tool_use, truncated, web_search

from .diagnoses import (
    ON_RESUMING,
    advised,
    asked_for,
    check_interruptions,
    compacts_unasked,
    on_resuming,
    text_after_the_calls,
    the_same_call_again,
    wrong_at,
)
from .kills import TORN
from .plays import (
    BANK,
    SEALED,
    TOOLS,
    UNKNOWN_TOOL,
    Session,
    all_paid,
    any_calls,
    calls_of,
    invoices,
    job_for,
    moments,
    pays,
    session,
    with_lost_calls,
    without_kills,
)

PAUSES = ("pause_turn", "compaction")  # The runner goes on after these.
STABLE_REASONS = get_args(StopReason)
WHOLE_BILL = {"usage": "The usage is that of the whole session, cached tokens included."}
A_LONG_YEAR = "".join(f"Paid {number} to Müller & Søn.\n" for number in range(1, 3000))


def errors_in(replies: Sequence[Reply], kills: Collection[str]) -> list[str]:
    """What the error results for these replies must name, in order."""
    causes, runs = [], count(1)
    for call in calls_of(replies):
        if call["name"] == UNKNOWN_TOOL:
            causes.append(UNKNOWN_TOOL)
        elif f"inside tool {next(runs)}" in kills:
            causes.append("interrupted")
        elif call["input"].get("amount", 1) <= 0:
            causes.append("more than 0")
    return causes


def survives(
    jobs: Sequence[str],
    replies: list[Reply],
    kills: Collection[str],
    expect: Ending,
    *,
    max_calls: int = 20,
    advice: Mapping[str, str] | None = None,
    books: str = "",
) -> Scenario:
    """The twin gets `replies` in peace. The usage is compared only if `expect` states one."""

    def compared(ending: Ending) -> object:
        return ending if expect.usage != Usage() else {"reason": ending.reason, "text": ending.text}

    def play(stage: Stage) -> object:
        return compared(Session(stage, kills, books).run(jobs, max_calls))

    def stated(_: Run, finding: Finding) -> Finding | None:
        return advised(finding, (advice or {}).get(finding.cause))

    general = [compacts_unasked, the_same_call_again, text_after_the_calls, wrong_at(WHOLE_BILL)]
    resuming = [on_resuming(jobs[0], kills)] if kills else []
    return Scenario(
        play=play,
        replies=with_lost_calls(replies, kills),
        runner_replies=replies,
        calls=len(with_lost_calls(replies[:max_calls], kills)),
        expect=compared(expect),
        facts=[error_names(*errors_in(replies[:max_calls][:-1], kills))],
        align=without_kills,
        diagnoses=[*general, stated, *resuming],
    )


def unless_validated(scenario: Scenario, reason: str) -> Scenario:
    """`Message.model_validate` raises at a beta or unknown stop reason. To use it is no mistake."""

    def play(stage: Stage) -> object:
        result = stage.attempt(lambda: scenario.play(stage), ValidationError)
        return scenario.expect if result == Stage.raised(ValidationError) else result

    return scenario if reason in STABLE_REASONS else replace(scenario, play=play)


def three_payments(draw: Draw, kills: Collection[str]) -> Scenario:
    due, done = invoices(draw, 3), all_paid(draw)
    replies = [pays(*due[:2]), pays(due[2]), say(done)]
    return survives([job_for(due)], replies, kills, Ending("end_turn", done))


# The steps of `three_payments`, in order. The proof kills a run at each.
MOMENTS = list(moments([pays(("", 1), ("", 2)), pays(("", 3)), say("Done.")]))
INSIDE_A_TOOL = [moment for moment in MOMENTS if moment.startswith("inside")]
BETWEEN_STEPS = [moment for moment in MOMENTS[:-1] if moment not in INSIDE_A_TOOL]


def nobody_kills_it(draw: Draw) -> Scenario:
    """Save the job, each reply, each tool call's start and each result before you go on."""
    return three_payments(draw, [])


def awkward_work(draw: Draw, kills: Collection[str]) -> Scenario:
    [(name, amount)], done = invoices(draw, 1), all_paid(draw)
    pay, look = tool_use("pay", {"supplier": name, "amount": amount}), tool_use("statement", {})
    fails = tool_use("pay", {"supplier": "Müller & Søn", "amount": 0})
    search = web_search(f"{name} bank details", f"{name} has not changed its bank.")
    replies = [
        reply(SEALED, thinking(), text("First the statement.\n"), look, pay, pay),
        reply(
            thinking(), *search, fails, tool_use(UNKNOWN_TOOL, {}), pay, look, text("That is all.")
        ),
        reply(thinking(), text(" Müller & Søn are owed nothing. "), text(done + "\n")),
    ]
    job = f" {name} is owed £{amount} for each of three months.\nPay each month by itself.\n"
    ending = Ending("end_turn", f" Müller & Søn are owed nothing. {done}\n")
    return survives([job], replies, kills, ending, books=A_LONG_YEAR)


def the_same_payment_three_times(draw: Draw) -> Scenario:
    """Each call is run and answered in full, even a repeat. Every block goes back as it came."""
    return awkward_work(draw, [])


def ends_with(draw: Draw, reason: str = "refusal") -> Scenario:
    """A reply that does not wait for tools ends the session, with its own stop reason and text."""
    due = invoices(draw, 2)
    replies = [pays(due[0]), replace(pays(due[1]), stop_reason=reason)]
    ends = f"A reply that stops with {reason!r} does not wait for tools, so it ends the session."
    if reason == "tool_use":
        replies[1] = reply(text("Paying."), stop_reason=reason)
        ends = "That reply stops with 'tool_use' but holds no call, so it ends the session."
    advice = dict.fromkeys(["too-many-calls", "empty-message"], ends)
    scenario = survives([job_for(due)], replies, [], Ending(reason, "Paying."), advice=advice)
    if reason not in PAUSES:
        return scenario
    # The runner would go on, and this chapter leaves paused turns out.
    paused = [replies[0], reply(text("Paying."), stop_reason=reason)]
    whole = [*paused, say(all_paid(draw))]
    scenario = replace(scenario, replies=paused, runner_replies=whole, compare="prefix")
    return unless_validated(scenario, reason)


def a_call_that_must_not_run(draw: Draw, reason: str = "pause_turn", once: str = "") -> Scenario:
    """Only a reply that stops with `tool_use` has its calls run. Any other ends the session."""
    due, kills = invoices(draw, 1), [once] if once else []
    last = replace(pays(*due), stop_reason=reason)
    scenario = survives([job_for(due)], [last], kills, Ending(reason, "Paying."))

    def goes_on(run: Run) -> Finding | None:
        if not (steps := run.tools or run.calls[1:]):
            return None
        message = (
            f"Your code goes on after a {'saved ' * bool(once)}reply that stops with {reason!r}. "
            "That reply holds a tool call, but does not wait for tools, so it ended the session."
        )
        return Finding("ran-unfinished-call", message, line=run.line_of(steps[0]))

    return replace(
        unless_validated(scenario, reason),
        runner_replies=[say(all_paid(draw))],  # The runner would go on after a pause.
        compare="prefix",
        facts=[goes_on],
        diagnoses=[lambda run, _: goes_on(run)],
    )


def killed(draw: Draw, once: str = "after tool 1") -> Scenario:
    """After a kill between two steps, a new process carries on as if there had been none."""
    return three_payments(draw, [once])


def killed_with_much_to_remember(draw: Draw) -> Scenario:
    """A rebuilt history is the same as before: each block, each error, all of a long result."""
    return awkward_work(draw, ["after tool 2", "after reply 2", "after tool 4", "during call 3"])


def killed_late_in_a_long_session(draw: Draw) -> Scenario:
    """A new process rebuilds the whole history, however long. An empty result is a result."""
    due, done = invoices(draw, 26), all_paid(draw)
    calls = [tool_use("pay", {"supplier": name, "amount": amount}) for name, amount in due]
    replies = [reply(tool_use("statement", {}), calls[0]), *map(reply, calls[1:]), say(done)]
    kills = ["after tool 1", "after reply 26"]
    ending = Ending("end_turn", done)
    return survives([job_for(due)], replies, kills, ending, max_calls=100, books="\n")


def resumed_with_other_words(draw: Draw, once: str = "after tool 1") -> Scenario:
    """The journal holds the whole session, its job and its errors too. `job` only begins one."""
    [(name, amount)], done = invoices(draw, 1), all_paid(draw)
    replies = [pays((name, -amount)), pays((name, amount)), say(done)]
    jobs = [job_for([(name, amount)]), "Carry on."]
    scenario = survives(jobs, replies, [once], Ending("end_turn", done))

    def obeys_the_new_job(run: Run, _: Finding) -> Finding | None:
        for number, call in enumerate(run.calls, 1):
            if jobs[1] in str(call.body):
                message = (
                    f"This process was handed the `job` {jobs[1]!r}, and your code sends it. "
                    "Go by the one in the journal."
                )
                return Finding("wrong-prompt", message, number, run.line_of(call))
        return None

    return replace(scenario, diagnoses=[obeys_the_new_job, *scenario.diagnoses])


def killed_while_saving_the_job(draw: Draw) -> Scenario:
    """A journal with no whole record is empty, even if its file exists. Begin it with `job`."""
    scenario = survives(
        [job_for(invoices(draw, 1))], [say(done := all_paid(draw))], [], Ending("end_turn", done)
    )

    def play(stage: Stage) -> object:
        (stage.folder / "session.jsonl").write_bytes(TORN)
        return scenario.play(stage)

    def goes_by_the_file(_: Run, finding: Finding) -> Finding | None:
        advice = "A kill has left only half a line in this file. Go by what `journal.read()` gives."
        return advised(finding, advice)

    return replace(scenario, play=play, diagnoses=[goes_by_the_file])


def two_sessions_in_one_process(draw: Draw) -> Scenario:
    """A session is its journal. Another journal is another session, even for the same job."""
    due, answers = invoices(draw, 1), [all_paid(draw), all_paid(draw)]
    asks = reply({**calls_of([pays(*due)])[0], "id": "toolu_01"})

    def play(stage: Stage) -> object:
        BANK.books, tools, texts = stage.folder / "books.txt", stage.watch(TOOLS), []
        for month in ("may", "june"):
            journal = [Journal(stage.folder / f"{month}.jsonl")] if stage.by_hand else []
            ending = stage.code.run(stage.client, *journal, job_for(due), tools, 2)
            texts.append(stage.returned(ending, Ending).text)
        return texts

    def remembers(run: Run, finding: Finding) -> Finding | None:
        advice = "The first session went well. Keep nothing of it outside its own journal."
        return advised(finding, advice if len(run.calls) >= 2 and finding.call != 2 else None)

    replies = [asks, say(answers[0]), asks, say(answers[1])]
    return Scenario(play=play, replies=replies, expect=answers, diagnoses=[remembers])


def killed_in_a_tool(draw: Draw, once: str = "inside tool 1") -> Scenario:
    """A call that began and has no result is answered with INTERRUPTED. Later calls still run."""
    return three_payments(draw, [once])


def killed_while_paying(draw: Draw) -> Scenario:
    """A call that may have run is never run again. The model is told, and can find out."""
    due = invoices(draw, 3)
    done = f"All three are paid. The statement shows that {due[1][0]}'s went through."
    checks = reply(thinking("That may have gone through. I will look."), tool_use("statement", {}))
    replies = [pays(*due), checks, say(done)]
    scenario = survives([job_for(due)], replies, ["inside tool 2"], Ending("end_turn", done))

    def play(stage: Stage) -> object:
        ending = scenario.play(stage)
        if stage.by_hand:
            check_interruptions(stage)
        return ending

    return replace(scenario, play=play)


def killed_in_one_tool_after_another(draw: Draw) -> Scenario:
    """Any call that has begun gets INTERRUPTED, saved once. A later call just like it does run."""
    kills = ["inside tool 1", "inside tool 2", "after tool 2", "inside tool 6", "during call 3"]
    return awkward_work(draw, kills)


def killed_at_the_very_end(draw: Draw) -> Scenario:
    """A session whose last reply is saved is over. Return its Ending again, with no call."""
    advice = {"too-many-calls": "The last saved reply ended the session."}
    due, done = invoices(draw, 1), all_paid(draw)
    replies = [pays(*due), reply(thinking(), text(" That is all. "), text(f"{done}\n"))]
    ending = Ending("end_turn", f" That is all. {done}\n")
    return replace(survives([job_for(due)], replies, ["after reply 2"], ending), advice=advice)


def a_saved_reply_was_cut_short(draw: Draw) -> Scenario:
    """Only a reply that stopped with `tool_use` waits for tools, in this process or the next."""
    due, ending = invoices(draw, 2), Ending("max_tokens", "Paying.")
    scenario = survives([job_for(due)], [truncated(pays(*due))], ["after reply 1"], ending)

    def runs_it(run: Run, _: Finding) -> Finding | None:
        message = (
            "Your code runs a call of a saved reply that was cut short. Save the reply's "
            "stop_reason with it, and go by that."
        )
        ran = run.tools[:1]
        return Finding("ran-unfinished-call", message, line=run.line_of(*ran)) if ran else None

    return replace(scenario, diagnoses=[runs_it])


def a_reply_asks_for_nothing(draw: Draw) -> Scenario:
    """A `tool_use` reply that holds no call waits for nothing, so it ends the session."""
    due = invoices(draw, 1)
    replies = [reply(text(said := f"I will pay {due[0][0]}."), stop_reason="tool_use")]
    return survives([job_for(due)], replies, ["after reply 1"], Ending("tool_use", said))


def asked_again(draw: Draw, reason: str = "end_turn") -> Scenario:
    """However a session ended, even with no text, each later `run` returns the same Ending."""
    due = invoices(draw, 1)
    unwanted = [] if reason == "end_turn" else [tool_use("statement", {})]
    paused = reason in PAUSES
    replies = [pays(*due), reply(*[thinking()] if paused else unwanted, stop_reason=reason)]

    def play(stage: Stage) -> object:
        work = Session(stage)
        endings = [work.run([job_for(due)])]
        if not stage.by_hand:
            return [(endings[0].reason, endings[0].text)] * 3
        endings.append(work.run([job_for(due)]))
        work.process.restart("Finished")
        endings.append(work.run(["Pay the next invoices."]))
        return [(each.reason, each.text) for each in endings]

    scenario = Scenario(
        play=play,
        replies=replies,
        runner_replies=[*replies, say("Done.")],
        expect=[(reason, "")] * 3,
        compare="prefix" if paused else "equal",
        align=without_kills,
        advice={"too-many-calls": "The last saved reply ended the session."},
    )
    return unless_validated(scenario, reason)


def total(replies: Sequence[Reply]) -> Usage:
    return sum((Usage(*(each.usage or {}).values()) for each in replies), Usage())


def a_restart_is_no_refill(draw: Draw) -> Scenario:
    """`max_calls` and the usage count every saved reply, whichever process received it."""
    due = invoices(draw, 5)
    replies = [pays(invoice, usage=draw.usage()) for invoice in due]
    return survives(
        [job_for(due)],
        replies,
        ["after tool 2", "after reply 3"],
        Ending("cap", "", total(replies[:3])),
        max_calls=3,
        advice={
            "too-many-calls": "`max_calls` is 3, and that counts replies from before the kill too.",
            "too-few-calls": "`max_calls` is 3, and your loop gives up before that.",
            "tool-not-run": "The last reply's tools do run, even at the cap.",
        },
    )


def killed_in_the_last_tools(draw: Draw) -> Scenario:
    """Only saved replies count. At the cap, the last reply's calls are still all answered."""
    due = invoices(draw, 6)
    replies = [pays(*due[n : n + 3], usage=draw.usage()) for n in (0, 3)]
    replies[1] = replace(replies[1], usage={"input_tokens": 900, "output_tokens": 80})
    kills = ["during call 1", "during call 2", "inside tool 5"]
    return survives([job_for(due)], replies, kills, Ending("cap", "", total(replies)), max_calls=2)


def another_cap_each_time(draw: Draw) -> Scenario:
    """A session with `max_calls` replies or more is at its cap, unless a reply has ended it."""
    due, done = invoices(draw, 4), all_paid(draw)
    steps = [pays(due[0]), pays(due[1]), pays(*due[2:]), say(done)]
    replies = [replace(each, usage=draw.usage()) for each in steps]
    saved = [(0, 0), (2, 2), (2, 2), (1, 2), (3, 3), (4, 4), (1, 4)]  # A cap, and replies after it.

    def play(stage: Stage) -> object:
        work, endings = Session(stage, ["after reply 3", "after tool 3"]), {}
        if not stage.by_hand:
            return work.run([job_for(due)])
        work.cap_after_a_kill = 1
        for number, (cap, due_by_now) in enumerate(saved, 1):
            has = len(stage.run.calls)
            ending = endings[f"run {number}, max_calls={cap}"] = work.run([job_for(due)], cap)
            if (made := len(stage.run.calls) - has) != due_by_now - has:
                stage.stop(
                    "wrong-cap",
                    f"With {has} replies in the journal and max_calls={cap}, your code makes "
                    f"{made} more call(s), and should make {due_by_now - has}.",
                )
            if len(stage.run.tools) < len(calls_of(replies[:due_by_now])):
                lower = " A kill came first, and the next process has a lower cap, max_calls=1."
                stage.stop(
                    "wrong-cap",
                    f"Your code returns while reply {due_by_now} still waits for tools."
                    f"{lower * ('Killed' in work.process.deaths)} Answer the calls that wait "
                    "before you look at the cap.",
                )
            if due_by_now == len(replies) and ending.reason == "cap":
                stage.stop(
                    "wrong-cap",
                    f"Reply {due_by_now} has ended this session with 'end_turn'. With "
                    f"max_calls={cap}, your code returns 'cap'. See whether a reply has ended the "
                    "session before you look at the cap, in a new process too.",
                )
            work.process.restart("Returned")
        return endings

    def at_the_last_call(run: Run, finding: Finding) -> Finding | None:
        has_no_line = finding.cause == "wrong-cap" and run.calls
        return replace(finding, line=run.line_of(run.calls[-1])) if has_no_line else None

    expect = {
        f"run {number}, max_calls={cap}": Ending(
            *(("end_turn", done) if has == len(replies) else ("cap", "")), total(replies[:has])
        )
        for number, (cap, has) in enumerate(saved, 1)
    }
    return Scenario(
        play=play,
        replies=replies,
        expect=expect,
        compare="prefix",
        align=without_kills,
        diagnoses=[at_the_last_call, wrong_at(WHOLE_BILL)],
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However often and wherever it is killed, the loop follows the rules of tasks 1 to 5."""
    due, done = invoices(draw, 2), all_paid(draw)
    reason = draw.choice(["end_turn", "max_tokens", "refusal"])
    replies = [any_calls(draw, due) for _ in range(size)]
    replies.append(reply(text(done), tool_use("statement", {}), stop_reason=reason))
    replies = [replace(x, usage={**draw.usage(), "input_tokens": 900_000}) for x in replies]
    kills = [moment for moment in moments(replies) if draw.random() < 0.4]
    ending = Ending(reason, done, total(replies))
    scenario = survives([job_for(due)], replies, kills, ending, max_calls=size + 1)

    def takes_it_for_the_cap(run: Run, finding: Finding) -> Finding | None:
        if "got       'cap'" not in finding.message and len(run.tools) < len(asked_for(run)):
            return None
        advice = (
            f"Reply {size + 1} is the last that `max_calls` allows. It stops with {reason!r}, so "
            "it ends the session, and its tool call does not run. The cap has stopped nothing."
        )
        has_ended = any(call.reply and call.reply["stop_reason"] == reason for call in run.calls)
        return advised(finding, advice if has_ended else None)

    return replace(scenario, diagnoses=[takes_it_for_the_cap, *scenario.diagnoses])
