"""The scenarios of chapter 8's tracks. Each docstring is the rule that its scenario tests."""

from asyncio import CancelledError
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from anthropic import AnthropicError

from looplab.given.async_tools import AsyncTool
from looplab.given.audits import (
    LEAD_SYSTEM,
    Answer,
    Budget,
    Failed,
    OverBudget,
    WorkFailed,
    delegate_tool,
    notice,
    read_invoice,
)
from looplab.proof import Draw, Finding, Run, Scenario, Stage
from looplab.scripted import (
    HttpError,
    Reply,
    interrupted,
    reply,
    say,
    text,
    thinking,
    tool_use,
    words_in,
)

from . import event_loop
from .diagnoses import at_the_gate, changed_job, tools_ran_once
from .gates import Beat, Gatekeeper, Inbox
from .plays import (
    Job,
    Round,
    about,
    audits,
    beats_for,
    broken_tool,
    calls_in,
    connection_lost,
    failing,
    fanned_out,
    in_rounds,
    script_for,
    untidy,
)
from .scripts import any_jobs, cut_short

PLENTY = 100_000
LEAD = "Please have this month's invoices audited."
GOES_ON = "`start` sets a worker going, and the lead goes on without waiting for it."
NEW_TURN = "A worker's notice goes into the inbox, and becomes a turn like any other."
WAITS = "The lead is in a turn, so all that is in the inbox has to wait."
EACH = "Each text in the inbox gets a turn of its own."
TWICE = "This job was delegated twice. Each of its workers counts, and each notice gets a turn."
TEN_CALLS = "That turn has made MAX_CALLS calls."
HALF = "I will have this one aud"
UNCACHED = {"input_tokens": 700, "output_tokens": 90}
ANSWERS = "`lead` returns the answer of each turn, in order: `text_of(reply)`, with no change."
STAYS = "The lead returns only when the user has left, no worker runs and the inbox is empty."
LEFT_TWICE = (
    "In this scenario a second None comes while a worker runs. It is no text, so it gets no turn. "
    "The user has still left, and the worker's notice still needs its turn."
)


def priced(draw: Draw, job: Job) -> Job:
    script = [replace(x, usage=draw.usage()) if isinstance(x, Reply) else x for x in job.script]
    return replace(job, script=script)


def cut_off(job: Job, calls: int) -> Job:
    return replace(job, calls=calls, result=OverBudget())


def tokens_of(*jobs: Job) -> int:
    replies = [line for job in jobs for line in job.script[: job.calls] if isinstance(line, Reply)]
    return sum(sum((each.usage or {}).values()) for each in replies)


def on_a_budget(
    jobs: Sequence[Job], limit: int, budget: Budget, overspent: str = "", beats: Sequence[Beat] = ()
) -> Scenario:
    """`overspent` is said of a call too many, if the run shows no more exact cause."""
    left = Budget(budget.calls - sum(job.calls for job in jobs), budget.tokens - tokens_of(*jobs))
    advice = {"extra-call": overspent} if overspent else {}
    scenario = fanned_out(jobs, limit, advice, beats, budget=budget)
    return replace(
        scenario,
        play=lambda stage: {"results": scenario.play(stage), "budget": budget},
        expect={"results": scenario.expect, "budget": left},
        compare="prefix",
    )


def the_calls_run_out(draw: Draw) -> Scenario:
    """Each request first takes 1 from the shared `budget.calls`. Tools run even when it is 0."""
    a, b, c, d, e = (priced(draw, job) for job in audits(draw, 1, 2, 1, 2, 1))
    why = "Overloaded: this server is over budget"  # Words are no way to tell the two apart.
    a, c = failing(a, connection_lost()), failing(c, HttpError(529, message=why), why)
    jobs = [a, cut_off(b, 1), c, d, cut_off(e, 0)]
    return on_a_budget(jobs, 3, Budget(5, PLENTY))


def the_tokens_run_out(draw: Draw, spare: int = 0) -> Scenario:
    """A call needs `budget.tokens` above 0. A reply that was in flight is kept, and paid for."""
    late, a, b, c = (priced(draw, job) for job in audits(draw, 1, 2, 2, 1))
    jobs = [failing(late, HttpError(529)), cut_off(a, 1), b, c if spare else cut_off(c, 0)]
    return on_a_budget(jobs, 3, Budget(20, tokens_of(b) + spare))


