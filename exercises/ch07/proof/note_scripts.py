"""What real servers do, beyond the contract. A module that misses one of these gets a note."""

from dataclasses import replace

from anthropic import APIError

from looplab.given.journals import Ending
from looplab.proof import Draw, Run, Scenario, Stage
from looplab.scripted import HttpError, reply, say, text, thinking, tool_use

from .compaction_scripts import a_bad_summary, compacting, long_at_the_third
from .plays import PAGE, Session, all_paid, invoices, job_for, pays
from .scripts import survives

SECTION = 'See "On a real server" in the lesson.'


def the_server_is_overloaded(draw: Draw) -> Scenario:
    """An API error rises, and saves nothing. The next process makes that call again."""
    due, done = invoices(draw, 1), all_paid(draw)

    def play(stage: Stage) -> object:
        work, job = Session(stage), [job_for(due)]
        if not stage.by_hand:
            return work.run(job, 2).text
        first = stage.attempt(lambda: work.run(job, 2), APIError)
        work.process.restart("An API error")
        if isinstance(first, Ending) and first.text != done:
            stage.stop("swallowed-error", f"Your code turns an API error into {first}.")
        return work.run(job, 2).text

    def less_the_failed_call(run: Run) -> Run:
        return replace(run, steps=[*(call for call in run.calls if not call.fault), *run.tools])

    return Scenario(
        play=play,
        replies=[pays(*due), HttpError(529), say(done)],
        runner_replies=[pays(*due), say(done)],
        expect=done,
        align=less_the_failed_call,
        beyond_contract="A real server can answer a call with an error, such as 529. `run` should "
        "let it rise, so that the next process makes the call again. Yours ends the session, or "
        f"cannot resume it. {SECTION}",
    )


def a_blank_text_block(draw: Draw) -> Scenario:
    """The API refuses a text block that is only white space, even its own. Leave it out."""
    due, done = invoices(draw, 1), all_paid(draw)
    thought, _, call = pays(*due).blocks
    replies, ending = [reply(thought, call), say(done)], Ending("end_turn", done)
    return replace(
        survives([job_for(due)], replies, ["after tool 1"], ending),
        replies=[reply(thought, text("\n\n"), call), say(done)],
        beyond_contract="A real reply can hold a text block that is only white space, and the API "
        f"refuses a request that sends it back. Your history does not leave it out. {SECTION}",
    )


def a_result_that_is_a_list(draw: Draw) -> Scenario:
    """A result that is a list of blocks is saved, and goes back, as it came."""
    job, done = job_for(invoices(draw, 1)), all_paid(draw)
    replies, ending = [reply(tool_use("statement", {})), say(done)], Ending("end_turn", done)
    return replace(
        survives([job], replies, ["after tool 1"], ending, books="Paid.\n" * (PAGE + 1)),
        beyond_contract="A real tool can answer with a list of blocks, which must stay a list. "
        f"Your code does not send it back as it came. {SECTION}",
    )


def overloaded_at_the_summary(draw: Draw) -> Scenario:
    """An API error rises from the request for a summary too. It is no bad summary."""
    limit = draw.randrange(50_000, 90_000)
    job, work = long_at_the_third(draw, 3, limit)

    def play(stage: Stage) -> object:
        return stage.attempt(lambda: Session(stage).run([job], compact_at=limit), APIError)

    return Scenario(
        play=play,
        replies=[*work[:3], HttpError(529)],
        runner_replies=work[3:],
        expect=Stage.raised(APIError),
        compare="prefix",
        align=lambda run: replace(run, steps=[*run.calls[:1]]),
        beyond_contract="A real server can answer the request for a summary with an error, such "
        f"as 529. `run` should let that error rise as it is, and yours does not. {SECTION}",
    )


def a_blank_summary(draw: Draw) -> Scenario:
    """A summary that is only white space says nothing: raise NoSummary."""
    return replace(
        a_bad_summary(draw, reply(thinking(), text("\n\n")), "This summary is blank."),
        beyond_contract="A real summary can be only white space. Your code should then raise "
        f"NoSummary, and not put it in place of the history. {SECTION}",
    )


def resumed_without_a_threshold(draw: Draw) -> Scenario:
    """A saved summary is part of the session, even for a process that has no `compact_at`."""
    limit = draw.randrange(50_000, 90_000)
    job, work = long_at_the_third(draw, 4, limit)
    return replace(
        compacting(draw, job, work, limit, before=(4, limit), compact_at=None),
        beyond_contract="A compacted session can be resumed without `compact_at`. The saved "
        "summary should still replace the old replies and add to the usage, and in your code it "
        f"does not. {SECTION}",
    )


def a_threshold_of_nothing(draw: Draw) -> Scenario:
    """With `compact_at=0`, every reply is over the threshold."""
    due = invoices(draw, 3)
    work = [*(pays(each, usage=draw.usage()) for each in due), say(all_paid(draw))]
    work[-1] = replace(work[-1], usage=draw.usage())
    return replace(
        compacting(draw, job_for(due), work, 0),
        beyond_contract="Your code takes `compact_at=0` for no threshold. Python counts 0 as "
        "false, so ask whether it `is not None`.",
    )
