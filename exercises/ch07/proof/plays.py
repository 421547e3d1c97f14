"""How the scenarios of chapter 7 run a session: again and again, until a process survives."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from looplab.given.journals import Ending, NoSummary
from looplab.given.payments import Bank
from looplab.proof import Draw, Run, Stage
from looplab.scripted import Reply, interrupted, reply, say, text, thinking, tool_use

from .kills import Killed, Process

Invoice = tuple[str, int]

BANK = Bank(Path())  # Each play gives it new books. Its tools are slow to make, so they are kept.
TOOLS = BANK.tools()


def invoices(draw: Draw, count: int) -> list[Invoice]:
    return [(f"{word.title()} Ltd", draw.randrange(20, 900)) for word in draw.words(count)]


def job_for(due: Sequence[Invoice]) -> str:
    return "Pay these invoices: " + ", ".join(f"{name} £{amount}" for name, amount in due) + "."


def pays(*due: Invoice, usage: dict[str, int] | None = None) -> Reply:
    calls = [tool_use("pay", {"supplier": name, "amount": amount}) for name, amount in due]
    return reply(thinking(f"{due[0][0]} is next."), text("Paying."), *calls, usage=usage)


def moments(replies: Sequence[Reply]) -> Iterator[str]:
    """Every moment at which a run of this script can be killed, in order."""
    tools = 0
    for number, each in enumerate(replies, 1):
        yield from (f"during call {number}", f"after reply {number}")
        for _ in (block for block in each.blocks if block["type"] == "tool_use"):
            tools += 1
            yield from (f"inside tool {tools}", f"after tool {tools}")


def with_lost_calls(replies: Sequence[Reply], kills: Collection[str]) -> list[Reply]:
    """The script, with a reply that never arrives for each kill during a call."""
    script = []
    for number, each in enumerate(replies, 1):
        if f"during call {number}" in kills:
            script.append(interrupted(say("Nobody is left to hear this."), Killed()))
        script.append(each)
    return script


def without_kills(run: Run) -> Run:
    """The run less the calls that a kill cut off, and less the notices of the kills."""
    lost = [*run.shown, *(call for call in run.calls if call.fault == "interrupted")]
    return replace(run, steps=[step for step in run.steps if not any(step is x for x in lost)])


def session(
    stage: Stage,
    jobs: Sequence[str],
    kills: Collection[str] = (),
    max_calls: int = 20,
    **flags: object,
) -> Ending:
    """Take one session to its end. Each process is handed the next of `jobs`, or the last."""
    BANK.books = stage.folder / "books.txt"
    process = Process(stage, kills)
    tools = [process.mortal(tool) for tool in stage.watch(TOOLS)]
    if not stage.by_hand:
        return stage.returned(stage.code.run(stage.client, jobs[0], tools, max_calls), Ending)
    while True:
        job, jobs = jobs[0], jobs[1:] or jobs
        try:
            ending = stage.student.run(
                stage.client, process.journal, job, tools, max_calls, **flags
            )
            process.check_alive()
        except (Killed, NoSummary) as death:
            process.restart(type(death).__name__)
        else:
            ending = stage.returned(ending, Ending)
            process.check_saved("returns")
            return ending
