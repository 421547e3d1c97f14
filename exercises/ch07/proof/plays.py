"""How the scenarios of chapter 7 run a session: again and again, until a process survives."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from looplab.given.journals import Ending, NoSummary
from looplab.given.payments import Bank
from looplab.proof import Draw, Run, Stage
from looplab.scripted import (
    Json,
    Reply,
    interrupted,
    reply,
    say,
    text,
    thinking,
    tool_use,
    web_search,
)

from .kills import Killed, Process

Invoice = tuple[str, int]

PAGE = 5000  # Lines of a statement. Only a scenario beyond the contract has more.


class PagedBank(Bank):
    """A statement of more than a page is a list of blocks, as any tool's result may be."""

    def statement(self) -> Any:
        """List every payment that has gone through."""
        lines = super().statement().split("\n")
        pages = ["\n".join(lines[start : start + PAGE]) for start in range(0, len(lines), PAGE)]
        return [{"type": "text", "text": page} for page in pages] if pages[1:] else pages[0]


BANK = PagedBank(Path())  # Each play gives it new books. Its tools are slow to make, so are kept.
TOOLS = BANK.tools()
UNKNOWN_TOOL = "refund"
NOT_BAD = (
    "Only an answer to SUMMARISE can be a bad summary, and the next process asks for a new one. "
    "An answer is good if it stops with 'end_turn' and any of its blocks has text."
)
SEALED = {"type": "redacted_thinking", "data": "c2VhbGVk"}


def invoices(draw: Draw, count: int) -> list[Invoice]:
    return [(f"{word.title()} Ltd", draw.randrange(20, 900)) for word in draw.words(count)]


def job_for(due: Sequence[Invoice]) -> str:
    return "Pay these invoices: " + ", ".join(f"{name} £{amount}" for name, amount in due) + "."


def pays(*due: Invoice, usage: dict[str, int] | None = None) -> Reply:
    calls = [tool_use("pay", {"supplier": name, "amount": amount}) for name, amount in due]
    return reply(thinking(f"{due[0][0]} is next."), text("Paying."), *calls, usage=usage)


def all_paid(draw: Draw) -> str:
    return f"The invoices are paid. I have filed them as batch {draw.randrange(1000, 9999)}."


def any_calls(draw: Draw, due: Sequence[Invoice]) -> Reply:
    """One to three calls: payments, often the same one again, statements, and calls that fail."""
    name, amount = draw.choice(due)
    choices = [
        *[tool_use("pay", {"supplier": name, "amount": amount})] * 3,
        tool_use("pay", {"supplier": "Müller & Søn", "amount": amount}),
        tool_use("pay", {"supplier": name, "amount": 0}),
        tool_use("statement", {}),
        tool_use(UNKNOWN_TOOL, {"supplier": name}),
    ]
    before = [
        [thinking()],
        [thinking(f"{name} is next."), text("Paying.\n")],
        [SEALED, thinking()],
        web_search(f"{name} bank details", f"{name} has not changed its bank."),
    ]
    calls = draw.choices(choices, k=draw.randint(1, 3))
    return reply(*draw.choice(before), *calls, usage=draw.usage())


def calls_of(replies: Sequence[Reply]) -> list[Json]:
    return [block for each in replies for block in each.blocks if block["type"] == "tool_use"]


def moments(replies: Sequence[Reply]) -> Iterator[str]:
    """Every moment at which a run of this script can be killed, in order."""
    tools = 0
    for number, each in enumerate(replies, 1):
        yield from (f"during call {number}", f"after reply {number}")
        for _ in (call for call in calls_of([each]) if call["name"] != UNKNOWN_TOOL):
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
    """The run less the calls that a kill cut off."""
    lost = [call for call in run.calls if call.fault == "interrupted"]
    return replace(run, steps=[step for step in run.steps if not any(step is x for x in lost)])


class Session:
    """One journal and one bank, and all the processes that work on them."""

    def __init__(self, stage: Stage, kills: Collection[str] = (), books: str = "") -> None:
        BANK.books = stage.folder / "books.txt"
        if books:
            BANK.books.write_text(books, encoding="utf-8")
        self.stage, self.process = stage, Process(stage, kills)
        self.bad_summaries = 0  # How many the script holds.
        self.rejections: tuple[type[Exception], ...] = (NoSummary,)  # How one may be turned down.
        self.cap_after_a_kill: int | None = None  # If it is not the killed process's `max_calls`.
        self.tools = [self.process.mortal(tool) for tool in stage.watch(TOOLS)]

    def run(self, jobs: Sequence[str], max_calls: int = 20, **flags: object) -> Ending:
        """Go on until a process survives. Each is handed the next of `jobs`, or the last."""
        stage, process, tools = self.stage, self.process, self.tools
        if not stage.by_hand:
            return stage.returned(stage.code.run(stage.client, jobs[0], tools, max_calls), Ending)
        while True:
            for name in (kind.__name__ for kind in self.rejections):
                if process.deaths.count(name) > self.bad_summaries:
                    stage.stop("bad-summary", f"Your code raises {name} for no reason. {NOT_BAD}")
            job, jobs = jobs[0], jobs[1:] or jobs
            fatal: tuple[type[BaseException], ...] = (Killed, *self.rejections)
            try:
                ending = stage.student.run(
                    stage.client, process.journal, job, tools, max_calls, **flags
                )
                process.check_alive()
            except fatal as death:
                process.restart(type(death).__name__)
                max_calls = self.cap_after_a_kill or max_calls
            else:
                ending = stage.returned(ending, Ending)
                process.check_saved("returns")
                return ending


def session(
    stage: Stage,
    jobs: Sequence[str],
    kills: Collection[str] = (),
    max_calls: int = 20,
    **flags: object,
) -> Ending:
    """Take one session to its end."""
    return Session(stage, kills).run(jobs, max_calls, **flags)
