"""`looplab run ch07 --practice`: rules that pay each invoice once, and check when in doubt."""

import re
from collections import Counter

from looplab.scripted import Json, Reply, say
from looplab.scripted.practice import Talk

TRY = 'looplab run ch07 --practice "Pay Otter Ltd 120, Maple Ltd 0 and Comet Ltd 310."'
NAME = r"[^\W\d][\w&'-]*(?: [^\W\d][\w&'-]*)*"


def respond(request: Json) -> Reply:
    talk = Talk.of(request)
    if not (invoices := _invoices(talk.heard[0] if talk.heard else "")):
        return say('I see no invoice. Say, for example, "Pay Otter Ltd 120 and Maple Ltd 75."')
    paid: Counter[tuple[str, int]] = Counter()
    errors: dict[tuple[str, int], list[str]] = {}
    for step in talk.all_steps:
        receipts = re.findall(r"^Paid (\d+) to (.*)\.$", step.output, re.MULTILINE)
        seen = Counter((supplier, int(amount)) for amount, supplier in receipts)
        if step.name == "statement" and step.failed:
            return say(f"I cannot read the statement, so I have stopped. It said: {step.output}")
        if step.failed:
            invoice = step.input.get("supplier", ""), step.input.get("amount", 0)
            errors.setdefault(invoice, []).append(step.output)
        paid = seen if step.name == "statement" else paid + seen
    if talk.all_steps and talk.all_steps[-1].failed:
        return talk.call("statement", {}, "That failed, but it may have gone through. I will look.")
    unpaid = Counter(invoices) - paid
    for supplier, amount in unpaid:
        if len(errors.get((supplier, amount), [])) < 2:
            return talk.call("pay", {"supplier": supplier, "amount": amount})
    failures = [f"Paying {invoice[0]} failed: {errors[invoice][-1]}" for invoice in unpaid]
    return say(
        " ".join([f"I paid {len(invoices) - unpaid.total()} of {len(invoices)}.", *failures])
    )


def _invoices(job: str) -> list[tuple[str, int]]:
    """Each "Otter Ltd 120" or "120 to Otter Ltd"."""
    listed = re.sub(r"(?<=\d),(?=\d{3})|[$£€]", "", job.split(":", 1)[-1])
    invoices = []
    for part in re.split(r"[,;\n]|\band\b|\bthen\b", listed):
        part = re.sub(r"^\s*(please )?pay\b", "", part, flags=re.IGNORECASE)
        if found := re.search(rf"(?<![\d.])(-?\d{{1,12}}) to ({NAME})", part):
            invoices.append((found[2], int(found[1])))
        elif found := re.search(rf"({NAME}) (-?\d{{1,12}})(?!\.?\d)", part):
            invoices.append((found[1], int(found[2])))
    return invoices