def nothing_to_share(draw: Draw, calls: int = 0, tokens: int = PLENTY) -> Scenario:
    """If either figure is 0 or less, a worker takes nothing, and its result is OverBudget()."""
    a, b = (cut_off(job, 0) for job in audits(draw, 1, 1))
    return on_a_budget([a, b, a], 1, Budget(calls, tokens))


def every_reply_is_paid_for(draw: Draw) -> Scenario:
    """A reply's tokens are taken as it arrives, whatever it says. A failure is no OverBudget()."""
    a, b, c = audits(draw, 2, 1, 11)
    a = replace(a, script=[a.script[0], reply(thinking())], result=Answer(""))
    jobs = [a, failing(b, say("No.", stop_reason="refusal")), replace(c, calls=10, result=Failed())]
    jobs = [priced(draw, job) for job in jobs]
    jobs[0] = replace(
        a, script=[replace(x, usage=UNCACHED) for x in a.script if isinstance(x, Reply)]
    )
    just_enough = Budget(13, tokens_of(*jobs))
    return on_a_budget(jobs, 3, just_enough, beats=beats_for(jobs, 3, min, slow=True))


def a_budget_for_one_fan_out(draw: Draw) -> Scenario:
    """A budget binds the fan-out that it is passed to, and each later one that it is passed to."""
    a, b, c, d = (priced(draw, job) for job in audits(draw, 1, 2, 1, 1))
    shared = {"budget": Budget(2, PLENTY)}
    rounds = [
        Round([a], 2, shared),
        Round([cut_off(b, 1), cut_off(c, 0)], 2, shared),
        Round([d], 2),
    ]
    return replace(in_rounds(rounds), compare="prefix")


def cancelled_on_a_budget(draw: Draw) -> Scenario:
    """With a budget too, cancellation stops every worker and rises. What was taken stays taken."""
    jobs = audits(draw, 1, 1, 1)
    return cut_short(jobs, 2, beats_for(jobs, 2, max)[:1], budget=Budget(5, PLENTY))


