from tests.chapters.cases import Blamed, Noted, Right
from tests.support import Wrong

FRAME = "(*caller.chain, function))"
ATTEMPTS = "range(1 + frame.settings.repairs)"
LOOP = "answer = frame.loop(frame, format_of(schema))"
RESET = "                CURRENT.reset(token)\n"
ADD = "                caller.usage += frame.usage\n"

WRONG = [
    Wrong(
        "shares the caller's history",
        "1",
        "Context has carried over",
        {FRAME: FRAME[:-1] + ", caller.history)"},
    ),
    Wrong(
        "copies the caller's history",
        "1",
        "Context has carried over",
        {FRAME: FRAME[:-1] + ", [*caller.history])"},
    ),
    Wrong(
        "leaks context between calls",
        "1",
        "Context has carried over",
        {
            FRAME: FRAME[:-1] + ", kept)",
            "        returns = T": "        kept = []\n        returns = T",
        },
    ),
    Wrong(
        "a new conversation for each query",
        "1",
        "lacks part of the conversation",
        {"    frame = CURRENT.get()\n": "    frame = CURRENT.get()\n    frame.history.clear()\n"},
    ),
    Wrong("never restores the frame", "1", "not the current one again", {RESET: ""}),
    Wrong(
        "shallow copies", "1", "Pass deep copies", {"import deepcopy": "import copy as deepcopy"}
    ),
    Wrong("shares keyword arguments", "1", "Pass deep copies", {"**deepcopy(kwargs)": "**kwargs"}),
    Wrong("no wraps", "1", "name and docstring", {"        @wraps(function)\n": ""}),
    Wrong(
        "ignores the loop it is given",
        "1",
        "through `frame.loop`",
        {"import CURRENT, Frame": "import CURRENT, Frame, tool_loop", "caller.loop": "tool_loop"},
    ),
    Wrong(
        "a retry repeats side effects",
        "2",
        "would run the tools again",
        {"prompt = repair_message(error)": "frame.history.clear()"},
    ),
    Wrong(
        "asks the same again",
        "2",
        "would run the tools again",
        {"prompt = repair_message(error)": "pass"},
    ),
    Wrong("validates loosely", "2", "Validate strictly", {"(answer, strict=True)": "(answer)"}),
    Wrong("sends no schema", "2", "does not ask for the type", {"format_of(schema))\n": "None)\n"}),
    Wrong(
        "one attempt too few",
        "2",
        "number of repairs is off",
        {ATTEMPTS: "range(frame.settings.repairs)"},
    ),
    Wrong(
        "cancellation is a failure",
        "3",
        "Cancelled()",
        {"return Cancelled()": 'return Failure("query")'},
    ),
    Wrong("lets Cancel out", "3", "raised Cancel", {"except Cancel:": "except KeyError:"}),
    Wrong(
        "hides bugs",
        "3",
        "The body raised ValueError",
        {
            "            finally:": (
                "            except Exception:\n"
                "                return Failure('query')\n"
                "            finally:"
            )
        },
    ),
    Wrong(
        "trusts the return value",
        "3",
        "`-> int` returned '7'",
        {"(value, strict=True)": "(value)"},
    ),
    Wrong(
        "an empty setting is inherited",
        "4",
        "names system=''",
        {"if value is not None}": "if value}"},
    ),
    Wrong(
        "defaults in place of inheritance",
        "4",
        "wrong at `model`",
        {
            "replace(caller.settings, **named)": "caller.settings if not named else "
            "type(caller.settings)(**named)"
        },
    ),
    Wrong("ignores repairs", "2", "`settings.repairs` is 6", {ATTEMPTS: "range(4)"}),
    Wrong("one level too deep", "5", "33 deep", {">= MAX_DEPTH": "> MAX_DEPTH"}),
    Wrong("one level too shallow", "5", "not too deep", {">= MAX_DEPTH": ">= MAX_DEPTH - 1"}),
    Wrong(
        "cycles by name",
        "5",
        "Go by identity",
        {"function in caller.chain:": "function.__name__ in [f.__name__ for f in caller.chain]:"},
    ),
    Wrong(
        "only direct cycles", "5", "still running", {"in caller.chain:": "in caller.chain[-1:]:"}
    ),
    Wrong("usage stays inside", "6", "caller's usage is wrong", {ADD: ""}),
    Wrong(
        "usage replaces the caller's",
        "6",
        "caller's usage is wrong",
        {"usage += frame": "usage = frame"},
    ),
    Wrong(
        "the step inherits its system",
        "7",
        "`system` is wrong",
        {"@subagent(system=SYSTEM, ": "@subagent("},
    ),
    Wrong("one round too few", "7", "ceiling is off", {"MAX_ROUNDS + 1": "MAX_ROUNDS"}),
    Wrong(
        "cancellation fails the job",
        "7",
        "Cancel",
        {"except CallFailed:": "except (CallFailed, Cancel):"},
    ),
    Wrong(
        "the reviewer is not isolated",
        "A",
        "Context has carried over",
        {
            "    @subagent()\n    def review": "    def review",
            "unwrap(review(draft))": "review(draft)",
        },
    ),
    Wrong("the last draft is approved", "A", "approved", {"approved=False": "approved=True"}),
    Wrong(
        "reads the annotation as it is written",
        "3",
        "annotation can be in quotes",
        {"get_type_hints(function)": "function.__annotations__"},
    ),
    Wrong("answers in bytes", "B", "returned bytes", {".decode()": ""}),
    Wrong("no annotation", "7", "no return annotation", {"def step() -> Progress:": "def step():"}),
    Wrong("keeps the hyphen", "B", "should be ['ralph_step']", {'.replace("-", "_")': ""}),
    Wrong(
        "hides a worker's failure",
        "B",
        "value, as JSON",
        {"unwrap(work(**arguments))": "work(**arguments)"},
    ),
    Wrong(
        "forgets to return the wrapper", "1", "middle layer must end", {"        return call\n": ""}
    ),
    Wrong(
        "reads CURRENT too early",
        "1",
        "when a function is decorated",
        {"        returns = T": "        CURRENT.get()\n        returns = T"},
    ),
    Wrong(
        "copies only containers",
        "1",
        "a list in a tuple",
        {"*deepcopy(args)": "*[deepcopy(a) if isinstance(a, list | dict) else a for a in args]"},
    ),
    Wrong(
        "does not copy what can be called",
        "1",
        "an object that can be called",
        {"*deepcopy(args)": "*[a if callable(a) else deepcopy(a) for a in args]"},
    ),
    Wrong(
        "makes a shallow copy of a model",
        "1",
        "a list in a pydantic model",
        {
            "*deepcopy(args)": "*[a.model_copy() if isinstance(a, BaseModel) else deepcopy(a) "
            "for a in args]"
        },
    ),
    Wrong(
        "appends a bare repair",
        "2",
        "returns text, not a message",
        {"prompt = repair_message(error)": "frame.history.append(repair_message(error))"},
    ),
    Blamed(
        "drops the format late",
        "2",
        "repairs too",
        {"format_of(schema))\n": "format_of(schema) if _ < 2 else None)\n"},
        at="answer = frame.loop(",
    ),
    Blamed(
        "calls a failed query invalid",
        "2",
        "must let rise",
        {LOOP: f"try:\n            {LOOP}\n        except CallFailed:\n            break"},
        at="answer = frame.loop(",
    ),
    Wrong(
        "lets None through",
        "3",
        "returned None",
        {
            "    try:\n        return Success(": (
                "    try:\n        return Success(None) if value is None else Success("
            )
        },
    ),
    Wrong(
        "Ctrl-C is Cancelled",
        "3",
        "raised KeyboardInterrupt",
        {"except Cancel:": "except (Cancel, KeyboardInterrupt):"},
    ),
    Wrong(
        "keeps its first caller's settings",
        "4",
        "is called again",
        {
            "= replace(caller.settings, **named)": (
                "= vars(call).setdefault('kept', replace(caller.settings, **named))"
            )
        },
    ),
    Wrong(
        "a bug is free",
        "6",
        "raised KeyError",
        {ADD: f"                if not __import__('sys').exception():\n    {ADD}"},
    ),
    Wrong(
        "a round inherits tools it lacks",
        "7",
        "`tools` is wrong",
        {"SYSTEM, tools=tools": "SYSTEM, tools=tools or None"},
    ),
    Blamed(
        "no brackets",
        "A",
        "needs `@subagent()`",
        {"    @subagent()\n    def write": "    @subagent\n    def write"},
        at="@subagent",
    ),
    Wrong(
        "an empty fix is approval",
        "A",
        "a draft is due",
        {"if verdict.good_enough:": "if verdict.good_enough or not verdict.fix:"},
    ),
    Wrong(
        "every tool runs the last worker",
        "B",
        "reads the loop's variable",
        {"_as_tool(name, work))": "_as_tool(name, wraps(work)(lambda **named: work(**named))))"},
    ),
    Wrong(
        "repeats the first repair",
        "2",
        "repeats an earlier repair",
        {"prompt = repair_message(error)": "prompt = prompt if _ else repair_message(error)"},
    ),
    Wrong(
        "takes back a prompt that failed",
        "2",
        "took its prompt out",
        {
            LOOP: f"try:\n            {LOOP}\n        except CallFailed:\n"
            "            frame.history.pop()\n            raise"
        },
    ),
    Wrong(
        "a helper's parameter takes a keyword",
        "1",
        "multiple values for argument 'function'",
        {
            "function(*deepcopy(args),": "(lambda function, *a, **k: function(*a, **k))"
            "(function, *deepcopy(args),"
        },
    ),
    Wrong("a chain in reverse", "5", "`chain` holds", {FRAME: "(function, *caller.chain))"}),
    Wrong(
        "a bug is a failed round",
        "7",
        "KeyError in round 2",
        {"except CallFailed:": "except Exception:"},
    ),
    Wrong(
        "the ceiling hides a failure",
        "7",
        "CallFailed in round 20",
        {'Outcome("failed",': 'Outcome("failed" if number < MAX_ROUNDS else "ceiling",'},
    ),
    Wrong(
        "only a model at the top becomes JSON",
        "B",
        "as JSON",
        {
            "to_json(unwrap(work(**arguments))).decode()": "v.model_dump_json() if isinstance("
            "v := unwrap(work(**arguments)), BaseModel) else __import__('json').dumps(v)"
        },
    ),
    Wrong(
        "copies between the set and the try",
        "1",
        "the new frame stayed current",
        {
            "CURRENT.set(frame)\n": "CURRENT.set(frame)\n"
            "            args, kwargs = deepcopy((args, kwargs))\n"
        },
    ),
    Wrong(
        "trims the objective",
        "7",
        "list of prompts",
        {"query(objective,": "query(objective.strip(),"},
    ),
    Wrong("shortens a summary", "7", "summaries", {"progress.summary)": "progress.summary[:500])"}),
    Wrong(
        "is strict only at first",
        "2",
        "Validate every attempt",
        {"(answer, strict=True)": "(answer, strict=_ == 0)"},
    ),
    Wrong(
        "takes back an invalid answer",
        "2",
        "took the invalid answer out",
        {"prompt = repair_message(error)": "prompt = repair_message(error); frame.history.pop()"},
    ),
    Wrong(
        "no repairs means three",
        "2",
        "`repairs` is 0",
        {ATTEMPTS: "range(1 + (frame.settings.repairs or 3))"},
    ),
    Wrong(
        "copies only the name and docstring",
        "1",
        "loses its signature",
        {
            "        @wraps(function)\n": "",
            "        return call\n": "        call.__name__ = function.__name__\n"
            "        call.__doc__ = function.__doc__\n        return call\n",
        },
    ),
    Wrong(
        "shares what it cannot copy",
        "1",
        "the caller's own list",
        {
            "*deepcopy(args)": "*map(_copy, args)",
            "def _checked(": "def _copy(value):\n    try:\n        return deepcopy(value)\n"
            "    except TypeError:\n        return value\n\n\ndef _checked(",
        },
    ),
    Wrong(
        "the body's API error is a Failure",
        "3",
        "raised APIConnectionError",
        {
            "import beta_tool": "import APIError, beta_tool",
            "except Cancel:": "except APIError:\n                return Failure('query')\n"
            "            except Cancel:",
        },
    ),
    Wrong(
        "describes a tool in one line",
        "B",
        "Be brief",
        {"name=name)": "name=name, description=(work.__doc__ or '').split('\\n')[0])"},
    ),
    Wrong(
        "reviews in a session of their own",
        "A",
        "`refine`'s caller pays",
        {
            "import CURRENT, Frame": "import CURRENT, Frame, session",
            "            verdict = unwrap(review(draft))": "            own = CURRENT.get()\n"
            "            with session(own.client, own.loop, **vars(own.settings)):\n"
            "                verdict = query(review_prompt(brief, draft), Verdict)",
        },
    ),
    Wrong(
        "repairs after a bug in the loop",
        "2",
        "The loop raises ValueError, a bug",
        {
            "        answer = frame.loop(frame, format_of(schema))\n": "        try:\n"
            "            answer = frame.loop(frame, format_of(schema))\n"
            "        except ValueError:\n            answer = ''\n"
        },
    ),
    Wrong(
        "takes back the last answer",
        "2",
        "takes messages out of the history",
        {"    raise CallFailed(": "    frame.history.pop()\n    raise CallFailed("},
    ),
    Wrong(
        "does not copy what can be hashed",
        "1",
        "an object that can be hashed",
        {
            "*deepcopy(args)": "*[a if type(a).__hash__ and type(a) is not tuple else deepcopy(a) "
            "for a in args]"
        },
    ),
    Wrong(
        "a last review that fails is a no",
        "A",
        "the last review fails",
        {
            "verdict = unwrap(review(draft))": "result = review(draft)\n"
            "            if _ == MAX_REVIEWS - 1 and isinstance(result, Failure):\n"
            "                break\n            verdict = unwrap(result)"
        },
    ),
    Noted(
        "hides that an argument cannot be copied",
        "1",
        "hides that error from the caller",
        {
            "            token = CURRENT.set(frame)\n": "            try:\n"
            "                deepcopy((args, kwargs))\n            except TypeError:\n"
            '                return Failure("invalid")\n            token = CURRENT.set(frame)\n'
        },
    ),
    Wrong(
        "copies arguments by pickle",
        "1",
        "copies arguments with `pickle`",
        {
            "from copy import deepcopy": "import pickle",
            "MAX_DEPTH = 32": "MAX_DEPTH = 32\ndeepcopy = lambda x: pickle.loads(pickle.dumps(x))",
        },
    ),
    Wrong(
        "keeps the first client",
        "1",
        "the client of an earlier session",
        {"Frame(caller.client,": 'Frame(vars(call).setdefault("_client", caller.client),'},
    ),
    Wrong(
        "takes the folder's name for a pattern",
        "B",
        "reads brackets as a pattern",
        {
            "from copy": "from glob import glob\nfrom copy",
            'folder.glob("*.py")': 'map(Path, glob(f"{folder}/*.py"))',
        },
    ),
    Wrong(
        "drops an argument that is None",
        "B",
        "even `place=None`",
        {"work(**arguments)": "work(**{k: v for k, v in arguments.items() if v is not None})"},
    ),
    Wrong(
        "drops a field that is None",
        "B",
        "keep each None",
        {")).decode()": "), exclude_none=True).decode()"},
    ),
]

RIGHT = [
    Right(
        "gives back the body's own value",
        {
            "return Success(returns.validate_python(value, strict=True))": "returns."
            "validate_python(value, strict=True)\n        return Success(value)"
        },
    ),
    Right(
        "reads the annotation on every call",
        {
            'returns = TypeAdapter(get_type_hints(function)["return"])': "pass",
            "kwargs)), returns)": 'kwargs)), TypeAdapter(get_type_hints(function)["return"]))',
        },
    ),
    Right(
        "keeps the wrapper in the chain",
        {"if function in": "if call in", FRAME: "(*caller.chain, call))"},
    ),
]
