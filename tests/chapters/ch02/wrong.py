from tests.chapters.cases import Blamed, Noted, Right
from tests.support import Wrong

TEXT = '"".join(block.text for block in reply.content if block.type == "text")'
CALLS = '[block for block in reply.content if block.type == "tool_use"]'
KEEP_REPLY = 'history.append({"role": "assistant", "content": reply.content})'
KEEP_RESULTS = 'history.append({"role": "user", "content": results})'
AT_CAP = 'Failed("The model did not get a worksheet accepted.")'
OK = 'answer == "ok":'
RUN = "by_name[call.name].call(call.input)"
REPEAT = "problems == last_problems"
KEPT = 'if each.type != "text" or each.text.strip()'
SHOWN = 'event.content_block.type == "tool_use"'
CONSTANT = "MAX_ITERATIONS = 4\n"
ONE_RESULT_EACH = "one-result-for-every-call"


def borrowing(clause):
    """Edits that add to the caller's own list, and undo that in this clause of a `try`."""
    wrapper = f"""def write_worksheet(client, messages, tools, **options):
    size = len(messages)
    try:
        report = _write(client, messages, tools, **options)
    except BaseException:
        raise
    {clause}:
        del messages[size:]
    return report


def _write("""
    return {"list(messages),": "messages,", "def write_worksheet(": wrapper}


