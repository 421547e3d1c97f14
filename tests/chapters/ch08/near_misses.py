from tests.support import Wrong

from .wrong import CATCH, CHARGE, GOES_ON, GROUP, TASKS

TOOLS = "await answer_tool_calls_async(reply, tools)"
WORKS = "await work(client, tools, job, budget)"
ANSWERS = 'reply.stop_reason == "end_turn"'
LOOKS = "budget.calls <= 0 or budget.tokens <= 0"
ROOM = "asyncio.Semaphore(limit)"
TURNS = "range(MAX_CALLS)"
HISTORY = "    history: list[MessageParam] = []\n"
CANCELS = (
    "    try:\n"
    "        await asyncio.wait(tasks)\n"
    "    finally:\n"
    "        [task.cancel() for task in tasks]\n"
)
KEEPS = 'history.append({"role": "assistant", "content": blocks})'


def miss(name, task, says, old, new):
    return Wrong(name, task, says, {old: new})


MISSES = [
    miss(
        "trims the answer",
        "1",
        "result is wrong",
        "return text_of(reply)",
        "return text_of(reply).strip()",
    ),
    miss("no words is no answer", "1", "WorkFailed", ANSWERS, f"{ANSWERS} and text_of(reply)"),
    miss(
        "a stop sequence is an answer",
        "1",
        "WorkFailed",
        ANSWERS,
        'reply.stop_reason in ("end_turn", "stop_sequence")',
    ),
    miss(
        "the tenth answer is too late",
        "1",
        "WorkFailed",
        ANSWERS,
        f"{ANSWERS} and len(history) < 20",
    ),
    miss(
        "gives up after five minutes",
        "2",
        "Set no time limit",
        WORKS,
        f"await asyncio.wait_for({WORKS[6:]}, 300)",
    ),
    miss(
        "one tool at a time",
        "2",
        "should be running",
        f"        history.append({TOOLS})",
        "        async with globals().setdefault('ONE', asyncio.Lock()):\n"
        f"            history.append({TOOLS})",
    ),
    miss(
        "empties the list",
        "2",
        "changes the caller's list",
        "for job in jobs]",
        "for job in [jobs.pop(0) for _ in jobs[:]]]",
    ),
    miss("at most 32", "3", "room for 38", ROOM, "asyncio.Semaphore(min(limit, 32))"),
    miss(
        "one semaphore for ever",
        "3",
        "room for 2 jobs",
        ROOM,
        f"globals().setdefault('ROOM', {ROOM})",
    ),
    miss(
        "begins the first ones backwards",
        "3",
        "which is ahead of it",
        GROUP,
        GROUP.replace(
            "in jobs]",
            "in [*jobs[:limit][::-1], *jobs[limit:]]]\n        tasks[:limit] = tasks[:limit][::-1]",
        ),
    ),
    miss("no jobs need no limit", "3", "ValueError", "if limit < 1:", "if limit < 1 and jobs:"),
    miss(
        "catches only what it expects",
        "4",
        "stay in its own place",
        CATCH,
        "except (WorkFailed, __import__('anthropic').AnthropicError) as error:",
    ),
    miss("shortens the reason", "4", "only a part of", "repr(error)", "repr(error)[:1000]"),
    miss(
        "tries a 500 again",
        "4",
        "not tried again",
        "        return Failed(",
        "        if getattr(error, 'status_code', 0) == 500:\n"
        "            return await _attempt(client, tools, job)\n"
        "        return Failed(",
    ),
    miss(
        "hides why a worker gave up",
        "4",
        "but the result is",
        "repr(error)",
        "'No answer.' if isinstance(error, WorkFailed) else repr(error)",
    ),
    miss(
        "takes the first argument",
        "4",
        "what the exception said",
        "repr(error)",
        "str(error.args[0])",
    ),
    miss("every error has a message", "4", "its own place", "repr(error)", "str(error.args[-1])"),
    miss("shields the tools", "5", "still reading", TOOLS, f"await asyncio.shield({TOOLS[6:]})"),
    miss(
        "cancels and does not wait",
        "5",
        "Wait for each task",
        GROUP,
        TASKS + CANCELS + "    return [task.result() for task in tasks]\n",
    ),
    miss(
        "looks only before a job",
        "A",
        "not only a job's first",
        "            _take_a_call(budget)\n",
        "            _take_a_call(budget if len(history) == 1 else Budget(budget.calls, 1))\n"
        "            budget.calls -= len(history) > 1\n",
    ),
    miss(
        "a debt is no limit",
        "A",
        "`budget.calls` was 0 or less",
        LOOKS,
        LOOKS.replace("calls <=", "calls =="),
    ),
    miss(
        "stops the tokens at 0",
        "A",
        "can go below 0",
        CHARGE,
        CHARGE + "            budget.tokens = max(budget.tokens, 0)\n",
    ),
    miss(
        "a refusal is free",
        "A",
        "every reply's counts",
        CHARGE,
        CHARGE[:-1] + " * (reply.stop_reason != 'refusal')\n",
    ),
    miss(
        "gives a failed call back",
        "A",
        "not given back",
        "        return Failed(",
        "        budget.calls += 1\n        return Failed(",
    ),
    miss(
        "gives a call back if the connection is lost",
        "A",
        "not given back",
        "        return Failed(",
        "        if budget and type(error).__name__ == 'APIConnectionError':\n"
        "            budget.calls += 1\n"
        "        return Failed(",
    ),
    miss(
        "ten calls for all turns",
        "B",
        "for each turn by itself",
        TURNS,
        "range(MAX_CALLS - len(history) // 2)",
    ),
    miss(
        "a lead has no cap",
        "B",
        "has made MAX_CALLS calls",
        TURNS,
        "range(99 if system == LEAD_SYSTEM else MAX_CALLS)",
    ),
    miss(
        "three workers at most",
        "B",
        "is missing",
        "        running += 1\n",
        "        if running == MAX_WORKERS:\n            return\n        running += 1\n",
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
    miss(
        "one conversation for ever",
        "B",
        "carried over",
        HISTORY,
        "    history = globals().setdefault('HISTORY', [])\n",
    ),
    miss(
        "drops an empty answer",
        "B",
        "result is wrong",
        "    return answers",
        "    return [each for each in answers if each]",
    ),
    miss(
        "leaves a text behind None",
        "B",
        "the inbox is empty",
        GOES_ON,
        GOES_ON.replace("not inbox.empty()", "'job has ended' in str(inbox)"),
    ),
    miss(
        "takes only one turn behind None",
        "B",
        "the inbox is empty",
        "    return answers",
        "                if user_has_left and not running:\n"
        "                    break\n"
        "    return answers",
    ),
    miss(
        "keeps the first line of a reason",
        "4",
        "only a part of",
        "Failed(repr(error))",
        'Failed(str(error).partition("\\n")[0])',
    ),
    miss(
        "takes an empty answer for a spent budget",
        "A",
        "OverBudget",
        "return Answer(await work(client, tools, job, budget))",
        "said = await work(client, tools, job, budget); "
        "return OverBudget() if budget and not said else Answer(said)",
    ),
]

NOTED = [
    miss("answers no calls", "5", "hold no call", 'block.type != "tool_use" for', "False for"),
    miss("sends blank text back", "5", "only white space", "each.text.strip()", "True"),
    miss("keeps an empty reply", "B", "can be empty", KEEPS, f"pass\n        {KEEPS}"),
]