def generated_budget(draw: Draw, size: int) -> Scenario:
    """In whatever order the replies come, each call is made only if the budget allows it."""
    jobs, limit = [priced(draw, job) for job in any_jobs(draw, size)], draw.randint(2, 4)
    most = Budget(sum(job.calls for job in jobs), tokens_of(*jobs))
    budget = replace(
        most, **{(figure := draw.choice(["calls", "tokens"])): vars(most)[figure] // 2}
    )
    left, made, order = replace(budget), [0] * size, []
    running: list[int] = []
    waiting = list(range(size))

    def try_a_call(number: int) -> None:
        if left.calls > 0 and left.tokens > 0:
            left.calls, made[number] = left.calls - 1, made[number] + 1
            running.append(number)

    while waiting or running:
        if waiting and len(running) < limit:
            try_a_call(waiting.pop(0))
            continue
        order.append(number := running.pop(draw.randrange(len(running))))
        left.tokens -= tokens_of(
            replace(jobs[number], script=[jobs[number].script[made[number] - 1]])
        )
        if made[number] < jobs[number].calls:
            try_a_call(number)
    jobs = [job if n == job.calls else cut_off(job, n) for job, n in zip(jobs, made, strict=True)]
    return on_a_budget(jobs, limit, budget, beats=beats_for(jobs, limit, lambda _: order.pop(0)))


def delegates(*jobs: Job) -> Reply:
    calls = [tool_use("delegate", {"job": job.text}) for job in jobs]
    return reply(thinking("A worker can do each of these."), *calls)


def led(
    jobs: Sequence[Job],
    heard: Sequence[str | None],
    replies: Sequence[Reply],
    beats: Sequence[Beat],
    tool: AsyncTool = read_invoice,
) -> Scenario:
    """The twin is told the lead's inputs, `heard`, in advance, and does the jobs afterwards.

    At each None among those, `lead` returns and is called again.
    """
    keeper = Gatekeeper(beats)

    async def on_the_runner(stage: Stage, tools: Sequence[Any]) -> list[str]:
        client, delegate = stage.model.async_client, delegate_tool(lambda job: None)
        history: list[Any] = []
        answers = []
        for words in heard:
            history = [] if words is None else [*history, {"role": "user", "content": words}]
            with suppress(WorkFailed):
                if history:
                    answers.append(await stage.code.turn(client, LEAD_SYSTEM, [delegate], history))
        await stage.code.one_after_another(client, tools, [job.text for job in jobs])
        return answers

    async def by_hand(stage: Stage, tools: Sequence[Any], inbox: Inbox) -> object:
        lead, client = stage.student.lead, stage.model.async_client
        answers = await lead(client, tools, inbox)
        for _ in range(heard.count(None)):
            answers = [*stage.returned(answers, list), *await lead(client, tools, inbox)]
        return answers

    def play(stage: Stage) -> object:
        tools = stage.watch([tool])
        if stage.by_hand:
            return keeper.play(stage, lambda inbox: by_hand(stage, tools, inbox))
        return event_loop.run(on_the_runner(stage, tools))

    return Scenario(
        play=play,
        replies={**script_for(jobs), LEAD: [*replies, say("Nobody should ask for this.")]},
        calls=calls_in(beats),
        expect=[words_in([*each.blocks]) for each in replies if each.stop_reason == "end_turn"],
        facts=[tools_ran_once(keeper)],
        align=keeper.in_order_of_arrival,
        diagnoses=[changed_job, at_the_gate],
        advice={"ended-early": STAYS, "deadlock": STAYS, "wrong-result": ANSWERS},
    )


def news(draw: Draw, what: str) -> Reply:
    """What the lead tells the user."""
    return reply(thinking(), text(f"{what} "), text(f"(Ref. {draw.randrange(1000, 9999)})\n"))


def results_come_back_as_turns(draw: Draw) -> Scenario:
    """The lead talks on while its workers run. Each result waits in the inbox for its own turn."""
    slow, quick = audits(draw, 2, 1)
    quick = untidy(quick)
    question, a, b = "Is there any news?", slow.text, quick.text
    told = ["Both audits have begun.", "Not yet.", "One audit is done.", "So is the other."]
    return led(
        [slow, quick],
        [LEAD, question, notice(b, quick.result), notice(a, slow.result)],
        [delegates(slow, quick), *(news(draw, each) for each in told)],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("answer", LEAD, [LEAD, a, b], GOES_ON),
            Beat("answer", LEAD, [a, b]),
            Beat("type", question, [LEAD, a, b], GOES_ON),
            Beat("answer", b, [LEAD, a], "The lead is in a turn, so the notice has to wait."),
            Beat("answer", LEAD, [LEAD, a], NEW_TURN),
            Beat("answer", LEAD, [a]),
            Beat("leave", "", [a]),
            Beat("answer", a, [a]),
            Beat("answer", a, [LEAD], NEW_TURN),
            Beat("answer", LEAD, []),
        ],
    )


def the_user_leaves_at_once(draw: Draw) -> Scenario:
    """A notice in the inbox gets its turn, even a failure's. That turn may delegate again."""
    first, second = audits(draw, 1, 1)
    first, a, b = failing(first, HttpError(529)), first.text, second.text
    said = [news(draw, x) for x in ("It has begun.", "It failed. I will try another.", "Done.")]
    return led(
        [first, second],
        [LEAD, notice(a, first.result), notice(b, second.result)],
        [delegates(first), said[0], delegates(second), *said[1:]],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("leave", "", [LEAD]),
            Beat("answer", LEAD, [LEAD, a], GOES_ON),
            Beat("answer", a, [LEAD], "A worker's failure is only news for the lead."),
            Beat("answer", LEAD, [LEAD], "A worker that fails sends a notice too."),
            Beat("answer", LEAD, [LEAD, b], GOES_ON),
            Beat("answer", LEAD, [b]),
            Beat("answer", b, [LEAD], NEW_TURN),
            Beat("answer", LEAD, []),
        ],
    )


