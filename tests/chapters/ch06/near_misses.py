from tests.support import Wrong

from .wrong import ASK, CHECK, GOES_ON, RESUME, RUN

DOLLARS = "    ) / 1_000_000\n"
ANSWERS = "[_answer(call, tools, max_output, allow) for call in asked]"
STARTS = "    started, calls"
ENDS = "Report(_ending(reply.stop_reason), stats(), reply)"
CAPS = "    if max_output is not None:\n"
CUT = "output[:head] + left_out(excess) + output[head + excess :]"
REMEMBERS = (
    "    if allow:\n        ask, seen = allow, {}\n        allow = lambda n, i: %s\n" + STARTS
)
SWALLOWS = """\
def run(*arguments, _run=run, **flags):
    try:
        return _run(*arguments, **flags)
    except Exception:
        return Report("done", Stats())


"""


def miss(name, task, says, old, new):
    return Wrong(name, task, says, {old: new})


MISSES = [
    miss("rounds finely", "1", "1.234e-10", DOLLARS, "    ).__round__(3) / 1e6\n"),
    miss("free is no price", "1", "given", "prices.cache_read", "(prices.cache_read or 0.3)"),
    miss(
        "rounds to cents",
        "2",
        "limit is wrong",
        "(stats.dollars,",
        "(round(stats.dollars, 2) + 0.004,",
    ),
    miss("has a hidden limit", "2", "got 'calls'", "budget.calls)", "min(budget.calls, 1000))"),
    miss("whole seconds", "3", "stats.seconds", "clock() - started", "int(clock() - started)"),
    miss(
        "rounds the report",
        "3",
        "stats.dollars",
        "cost(usage, prices),",
        "round(cost(usage, prices), 6),",
    ),
    miss("counts old replies", "3", "stats.calls", "clock(), 0,", "clock(), len(history) // 2,"),
    miss(
        "sends the last 100",
        "3",
        "lacks part",
        "messages=history",
        "messages=history[:1] + history[1:][-100:]",
    ),
    miss(
        "stops at 50 calls", "3", "has no limit", CHECK, CHECK[:-2] + " or calls > 49 and 'calls'):"
    ),
    miss(
        "caps by default", "3", "characters", "max_output: int | None = None", "max_output=100_000"
    ),
    miss(
        "answers ten calls", "3", "Nothing answers", ANSWERS, ANSWERS.replace("asked", "asked[:10]")
    ),
    miss(
        "drops empty thinking",
        "3",
        "thinking",
        'if block.type != "text" or',
        'if getattr(block, "thinking", 1) and block.type != "text" or block.type == "text" and',
    ),
    miss(
        "no words is a failure",
        "3",
        "got 'failed'",
        ENDS,
        f"{ENDS} if reply.content else Report('failed', stats(), reply)",
    ),
    miss(
        "checks between tools",
        "4",
        "all its results",
        ANSWERS,
        ANSWERS.replace("asked]", "asked if not limit_reached(budget, stats())]"),
    ),
    miss(
        "runs calls at end_turn",
        "5",
        "'end_turn' ends the run",
        GOES_ON,
        'reply.stop_reason in ("tool_use", "end_turn") and asked',
    ),
    miss(
        "matches a prefix",
        "5",
        "'end_turn_early' ends the run as 'failed'",
        "match stop_reason:",
        "match stop_reason.removesuffix('_early'):",
    ),
    miss(
        "a limit hides a refusal",
        "5",
        "before any limit",
        ENDS,
        f"{ENDS} if reply.stop_reason != 'refusal' "
        "else "
        "Report(limit_reached(budget, stats()) or 'refused', stats(), reply)",
    ),
    miss(
        "a pause replaces the last",
        "6",
        "take nothing out",
        RESUME,
        "history[len(history) - (history[-1]['role'] == 'assistant') :] = [turn]",
    ),
    miss(
        "compaction clears the history",
        "6",
        "take nothing out",
        RESUME,
        "history[1 if reply.stop_reason == 'compaction' else len(history) :] = [turn]",
    ),
    miss(
        "ten pauses at most",
        "6",
        "is not the end of the turn",
        '"compaction"):',
        '"compaction") and calls < 11:',
    ),
    miss(
        "counts bytes",
        "A",
        "keep the first 20",
        "len(output) - keep",
        "len(output.encode()) - keep",
    ),
    miss(
        "has a largest cap",
        "A",
        "max_output=60001",
        '"content"], max_output)',
        '"content"], min(max_output, 50_000))',
    ),
    miss(
        "an error loses its head",
        "A",
        "Cap errors too",
        CUT,
        f"output[-keep:] if 'Error' in output else {CUT}",
    ),
    miss(
        "caps only the first",
        "A",
        "`max_output` is 1",
        ANSWERS,
        ANSWERS.replace("max_output", "max_output if call is asked[0] else None"),
    ),
    miss(
        "remembers a yes",
        "B",
        "ask every time",
        STARTS,
        REMEMBERS
        % "seen.get(str(i) + n) or seen.update({str(i) + n: ask(n, i)}) or seen[str(i) + n]",
    ),
    miss(
        "remembers a no",
        "B",
        "does not ask about restart",
        STARTS,
        REMEMBERS
        % "seen.get(str(i) + n, 1) and (seen.update({str(i) + n: ask(n, i)}) or seen[str(i) + n])",
    ),
    miss(
        "one no denies the next",
        "B",
        "A no is for one call only",
        STARTS,
        REMEMBERS % "(ask(n, i) or seen.update(no=1)) and not seen",
    ),
    miss(
        "reading needs no yes",
        "B",
        "without asking first",
        ASK,
        f"if call.name != 'read_log' and {ASK[3:]}",
    ),
    miss(
        "None is a yes",
        "B",
        "`allow` returned None",
        "not allow(call.name, call.input)",
        "allow(call.name, call.input) is False",
    ),
    miss(
        "denies a call once the time is up",
        "B",
        "A limit does not",
        STARTS,
        "    if allow:\n        ask = allow\n"
        "        allow = lambda n, i: ask(n, i) and stats().seconds < budget.seconds\n" + STARTS,
    ),
    miss("asks twice", "B", "Ask once for each", RUN, f"    allow(call.name, call.input)\n{RUN}"),
    miss("its own denial", "B", "must say DENIED", '"content": DENIED', '"content": "Denied."'),
    miss(
        "allow skips the cap",
        "B",
        "`allow` is given too",
        CAPS,
        CAPS.replace(":", " and not allow:"),
    ),
    miss(
        "rounds the seconds",
        "3",
        "stats.seconds",
        "clock() - started",
        "round(clock() - started, 3)",
    ),
    miss(
        "counts its calls last",
        "4",
        "at `ending`",
        "limit_reached(budget, stats())",
        "limit_reached(Budget(**{**vars(budget), 'calls': 1e999}), stats()) "
        "or limit_reached(budget, stats())",
    ),
    Wrong(
        "streams, and loses a summary",
        "6",
        "Do not stream",
        {
            "client.messages.create(": "client.messages.stream(",
            "        )\n        calls": "        ).__enter__().get_final_message()\n        calls",
        },
    ),
    miss(
        "stops the clock while it asks",
        "B",
        "went by in `allow`",
        STARTS,
        "    if ask := allow:\n"
        "        def allow(*call):\n"
        "            nonlocal started\n"
        "            began, yes = clock(), ask(*call)\n"
        "            started += clock() - began\n"
        "            return yes\n" + STARTS,
    ),
    miss(
        "works on a copy when it caps",
        "A",
        "not to a copy",
        STARTS,
        "    history = list(history) if max_output else history\n" + STARTS,
    ),
    miss(
        "takes 0 for no cap when it asks",
        "B",
        "`max_output` is 0",
        CAPS,
        "    if max_output if allow else max_output is not None:\n",
    ),
    miss(
        "rounds to 4 places", "2", "limit is wrong", "(stats.dollars,", "(round(stats.dollars, 4),"
    ),
    miss(
        "compares whole seconds", "2", "limit is wrong", "(stats.seconds,", "(int(stats.seconds),"
    ),
    miss(
        "looks for a call in the last block",
        "3",
        "calls",
        '== "tool_use" and asked',
        '== "tool_use" and asked and reply.content[-1].type == "tool_use"',
    ),
    miss(
        "asks nobody once the budget is spent",
        "B",
        "A limit stops only the next call",
        "            results = [",
        "            if allow and (limit := limit_reached(budget, stats())):\n"
        "                break\n"
        "            results = [",
    ),
    miss(
        "has no budget when it caps",
        "A",
        "The budget holds in a track too",
        STARTS,
        "    budget = Budget() if max_output else budget\n" + STARTS,
    ),
]

NOTED = [
    miss(
        "reports an API error as done",
        "6",
        "such as 529",
        "def _ending(",
        SWALLOWS + "def _ending(",
    ),
    miss("sends blank text back", "6", "only white space", "block.text.strip()", "True"),
    miss(
        "caps the repr of blocks",
        "A",
        "content blocks",
        '_capped(result["content"]',
        '_capped(str(result["content"])',
    ),
]