WRONG = [
    Wrong("reads the first block", "1", "opens with a thinking", {TEXT: "reply.content[0].text"}),
    Wrong("passes tool objects", "1", "`tool.to_dict()`", {"tool.to_dict() for": "tool for"}),
    Wrong("no system prompt", "1", "has no `system`", {'        "system": SYSTEM,\n': ""}),
    Wrong(
        "returns the outcome alone",
        "1",
        "must return a Report",
        {"Report(accepted or _last_word(reply), usage)": "accepted or _last_word(reply)"},
    ),
    Wrong(
        "drops thinking",
        "2",
        "drops the model's thinking",
        {'"content": reply.content}': '"content": reply.content[1:]}'},
    ),
    Wrong(
        "keeps only the calls",
        "2",
        "of the model's own replies",
        {'"content": reply.content}': '"content": calls}'},
    ),
    Wrong("forgets the reply", "2", "goes into the history before", {KEEP_REPLY: ""}),
    Wrong("forgets the results", "2", "got 0 result(s)", {KEEP_RESULTS: ""}),
    Wrong(
        "results in the wrong role",
        "2",
        "role 'user'",
        {KEEP_RESULTS: KEEP_RESULTS.replace("user", "assistant")},
    ),
    Wrong(
        "text before the results",
        "2",
        "text comes before the tool results",
        {'"content": results}': '"content": [{"type": "text", "text": "Results:"}, *results]}'},
        read=ONE_RESULT_EACH,
    ),
    Wrong(
        "stops at the first ok",
        "2",
        "`ok` does not end the loop",
        {"        problems = [a": "        if accepted:\n            break\n        problems = [a"},
    ),
    Wrong("changes the argument", "2", "caller's `messages`", {"list(messages),": "messages,"}),
    Wrong(
        "runs each tool twice",
        "2",
        "twice for one call",
        {"    try:\n": "    try:\n        by_name[call.name].call(call.input)\n"},
    ),
    Wrong("answers one call of two", "3", "Nothing answers toolu_02", {CALLS: CALLS + "[:1]"}),
    Wrong(
        "splits the results",
        "3",
        "course's rule",
        {KEEP_RESULTS: 'history += [{"role": "user", "content": [each]} for each in results]'},
    ),
    Wrong(
        "keeps the first accepted sheet",
        "3",
        "accepted another one later",
        {OK: 'answer == "ok" and not accepted:'},
    ),
    Wrong(
        "an unknown tool crashes",
        "4",
        "asked for an unknown tool",
        {"    if call.name not in by_name:": "    if not by_name[call.name]:"},
    ),
    Wrong(
        "a tool's exception crashes", "4", "A tool raised", {"except Exception": "except KeyError"}
    ),
    Wrong("bad arguments crash", "4", "A tool raised", {"except Exception": "except OSError"}),
    Wrong("an unmarked error", "4", '"is_error": True', {'{error}", "is_error": True': '{error}"'}),
    Wrong("swallows Ctrl-C", "4", "swallows Keyb", {"except Exception": "except BaseException"}),
    Wrong("a vague error", "4", "does not name the cause", {"failed: {error}": "failed."}),
    Wrong(
        "reads a sheet before its ok",
        "4",
        "Bad arguments must not end the loop",
        {
            "            if call.name ==": (
                '            if call.name == "submit_worksheet":\n'
                "                Worksheet.model_validate(call.input)\n"
                "            if call.name =="
            )
        },
    ),
    Wrong("one call too many", "5", "past the cap", {"(MAX_ITERATIONS)": "(MAX_ITERATIONS + 1)"}),
    Wrong("one call too few", "5", "before the cap", {"(MAX_ITERATIONS)": "(1, MAX_ITERATIONS)"}),
    Wrong("no cap", "5", "past the cap", {"for _ in range(MAX_ITERATIONS)": "while True"}),
    Wrong(
        "the cap is a success",
        "5",
        "the tool's answer to it was 'Problems:",
        {AT_CAP: "Accepted(Worksheet.model_validate(calls[-1].input))"},
    ),
    Wrong(
        "the cap is a question", "5", "nor a question", {AT_CAP: "Question(reply.content[1].text)"}
    ),
    Wrong(
        "runs a truncated call",
        "6",
        "Go by stop_reason",
        {'reply.stop_reason != "tool_use" or not calls': "not calls"},
    ),
    Wrong(
        "a truncation is a question",
        "6",
        "cut short is no answer",
        {'== "end_turn" and text': '!= "refusal" and text'},
    ),
    Wrong(
        "a refusal is a question",
        "6",
        "A refusal is no answer",
        {'== "end_turn" and text': 'in ("end_turn", "refusal") and text'},
    ),
    Wrong("an empty question", "6", "Question(text='')", {" and text:": ":"}),
    Wrong(
        "leaves cached tokens out",
        "7",
        "wrong at `cache_read`",
        {"reply.usage.cache_read_input_tokens or 0": "0"},
    ),
    Wrong("keeps the last usage", "7", "leaves out call 1 and call 2", {"usage += ": "usage = "}),
    Wrong(
        "adds None",
        "1",
        "absent is None",
        {"cache_read_input_tokens or 0": "cache_read_input_tokens"},
        read="add-up-the-bill",
    ),
    Wrong(
        "remembers past an ok", "A", "too soon", {"= problems\n": "= problems or last_problems\n"}
    ),
    Wrong("gives up at any problem", "A", "made 1 call", {" and problems == last_problems": ""}),
    Wrong(
        "remembers every problem",
        "A",
        "gives up too soon",
        {
            "problems == last_problems": "problems in last_problems",
            "= problems\n": "+= [problems]\n",
        },
    ),
    Wrong(
        "shows calls at the end",
        "B",
        "only once the reply has ended",
        {"for event in stream:": "for event in list(stream):"},
    ),
    Wrong(
        "shows a call before its input",
        "B",
        "What is shown is wrong",
        {'"content_block_stop"': '"content_block_start"'},
    ),
    Wrong(
        "strips the question",
        "1",
        "with nothing changed",
        {"Question(text)": "Question(text.strip())"},
    ),
    Wrong(
        "wants a question mark",
        "1",
        "so that is a Question",
        {'"end_turn" and text': '"end_turn" and "?" in text'},
    ),
    Wrong(
        "sends the last 40 messages",
        "1",
        "lacks part",
        {'"messages": history': '"messages": history[-41:]'},
        read="send-the-results-back",
    ),
    Wrong(
        "remembers the first tools",
        "1",
        "Your `tools` is wrong",
        {
            CONSTANT: CONSTANT + "KEPT = {}\n",
            "for tool in tools],": "for tool in KEPT.setdefault(0, tools)],",
        },
    ),
    Blamed(
        "swallows its own typo",
        "2",
        "object has no attribute 'inputs' That exception comes from your own",
        {RUN: RUN.replace("input", "inputs")},
        read="errors-are-results",
        at="output: Any",
    ),
    Wrong(
        "clips a long answer",
        "2",
        "cut short: it has 10000",
        {'"content": output}': '"content": output[:10000]}'},
    ),
    Wrong(
        "drops wordless thinking",
        "2",
        "that have no words",
        {KEPT: 'if getattr(each, "thinking", 1)'},
    ),
    Wrong(
        "knows three kinds of block",
        "2",
        "redacted_thinking",
        {KEPT: 'if each.type in ("text", "thinking", "tool_use")'},
    ),
    Wrong("accepts a mention of ok", "2", "Only exactly `ok`", {OK: 'answer.startswith("ok"):'}),
    Wrong(
        "caches answers",
        "2",
        "every call must be run",
        {
            CONSTANT: CONSTANT + "KEPT = {}\n",
            RUN: f"KEPT.get(str(call.input)) or KEPT.setdefault(str(call.input), {RUN})",
        },
    ),
    Wrong(
        "takes an answer for an error",
        "2",
        "marked as an error",
        {'"content": output}': '"content": output, "is_error": str(output).startswith("Error")}'},
        read="errors-are-results",
    ),
    Wrong(
        "runs calls backwards",
        "3",
        "wrong order",
        {"for call in calls]": "for call in calls[::-1]][::-1]"},
    ),
    Wrong("answers ten calls", "3", "Nothing answers", {CALLS: CALLS + "[:10]"}),
    Wrong(
        "fills an empty answer",
        "3",
        "(nothing)",
        {'"content": output}': '"content": output or "(nothing)"}'},
        read="send-the-results-back",
    ),
    Wrong(
        "ignores a name's case",
        "4",
        "did not ask",
        {
            "    by_name = {": "    call = call.model_copy(update={'name':"
            " call.name.lower()})\n    by_name = {"
        },
    ),
    Wrong(
        "clips an error",
        "4",
        "does not name the cause",
        {"failed: {error}": "failed: {str(error)[:500]}"},
    ),
    Wrong(
        "swallows an exit",
        "4",
        "swallows SystemExit",
        {"except Exception": "except (Exception, SystemExit)"},
    ),
    Wrong(
        "stops at an error",
        "4",
        "must not end your loop",
        {
            "        if give_up and": "        if all('is_error' in"
            " each for each in results) or give_up and"
        },
    ),
    Wrong(
        "counts the caller's turns",
        "5",
        "before this run began",
        {
            "range(MAX_ITERATIONS)": "range(MAX_ITERATIONS - (len(history)"
            " > 9 and len(tools) > 1) * 2)"
        },
    ),
    Wrong(
        "forgets a sheet at the cap", "5", "That sheet stands", {"accepted or Failed(": "Failed("}
    ),
    Wrong(
        "a stop sequence is a question",
        "6",
        "'stop_sequence' is no answer",
        {'== "end_turn" and': 'in ("end_turn", "stop_sequence") and'},
    ),
    Wrong(
        "a refusal undoes an ok",
        "6",
        "That sheet stands",
        {"accepted or _last": "reply.stop_reason != 'refusal' and accepted or _last"},
    ),
    Wrong(
        "a refusal is free",
        "7",
        "leaves out call 1",
        {
            "usage += _usage(reply)": "usage += Usage() if reply.stop_reason"
            " == 'refusal' else _usage(reply)"
        },
    ),
    Wrong(
        "usage outlives a run",
        "7",
        "an earlier run's calls",
        {
            CONSTANT: CONSTANT + "usage = Usage()\n",
            "history, usage = list(messages), Usage()": "global usage\n"
            "    history = list(messages)",
        },
    ),
    Wrong(
        "compares the first problem",
        "A",
        "share a problem",
        {REPEAT: "problems[:1] == last_problems[:1]"},
    ),
    Wrong(
        "compares the last problem",
        "A",
        "share a problem",
        {REPEAT: "problems[-1:] == last_problems[-1:]"},
    ),
    Wrong(
        "an ok prevents giving up", "A", "does not give up", {REPEAT: f"{REPEAT} and not accepted"}
    ),
    Wrong(
        "errors are problems",
        "A",
        "does not give up",
        {'answer.startswith("Problems:")': 'answer != "ok"'},
    ),
    Wrong(
        "hides an empty call", "B", "showed 3", {SHOWN: f"{SHOWN} and event.content_block.input"}
    ),
    Wrong(
        "shows the server's calls",
        "B",
        "`server_tool_use` block",
        {SHOWN: 'hasattr(event.content_block, "input")'},
    ),
    Wrong(
        "cannot give up on a stream",
        "B",
        "does not give up",
        {"if give_up and": "if give_up and not show and"},
    ),
    Noted(
        "sends a bare message",
        "7",
        "empty error result",
        {'f"The tool failed: {error}"': "str(error)"},
    ),
    Noted(
        "sends blocks as text",
        "7",
        "list of content blocks",
        {'"content": output}': '"content": str(output)}'},
    ),
    Noted(
        "takes any ok for a sheet",
        "7",
        "may answer `ok` too",
        {'call.name == "submit_worksheet" and ': ""},
    ),
    Noted("sends blank text back", "7", "blank text block", {f" {KEPT}": ""}),
    Wrong(
        "shows whatever has an input",
        "B",
        "`server_tool_use` block",
        {SHOWN: 'getattr(event.content_block, "input", None)'},
    ),
    Wrong("borrows the list and puts it back", "2", "nothing to undo", borrowing("else")),
    Wrong("sends an error's first argument", "4", "no such font", {"{error}": "{error.args[0]}"}),
    Wrong(
        "lets a tool's SDK error rise",
        "4",
        "the checker is down",
        {
            CONSTANT: CONSTANT + "from anthropic import AnthropicError\n",
            "    except Exception": "    except AnthropicError:\n        raise\n"
            "    except Exception",
        },
    ),
    Wrong(
        "counts only one tool's problems",
        "A",
        "does not give up",
        {
            'for answer in answers if answer.startswith("Problems:")': "for call, answer in"
            ' zip(calls, answers) if call.name == "submit_worksheet" and "Problems:" == answer[:9]'
        },
    ),
    Wrong(
        "changes the argument on a stream",
        "B",
        "changed the caller's",
        {"list(messages),": "messages if show else list(messages),"},
        read="send-the-results-back",
    ),
]

RIGHT = [
    Right("borrows the list and always puts it back", borrowing("finally")),
    Right(
        "has an attribute named like a helper, uses the beta endpoint, and sorts its problems",
        {
            CONSTANT: CONSTANT + "from types import SimpleNamespace\n",
            "[_answer(call, tools) for": "[SimpleNamespace(tool_result=_answer(call,"
            " tools)).tool_result for",
            "client.messages.create": "client.beta.messages.create",
            "client.messages.stream": "client.beta.messages.stream",
            REPEAT: "sorted(problems) == sorted(last_problems)",
        },
    ),
]
