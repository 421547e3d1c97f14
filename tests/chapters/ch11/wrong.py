from tests.support import Wrong

ASK = "parts.ask(history_of(parts.journal.read()), parts.tools, parts.show)"
CHARGE = "        parts.wallet.charge(reply)\n        calls = "
PREPARE = "        parts.prepare(parts)\n"
EMPTY = '        if parts.wallet.is_empty():\n            return Outcome("budget")\n'
EACH = (
    "                for call in calls:\n"
    '                    parts.journal.append({"role": "user", "content": [_answer(parts, call)]})'
)
AT_ONCE = (
    "                for result in [_answer(parts, call) for call in calls]:\n"
    '                    parts.journal.append({"role": "user", "content": [result]})'
)
WORDS = "        if words.strip():\n            parts.journal.append(said(words))\n"
SUBAGENT = "replace(parts, tools=tools, journal=MemoryJournal()"
HAS_MORE = 'any(block.type not in ("thinking", "redacted_thinking") for block in blocks)'
ALLOW = "not parts.allow(call.name, call.input)"
TOOLS = "    tools = [tool for"
OWES = 'history[-1]["role"] == "user"'
ERROR = 'return Outcome("error", str(error)'

WRONG = [
    Wrong(
        "fills in only the end",
        "1",
        "lacks the error result INTERRUPTED",
        {"        else:\n            give_up_waiting()\n": ""},
    ),
    Wrong(
        "never joins",
        "1",
        "neighbours with one role",
        {'if not history or history[-1]["role"] != role:': "if True:"},
    ),
    Wrong(
        "empties the caller's list",
        "1",
        "changes `records`",
        {"    return history\n": "    records.clear()\n    return history\n"},
    ),
    Wrong("saves the results together", "2", "the journal lacks the result", {EACH: AT_ONCE}),
    Wrong(
        "sends the records as they are",
        "2",
        "Use `history_of`",
        {ASK: "parts.ask(parts.journal.read(), parts.tools, parts.show)"},
    ),
    Wrong(
        "reads the journal before prepare",
        "2",
        "`parts.prepare` rewrote the journal",
        {
            PREPARE: "        old = history_of(parts.journal.read())\n" + PREPARE,
            ASK: "parts.ask(old, parts.tools, parts.show)",
        },
    ),
    Wrong("shows nothing", "2", "never reached the screen", {"parts.show)": "lambda _: None)"}),
    Wrong("never asks", "3", "It must ask `parts.allow` about `edit`", {ALLOW: "False"}),
    Wrong(
        "runs what was denied",
        "3",
        "said no to `edit`, your code runs `edit`",
        {ALLOW: "parts.allow(call.name, call.input) is None"},
    ),
    Wrong("never charges", "4", "has been charged 0", {CHARGE: "        calls = "}),
    Wrong(
        "looks in the wallet before prepare",
        "4",
        "ran `parts.prepare` 0 times",
        {PREPARE + EMPTY: EMPTY + PREPARE},
    ),
    Wrong("saves a blank reply", "5", "holds a blank text block", {".text.strip()]": ".text]"}),
    Wrong(
        "saves an empty reply",
        "5",
        "holds a message with no content",
        {HAS_MORE: f"not blocks or {HAS_MORE}"},
    ),
    Wrong("saves thinking alone", "5", "holds the model's thinking block", {HAS_MORE: "blocks"}),
    Wrong(
        "saves a call that was cut off",
        "5",
        "holds the model's call to `bash`",
        {'if reply.stop_reason != "tool_use":': "if False:"},
    ),
    Wrong(
        "gives up at max_tokens",
        "5",
        "returns the ending 'stopped'. It must call the model next",
        {'case "max_tokens":': 'case "never":'},
    ),
    Wrong(
        "forgets a cut stream",
        "6",
        "lets StreamCut out of `turn`",
        {"except (APIError, StreamCut)": "except APIError"},
    ),
    Wrong(
        "hides bugs",
        "6",
        "must not catch ConnectionError",
        {"except (APIError, StreamCut)": "except Exception"},
    ),
    Wrong(
        "saves the words outside the try",
        "6",
        "`parts.journal.append` raises KeyboardInterrupt",
        {
            "    try:\n"
            + WORDS: "    if words.strip():\n        parts.journal.append(said(words))\n    try:\n"
        },
    ),
    Wrong("has words of its own", "7", "'Go on.'", {'words: str = ""': 'words: str = "Go on."'}),
    Wrong("saves blank words", "7", "holds a blank text block", {"if words.strip():": "if words:"}),
    Wrong(
        "goes by the last record",
        "7",
        "returns the ending 'done'. It must call the model next",
        {"turn(history_of(parts.journal.read()))": "turn(parts.journal.read())"},
    ),
    Wrong("compacts at the limit", "A", "asks for a summary", {"<= limit": "< limit"}),
    Wrong(
        "takes CARRY_ON for the request",
        "A",
        "CARRY_ON",
        {' and block["text"] != CARRY_ON': ""},
    ),
    Wrong(
        "keeps half a summary",
        "A",
        "blank or unfinished",
        {'reply.stop_reason == "end_turn" and text_of': "text_of"},
    ),
    Wrong(
        "gives a subagent its own wallet",
        "B",
        "`parts.wallet` has been charged",
        {SUBAGENT: SUBAGENT + ", wallet=Wallet()", "    Parts,\n": "    Parts,\n    Wallet,\n"},
    ),
    Wrong(
        "lets a subagent run what its caller was denied",
        "B",
        "It must ask `parts.allow`",
        {SUBAGENT: SUBAGENT + ", allow=lambda name, input: True"},
    ),
    Wrong(
        "lets a subagent delegate",
        "B",
        "The list of tools on offer",
        {' and tool.name != "delegate"': ""},
    ),
    Wrong(
        "carries on after a subagent's Ctrl-C",
        "B",
        "After the Ctrl-C",
        {"        raise KeyboardInterrupt\n": "        pass\n"},
    ),
    Wrong(
        "does not ask about a tool that is not there",
        "3",
        "It must ask `parts.allow`",
        {ALLOW: f"call.name in [tool.name for tool in parts.tools] and {ALLOW}"},
    ),
    Wrong("adds to DENIED", "3", "DENIED", {"call.id, DENIED)": "call.id, DENIED + call.name)"}),
    Wrong(
        "looks in the wallet before prepare as well",
        "4",
        "ran `parts.prepare` 0 times, and returned 'budget'",
        {PREPARE: EMPTY + PREPARE},
    ),
    Wrong(
        "takes a stop sequence for an answer",
        "5",
        "'stop_sequence'",
        {'case "end_turn":': 'case "end_turn" | "stop_sequence":'},
    ),
    Wrong(
        "keeps only the words of a text block",
        "5",
        "citations",
        {"each.to_dict()": '{k: v for k, v in each.to_dict().items() if k != "citations"}'},
    ),
    Wrong("words an error itself", "6", "outcome's text", {ERROR: ERROR + ' or "Cut."'}),
    Wrong("shortens an error", "6", "outcome's text", {ERROR: ERROR + "[:200]"}),
    Wrong(
        "takes a closed terminal for Ctrl-C",
        "6",
        "must not catch EOFError",
        {"except KeyboardInterrupt:": "except (KeyboardInterrupt, EOFError):"},
    ),
    Wrong(
        "prepares with nothing to carry on",
        "7",
        "ran `parts.prepare` 1 time, and returned 'done'",
        {'return Outcome("done")\n': 'return parts.prepare(parts) or Outcome("done")\n'},
    ),
    Wrong(
        "keeps a paused summary",
        "A",
        "'pause_turn'",
        {'stop_reason == "end_turn" and': 'stop_reason in ("end_turn", "pause_turn") and'},
    ),
    Wrong(
        "speaks for a silent subagent",
        "B",
        "'Nothing.'",
        {"return outcome.text": 'return outcome.text or "Nothing."'},
    ),
    Wrong(
        "answers the server's own calls",
        "1",
        "INTERRUPTED for srvtoolu_1",
        {'if block["type"] == "tool_use":': 'if "id" in block:'},
    ),
    Wrong(
        "drops the server's own calls",
        "5",
        "lacks the reply that holds the model's server_tool_use block",
        {'if block.type != "tool_use"]': 'if not block.type.endswith("tool_use")]'},
    ),
    Wrong(
        "keeps only the kinds that it knows of a reply that was cut off",
        "5",
        "lacks the model's redacted_thinking block",
        {
            'if block.type != "tool_use"]': 'if block.type != "tool_use" and '
            '(reply.stop_reason != "max_tokens" or block.type in ("text", "thinking"))]'
        },
    ),
    Wrong(
        "trims the text of a reply that stops",
        "5",
        "outcome's text",
        {'"stopped", text_of(reply)': '"stopped", text_of(reply).strip()'},
    ),
    Wrong(
        "takes an exit for Ctrl-C",
        "6",
        "must not catch SystemExit",
        {"except KeyboardInterrupt:": "except (KeyboardInterrupt, SystemExit):"},
    ),
    Wrong(
        "drops a summary that empties the wallet",
        "A",
        "It emptied the wallet, but it has been paid for",
        {'"end_turn" and text_of': '"end_turn" and not parts.wallet.is_empty() and text_of'},
    ),
    Wrong(
        "takes a part of CARRY_ON for CARRY_ON",
        "A",
        "'Carry on'",
        {'block["text"] != CARRY_ON': 'block["text"] not in CARRY_ON'},
    ),
    Wrong(
        "passes over a request that CARRY_ON has joined",
        "A",
        "'Carry on'",
        {'block["text"] != CARRY_ON': 'message["content"][-1].get("text") != CARRY_ON'},
    ),
    Wrong(
        "keeps a summary that met a stop sequence",
        "A",
        "'stop_sequence'",
        {'stop_reason == "end_turn" and': 'stop_reason in ("end_turn", "stop_sequence") and'},
    ),
    Wrong(
        "takes compaction for a pause",
        "5",
        "'compaction'",
        {'case "pause_turn":': 'case "pause_turn" | "compaction":'},
    ),
    Wrong(
        "looks for a call in the last block",
        "2",
        "'stopped'",
        {'"tool_use" if calls:': '"tool_use" if calls and reply.content[-1] is calls[-1]:'},
    ),
    Wrong(
        "answers the server's call beside its own",
        "5",
        "web_search",
        {"for call in calls:": 'for call in [b for b in reply.content if hasattr(b, "input")]:'},
    ),
    Wrong(
        "saves repeated words once",
        "2",
        "the same words as last time",
        {"if words.strip():": "if words.strip() and said(words) not in parts.journal.read():"},
    ),
    Wrong(
        "saves a reply before it charges it",
        "4",
        "your code saves the reply",
        {
            CHARGE: "        calls = ",
            "def _save(": "def _save(parts, reply):\n    _keep(parts, reply)\n"
            "    parts.wallet.charge(reply)\n\n\ndef _keep(",
        },
    ),
    Wrong(
        "stops at a hundred calls",
        "5",
        "after 100 replies",
        {
            "while True:": "for _ in range(100):",
            "\n\ndef _save(": '    return Outcome("budget")\n\n\ndef _save(',
        },
    ),
    Wrong(
        "empties the journal before it saves a summary",
        "A",
        "in one step",
        {"parts.journal.replace([": "parts.journal.replace([])\n        parts.journal.replace(["},
    ),
    Wrong(
        "hides an error in counting",
        "A",
        "`count` raises an APIError",
        {
            "    if count(history, parts.tools) <= limit:\n": "    try:\n"
            "        if count(history, parts.tools) <= limit:\n            return\n"
            "    except APIError:\n"
        },
    ),
    Wrong(
        "catches two kinds of APIError",
        "6",
        "lets APIError out of `turn`",
        {
            "import APIError": "import APIConnectionError, APIStatusError",
            "except (APIError,": "except (APIConnectionError, APIStatusError,",
        },
    ),
    Wrong(
        "looks for calls only in a reply that begins with one",
        "1",
        "lacks the error result INTERRUPTED",
        {
            'if block["type"] == "tool_use":': 'if block["type"] == "tool_use" '
            'and record["content"][0]["type"] == "tool_use":',
            "waiting.pop(0)\n        else": "del waiting[:1]\n        else",
        },
    ),
    Wrong(
        "saves CARRY_ON only if it can pay for another call",
        "5",
        "lacks the user's text CARRY_ON",
        {
            "parts.journal.append(said(CARRY_ON))": "parts.wallet.is_empty() or "
            "parts.journal.append(said(CARRY_ON))"
        },
    ),
    Wrong(
        "blames the budget for a reply that stops",
        "5",
        "It must return the ending 'stopped'",
        {'"stopped", text_of': '"budget" if parts.wallet.is_empty() else "stopped", text_of'},
    ),
    Wrong(
        "owes a result to a remote call",
        "1",
        "mcptoolu_1",
        {'if block["type"] == "tool_use":': 'if block["type"] in ("tool_use", "mcp_tool_use"):'},
    ),
    Wrong(
        "passes over a request that quotes CARRY_ON",
        "A",
        "quotes CARRY_ON",
        {'block["text"] != CARRY_ON': 'CARRY_ON not in block["text"]'},
    ),
    Wrong(
        "looks in the wallet before it resumes",
        "7",
        "It must return the ending 'done'",
        {
            "        if not _is_models_turn(history_of(": "        if not words and "
            'parts.wallet.is_empty():\n            return Outcome("budget")\n'
            "        if not _is_models_turn(history_of("
        },
    ),
    Wrong(
        "saves a reply only for the blocks that it knows",
        "5",
        "web_search_tool_result",
        {'not in ("thinking", "redacted_thinking")': 'in ("text", "tool_use", "server_tool_use")'},
    ),
    Wrong(
        "counts only a reply with text",
        "A",
        "summary",
        {
            'any(message["role"] == "assistant" for': 'any(message["role"] == "assistant" and '
            'any(block["type"] == "text" for block in message["content"]) for'
        },
    ),
    Wrong(
        "forgets that a carriage return is white space",
        "5",
        "holds a blank text block",
        {".text.strip()]": '.text.strip(" \\n\\t")]'},
    ),
    Wrong(
        "takes None for the end", "5", "was None", {'case "end_turn":': 'case "end_turn" | None:'}
    ),
    Wrong(
        "drops a remote call from a reply that was cut off",
        "5",
        "lacks the model's mcp_tool_use block",
        {'if block.type != "tool_use"]': 'if block.type not in ("tool_use", "mcp_tool_use")]'},
    ),
    Wrong(
        "reads the journal outside the try",
        "6",
        "`parts.journal.read` raises KeyboardInterrupt",
        {"    try:\n": "    parts.journal.read()\n    try:\n"},
    ),
    Wrong(
        "saves the joined history",
        "2",
        "Each result has a record of its own",
        {
            "return _work(": "parts.journal.replace(history_of(parts.journal.read()))\n"
            "        return _work("
        },
    ),
    Wrong(
        "hides a bug in allow",
        "6",
        "KeyError in `parts.allow`",
        {
            f"    if {ALLOW}:": f"    try:\n        denied = {ALLOW}\n"
            "    except KeyError:\n        denied = True\n    if denied:"
        },
    ),
    Wrong(
        "resumes a paused search",
        "7",
        "It must return the ending 'done'",
        {OWES: f'({OWES} or "input" in history[-1]["content"][-1])'},
    ),
    Wrong(
        "looks in the wallet before it delegates",
        "B",
        "`parts.prepare` run 0 times",
        {TOOLS: '    if parts.wallet.is_empty():\n        raise ToolError("budget")\n' + TOOLS},
    ),
    Wrong(
        "keeps back every name that holds delegate",
        "B",
        "delegate_log",
        {'tool.name != "delegate"': '"delegate" not in tool.name'},
    ),
    Wrong("caps the calls of a reply", "2", "runs 20 of them", {"in calls:": "in calls[:20]:"}),
    Wrong(
        "sends only the latest messages",
        "2",
        "and holds 99",
        {ASK: ASK.replace("read())", "read())[-99:]")},
    ),
    Wrong(
        "tries again after a timeout",
        "6",
        "APITimeoutError in `parts.ask`, your code calls the model again",
        {
            "import APIError": "import APIError, APITimeoutError",
            "    except (APIError,": "    except APITimeoutError:\n        return turn(parts)\n"
            "    except (APIError,",
        },
    ),
    Wrong(
        "takes a limit of 0 for no limit",
        "A",
        "The limit is 0",
        {"if count(history": "if not limit or count(history"},
    ),
    Wrong(
        "shows the summary afterwards",
        "A",
        "shows some of the summary",
        {
            "import StreamCut": "import StreamCut, Text",
            "parts.journal.replace([": "parts.show(Text(text_of(reply)))\n"
            "        parts.journal.replace([",
        },
    ),
    Wrong(
        "hides a subagent's bug",
        "B",
        "That hides a bug",
        {
            "    outcome = turn(": "    try:\n        outcome = turn(",
            "), task)\n": "), task)\n    except Exception as error:\n"
            "        raise ToolError(str(error))\n",
        },
    ),
]
