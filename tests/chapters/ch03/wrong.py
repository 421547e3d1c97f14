from tests.chapters.cases import Blamed, Noted, Right
from tests.support import Wrong

NEW_HISTORY = '    history: list[MessageParam] = [{"role": "user", "content": objective}]'
DONE = "if progress.done and not objection:"
ROUNDS = "range(1, MAX_ROUNDS + 1)"
KEPT = "without_blanks(reply)}"
KEEP = "summaries.append(progress.summary)"
ASK = "progress = step(objective + objection)"
STATE = "return workspace.head(), workspace.files()"

WRONG = [
    Wrong(
        "reads the first block",
        "1",
        "opens with a thinking",
        {"text_of(reply), ": "reply.content[0].text, "},
    ),
    Wrong(
        "drops thinking",
        "1",
        "drops the model's thinking",
        {KEPT: '[each for each in reply.content if each.type != "thinking"]}'},
    ),
    Wrong(
        "no schema", "1", "no `output_config`", {"            output_config=PROGRESS_FORMAT,\n": ""}
    ),
    Wrong(
        "one history for all rounds",
        "1",
        "Context has carried over",
        {
            "STALL_ROUNDS = 3": "STALL_ROUNDS = 3\nhistory = []",
            NEW_HISTORY: '    history.append({"role": "user", "content": objective})',
        },
    ),
    Wrong(
        "knows only today's bad stop reasons",
        "2",
        "quota_limit",
        {
            'reply.stop_reason != "end_turn"': 'reply.stop_reason in ("tool_use", "max_tokens", '
            '"refusal", "stop_sequence", "pause_turn", "model_context_window_exceeded", '
            '"schema_enforcement_failed")'
        },
    ),
    Wrong("takes yes for true", "2", "strict validation turns down", {", strict=True": ""}),
    Wrong(
        "lets ValidationError out",
        "2",
        "into StepFailed",
        {"except ValidationError": "except OSError"},
    ),
    Wrong(
        "takes a cut reply for a report",
        "2",
        "This reply stopped with",
        {'if reply.stop_reason != "end_turn":': "if False:"},
    ),
    Wrong("one call too many", "2", "past its cap", {"range(MAX_CALLS)": "range(MAX_CALLS + 1)"}),
    Wrong(
        "an exhausted round is done",
        "2",
        "has not reported",
        {'raise StepFailed(f"The round was still': 'return Progress(done=True, summary=f"'},
    ),
    Wrong(
        "finds done in prose",
        "3",
        "Do not look for it in prose",
        {DONE: 'if "done" in progress.summary.lower():'},
    ),
    Wrong(
        "finds done in the echoed prompt",
        "3",
        "Do not look for it in prose",
        {DONE: 'if progress.done or "done" in objective:'},
    ),
    Wrong(
        "passes summaries on",
        "3",
        "Context has carried over",
        {"step(objective + objection)": 'step(objective + objection + " ".join(summaries))'},
    ),
    Wrong("no ceiling", "4", "past the ceiling", {ROUNDS: "range(1, 6240)"}),
    Wrong("one round too few", "4", "before the ceiling", {ROUNDS: "range(1, MAX_ROUNDS)"}),
    Wrong(
        "the ceiling is a success", "4", "not a success", {'Outcome("ceiling"': 'Outcome("done"'}
    ),
    Wrong(
        "the ceiling hides a success",
        "4",
        "Round 20 was done",
        {DONE: "if progress.done and not objection and number < MAX_ROUNDS:"},
    ),
    Wrong(
        "carries on after a failure",
        "5",
        "A failed round ends the loop",
        {'return Outcome("failed", number, summaries)': "continue"},
    ),
    Wrong(
        "lets StepFailed out", "5", "A failed round ends", {"except StepFailed": "except OSError"}
    ),
    Wrong(
        "swallows every error",
        "5",
        "Let any other exception rise",
        {"except StepFailed": "except Exception"},
    ),
    Wrong("believes done", "A", "check still fails", {"if check.passed else": "if check else"}),
    Wrong(
        "lets tests be rewritten",
        "A",
        "it edits tests/data/prices.csv",
        {"    if changed := ": "    if changed := [] and "},
    ),
    Wrong("misses a new test file", "A", "it adds test_", {"in tests | now if": "in tests if"}),
    Wrong(
        "does not say why", "A", "not told why", {"step(objective + objection)": "step(objective)"}
    ),
    Wrong(
        "keeps the reason for ever",
        "A",
        "Context has carried over",
        {'and progress.done else ""': "and progress.done else objection"},
    ),
    Wrong(
        "does not count commits",
        "B",
        "makes a commit, and edits nothing",
        {STATE: "return workspace.files()"},
    ),
    Wrong("does not count edits", "B", "uncommitted edit", {STATE: "return workspace.head()"}),
    Wrong(
        "never resets", "B", "idle rounds back to 0", {"== before else 0": "== before else idle"}
    ),
    Wrong("one idle round too many", "B", "through a stall", {"idle == STALL": "idle > STALL"}),
    Wrong(
        "trims a long history",
        "2",
        "lacks part of the conversation",
        {"messages=history,": "messages=history[:1] + history[1:][-30:],"},
        read="run-one-round",
    ),
    Wrong(
        "mends a report", "2", "code fence", {"text_of(reply), ": "text_of(reply).strip('`json'), "}
    ),
    Wrong(
        "knows too few stop reasons",
        "2",
        "'stop_sequence'",
        {'!= "end_turn":': 'in ("max_tokens", "refusal", "tool_use"):'},
    ),
    Wrong(
        "drops a repeated summary",
        "3",
        "same as an earlier one",
        {KEEP: "summaries += {progress.summary} - set(summaries)"},
    ),
    Wrong(
        "shares summaries between jobs",
        "3",
        "must start afresh",
        {
            "    summaries: list[str] = []\n": "",
            "STALL_ROUNDS = 3": "STALL_ROUNDS = 3\nsummaries = []",
        },
    ),
    Wrong(
        "always verifies",
        "3",
        "`verify` is off",
        {"if verify and progress.done": "if progress.done"},
    ),
    Blamed(
        "lets reasons pile up",
        "A",
        "Old reasons pile up",
        {
            'objection = _objection(workspace, tests) if verify and progress.done else ""': (
                "why = _objection(workspace, tests) if verify and progress.done else ''\n"
                "        objection = why and objection + why"
            )
        },
        at=ASK,
    ),
    Wrong(
        "cuts the check's output", "A", "only a part", {"{check.output}": "{check.output[-2000:]}"}
    ),
    Wrong(
        "believes a silent check",
        "A",
        "prints nothing",
        {'f"\\n\\nThe job is not done. The check says:\\n{check.output}"': "check.output"},
    ),
    Wrong("names every test file", "A", "has not changed", {"join(changed)": "join(tests | now)"}),
    Wrong(
        "takes the tests anew each round",
        "A",
        "what it was before round 1",
        {
            "        before = _state": (
                "        tests = workspace.test_files()\n        before = _state"
            )
        },
    ),
    Wrong(
        "compares only sizes",
        "B",
        "and not its length",
        {STATE: "return workspace.head(), {k: len(v) for k, v in workspace.files().items()}"},
    ),
    Wrong(
        "a claim is never idle",
        "B",
        "counts as idle too",
        {"== before else 0": "== before and not progress.done else 0"},
    ),
    Noted("sends an empty message", "2", "hold no call", {" or not has_call": ""}),
    Noted("sends blank text back", "1", "only white space", {KEPT: "reply.content}"}),
    Wrong(
        "takes a ValidationError for a failed round",
        "5",
        "Let any other exception rise",
        {"except StepFailed:": "except (StepFailed, ValidationError):"},
    ),
    Wrong(
        "takes a refused request for a failed round",
        "5",
        "swallows an API error",
        {
            "MAX_CALLS = 25": "from anthropic import BadRequestError\nMAX_CALLS = 25",
            "except StepFailed:": "except (StepFailed, BadRequestError):",
        },
    ),
    Wrong(
        "gives up when a summary says so",
        "3",
        "must go on",
        {DONE: f'if "stuck" in progress.summary:\n            break\n        {DONE}'},
    ),
    Wrong(
        "strips the objective before a reason",
        "A",
        "whole objective",
        {ASK: "progress = step(objective.strip() + objection if objection else objective)"},
    ),
    Wrong(
        "leaves out the tests that pass",
        "A",
        "only a part",
        {"{check.output}": "{check.output.removeprefix('ok   receipts')}"},
    ),
    Wrong(
        "counts tool calls towards the cap",
        "2",
        "counts calls of the model",
        {
            "        reply = client": "        if sum(len(m['content']) for m in history[2::2])"
            " >= MAX_CALLS:\n            break\n        reply = client"
        },
    ),
    Wrong(
        "takes a lost connection for a failed round",
        "5",
        "swallows an API error",
        {
            "MAX_CALLS = 25": "from anthropic import APIConnectionError\nMAX_CALLS = 25",
            "except StepFailed:": "except (StepFailed, APIConnectionError):",
        },
    ),
    Wrong(
        "keeps the first check",
        "A",
        "an old reason",
        {
            "= workspace.check()": "= KEPT.setdefault(workspace.root, workspace.check())",
            "MAX_CALLS = 25": "KEPT = {}\nMAX_CALLS = 25",
        },
    ),
    Wrong(
        "guards no tests if there were none",
        "A",
        "test files not as they were",
        {"    if changed := ": "    if changed := tests and "},
    ),
    Wrong(
        "ignores logs",
        "B",
        "adds a .log file",
        {"workspace.files()": "{k: v for k, v in workspace.files().items() if '.log' not in k}"},
    ),
    Wrong(
        "ignores what follows the report",
        "2",
        "has prose after its JSON",
        {"json(text_of(reply),": 'json(text_of(reply).rpartition("}")[0] + "}",'},
    ),
    Wrong(
        "reads only the last block of the report",
        "1",
        "comes in two text blocks",
        {"json(text_of(reply),": "json(reply.content[-1].text if reply.content else '',"},
    ),
    Wrong(
        "turns down an empty summary",
        "1",
        "its summary is empty",
        {'!= "end_turn":': """!= "end_turn" or '""' in text_of(reply):"""},
    ),
    Wrong(
        "takes a missing test file for an empty one",
        "A",
        "adds an empty conftest.py",
        {"tests.get(name) != now.get(name)": 'tests.get(name, b"") != now.get(name, b"")'},
    ),
    Wrong(
        "names edited tests only if none is added or deleted",
        "A",
        "only a part",
        {"    if changed := ": "    if changed := sorted(tests.keys() ^ now.keys()) or "},
    ),
    Wrong(
        "sorts the check's output",
        "A",
        "in another order",
        {"{check.output}": "{''.join(sorted(check.output.splitlines(True)))}"},
    ),
    Wrong(
        "rewords an API error",
        "5",
        "rewords an API error",
        {
            "MAX_CALLS = 25": "from anthropic import APIStatusError\nMAX_CALLS = 25",
            "        except StepFailed:": "        except APIStatusError as e:\n"
            '            raise type(e)(f"Round {number}: {e}", response=e.response, body=None)\n'
            "        except StepFailed:",
        },
    ),
    Wrong(
        "rewords an exception",
        "5",
        "rewords an exception",
        {
            "        except StepFailed:": "        except RuntimeError as error:\n"
            '            raise RuntimeError(f"Round {number}: {error}") from error\n'
            "        except StepFailed:"
        },
    ),
    Wrong(
        "cuts the check's output at 10,000 characters",
        "A",
        "only a part",
        {"{check.output}": "{check.output[:10_000]}"},
    ),
    Wrong(
        "compares test files without their case",
        "A",
        "changes only a t to a T",
        {"name) != now.get(name)": 'name, b"?").lower() != now.get(name, b"?").lower()'},
    ),
]

RIGHT = [
    Right(
        "names the argument and quotes the reason",
        {
            ASK: "progress = step(objective=objective + objection)",
            "{check.output}": "{check.output!r} ({workspace.check_command})",
        },
    ),
]
