"""`looplab run ch08 --live`: audit make-believe invoices. Your prompt is a list of suppliers."""

import asyncio
from typing import Any

from looplab.given.audits import read_invoice
from looplab.student.live import Live

SUPPLIERS = "Otter Ltd, Maple Ltd, Comet Ltd, Pebble Ltd"


def run(code: Any, live: Live) -> object:
    names = [name.strip() for name in (live.prompt or SUPPLIERS).split(",") if name.strip()]
    jobs = [f"Audit the invoice from {name}." for name in names]

    async def main() -> object:
        async with live.async_client as client:
            return await code.fan_out(client, [read_invoice], jobs)

    return asyncio.run(main())
