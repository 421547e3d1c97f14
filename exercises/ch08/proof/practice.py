"""`looplab run ch08 --practice`: rules that read an invoice, and do its sum."""

import re

from looplab.scripted import Json, Reply, say
from looplab.scripted.practice import Talk

TRY = 'looplab run ch08 --practice "Acme, Birch and Sons, Cobalt"'


def respond(request: Json) -> Reply | None:
    talk = Talk.of(request)
    job = re.search(r"invoice from (.+?)\.?$", talk.said)
    if not job or "read_invoice" not in talk.tools:
        return None
    if not talk.steps:
        return talk.call("read_invoice", {"supplier": job[1]})
    last = talk.steps[-1]
    if last.failed or not (sums := re.search(r"(\d+) crates at (\d+) .* (\d+)\.$", last.output)):
        return say(f"I could not read the invoice from {job[1]}. The tool said: {last.output}")
    count, price, total = map(int, sums.groups())
    verdict = "right" if count * price == total else f"wrong: it says {total}"
    return say(f"{count} at {price} is {count * price}, so the total from {job[1]} is {verdict}.")
