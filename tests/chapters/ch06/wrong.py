from tests.chapters.cases import Noted, Right
from tests.support import Wrong

CHECK = "while not (limit := limit_reached(budget, stats())):"
COUNT = "        usage += usage_of(reply)\n"
PAUSED = 'reply.stop_reason in ("pause_turn", "compaction")'
GOES_ON = 'reply.stop_reason == "tool_use" and asked'
RESUME = "history.append(turn)"
OVER = "if limit := limit_reached(budget, stats()):\n            return Report(limit, stats())\n"
ASK = "if allow and not allow(call.name, call.input):"
RUN = "    result = tool_result(call.id, call.name, call.input, tools)\n"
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

WRONG = [
    Wrong("cache reads are free", "1", "at `cache_read`", {"prices.cache_read": "0"}),
    Wrong("one price for input", "1", "at `cache_write`", {"prices.cache_write": "prices.input"}),
    Wrong("prices by the thousand", "1", "2,000,000 tokens", {"1_000_000": "1000"}),
    Wrong("rounds to cents", "1", "at `one_of_each`", {"/ 1_000_000": "// 10_000 / 100"}),
    Wrong("rounds finely", "1", "1.234e-10", {DOLLARS: "    ).__round__(3) / 1e6\n"}),
    Wrong("free is no price", "1", "given", {"prices.cache_read": "(prices.cache_read or 0.3)"}),
    Wrong(
        "leaves cached tokens uncounted",
        "2",
        "counting cached tokens",
        {"sum(astuple(stats.usage))": "stats.usage.input + stats.usage.output"},
    ),
    Wrong("one call too many", "2", "Exactly this limit", {">= allowed": "> allowed"}),
    Wrong("0 is no limit", "2", "0 is a limit", {"if spent >=": "if allowed and spent >="}),
    Wrong(
        "rounds to cents",
        "2",
        "limit is wrong",
        {"(stats.dollars,": "(round(stats.dollars, 2) + 0.004,"},
    ),
    Wrong("has a hidden limit", "2", "got 'calls'", {"budget.calls)": "min(budget.calls, 1000))"}),
    Wrong(
        "rounds to 4 places",
        "2",
        "limit is wrong",
        {"(stats.dollars,": "(round(stats.dollars, 4),"},
    ),
    Wrong(
        "compares whole seconds", "2", "limit is wrong", {"(stats.seconds,": "(int(stats.seconds),"}
    ),
    Wrong("keeps the last usage", "3", "at `stats.usage.input`", {"usage += ": "usage = "}),
    Wrong("reports the clock", "3", "at `stats.seconds`", {"clock() - started": "clock()"}),
    Wrong("loses the reply", "3", "wrong at `reply`", {"stats(), reply)": "stats())"}),
    Wrong(
        "keeps the last reply",
        "3",
        "Leave it out",
        {"        else:\n": "        else:\n            history.append(turn)\n"},
    ),
    Wrong(
        "works on a copy",
        "3",
        "and not to a copy",
        {"    started, calls": "    history = list(history)\n    started, calls"},
    ),
    Wrong("whole seconds", "3", "stats.seconds", {"clock() - started": "int(clock() - started)"}),
    Wrong(
        "rounds the report",
        "3",
        "stats.dollars",
        {"cost(usage, prices),": "round(cost(usage, prices), 6),"},
    ),
    Wrong("counts old replies", "3", "stats.calls", {"clock(), 0,": "clock(), len(history) // 2,"}),
    Wrong(
        "sends the last 100",
        "3",
        "lacks part",
        {"messages=history": "messages=history[:1] + history[1:][-100:]"},
    ),
    Wrong(
        "stops at 100 calls",
        "3",
        "has no limit",
        {CHECK: CHECK[:-2] + " or calls > 99 and 'calls'):"},
    ),
    Wrong(
        "caps by default",
        "3",
        "characters",
        {"max_output: int | None = None": "max_output=100_000"},
    ),
    Wrong(
        "answers ten calls",
        "3",
        "Nothing answers",
        {ANSWERS: ANSWERS.replace("asked", "asked[:10]")},
    ),
    Wrong(
        "drops empty thinking",
        "3",
        "thinking",
        {
            'if block.type != "text" or': (
                'if getattr(block, "thinking", 1) and block.type != "text" '
                'or block.type == "text" and'
            )
        },
    ),
    Wrong(
        "no words is a failure",
        "3",
        "got 'failed'",
        {ENDS: f"{ENDS} if reply.content else Report('failed', stats(), reply)"},
    ),
    Wrong(
        "rounds the seconds",
        "3",
        "stats.seconds",
        {"clock() - started": "round(clock() - started, 3)"},
    ),
    Wrong(
        "looks for a call in the last block",
        "3",
        "calls",
        {
            '== "tool_use" and asked': (
                '== "tool_use" and asked and reply.content[-1].type == "tool_use"'
            )
        },
    ),
    Wrong("has no budget", "4", "All 2 calls are spent", {CHECK: "while True:"}),
    Wrong(
        "the first call is free",
        "4",
        "before the first call",
        {CHECK: "while not (calls and (limit := limit_reached(budget, stats()))):"},
    ),
    Wrong("a limit is a success", "4", "got 'done'", {"Report(limit,": 'Report("done",'}),
    Wrong("checks before the tools", "4", "and all its results", {COUNT: f"{COUNT}        {OVER}"}),
    Wrong(
        "a limit hides a success",
        "4",
        "stops only the next call",
        {"Report(_ending(": "Report(limit_reached(budget, stats()) or _ending("},
    ),
    Wrong(
        "checks between tools",
        "4",
        "all its results",
        {ANSWERS: ANSWERS.replace("asked]", "asked if not limit_reached(budget, stats())]")},
    ),
    Wrong(
        "counts its calls last",
        "4",
        "at `ending`",
        {
            "limit_reached(budget, stats())": (
                "limit_reached(Budget(**{**vars(budget), 'calls': 1e999}), stats()) "
                "or limit_reached(budget, stats())"
            )
        },
    ),
    Wrong(
        "a truncation is a success",
        "5",
        "'max_tokens' ends the run as 'truncated'",
        {'return "truncated"': 'return "done"'},
    ),
    Wrong(
        "a refusal is a success",
        "5",
        "'refusal' ends the run as 'refused'",
        {'return "refused"': 'return "done"'},
    ),
    Wrong(
        "an unknown reason is a success",
        "5",
        "ends the run as 'failed'",
        {'return "failed"': 'return "done" if "limit" in stop_reason else "failed"'},
    ),
    Wrong(
        "runs a truncated call",
        "5",
        "'max_tokens' ends the run",
        {GOES_ON: 'reply.stop_reason in ("tool_use", "max_tokens") and asked'},
    ),
    Wrong(
        "runs calls at end_turn",
        "5",
        "'end_turn' ends the run",
        {GOES_ON: 'reply.stop_reason in ("tool_use", "end_turn") and asked'},
    ),
    Wrong(
        "matches a prefix",
        "5",
        "'end_turn_early' ends the run as 'failed'",
        {"match stop_reason:": "match stop_reason.removesuffix('_early'):"},
    ),
    Wrong(
        "a limit hides a refusal",
        "5",
        "before any limit",
        {
            ENDS: f"{ENDS} if reply.stop_reason != 'refusal' "
            "else "
            "Report(limit_reached(budget, stats()) or 'refused', stats(), reply)"
        },
    ),
    Wrong("pause_turn is final", "6", "'pause_turn' is not the end", {PAUSED: "False"}),
    Wrong(
        "says continue",
        "6",
        "goes back alone",
        {RESUME: 'history += [turn, {"role": "user", "content": "Continue."}]'},
    ),
    Wrong("drops the paused reply", "6", "of the model's own replies", {RESUME: "pass"}),
    Wrong(
        "a pause is free",
        "6",
        "A paused call counts",
        {"calls += 1": 'calls += reply.stop_reason != "pause_turn"'},
    ),
    Wrong(
        "a pause replaces the last",
        "6",
        "take nothing out",
        {RESUME: "history[len(history) - (history[-1]['role'] == 'assistant') :] = [turn]"},
    ),
    Wrong(
        "compaction clears the history",
        "6",
        "take nothing out",
        {RESUME: "history[1 if reply.stop_reason == 'compaction' else len(history) :] = [turn]"},
    ),
    Wrong(
        "ten pauses at most",
        "6",
        "is not the end of the turn",
        {'"compaction"):': '"compaction") and calls < 11:'},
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
    Wrong("unbounded output", "A", "keep the first 20", {"excess <= 0": "output"}),
    Wrong("keeps only the head", "A", "and the last 20", {" + output[head + excess :]": ""}),
    Wrong(
        "slices from minus 0",
        "A",
        "max_output=0",
        {"output[head + excess :]": "output[-(keep - head) :]"},
    ),
    Wrong(
        "errors are not capped",
        "A",
        "Cap errors too",
        {"max_output is not None": 'max_output is not None and "is_error" not in result'},
    ),
    Wrong(
        "counts bytes",
        "A",
        "keep the first 20",
        {"len(output) - keep": "len(output.encode()) - keep"},
    ),
    Wrong(
        "has a largest cap",
        "A",
        "max_output=60001",
        {'"content"], max_output)': '"content"], min(max_output, 50_000))'},
    ),
    Wrong(
        "an error loses its head",
        "A",
        "Cap errors too",
        {CUT: f"output[-keep:] if 'Error' in output else {CUT}"},
    ),
    Wrong(
        "caps only the first",
        "A",
        "`max_output` is 1",
        {ANSWERS: ANSWERS.replace("max_output", "max_output if call is asked[0] else None")},
    ),
    Wrong(
        "works on a copy when it caps",
        "A",
        "not to a copy",
        {STARTS: "    history = list(history) if max_output else history\n" + STARTS},
    ),
    Wrong(
        "has no budget when it caps",
        "A",
        "The budget holds in a track too",
        {STARTS: "    budget = Budget() if max_output else budget\n" + STARTS},
    ),
    Wrong(
        "a cap hides a truncation",
        "A",
        "That holds in a track too",
        {"Report(_ending(": "Report('done' if max_output else _ending("},
    ),
    Wrong(
        "a pause is final when it asks",
        "B",
        "is not the end of the turn",
        {PAUSED: f"{PAUSED} and not allow"},
    ),
    Wrong(
        "runs first and asks later",
        "B",
        "without asking first",
        {RUN: "", f"    {ASK}": f"{RUN}    {ASK}"},
    ),
    Wrong(
        "ignores the answer",
        "B",
        "which was denied",
        {"not allow(call.name, call.input)": "allow(call.name, call.input) is None"},
    ),
    Wrong("a denial is no error", "B", '"is_error": True', {', "is_error": True': ""}),
    Wrong(
        "skips a denied call",
        "B",
        "A denial is a result",
        {
            "allow) for call in asked]": "None) for call in asked "
            "if not allow or allow(call.name, call.input)]"
        },
    ),
    Wrong(
        "remembers a yes",
        "B",
        "ask every time",
        {
            STARTS: REMEMBERS
            % "seen.get(str(i) + n) or seen.update({str(i) + n: ask(n, i)}) or seen[str(i) + n]"
        },
    ),
    Wrong(
        "remembers a no",
        "B",
        "does not ask about restart",
        {
            STARTS: REMEMBERS
            % "seen.get(k := str(i) + n, 1) and (seen.update({k: ask(n, i)}) or seen[k])"
        },
    ),
    Wrong(
        "one no denies the next",
        "B",
        "A no is for one call only",
        {STARTS: REMEMBERS % "(ask(n, i) or seen.update(no=1)) and not seen"},
    ),
    Wrong(
        "reading needs no yes",
        "B",
        "without asking first",
        {ASK: f"if call.name != 'read_log' and {ASK[3:]}"},
    ),
    Wrong(
        "None is a yes",
        "B",
        "`allow` returned None",
        {"not allow(call.name, call.input)": "allow(call.name, call.input) is False"},
    ),
    Wrong(
        "denies a call once the time is up",
        "B",
        "The `seconds` limit is reached",
        {
            STARTS: "    if allow:\n        ask = allow\n"
            "        allow = lambda n, i: ask(n, i) and stats().seconds < budget.seconds\n" + STARTS
        },
    ),
    Wrong(
        "asks twice", "B", "Ask once for each", {RUN: f"    allow(call.name, call.input)\n{RUN}"}
    ),
    Wrong("its own denial", "B", "must say DENIED", {'"content": DENIED': '"content": "Denied."'}),
    Wrong(
        "allow skips the cap",
        "B",
        "`allow` is given too",
        {CAPS: CAPS.replace(":", " and not allow:")},
    ),
    Wrong(
        "stops the clock while it asks",
        "B",
        "went by in `allow`",
        {
            STARTS: "    if ask := allow:\n"
            "        def allow(*call):\n"
            "            nonlocal started\n"
            "            began, yes = clock(), ask(*call)\n"
            "            started += clock() - began\n"
            "            return yes\n" + STARTS
        },
    ),
    Wrong(
        "takes 0 for no cap when it asks",
        "B",
        "`max_output` is 0",
        {CAPS: "    if max_output if allow else max_output is not None:\n"},
    ),
    Wrong(
        "asks nobody once the budget is spent",
        "B",
        "A limit stops only the next call",
        {
            "            results = [": (
                "            if allow and (limit := limit_reached(budget, stats())):\n"
                "                break\n"
                "            results = ["
            )
        },
    ),
    Wrong(
        "drops the server's blocks",
        "3",
        "server_tool_use",
        {'block.type != "text" or block.text.strip()': 'not block.type.startswith(("se", "web"))'},
    ),
    Wrong(
        "half a sentence is an answer",
        "5",
        "'max_tokens' ends the run as 'truncated'",
        {
            "Report(_ending(": 'Report("done" if reply.stop_reason == "max_tokens" '
            "and blocks and not asked else _ending("
        },
    ),
    Wrong(
        "asks about the server's tools",
        "B",
        "asks about web_search",
        {
            COUNT: COUNT + "        for x in reply.content:\n"
            "            if allow and x.type == reply.content[0].type == 'server_tool_use':\n"
            "                allow(x.name, x.input)\n"
        },
    ),
    Noted(
        "reports an API error as done",
        "6",
        "such as 529",
        {"def _ending(": SWALLOWS + "def _ending("},
    ),
    Noted("sends blank text back", "6", "only white space", {"block.text.strip()": "True"}),
    Noted(
        "caps the repr of blocks",
        "A",
        "content blocks",
        {'_capped(result["content"]': '_capped(str(result["content"])'},
    ),
    Wrong(
        "asks only about a call that has an input",
        "B",
        "clear_queue({}) without asking",
        {ASK: "if allow and call.input and not allow(call.name, call.input):"},
    ),
    Wrong(
        "takes no stop reason for the end of the turn",
        "5",
        "stop reason is None",
        {"match stop_reason:": 'match stop_reason or "end_turn":'},
    ),
    Wrong(
        "gives up after five errors",
        "3",
        "has no limit",
        {CHECK: CHECK[:-2] + " or str(history[-10:]).count('is_error') == 5 and 'failed'):"},
    ),
    Wrong(
        "takes a reply with no call for work when it caps",
        "A",
        "holds no `tool_use` block",
        {GOES_ON: 'reply.stop_reason == "tool_use" and (asked or max_output)'},
    ),
    Wrong(
        "does not cap the error for an unknown tool",
        "A",
        "a tool that does not exist",
        {CAPS: CAPS.replace(":", " and call.name in [tool.name for tool in tools]:")},
    ),
    Wrong(
        "does not look at the dollars after a pause",
        "6",
        "the limit of 0.02 dollars is reached",
        {CHECK: CHECK[:-1] + " or limit == 'dollars' and history[-1]['role'] == 'assistant':"},
    ),
    Wrong(
        "silence after a tool is a refusal",
        "5",
        "'done'. That holds for an empty reply too",
        {
            "Report(_ending(": 'Report("refused" if reply.stop_reason == "end_turn" '
            "and calls > 1 and not reply.content else _ending("
        },
    ),
]

RIGHT = [
    Right("on the beta endpoint", {"client.messages": "client.beta.messages"}),
    Right(
        "answers a call in a paused reply",
        {'== "tool_use" and asked': 'in ("tool_use", "pause_turn", "compaction") and asked'},
    ),
]
