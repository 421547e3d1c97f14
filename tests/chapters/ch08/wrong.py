from tests.support import Wrong

GROUP = """\
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(when_there_is_room(job)) for job in jobs]
    return [task.result() for task in tasks]
"""
TASKS = "    tasks = [asyncio.create_task(when_there_is_room(job)) for job in jobs]\n"
IN_ROOM = """\
        async with room:
            return await _attempt(client, tools, job, budget)
"""
CATCH = "except Exception as error:"
CHARGE = "            budget.tokens -= sum(astuple(usage_of(reply)))\n"
GOES_ON = "not user_has_left or running or not inbox.empty()"
REPORT = "        inbox.put_nowait(notice(job, await _attempt(client, tools, job)))\n"


def instead(*lines):
    return {GROUP: "".join(f"    {line}\n" for line in lines)}


WRONG = [
    Wrong("does not await a worker", "2", "missing an `await`", {"Answer(await ": "Answer("}),
    Wrong("does not await a put", "B", "Is an `await` missing", {".put_nowait(": ".put("}),
    Wrong("keeps the exception", "4", "is a string", {"Failed(repr(error))": "Failed(error)"}),
    Wrong(
        "workers share a history",
        "1",
        "Context has carried over",
        {
            "MAX_WORKERS = 3": "MAX_WORKERS = 3\nSHARED = []",
            "    return await _turn(client, SYSTEM, tools, [": "    SHARED.extend([",
            "job}], budget)": "job}])\n    return await _turn(client, SYSTEM, tools, SHARED)",
        },
    ),
    Wrong(
        "forgets to await the call",
        "1",
        "is missing an `await`",
        {"reply = await client": "reply = client"},
    ),
    Wrong(
        "a refusal is an answer",
        "1",
        "WorkFailed",
        {'reply.stop_reason == "end_turn"': 'reply.stop_reason != "tool_use"'},
    ),
    Wrong("cap off by one", "1", "made 11 calls", {"range(MAX_CALLS)": "range(MAX_CALLS + 1)"}),
    Wrong(
        "one after another",
        "2",
        "one after another",
        instead("return [await when_there_is_room(job) for job in jobs]"),
    ),
    Wrong(
        "results in order of ending",
        "2",
        "in its own place",
        {GROUP: TASKS + "    return [await each for each in asyncio.as_completed(tasks)]\n"},
    ),
    Wrong(
        "results by job text",
        "2",
        "not its text",
        {
            "return [task.result() for task in tasks]": (
                "return [dict(zip(jobs, tasks))[job].result() for job in jobs]"
            )
        },
    ),
    Wrong(
        "leaves an idle task behind",
        "2",
        "a task that it made has not",
        {GROUP: "    asyncio.create_task(asyncio.Queue().get())\n" + GROUP},
    ),
    Wrong("no bound", "3", "Too many jobs have begun", {"Semaphore(limit)": "Semaphore(99)"}),
    Wrong(
        "a semaphore for each job",
        "3",
        "Too many jobs have begun",
        {"async with room:": "async with asyncio.Semaphore(limit):"},
    ),
    Wrong(
        "bounds calls and not jobs",
        "3",
        "keeps its place until it ends",
        {
            "    room = asyncio.Semaphore(limit)\n": "    room = asyncio.Semaphore(99)\n"
            "    calls, create = asyncio.Semaphore(limit), client.messages.create\n"
            "    async def bounded(**request):\n"
            "        async with calls:\n"
            "            return await create(**request)\n"
            "    client.messages.create = bounded\n"
        },
    ),
    Wrong(
        "batches",
        "3",
        "not with the next batch",
        instead(
            "results = []",
            "for n in range(0, len(jobs), limit):",
            "    results += await asyncio.gather(*map(when_there_is_room, jobs[n : n + limit]))",
            "return results",
        ),
    ),
    Wrong("a limit of 0 hangs", "3", "will for ever", {"if limit < 1:": "if False:"}),
    Wrong(
        "one failure ends them all", "4", "stay in its own place", {CATCH: "except () as error:"}
    ),
    Wrong(
        "catches only its own failure",
        "4",
        "stay in its own place",
        {CATCH: "except WorkFailed as error:"},
    ),
    Wrong(
        "a failure keeps its place",
        "4",
        "must free its place",
        {
            IN_ROOM: "        await room.acquire()\n"
            "        result = await _attempt(client, tools, job, budget)\n"
            "        if not isinstance(result, Failed):\n"
            "            room.release()\n"
            "        return result\n"
        },
    ),
    Wrong("hides the reason", "4", "not what the exception said", {"repr(error)": "'Failed.'"}),
    Wrong(
        "the cancellation stops at the parent",
        "5",
        "has not reached every worker",
        {
            GROUP: TASKS + "    if tasks:\n"
            "        await asyncio.wait(tasks)\n"
            "    return [task.result() for task in tasks]\n"
        },
    ),
    Wrong(
        "awaits its tasks one by one",
        "5",
        "has not reached every worker",
        {GROUP: TASKS + "    return [await task for task in tasks]\n"},
    ),
    Wrong(
        "swallows the cancellation",
        "5",
        "must see CancelledError",
        instead(
            "try:",
            "    return await asyncio.gather(*map(when_there_is_room, jobs))",
            "except asyncio.CancelledError:",
            "    return []",
        ),
    ),
    Wrong(
        "a pool that takes a cancellation for a failure",
        "5",
        "one has swallowed it",
        {
            CATCH: "except BaseException as error:",
            **instead(
                "todo, results = iter(enumerate(jobs)), [None] * len(jobs)",
                "async def worker():",
                "    for n, job in todo:",
                "        results[n] = await _attempt(client, tools, job, budget)",
                "await asyncio.gather(*(worker() for _ in range(limit)))",
                "return results",
            ),
        },
    ),
    Wrong(
        "takes the call after the reply",
        "A",
        "from the shared one, before it is sent",
        {"    budget.calls -= 1\n": "", CHARGE: CHARGE + "            budget.calls -= 1\n"},
    ),
    Wrong(
        "a budget for each worker",
        "A",
        "from the shared one, before it is sent",
        {IN_ROOM: IN_ROOM.replace("budget", "budget and Budget(budget.calls, budget.tokens)")},
    ),
    Wrong(
        "leaves cached tokens uncounted",
        "A",
        "four counts",
        {"astuple(usage_of(reply))": "astuple(usage_of(reply))[:2]"},
    ),
    Wrong(
        "over budget is a failure", "A", "OverBudget()", {"return OverBudget()": "return Failed()"}
    ),
    Wrong(
        "exits while a worker runs",
        "B",
        "no worker runs",
        {GOES_ON: "not user_has_left or not inbox.empty()"},
    ),
    Wrong(
        "exits with a notice unread",
        "B",
        "the inbox is empty",
        {GOES_ON: "not user_has_left or running"},
    ),
    Wrong("never exits", "B", "will for ever", {"        running -= 1\n": ""}),
    Wrong(
        "a failure is never reported",
        "B",
        "sends a notice too",
        {
            REPORT: "        if isinstance(result := await _attempt(client, tools, job), Answer):\n"
            "            inbox.put_nowait(notice(job, result))\n"
        },
    ),
    Wrong(
        "a notice interrupts the turn",
        "B",
        "the notice has to wait",
        {
            REPORT: "        news = notice(job, await _attempt(client, tools, job))\n"
            "        history.append({'role': 'user', 'content': news})\n"
            "        answers.append(await _turn(client, LEAD_SYSTEM, [delegate], history))\n"
        },
    ),
    Wrong(
        "orphans its workers",
        "B",
        "has not reached the background worker",
        {"group.create_task(report(job))": "asyncio.create_task(report(job))"},
    ),
    Wrong(
        "lets the lead have ten workers at most",
        "B",
        "is missing. `start` sets a worker going",
        {
            "    delegate = ": "    room = asyncio.Semaphore(10)\n    delegate = ",
            "inbox.put_nowait(notice(": "async with room:\n            inbox.put_nowait(notice(",
        },
    ),
]
