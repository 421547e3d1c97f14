from tests.chapters.cases import Blamed, Noted
from tests.support import Wrong

FRAGMENT = "inputs[event.index] += event.delta.partial_json"
WHOLE = 'if reply.stop_reason == "tool_use":'
CUT = 'raise StreamCut("The stream ended before the reply did.")'
TOTALS = "reply.usage = reply.usage.model_copy(update=totals)"
ANSWER = "results[place] = tool_result(call.id, call.name, call.input, tools)"
PLACEHOLDERS = "results = [_interrupted(call.id) for call in calls]"
EVENTS = 'error.type in ("overloaded_error", "api_error", "timeout_error")'
RETURN = "                return reply\n"
STATUSES = "isinstance(error, RateLimitError | InternalServerError)"
CATCH = "except KeyboardInterrupt:\n"

WRONG = [
    Wrong(
        "reads it all first",
        "1",
        "before you read the next event",
        {"in events:": "in list(events):"},
    ),
    Wrong("keeps the last piece", "1", "wrong at `content[0].text`", {".text += ": ".text = "}),
    Wrong(
        "shows all the text so far",
        "1",
        "What is shown for a text_delta",
        {"Text(delta.text)": "Text(block.text)"},
    ),
    Wrong("has one block", "1", "wrong at `content[0].text`", {"t[event.index],": "t[0],"}),
    Wrong(
        "has no stop reason",
        "1",
        "wrong at `stop_reason`",
        {"reply.stop_reason = event.delta.stop_reason": "pass"},
    ),
    Wrong(
        "lets the SDK assemble",
        "1",
        "uses `messages.stream`",
        {"client.messages.create(": "client.messages.stream("},
    ),
    Wrong(
        "drops the signature",
        "2",
        "lacks its signature",
        {"block.signature = delta.signature": "pass"},
    ),
    Wrong("shows thinking as text", "2", "expected Thought(", {"show(Thought(": "show(Text("}),
    Wrong(
        "parses each fragment alone",
        "3",
        "Join each block's own fragments",
        {FRAGMENT: 'reply.content[-1].input |= json.loads(event.delta.partial_json or "{}")'},
    ),
    Wrong(
        "one buffer for all calls",
        "3",
        "Join each block's own fragments",
        {"loads(written or": 'loads("".join(inputs.values()) or'},
    ),
    Wrong("parses an empty string", "3", "no arguments", {' or "{}"': ""}),
    Wrong(
        "parses half a call", "3", "stopped with max_tokens inside a tool call", {WHOLE: "if True:"}
    ),
    Wrong(
        "knows only max_tokens",
        "3",
        "stopped with refusal inside a tool call",
        {WHOLE: 'if reply.stop_reason != "max_tokens":'},
    ),
    Wrong(
        "adds the counts",
        "4",
        "are totals",
        {TOTALS: "reply.usage.output_tokens += event.usage.output_tokens"},
    ),
    Wrong("takes None for a count", "4", "some are absent", {" if count is not None": ""}),
    Wrong(
        "updates output alone",
        "4",
        "all four counts",
        {TOTALS: "reply.usage.output_tokens = event.usage.output_tokens"},
    ),
    Wrong(
        "takes counts from the last message_delta alone",
        "4",
        "Only the first has input_tokens",
        {
            "reply = event.message": "reply, early = event.message, event.message.usage",
            TOTALS: "reply.usage = early.model_copy(update=totals)",
        },
    ),
    Wrong(
        "goes on with no call when interruptible",
        "B",
        "holds no call. Your code calls the model again",
        {"or not calls:": "or not (calls or interruptible):"},
    ),
    Wrong("trusts the end of a stream", "5", "must raise StreamCut", {CUT: "return reply"}),
    Wrong(
        "needs a first event",
        "5",
        "However little has come",
        {CUT: 'raise StreamCut(f"{reply.id} was cut.")'},
    ),
    Wrong(
        "trusts a stop reason",
        "5",
        "before message_stop",
        {TOTALS: f"{TOTALS}\n                return _with_inputs(reply, inputs)"},
    ),
    Wrong(
        "runs a truncated call",
        "6",
        "calls must never run",
        {'reply.stop_reason != "tool_use" or not calls': "not calls"},
    ),
    Wrong(
        "works on a copy",
        "6",
        "Add to `history` itself",
        {"    if sleep:\n": "    history = list(history)\n    if sleep:\n"},
    ),
    Wrong(
        "keeps the last reply",
        "6",
        "adds the last reply",
        {RETURN: f'                history += [{{"role": "assistant", "content": "."}}]\n{RETURN}'},
    ),
    Wrong(
        "hides a cut",
        "6",
        "must let StreamCut rise",
        {"except KeyboardI": "except StreamCut:\n        return None\n    except KeyboardI"},
    ),
    Wrong(
        "multiplies the SDK's retries",
        "A",
        "multiply the SDK's own",
        {"client.with_options(max_retries=0)": "client"},
    ),
    Wrong(
        "a retry repeats the tools",
        "A",
        "would repeat its tools",
        {
            "_with_retries(ask, show, sleep) if": "_with_retries(ask, show, restart) if",
            "    def ask()": (
                "    def restart(seconds):\n        sleep(seconds)\n        del history[1:]\n\n"
                "    def ask()"
            ),
        },
    ),
    Wrong("turns retries off for all", "A", "leave the client", {"    if sleep:": "    if True:"}),
    Wrong("retries a 400", "A", "Never retry a 400", {"if not _is_temporary(error):": "if False:"}),
    Wrong(
        "retries any error event",
        "A",
        "no overload",
        {EVENTS: "True"},
    ),
    Wrong("ignores retry-after", "A", "`retry-after` names", {"retry_after(error) or ": ""}),
    Wrong("never backs off", "A", "the nth of WAITS", {") or backoff": ") or WAITS[0]"}),
    Wrong(
        "misses an error event",
        "A",
        "gives up at an overloaded_error event",
        {'"overloaded_error"': '"overloaded"'},
    ),
    Wrong("waits in silence", "A", "Show Retrying", {"        show(Retrying(seconds))\n": ""}),
    Wrong(
        "Ctrl-C leaves a call unanswered",
        "B",
        "Every call needs a result",
        {
            PLACEHOLDERS: "results = []",
            ANSWER: "results.append(tool_result(call.id, call.name, call.input, tools))",
        },
    ),
    Wrong(
        "Ctrl-C loses finished results",
        "B",
        "keeps its result",
        {
            "for place, call in enumerate(calls):": "if calls:",
            ANSWER: "from looplab.given import answer_tool_calls;"
            " history[-1] = answer_tool_calls(reply, tools)",
        },
    ),
    Wrong(
        "Ctrl-C rises",
        "B",
        "must return None",
        {"if interruptible:": "if interruptible and False:"},
    ),
    Wrong(
        "always catches Ctrl-C",
        "B",
        "Catch Ctrl-C only when",
        {"if interruptible:": "if interruptible or True:"},
    ),
    Wrong(
        "drops blank pieces",
        "1",
        "Text(piece=' ')",
        {'case "text_delta":': 'case "text_delta" if delta.text.strip():'},
    ),
    Wrong(
        "drops thinking with no words",
        "2",
        "block 0, a thinking block with no words",
        {
            "    return reply\n\n\n": (
                "    reply.content = [b for b in reply.content if getattr(b, 'thinking', 1)]\n"
                "    return reply\n"
                "\n"
                "\n"
            )
        },
    ),
    Blamed(
        "strips fragments",
        "3",
        "do not strip",
        {FRAGMENT: f"{FRAGMENT}.strip()"},
        never="Join each",
    ),
    Wrong("takes 0 for no count", "4", "A 0 is a count", {"if count is not None": "if count"}),
    Wrong(
        "never closes a stream",
        "6",
        "leaves a stream open",
        {"        with client.": "        if events := client.", ") as events:": "):"},
    ),
    Wrong("has a cap", "6", "must go on each time", {"while True:": "for _ in range(25):"}),
    Wrong(
        "caps the server's wait",
        "A",
        "is told to wait",
        {"retry_after(error) or backoff": "min(60, retry_after(error) or backoff)"},
    ),
    Wrong(
        "misses a time-out",
        "A",
        "timed out",
        {
            "isinstance(error, StreamCut | APIConnectionError)": (
                "type(error) in (StreamCut, APIConnectionError)"
            )
        },
    ),
    Wrong(
        "Ctrl-C only ends the wait",
        "B",
        "during a wait",
        {
            "        sleep(seconds)": (
                "        try:\n"
                "            sleep(seconds)\n"
                "        except KeyboardInterrupt:\n"
                "            pass"
            )
        },
    ),
    Wrong(
        "has its own words for Ctrl-C",
        "B",
        "must be INTERRUPTED",
        {'"content": INTERRUPTED': '"content": "Interrupted."'},
    ),
    Noted(
        "loses citations", "3", "citations_delta", {'case "citations_delta":': 'case "citation":'}
    ),
    Noted(
        "retries only an overload",
        "A",
        "`timeout_error`",
        {EVENTS: 'error.type == "overloaded_error"'},
    ),
    Noted("retries a spending cap", "A", "spending cap", {"if out_of_money or ": "if "}),
    Wrong(
        "takes the counts all or none",
        "4",
        "some are absent",
        {
            TOTALS: f"reply.usage.output_tokens = totals['output_tokens']\n{'':16}"
            f"if 'input_tokens' in totals: {TOTALS}"
        },
    ),
    Wrong(
        "lists the reasons for half a call",
        "3",
        "stopped with pause_turn",
        {
            WHOLE: 'if reply.stop_reason not in ("max_tokens", "refusal", '
            '"model_context_window_exceeded"):'
        },
    ),
    Wrong(
        "lists the reasons that end a turn",
        "6",
        "stopped with pause_turn",
        {'!= "tool_use"': 'in ("end_turn", "max_tokens", "refusal")'},
    ),
    Wrong(
        "retries a rate limit event",
        "A",
        "rate_limit_error",
        {EVENTS: 'error.type in ("overloaded_error", "rate_limit_error")'},
    ),
    Wrong(
        "catches all that a tool raises",
        "B",
        "A tool raised SystemExit",
        {
            ANSWER: f"try: {ANSWER}\n{'':16}except BaseException:\n"
            f"{'':20}if interruptible: return None\n{'':20}raise"
        },
    ),
    Noted(
        "adds a reply before its results",
        "B",
        "calls have no results",
        {
            "            return None\n": "            return None\n"
            "        if len(history) > 1: history.pop()\n"
        },
    ),
    Noted(
        "shows Calling for any block with a name",
        "3",
        "shows Calling for the server's own call",
        {'event.content_block.type == "tool_use"': 'hasattr(event.content_block, "name")'},
    ),
    Wrong(
        "ignores the stop reason when it is interruptible",
        "B",
        "max_tokens",
        {
            'reply.stop_reason != "tool_use" or': '(reply.stop_reason != "tool_use"'
            " and not interruptible) or"
        },
    ),
    Wrong(
        "drops thinking when it is interruptible",
        "B",
        "thinking",
        {
            "without_blanks(reply)}": "[b for b in without_blanks(reply)"
            ' if not interruptible or b.type != "thinking"]}'
        },
    ),
    Wrong(
        "drops half a call",
        "3",
        "The last call is half written",
        {WHOLE: f"del reply.content[index]\n{'':12}{WHOLE}"},
    ),
    Wrong(
        "expects a delta for every call",
        "3",
        "no delta at all",
        {
            "in inputs.items():": "in [(n, dict(inputs)[n]) for n, block in"
            " enumerate(reply.content) if block.type == 'tool_use']:"
        },
    ),
    Wrong(
        "tidies the last reply",
        "6",
        "The reply that `run_turn` returns has 1 block",
        {RETURN: f"{'':16}reply.content = [b for b in reply.content if b not in calls]\n{RETURN}"},
    ),
    Wrong(
        "goes by the error's type",
        "A",
        "a proxy answers with a web page",
        {STATUSES: f"{STATUSES} and error.type is not None"},
    ),
    Wrong(
        "reads the error's body",
        "A",
        "`error.body` is no dict",
        {"error.error_code ==": 'error.body["error"].get("code") =='},
    ),
    Wrong("retries from 429 up", "A", "Never retry a 499", {STATUSES: "error.status_code >= 429"}),
    Wrong(
        "takes the turn back when it gives up",
        "A",
        "must keep that mail",
        {CATCH: f"except APIError:\n        del history[1:]\n        raise\n    {CATCH}"},
    ),
    Wrong(
        "catches Ctrl-C only once the stream is open",
        "B",
        "before there was a stream",
        {
            "        with client.": "        ask.opened = False\n        with client.",
            "return assemble(": "ask.opened = True\n            return assemble(",
            "if interruptible:": "if interruptible and ask.opened:",
        },
    ),
    Wrong(
        "leaves the SDK's retries on when it is interruptible",
        "B",
        "turn the SDK's own retries off",
        {"    if sleep:": "    if sleep and not interruptible:"},
    ),
    Wrong(
        "skips the counts of a reply that stops early",
        "4",
        "stops with max_tokens",
        {"if count is not None}": 'if count is not None and reply.stop_reason != "max_tokens"}'},
    ),
    Wrong(
        "holds pieces back while it may have to retry",
        "A",
        "shows this late",
        {
            "            return assemble(events, show)": "            held = []\n"
            "            reply = assemble(events, held.append if sleep else show)\n"
            "            list(map(show, held))\n            return reply"
        },
    ),
    Wrong(
        "takes any event with a delta for its own",
        "1",
        "events of unknown types",
        {
            '            case "message_delta":': '            case "aside":\n'
            "                _extend(reply.content[0], event.delta, show)\n"
            '            case "message_delta":'
        },
    ),
    Wrong(
        "lists the stops that may leave half a call",
        "3",
        "stopped with model_context_window_exceeded",
        {WHOLE: 'if reply.stop_reason in ("tool_use", "model_context_window_exceeded"):'},
    ),
    Wrong(
        "drops a call that was stopped before its JSON",
        "3",
        "It lacks block 2",
        {
            "    return reply\n\n\n": '    if reply.stop_reason != "tool_use":\n'
            "        blocks = enumerate(reply.content)\n"
            '        reply.content = [b for n, b in blocks if b.type != "tool_use" or inputs[n]]\n'
            "    return reply\n\n\n"
        },
    ),
    Wrong(
        "heeds only the first message_delta",
        "4",
        "message_delta comes twice",
        {'case "message_delta":': 'case "message_delta" if not reply.stop_reason:'},
    ),
    Wrong(
        "takes max_tokens for the end of the stream",
        "5",
        "message_delta said max_tokens",
        {
            CUT: 'if "reply" in locals() and reply.stop_reason == "max_tokens":\n'
            f"        return reply\n    {CUT}"
        },
    ),
    Wrong(
        "looks for a call only in the last block",
        "6",
        "look at every block",
        {"or not calls:": 'or not calls or reply.content[-1].type != "tool_use":'},
    ),
    Wrong(
        "takes back the user's message after an error",
        "6",
        "takes the user's message out",
        {
            CATCH: "except APIError:\n        if len(history) == 1:\n            history.pop()\n"
            f"        raise\n    {CATCH}"
        },
    ),
    Wrong(
        "takes back the user's message after Ctrl-C",
        "B",
        "takes the user's message out",
        {CATCH: f"{CATCH}        if len(history) == 1:\n            history.pop()\n"},
    ),
    Wrong(
        "looks for the word Overloaded",
        "A",
        "whatever its message says",
        {EVENTS: '"overloaded" in str(error).lower()'},
    ),
    Wrong(
        "retries a lost connection only once the stream is open",
        "A",
        "`client.messages.create` itself raised",
        {
            "        with client.": "        _is_temporary.opened = False\n        with client.",
            "return assemble(": "_is_temporary.opened = True\n            return assemble(",
            "return isinstance(error, St": "return _is_temporary.opened and isinstance(error, St",
        },
    ),
    Wrong(
        "returns None when it gives up with both flags",
        "B",
        "the last error must rise",
        {
            CATCH: "except APIError:\n        if not (sleep and interruptible):\n"
            f"            raise\n    {CATCH}"
        },
    ),
    Wrong(
        "returns the whole turn's count",
        "6",
        "that of the one reply",
        {RETURN: f"{'':16}reply.usage.output_tokens += len(history) - 1\n{RETURN}"},
    ),
]
