"""Jobs in turn, and then all at once. Run: python exercises/ch08/proof/without.py"""

import asyncio

from anthropic import APIError

from looplab.given import MAX_TOKENS, MODEL, text_of
from looplab.scripted import Call, HttpError, ScriptedModel, say

jobs = [f"Audit invoice {number:02}." for number in range(1, 41)]
fine = say("The total is right.")
# This server is scripted to turn away whatever comes after ten calls at once.
script = {job: [fine, fine if n < 10 else HttpError(429)] for n, job in enumerate(jobs)}
in_flight: list[Call] = []
peaks: list[int] = []


async def take_a_moment(call: Call) -> None:
    in_flight.append(call)
    peaks.append(len(in_flight))
    await asyncio.sleep(0)
    in_flight.remove(call)


client = ScriptedModel(script, gate=take_a_moment).async_client


async def work(job: str) -> str:
    reply = await client.messages.create(
        model=MODEL, max_tokens=MAX_TOKENS, messages=[{"role": "user", "content": job}]
    )
    return text_of(reply)


# --8<-- [start:naive]
async def in_turn() -> list[str]:
    return [await work(job) for job in jobs]


async def all_at_once() -> list[str]:
    return await asyncio.gather(*(work(job) for job in jobs))
    # --8<-- [end:naive]


async def main() -> None:
    for way in (in_turn, all_at_once):
        try:
            outcome = f"{len(await way())} answers"
        except APIError as error:
            outcome = f"{type(error).__name__}, and no answers"
        print(f"{way.__name__:11}  most calls in flight: {max(peaks):2}  {outcome}")


asyncio.run(main())
