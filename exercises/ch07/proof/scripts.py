"""The scenarios of chapter 7's core. Each docstring is the rule that its scenario tests."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from looplab.given import Usage
from looplab.given.journals import Ending
from looplab.proof import Draw, Scenario, Stage, error_names
from looplab.scripted import Reply, reply, say, text, thinking, tool_use, truncated

from .plays import invoices, job_for, moments, pays, session, with_lost_calls, without_kills

ON_RESUMING = {
    "lost-history": "A new process has only the journal. Build the history from its records.",
    "repeated-message": "The journal already holds the job. Add it only if the journal is empty.",
    "unanswered-call": "A saved call with no result breaks every resume. Answer it first.",
    "false-error": "Only a call that began and has no saved result is interrupted.",
    "unmarked-error": "This call may or may not have worked, so it is no success.",
    "vague-error": "A model that is told only of a failure will pay again. Send INTERRUPTED.",
}


def survives(
    jobs: Sequence[str],
    replies: list[Reply],
    kills: Collection[str],
    expect: Ending,
    *,
    max_calls: int = 20,
    advice: Mapping[str, str] | None = None,
) -> Scenario:
    """The twin gets `replies` in peace. The usage is compared only if `expect` states one."""

    def compared(ending: Ending) -> object:
        return ending if expect.usage != Usage() else {"reason": ending.reason, "text": ending.text}

    def play(stage: Stage) -> object:
        return compared(session(stage, jobs, kills, max_calls))

    in_doubt = ["interrupted" for moment in kills if moment.startswith("inside")]
    return Scenario(
        play=play,
        replies=with_lost_calls(replies, kills),
        runner_replies=replies,
        calls=len(with_lost_calls(replies[:max_calls], kills)),
        expect=compared(expect),
        facts=[error_names(*in_doubt)],
        align=without_kills,
        advice={**(ON_RESUMING if kills else {}), **(advice or {})},
    )


def three_payments(draw: Draw, kills: Collection[str]) -> Scenario:
    due, done = invoices(draw, 3), draw.sentence()
    replies = [pays(*due[:2]), pays(due[2]), say(done)]
    return survives([job_for(due)], replies, kills, Ending("end_turn", done))


# The steps of `three_payments`, in order. The proof kills a run at each.
MOMENTS = list(moments([pays(("", 1), ("", 2)), pays(("", 3)), say("Done.")]))
INSIDE_A_TOOL = [moment for moment in MOMENTS if moment.startswith("inside")]
BETWEEN_STEPS = [moment for moment in MOMENTS[:-1] if moment not in INSIDE_A_TOOL]


def nobody_kills_it(draw: Draw) -> Scenario:
    """Save the job, each reply, each tool call's start and each result before you go on."""
    return three_payments(draw, [])


def killed(draw: Draw, once: str = "after tool 1") -> Scenario:
    """After a kill between two steps, a new process carries on as if there had been none."""
    return three_payments(draw, [once])


def resumed_with_other_words(draw: Draw) -> Scenario:
    """The journal holds the whole session, its job and its errors too. `job` only begins one."""
    [(name, amount)], done = invoices(draw, 1), draw.sentence()
    return survives(
        [job_for([(name, amount)]), "Carry on."],
        [pays((name, -amount)), pays((name, amount)), say(done)],
        ["after tool 1"],
        Ending("end_turn", done),
        advice=dict.fromkeys(
            ["wrong-prompt", "extra-content", "changed-prefix"],
            "This process was handed another `job`. Go by the one in the journal.",
        ),
    )


def killed_in_a_tool(draw: Draw, once: str = "inside tool 1") -> Scenario:
    """A call that began and has no result is answered with INTERRUPTED. Later calls still run."""
    return three_payments(draw, [once])


def killed_while_paying(draw: Draw) -> Scenario:
    """A call that may have run is never run again. The model is told, and can find out."""
    due = invoices(draw, 3)
    done = f"All three are paid. The statement shows that {due[1][0]}'s went through."
    checks = reply(thinking("That may have gone through. I will look."), tool_use("statement", {}))
    replies = [pays(*due), checks, say(done)]
    return survives([job_for(due)], replies, ["inside tool 2"], Ending("end_turn", done))


def killed_at_the_very_end(draw: Draw) -> Scenario:
    """A session whose last reply is saved is over. Return its Ending again, with no call."""
    advice = {"too-many-calls": "The last saved reply ended the session."}
    return replace(three_payments(draw, MOMENTS[-1:]), advice=advice)


def a_saved_reply_was_cut_short(draw: Draw) -> Scenario:
    """Only a reply that stopped with `tool_use` waits for tools, in this process or the next."""
    due = invoices(draw, 2)
    return survives(
        [job_for(due)],
        [truncated(pays(*due))],
        ["after reply 1"],
        Ending("max_tokens", "Paying."),
        advice=dict.fromkeys(
            ["wrong-result", "too-many-calls"],
            "That reply was cut short, so its calls must not run. Save its stop_reason with it.",
        ),
    )


def a_reply_asks_for_nothing(draw: Draw) -> Scenario:
    """A `tool_use` reply that holds no call waits for nothing, so it ends the session."""
    said = draw.sentence()
    replies = [reply(text(said), stop_reason="tool_use")]
    return survives([draw.sentence()], replies, ["after reply 1"], Ending("tool_use", said))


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
            "too-many-calls": "`max_calls` is 3. Count the replies from before the kill too.",
            "too-few-calls": "`max_calls` is 3, and your loop gives up before that.",
            "tool-not-run": "The last reply's tools do run, even at the cap.",
            "wrong-result": "The usage is that of the whole session, cached tokens included.",
        },
    )


def generated(draw: Draw, size: int) -> Scenario:
    """However often and wherever it is killed, the loop follows the rules of tasks 1 to 5."""
    due, done = invoices(draw, 3 * size), draw.sentence()
    batches = [due[3 * n :][: draw.randint(1, 3)] for n in range(size)]
    replies = [pays(*batch, usage=draw.usage()) for batch in batches]
    replies.append(say(done, usage=draw.usage()))
    kills = [moment for moment in moments(replies) if draw.random() < 0.5]
    ending = Ending("end_turn", done, total(replies))
    return survives([job_for(due)], replies, kills, ending, max_calls=size + 1)