def a_bug_in_a_background_worker(draw: Draw) -> Scenario:
    """A worker that raises any Exception ends with a Failed, and its notice goes into the inbox."""
    [job] = audits(draw, 1)
    why = "The worker has raised a RuntimeError. That is a Failed, and only news for the lead."
    beats = [Beat("type", LEAD, [LEAD]), Beat("leave", "", [LEAD])]
    beats += [*[Beat("answer", LEAD, [LEAD], why)] * 2, Beat("answer", LEAD, [])]
    replies = [delegates(job), news(draw, "It has begun."), news(draw, "It has failed.")]
    tool = broken_tool(RuntimeError("The tool has no definition."))
    return led([job], [LEAD, notice(job.text, Failed())], replies, beats, tool)


def the_lead_is_cancelled(draw: Draw) -> Scenario:
    """An idle lead waits for the user. When it is cancelled, so are its workers."""
    [job], request = audits(draw, 1), "Just the first one, please."
    scenario = led(
        [job],
        [LEAD, request],
        [news(draw, "All of them?"), delegates(job), news(draw, "It has begun.")],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("answer", LEAD, []),
            Beat("type", request, [LEAD]),
            Beat("answer", LEAD, [LEAD, job.text], GOES_ON),
            Beat("cancel", "", [], "The cancellation has not reached the background worker."),
        ],
    )
    return replace(scenario, expect=Stage.raised(CancelledError), compare="prefix")


def the_lead_is_cancelled_after_the_user_has_left(draw: Draw) -> Scenario:
    """A lead has any number of workers. If it is cancelled while it waits, so is each of them."""
    jobs = audits(draw, *[1] * 11)
    jobs.append(jobs[0])  # The same job twice is two workers.
    texts, ended = [job.text for job in jobs], jobs[5]
    others = [each for each in texts if each != ended.text]
    missed = "The cancellation has not reached every background worker. Before it came, the user "
    missed += "had left, and the lead had taken a turn for one worker that had ended."
    scenario = led(
        jobs,
        [LEAD, notice(ended.text, ended.result)],
        [delegates(*jobs), news(draw, "The audits have begun."), news(draw, "One is done.")],
        [
            Beat("type", LEAD, [LEAD]),
            Beat("answer", LEAD, [LEAD, *texts], GOES_ON),
            Beat("answer", LEAD, texts),
            Beat("leave", "", texts),
            Beat("wait", "", texts, "The lead waits for its workers, however long they take."),
            Beat("answer", ended.text, [LEAD, *others], NEW_TURN),
            Beat("answer", LEAD, others),
            Beat("cancel", "", [], missed),
        ],
    )
    return replace(scenario, expect=Stage.raised(CancelledError), compare="prefix")


def five_workers_at_once(draw: Draw) -> Scenario:
    """Each delegated job starts at once, even a repeat. Any ending puts a notice in the inbox."""
    a, b, c, d, again = audits(draw, 1, 1, 1, 1, 1)
    c, again = failing(c, say("No.", stop_reason="refusal")), replace(again, text=a.text)
    b = replace(b, script=[reply(thinking())], result=Answer(""))
    d = failing(d, interrupted(say("Lost."), AnthropicError("The reply broke off.")))
    jobs, question = [a, b, c, d, again], "How far have you got?"
    texts, endings = [job.text for job in jobs], [a, c, d, b]
    heard = [notice(job.text, job.result) for job in endings]
    beats = [Beat("type", LEAD, [LEAD]), Beat("answer", LEAD, [LEAD, *texts], GOES_ON)]
    for job in endings:
        texts.remove(job.text)
        beats.append(Beat("answer", job.text, [LEAD, *texts], WAITS))
        if job is c:
            beats.append(Beat("type", question, [LEAD, *texts], WAITS))
    beats += [Beat("leave", "", [LEAD, a.text]), *[Beat("answer", LEAD, [LEAD, a.text], EACH)] * 5]
    beats += [Beat("answer", LEAD, [a.text], TWICE), Beat("answer", a.text, [LEAD], TWICE)]
    return led(
        jobs,
        [LEAD, *heard[:2], question, *heard[2:], notice(a.text, again.result)],
        [delegates(*jobs), *(news(draw, "I have noted that.") for _ in range(7))],
        [*beats, Beat("answer", LEAD, [])],
    )


