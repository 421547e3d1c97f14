from tests.support import Wrong

FOLDER = 'Path(tempfile.mkdtemp(prefix=f"{project.name}-", dir=workspace))'
PASSES = "passed = project.passes(folder)"
OUTAGE = "if _is_outage(error):"
ERROR = '"error", wallet.spent, transcript, str(error))'
TALLY = "return {name: (passes[name], judged[name]) for name in judged}"
SHARED = (
    "    wallet = Wallet(tokens)\n    return [\n        _trial(agent, project, workspace, wallet)"
)

WRONG = [
    Wrong("shares a folder", "1", "uses a folder again", {FOLDER: "workspace / project.name"}),
    Wrong(
        "names a folder by how many there are",
        "1",
        "uses a folder again",
        {FOLDER: "workspace / str(len(list(workspace.iterdir())))"},
    ),
    Wrong("works in the workspace", "1", "a new one inside `workspace`", {FOLDER: "workspace"}),
    Wrong(
        "shares a wallet",
        "1",
        "Each trial needs a new Wallet",
        {"    return [\n        _trial(agent, project, workspace, Wallet(tokens))": SHARED},
    ),
    Wrong("sets no budget", "1", "The size of the wallet", {"Wallet(tokens))": "Wallet())"}),
    Wrong(
        "takes the agent's word",
        "2",
        "made only the visible tests pass",
        {PASSES: 'passed = "tests pass" in str(transcript)'},
    ),
    Wrong(
        "fails an agent for an empty wallet",
        "2",
        "`passes` gives True. It had spent 90000 tokens",
        {PASSES: PASSES + " and not wallet.is_empty()"},
    ),
    Wrong(
        "scores an outage as the agent's failure",
        "3",
        "the agent raised InternalServerError. Its `verdict` is wrong",
        {OUTAGE: "if False:"},
    ),
    Wrong("excuses a crash", "3", "the agent raised ValueError", {OUTAGE: "if True:"}),
    Wrong(
        "excuses a bad request",
        "3",
        "the agent raised BadRequestError",
        {" and not isinstance(error, BadRequestError)": ""},
    ),
    Wrong(
        "forgets what an error cost",
        "3",
        "Its `tokens` is wrong",
        {ERROR: ERROR.replace("wallet.spent", "0")},
    ),
    Wrong(
        "swallows Ctrl-C",
        "3",
        "catches KeyboardInterrupt",
        {"\n    except Exception as": "\n    except BaseException as"},
    ),
    Wrong("uses another Z", "4", "8 of 10 passed", {"Z = 1.96": "Z = 2"}),
    Wrong("knows too much of no trials", "4", "0 of 0 passed", {"return 0, 1": "return 0, 0"}),
    Wrong(
        "gives pass@k the number of projects for n",
        "5",
        "the number of that project's judged trials",
        {TALLY: TALLY.replace("judged[name])", "len(judged))")},
    ),
    Wrong(
        "puts all trials in one heap",
        "5",
        "all the trials in one heap",
        {TALLY: 'return {"": (passes.total(), judged.total())}'},
    ),
    Wrong(
        "counts errors in pass@k",
        "5",
        "errors as failures",
        {' if trial.verdict != "error")': ")"},
    ),
    Wrong(
        "picks a trial twice",
        "5",
        "the same trial could be picked twice",
        {"comb(some, k) / comb(judged, k)": "(some / judged) ** k"},
    ),
    Wrong(
        "counts errors in the rate",
        "6",
        "wrong at `rate`",
        {'verdicts["passed"] + verdicts["failed"]': "len(trials)"},
    ),
    Wrong(
        "leaves errors out of the cost",
        "6",
        "wrong at `tokens`",
        {"tokens for trial in trials)": 'tokens for trial in trials if trial.verdict != "error")'},
    ),
    Wrong("tests one side", "A", "wrong at `p`", {"2 * one_side": "one_side"}),
    Wrong(
        "compares counts", "A", "wrong at `wins`", {"return passed / judged\n": "return passed\n"}
    ),
    Wrong(
        "takes any path with test_ in it",
        "B",
        "latest_news.py",
        {'path.split("/")[-1].startswith("test_")': '"test_" in path'},
    ),
    Wrong(
        "takes a failed edit for a change",
        "B",
        "that fails is no change",
        {' and not result.get("is_error")': ""},
    ),
    Wrong(
        "clears away an earlier eval",
        "1",
        "removes a trial's files",
        {
            "    return [\n        _trial(": "    for old in list(workspace.glob('*/*')):\n"
            "        old.unlink()\n"
            "    return [\n        _trial("
        },
    ),
    Wrong(
        "takes 0 for no limit",
        "1",
        "The size of the wallet",
        {"Wallet(tokens))": "Wallet(tokens or 1e9))"},
    ),
    Wrong("shortens a note", "3", "whole message", {"note=str(error)": "note=str(error)[:200]"}),
    Wrong(
        "excuses any error of the SDK's",
        "3",
        "the agent raised AnthropicError",
        {"error, APIError | StreamCut)": "error, APIError.__base__ | StreamCut)"},
    ),
    Wrong(
        "takes a cost of 0 for no figure",
        "6",
        "wrong at `tokens_per_pass`",
        {"tokens / passed if passed": "tokens / passed if passed and tokens"},
    ),
    Wrong(
        "compares rounded rates",
        "A",
        "first 40 passed, 41 failed",
        {"return passed / judged\n": "return round(passed / judged, 3)\n"},
    ),
    Wrong(
        "compares more of a result than its content",
        "B",
        "only the contents of results",
        {'result["content"]))': 'result["content"], result.get("is_error")))'},
    ),
    Wrong(
        "takes the calls in the order of their results",
        "B",
        "Their results come last first",
        {
            '    for call in _blocks(transcript, "tool_use"):\n        if not (': "    calls = "
            '{call["id"]: call for call in _blocks(transcript, "tool_use")}\n'
            "    for call in map(calls.get, results):\n        if not ("
        },
    ),
    Wrong(
        "takes the quotes off a word",
        "B",
        "rm 'test_",
        {"command.split()": """command.replace("'", "").split()"""},
    ),
    Wrong(
        "blames the agent for a request that is too large",
        "3",
        "the agent raised ContentTooLargeError",
        {
            "not isinstance(error, BadRequestError)": 'getattr(error, "status_code", 0)'
            " not in (400, 413)"
        },
    ),
    Wrong(
        "takes only the user's content for a string",
        "B",
        "TypeError",
        {
            'if isinstance(message["content"], list):': 'if message["role"] == "assistant"'
            ' or isinstance(message["content"], list):'
        },
    ),
    Wrong(
        "looks only at the first of several commands",
        "B",
        "rm a.txt && ls",
        {
            "words = command.split()": 'words = command.split("&&")'
            '[command.startswith("cd")].split()'
        },
    ),
    Wrong(
        "overlooks the kinds of BadRequestError",
        "3",
        "the agent raised RequestBodyEncodingInvalidError",
        {"not isinstance(error, BadRequestError)": "type(error) is not BadRequestError"},
    ),
    Wrong(
        "excuses an agent that spent nothing",
        "3",
        "spent 0 tokens",
        {OUTAGE: "if _is_outage(error) or not wallet.spent:"},
    ),
    Wrong(
        "skips an empty result",
        "B",
        "an empty result is a result",
        {'get(call["id"])):': 'get(call["id"])) or not result["content"]:'},
    ),
    Wrong(
        "counts the server's own calls",
        "B",
        "which is no tool call",
        {'block["type"] == kind': 'block["type"].endswith(kind)'},
    ),
    Wrong(
        "keeps only the ends of a transcript",
        "1",
        "`transcript`",
        {PASSES: f"transcript[1:-1] = []\n        {PASSES}"},
    ),
    Wrong(
        "counts equal trials once",
        "6",
        "`passed`",
        {
            "verdict for trial in trials)": "verdict for trial in "
            "{repr(each): each for each in trials}.values())"
        },
    ),
    Wrong(
        "takes an inner folder for a test file",
        "B",
        "src/test_data/years.txt",
        {'return path.split("/")': 'return "/test_" in path or path.split("/")'},
    ),
    Wrong(
        "counts calls and results apart",
        "B",
        "counted as a pair",
        {
            "seen.count(step) == 3": "[each[:2] for each in seen].count(step[:2]) >= 3 "
            "and [each[2] for each in seen].count(step[2]) >= 3"
        },
    ),
    Wrong(
        "a change leaves failed edits counted",
        "B",
        "count of a failed `edit`",
        {"seen.clear()": 'seen = [each for each in seen if each[0] in ("write", "edit")]'},
    ),
    Wrong(
        "tries a repeated project once",
        "1",
        "none may be skipped",
        {"for project in projects\n": "for project in {p.name: p for p in projects}.values()\n"},
    ),
    Wrong(
        "takes no chance for no figure",
        "5",
        "A chance of 0 is a figure",
        {"_all_among(passed, judged, k))": "_all_among(passed, judged, k)) or None"},
    ),
    Wrong(
        "takes a note for an error",
        "6",
        "Some have a `note`",
        {"Counter(trial.verdict for": 'Counter("error" if trial.note else trial.verdict for'},
    ),
    Wrong(
        "compares results as they print",
        "B",
        "in a result's blocks",
        {'result["content"]))': 'str(result["content"])))'},
    ),
    Wrong(
        "compares only the words of results",
        "B",
        "does not equal a list of blocks",
        {
            'result["content"]))': 'c if isinstance(c := result["content"], str) '
            'else "".join(block["text"] for block in c)))'
        },
    ),
    Wrong(
        "takes a TypeError for the harness's own",
        "3",
        "the agent raised TypeError",
        {"APIError | StreamCut)": "APIError | StreamCut | TypeError)"},
    ),
    Wrong(
        "takes a name that begins with edit for a change",
        "B",
        "no other tool is a change",
        {'call["name"] in ("write", "edit")': 'call["name"].startswith(("write", "edit"))'},
    ),
    Wrong(
        "looks for a result only before the next reply",
        "B",
        "all come after the last reply",
        {
            'results.get(call["id"])': '_is_prompt(transcript, call) and results.get(call["id"])',
            "def _is_test(": """def _is_prompt(transcript, call):
    after = transcript[[call in _blocks([m], "tool_use") for m in transcript].index(True) + 1 :]
    return not after or after[0]["role"] == "user"


def _is_test(""",
        },
    ),
]
