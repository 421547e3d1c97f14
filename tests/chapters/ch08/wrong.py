from tests.chapters.cases import Noted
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
TOOLS = "await answer_tool_calls_async(reply, tools)"
WORKS = "await work(client, tools, job, budget)"
ANSWERS = 'reply.stop_reason == "end_turn"'
LOOKS = "budget.calls <= 0 or budget.tokens <= 0"
ROOM = "asyncio.Semaphore(limit)"
GIVES_UP = '    raise WorkFailed(f"The model still'
TURNS = "range(MAX_CALLS)"
HISTORY = "    history: list[MessageParam] = []\n"
CANCELS = (
    "    try:\n"
    "        await asyncio.wait(tasks)\n"
    "    finally:\n"
    "        [task.cancel() for task in tasks]\n"
)
KEEPS = 'history.append({"role": "assistant", "content": blocks})'


def instead(*lines):
    return {GROUP: "".join(f"    {line}\n" for line in lines)}


WRONG = [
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
        "trims the answer",
        "1",
        "result is wrong",
        {"return text_of(reply)": "return text_of(reply).strip()"},
    ),
    Wrong("no words is no answer", "1", "WorkFailed", {ANSWERS: f"{ANSWERS} and text_of(reply)"}),
    Wrong(
        "a stop sequence is an answer",
        "1",
        "WorkFailed",
        {ANSWERS: 'reply.stop_reason in ("end_turn", "stop_sequence")'},
    ),
    Wrong(
        "the tenth answer is too late",
        "1",
        "WorkFailed",
        {ANSWERS: f"{ANSWERS} and len(history) < 20"},
    ),
    Wrong("does not await a worker", "2", "missing an `await`", {"Answer(await ": "Answer("}),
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
    Wrong(
        "gives up after five minutes",
        "2",
        "Set no time limit",
        {WORKS: f"await asyncio.wait_for({WORKS[6:]}, 300)"},
    ),
    Wrong(
        "one tool at a time",
        "2",
        "should be running",
        {
            f"        history.append({TOOLS})": (
                "        async with globals().setdefault('ONE', asyncio.Lock()):\n"
                f"            history.append({TOOLS})"
            )
        },
    ),
    Wrong(
        "empties the list",
        "2",
        "changes the caller's list",
        {"for job in jobs]": "for job in [jobs.pop(0) for _ in jobs[:]]]"},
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
    Wrong("at most 32", "3", "room for 38", {ROOM: "asyncio.Semaphore(min(limit, 32))"}),
    Wrong(
        "one semaphore for ever",
        "3",
        "room for 2 jobs",
        {ROOM: f"globals().setdefault('ROOM', {ROOM})"},
    ),
    Wrong(
        "begins the first ones backwards",
        "3",
        "which is ahead of it",
        {
            GROUP: GROUP.replace(
                "in jobs]",
                "in [*jobs[:limit][::-1], *jobs[limit:]]]\n"
                "        tasks[:limit] = tasks[:limit][::-1]",
            )
        },
    ),
    Wrong("no jobs need no limit", "3", "ValueError", {"if limit < 1:": "if limit < 1 and jobs:"}),
    Wrong("keeps the exception", "4", "is a string", {"Failed(repr(error))": "Failed(error)"}),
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
        "catches only what it expects",
        "4",
        "stay in its own place",
        {CATCH: "except (WorkFailed, __import__('anthropic').AnthropicError) as error:"},
    ),
    Wrong("shortens the reason", "4", "only a part of", {"repr(error)": "repr(error)[:1000]"}),
    Wrong(
        "tries a 500 again",
        "4",
        "not tried again",
        {
            "        return Failed(": "        if getattr(error, 'status_code', 0) == 500:\n"
            "            return await _attempt(client, tools, job)\n"
            "        return Failed("
        },
    ),
    Wrong(
        "hides why a worker gave up",
        "4",
        "but the result is",
        {"repr(error)": "'No answer.' if isinstance(error, WorkFailed) else repr(error)"},
    ),
    Wrong(
        "takes the first argument",
        "4",
        "what the exception said",
        {"repr(error)": "str(error.args[0])"},
    ),
    Wrong(
        "every error has a message", "4", "its own place", {"repr(error)": "str(error.args[-1])"}
    ),
    Wrong(
        "keeps the first line of a reason",
        "4",
        "only a part of",
        {"Failed(repr(error))": 'Failed(str(error).partition("\\n")[0])'},
    ),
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
    Wrong("shields the tools", "5", "still reading", {TOOLS: f"await asyncio.shield({TOOLS[6:]})"}),
    Wrong(
        "cancels and does not wait",
        "5",
        "Wait for each task",
        {GROUP: TASKS + CANCELS + "    return [task.result() for task in tasks]\n"},
    ),
    Wrong(
        "looks at the budget after the last call",
        "A",
        "has made MAX_CALLS calls",
        {GIVES_UP: f"    if budget and budget.calls <= 0:\n        raise _BudgetSpent\n{GIVES_UP}"},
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
        "over budget is a failure",
        "A",
        "which is no failure",
        {"return OverBudget()": "return Failed()"},
    ),
    Wrong(
        "looks only before a job",
        "A",
        "not only a job's first",
        {
            "            _take_a_call(budget)\n": (
                "            _take_a_call(Budget(budget.calls, 1) if history[1:] else budget)\n"
                "            budget.calls -= len(history) > 1\n"
            )
        },
    ),
    Wrong(
        "a debt is no limit",
        "A",
        "`budget.calls` was 0 or less",
        {LOOKS: LOOKS.replace("calls <=", "calls ==")},
    ),
    Wrong(
        "stops the tokens at 0",
        "A",
        "can go below 0",
        {CHARGE: CHARGE + "            budget.tokens = max(budget.tokens, 0)\n"},
    ),
    Wrong(
        "a refusal is free",
        "A",
        "every reply's counts",
        {CHARGE: CHARGE[:-1] + " * (reply.stop_reason != 'refusal')\n"},
    ),
    Wrong(
        "gives a failed call back",
        "A",
        "not given back",
        {"        return Failed(": "        budget.calls += 1\n        return Failed("},
    ),
    Wrong(
        "gives a call back if the connection is lost",
        "A",
        "not given back",
        {
            "        return Failed(": (
                "        if budget and type(error).__name__ == 'APIConnectionError':\n"
                "            budget.calls += 1\n"
                "        return Failed("
            )
        },
    ),
    Wrong(
        "takes an empty answer for a spent budget",
        "A",
        "OverBudget",
        {
            "return Answer(await work(client, tools, job, budget))": (
                "said = await work(client, tools, job, budget); "
                "return OverBudget() if budget and not said else Answer(said)"
            )
        },
    ),
    Wrong("does not await a put", "B", "Is an `await` missing", {".put_nowait(": ".put("}),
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
    Wrong(
        "a worker's bug ends the lead",
        "B",
        "RuntimeError",
        {
            REPORT: "        try:\n"
            "            result = Answer(await work(client, tools, job))\n"
            "        except (WorkFailed, __import__('anthropic').AnthropicError):\n"
            "            result = Failed()\n"
            "        inbox.put_nowait(notice(job, result))\n"
        },
    ),
    Wrong("trims a delegated job", "B", "word for word", {"report(job))": "report(job.strip()))"}),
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
    Wrong(
        "ten calls for all turns",
        "B",
        "for each turn by itself",
        {TURNS: "range(MAX_CALLS - len(history) // 2)"},
    ),
    Wrong(
        "a lead has no cap",
        "B",
        "has made MAX_CALLS calls",
        {TURNS: "range(99 if system == LEAD_SYSTEM else MAX_CALLS)"},
    ),
    Wrong(
        "three workers at most",
        "B",
        "is missing",
        {
            "        running += 1\n": (
                "        if running == MAX_WORKERS:\n            return\n        running += 1\n"
            )
        },
    ),
    Wrong(
        "knows a worker by its job",
        "B",
        "delegated twice",
        {
            "= 0, False": "= set(), False",
            "running += 1": "running.add(job)",
            "running -= 1": "running.discard(job)",
        },
    ),
    Wrong(
        "one conversation for ever",
        "B",
        "carried over",
        {HISTORY: "    history = globals().setdefault('HISTORY', [])\n"},
    ),
    Wrong(
        "drops an empty answer",
        "B",
        "result is wrong",
        {"    return answers": "    return [each for each in answers if each]"},
    ),
    Wrong(
        "leaves a text behind None",
        "B",
        "the inbox is empty",
        {GOES_ON: GOES_ON.replace("not inbox.empty()", "'job has ended' in str(inbox)")},
    ),
    Wrong(
        "takes only one turn behind None",
        "B",
        "the inbox is empty",
        {
            "    return answers": "                if user_has_left and not running:\n"
            "                    break\n"
            "    return answers"
        },
    ),
    Wrong(
        "takes half an answer",
        "1",
        "must then raise WorkFailed",
        {ANSWERS: f'{ANSWERS} or (reply.stop_reason == "max_tokens" and text_of(reply))'},
    ),
    Wrong(
        "answers when the context is full",
        "1",
        "must then raise WorkFailed",
        {ANSWERS: 'reply.stop_reason in ("end_turn", "model_context_window_exceeded")'},
    ),
    Wrong(
        "a failure with no tokens left is over budget",
        "A",
        "It has failed, so it needs no further call",
        {
            "return Failed(": "if budget and budget.tokens <= 0:\n"
            "            return OverBudget()\n        return Failed("
        },
    ),
    Wrong(
        "the cap with no tokens left is over budget",
        "A",
        "It has made MAX_CALLS calls",
        {
            GIVES_UP: "    if budget and budget.tokens <= 0:\n"
            f"        raise _BudgetSpent\n{GIVES_UP}"
        },
    ),
    Noted("answers no calls", "5", "hold no call", {'block.type != "tool_use" for': "False for"}),
    Noted("sends blank text back", "5", "only white space", {"each.text.strip()": "True"}),
    Noted("keeps an empty reply", "B", "can be empty", {KEEPS: f"pass\n        {KEEPS}"}),
    Wrong(
        "hides a lost connection",
        "1",
        "fails with a lost connection",
        {
            "    return await _turn(client, SYSTEM": "    try:\n"
            "        return await _turn(client, SYSTEM",
            "job}], budget)\n": "job}], budget)\n    except APIConnectionError as error:\n"
            "        raise WorkFailed(str(error))\n",
            "import AsyncAnthropic": "import APIConnectionError, AsyncAnthropic",
        },
    ),
    Wrong(
        "needs the jobs in a list",
        "2",
        "here it is a tuple",
        {"for job in jobs]": "for job in jobs.copy()]"},
    ),
    Wrong(
        "cancels its other workers too late",
        "5",
        "Cancel all your tasks at once",
        {
            GROUP: f"{TASKS}    try:\n        return [await task for task in tasks]\n    finally:\n"
            "        [task.cancel() for task in tasks]\n"
            "        await asyncio.gather(*tasks, return_exceptions=True)\n"
        },
    ),
    Wrong(
        "cancels its caller's tasks too",
        "5",
        "a task that it did not make",
        {
            GROUP: f"{TASKS}    try:\n        return await asyncio.gather(*tasks)\n"
            "    except asyncio.CancelledError:\n"
            "        [task.cancel() for task in asyncio.all_tasks() - {asyncio.current_task()}]\n"
            "        raise\n"
        },
    ),
    Wrong(
        "tries again after a timeout",
        "4",
        "is not tried again",
        {
            "import AsyncAnthropic": "import APITimeoutError, AsyncAnthropic",
            CATCH: f"except APITimeoutError:\n        return await _attempt(client, tools, job)\n"
            f"    {CATCH}",
        },
    ),
    Wrong(
        "forgets the wrong worker when one ends",
        "B",
        "one worker that had ended",
        {
            "group.create_task(report(job))": "tasks.append(asyncio.create_task(report(job)))",
            "running -= 1": "running -= 1\n        tasks.pop()",
            "async with asyncio.TaskGroup() as group:\n        while": "tasks = []\n    try:\n"
            "        while",
            "    return answers": "    finally:\n        [task.cancel() for task in tasks]\n"
            "    return answers",
        },
    ),
    Wrong(
        "gives a second None a turn",
        "B",
        "a second None comes",
        {"inbox.get()) is None:": "inbox.get()) is None and not user_has_left:"},
    ),
]
