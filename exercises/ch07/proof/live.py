"""`looplab run ch07 --live`: pay make-believe invoices. Kill it, and carry on with `--folder`."""

from typing import Any

from looplab.given.journals import Journal
from looplab.given.payments import Bank
from looplab.student.live import Live

JOB = "Pay these invoices one at a time: Otter Ltd 120, Maple Ltd 75, Comet Ltd 310."
MAX_CALLS = 12


def run(code: Any, live: Live) -> object:
    journal = Journal(live.folder / "session.jsonl")
    if records := journal.read():
        live.show(f"Carrying on from record {len(records)} of {journal.path}\n")
    else:
        live.show(f"To carry on after a kill, add: --folder {live.folder}\n")
    tools = Bank(live.folder / "books.txt").tools()
    return code.run(live.client, journal, live.prompt or JOB, tools, MAX_CALLS)
