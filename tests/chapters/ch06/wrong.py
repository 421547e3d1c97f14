from tests.chapters.cases import Right
from tests.support import Wrong

CHECK = "while not (limit := limit_reached(budget, stats())):"
COUNT = "        usage += usage_of(reply)\n"
PAUSED = 'reply.stop_reason in ("pause_turn", "compaction")'
GOES_ON = 'reply.stop_reason == "tool_use" and asked'
RESUME = "history.append(turn)"
OVER = "if limit := limit_reached(budget, stats()):\n            return Report(limit, stats())\n"
ASK = "if allow and not allow(call.name, call.input):"
RUN = "    result = tool_result(call.id, call.name, call.input, tools)\n"

WRONG = [
    Wrong("cache reads are free", "1", "at `cache_read`", {"prices.cache_read": "0"}),
    Wrong("one price for input", "1", "at `cache_write`", {"prices.cache_write": "prices.input"}),
    Wrong("prices by the thousand", "1", "2,000,000 tokens", {"1_000_000": "1000"}),
    Wrong("rounds to cents", "1", "at `one_of_each`", {"/ 1_000_000": "// 10_000 / 100"}),
    Wrong(
        "leaves cached tokens uncounted",
        "2",
        "counting cached tokens",
        {"sum(astuple(stats.usage))": "stats.usage.input + stats.usage.output"},
    ),
    Wrong("one call too many", "2", "Exactly this limit", {">= allowed": "> allowed"}),
    Wrong("0 is no limit", "2", "0 is a limit", {"if spent >=": "if allowed and spent >="}),
    Wrong("keeps the last usage", "3", "at `stats.usage.input`", {"usage += ": "usage = "}),
    Wrong("reports the clock", "3", "at `stats.seconds`", {"clock() - started": "clock()"}),
    Wrong("loses the reply", "3", "wrong at `reply`", {"stats(), reply)": "stats())"}),
    Wrong(
        "keeps the last reply",
        "3",
        "Leave it out",
        {"        else:\n": "        else:\n            history.append(turn)\n"},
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
        "works on a copy",
        "3",
        "and not to a copy",
        {"    started, calls": "    history = list(history)\n    started, calls"},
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
]

RIGHT = [
    Right("on the beta endpoint", {"client.messages": "client.beta.messages"}),
    Right(
        "answers a call in a paused reply",
        {'== "tool_use" and asked': 'in ("tool_use", "pause_turn", "compaction") and asked'},
    ),
]