def a_long_conversation(draw: Draw) -> Scenario:
    """Each text gets a turn with MAX_CALLS calls of its own, even a text that is behind None."""
    texts = [LEAD, *["Is there any news?"] * 11, " Thank you. Goodbye.\n"]
    replies = [*(news(draw, "No audit is running.") for _ in texts[1:]), reply(thinking())]
    beats = [Beat("type", words, [LEAD], WAITS) for words in texts]
    beats.insert(-2, Beat("leave", "", [LEAD]))
    beats += [Beat("answer", LEAD, [LEAD], EACH)] * 12
    scenario = led([], texts, replies, [*beats, Beat("answer", LEAD, [])])

    def counts_all_turns(run: Run, finding: Finding) -> Finding | None:
        if len(run.calls) != 10 or finding.cause not in ("crash", "ended-early", "missing-call"):
            return None
        advice = "That was the lead's tenth call in all. MAX_CALLS is for each turn by itself."
        return replace(finding, message=f"{finding.message}\n{advice}")

    return replace(scenario, diagnoses=[counts_all_turns, at_the_gate])


def a_turn_that_never_ends(draw: Draw) -> Scenario:
    """A turn is like `work`, so it makes at most MAX_CALLS calls."""
    lost = reply(tool_use("phone", {"supplier": about(draw)}))  # The lead has no such tool.
    beats = [Beat("type", LEAD, [LEAD]), Beat("leave", "", [LEAD])]
    beats += [*[Beat("answer", LEAD, [LEAD])] * 9, Beat("answer", LEAD, [], TEN_CALLS)]
    return _with_no_answer(led([], [LEAD], [lost] * 10, beats))


def a_turn_is_cut_short(draw: Draw) -> Scenario:
    """A turn is like `work`, so a reply that is cut short runs no tool and is no answer."""
    [job] = audits(draw, 1)
    beats = [Beat("type", LEAD, [LEAD]), Beat("leave", "", [LEAD]), Beat("answer", LEAD, [])]
    cut = reply(text(HALF), *delegates(job).blocks[1:], stop_reason="max_tokens")
    return _with_no_answer(led([], [LEAD], [cut], beats))


def _with_no_answer(scenario: Scenario) -> Scenario:
    """`lead` may let WorkFailed rise, or go on without that turn's answer."""

    def play(stage: Stage) -> object:
        answers = stage.attempt(lambda: scenario.play(stage), WorkFailed)
        if isinstance(answers, list) and HALF in answers:
            stage.stop("wrong-result", "Your code takes a reply that was cut short for an answer.")
        return "no answer"

    return replace(scenario, play=play, expect="no answer")


def one_lead_after_another(draw: Draw) -> Scenario:
    """Each call of `lead` has a new conversation. An idle lead waits, however long it takes.

    Every None means that the user has left, so a second one changes nothing.
    """
    [job] = audits(draw, 1)
    beats = [Beat("leave", "", []), Beat("wait", "", []), Beat("type", LEAD, [LEAD])]
    beats += [Beat("answer", LEAD, []), Beat("leave", "", []), Beat("type", LEAD, [LEAD])]
    beats += [Beat("leave", "", [LEAD]), Beat("answer", LEAD, [LEAD, job.text], GOES_ON)]
    beats += [Beat("answer", LEAD, [job.text]), Beat("leave", "", [job.text])]
    beats += [Beat("answer", job.text, [LEAD]), Beat("answer", LEAD, [])]
    replies = [news(draw, "Which invoices do you mean?"), delegates(job)]
    replies += [news(draw, "It has begun."), news(draw, "It is done.")]
    scenario = led([job], [None, LEAD, None, LEAD, notice(job.text, job.result)], replies, beats)

    def a_second_none(run: Run, finding: Finding) -> Finding | None:
        if len(run.calls) < 4 or finding.cause == "wrong-result":
            return None
        finding = at_the_gate(run, finding) or finding
        return replace(finding, message=f"{finding.message}\n{LEFT_TWICE}")

    return replace(scenario, diagnoses=[a_second_none, *scenario.diagnoses])
