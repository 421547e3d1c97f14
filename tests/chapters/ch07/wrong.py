from tests.chapters.cases import Noted
from tests.support import Wrong

STARTED = "    session.save(started=call.id)\n"
RUNS = "    return tool_result(call.id, call.name, call.input, tools)\n"
ASKS = "session.save(reply=ask(session.history).to_dict())"
SUMMARISES = "            session.save(summary=_summary(session.history, ask).to_dict())\n"
READS = "        for record in journal.read():\n            self.apply(record)\n"
SIZE = "sum(astuple(usage_of(session.replies[-1])))"
IS_ANSWER = 'reply.stop_reason != "tool_use" or not self.waiting'
SPLIT = "history[: -2 * KEEP_REPLIES], history[-2 * KEEP_REPLIES :]"
AT_THE_END = "            cache_control=BREAKPOINT if cache else omit,\n"
RESULT = "session.save(result=_next_result(session, tools))"
APPENDS = "        self.journal.append(record)\n"
CAP = "len(session.replies) >= max_calls"
BEGUN = "call.id in session.started"
ENDS = "    reason, text ="
WHOLE = 'summary.stop_reason != "end_turn"'

WRONG = [
    Wrong(
        "cannot write SDK blocks as JSON",
        "1",
        "Call `.to_dict()`",
        {ASKS: "session.save(reply=ask(session.history))"},
    ),
    Wrong(
        "never saves the job",
        "1",
        "before it has saved the job",
        {"session.save(job=job)": "session.apply({'job': job})"},
    ),
    Wrong("runs a tool unannounced", "1", "that this call has begun", {STARTED: ""}),
    Wrong(
        "saves results later",
        "1",
        "must save the result of tool run 1",
        {
            "session.save(result=_next_result(session, tools))": (
                "session.apply({'result': _next_result(session, tools)})"
            )
        },
    ),
    Wrong(
        "does not save the last reply",
        "1",
        "has not saved reply 3 when it returns",
        {
            "        self.journal.append(record)\n        self.apply(record)\n": (
                "        self.apply(record)\n"
                "        if not self.answer:\n"
                "            self.journal.append(record)\n"
            )
        },
    ),
    Wrong(
        "drops thinking",
        "1",
        "drops the model's thinking",
        {'_sendable(fields["content"])': 'fields["content"][1:]'},
    ),
    Wrong(
        "runs any reply's calls", "1", "does not wait for tools", {IS_ANSWER: "not self.waiting"}
    ),
    Wrong(
        "runs a paused reply's calls",
        "1",
        "goes on after a reply that stops with 'pause_turn'",
        {IS_ANSWER: IS_ANSWER.replace('!= "tool_use"', 'not in ("tool_use", "pause_turn")')},
    ),
    Wrong(
        "knows a call by its input",
        "1",
        "Tell calls apart by their ids",
        {BEGUN: "str(call.input) in session.started", "started=call.id": "started=str(call.input)"},
    ),
    Wrong(
        "runs no call after one that fails",
        "1",
        "even if one before it has failed",
        {BEGUN: f"{BEGUN} or any(each.get('is_error') for each in session.history[-1]['content'])"},
    ),
    Wrong(
        "begins them all at once",
        "1",
        "several calls have begun",
        {
            STARTED: (
                "    for each in session.waiting if not session.history[-1]['content'] else []:\n"
                "        session.save(begun=each.id)\n"
            )
        },
    ),
    Wrong("trims the job", "1", "message is wrong", {"save(job=job)": "save(job=job.strip())"}),
    Wrong(
        "trims the answer",
        "1",
        "at `text`",
        {"text_of(session.answer)": "text_of(session.answer).strip()"},
    ),
    Wrong(
        "deletes a finished journal",
        "1",
        "only ever grows",
        {ENDS: f"    journal.path.unlink()\n{ENDS}"},
    ),
    Wrong(
        "catches the kill",
        "2",
        "Nothing can catch a real one",
        {
            ASKS: f"try:\n                {ASKS}\n"
            "            except BaseException:\n                ask(session.history)"
        },
    ),
    Wrong(
        "takes any file for a session",
        "2",
        "only half a line",
        {"if not session.history:": "if not journal.path.exists():"},
    ),
    Wrong("starts over", "2", "Build the history from its records", {READS: ""}),
    Wrong(
        "adds the job again",
        "2",
        "only if the journal is empty",
        {"    if not session.history:\n": "    if True:\n"},
    ),
    Wrong(
        "a saved unanswered call breaks every resume",
        "2",
        "breaks every resume",
        {
            READS: READS + "        if self.waiting and not self.history[-1]['content']:\n"
            "            self.waiting = []\n"
            "            self.history.pop()\n"
        },
    ),
    Wrong(
        "runs a finished tool again",
        "2",
        "twice",
        {
            READS: READS + "        if self.waiting:\n"
            "            self.waiting = self.replies[-1].content[2:]\n"
            "            self.history[-1]['content'], self.started = [], set()\n"
        },
    ),
    Wrong(
        "calls every waiting tool interrupted",
        "2",
        "Only a call that began",
        {READS: READS + "        self.started |= {call.id for call in self.waiting}\n"},
    ),
    Wrong(
        "trusts the job that it is handed",
        "2",
        "Go by the one in the journal",
        {
            "    while session.answer": "    session.history[0]['content'] = job\n"
            "    while session.answer"
        },
    ),
    Wrong(
        "saves part of a result",
        "2",
        "Save each reply and result whole",
        {
            APPENDS: "        cut = 'result' in record "
            "and {**record['result'], 'content': record['result']['content'][:20_000]}\n"
            "        self.journal.append({'result': cut} if cut else record)\n"
        },
    ),
    Wrong(
        "forgets that a result was an error",
        "2",
        "Save each reply and result whole",
        {
            READS: READS.replace(
                "self.apply(record)",
                "record.get('result', {}).pop('is_error', 0)\n            self.apply(record)",
            )
        },
    ),
    Wrong(
        "rebuilds the last 40 messages",
        "2",
        "Build the history from its records",
        {READS: READS + "        del self.history[1:-40]\n"},
    ),
    Wrong(
        "remembers calls in a global",
        "2",
        "outside its own journal",
        {"self.started: set[str] = set()": "self.started = globals().setdefault('BEGUN', set())"},
    ),
    Wrong("runs an interrupted tool again", "3", "twice", {"call.id in session.started": "False"}),
    Wrong(
        "saves the interruption in a handler",
        "3",
        "twice",
        {
            "call.id in session.started": "f'stopped {call.id}' in session.started",
            RUNS: f"    try:\n    {RUNS}    except BaseException:\n"
            "        with session.journal.path.open('a') as file:\n"
            '            print(\'{"started": "stopped %s"}\' % call.id, file=file)\n'
            "        raise\n",
        },
    ),
    Wrong("an interruption is a success", "3", "no success", {', "is_error": True}': "}"}),
    Wrong("says only that it failed", "3", "will pay again", {": INTERRUPTED,": ': "Error",'}),
    Wrong(
        "reads again after a kill",
        "3",
        "runs `statement` twice",
        {BEGUN: f"{BEGUN} and call.name == 'pay'"},
    ),
    Wrong(
        "does not save the interruption",
        "3",
        "save the INTERRUPTED result",
        {
            RESULT: "result = _next_result(session, tools)\n"
            "            (session.apply({'result': result}) "
            "if result['content'] == INTERRUPTED "
            "else session.save(result=result))"
        },
    ),
    Wrong(
        "words the interruption itself",
        "3",
        "INTERRUPTED, and nothing else",
        {": INTERRUPTED,": ': "The call was interrupted.",'},
    ),
    Wrong(
        "calls again when it has finished",
        "4",
        "ended the session",
        {
            READS: READS + "        if self.answer:\n"
            "            self.answer = None\n"
            "            self.history.pop()\n"
        },
    ),
    Wrong(
        "runs a saved truncated call",
        "4",
        "cut short",
        {READS: READS + "        if self.waiting:\n            self.answer = None\n"},
    ),
    Wrong(
        "an empty answer is none",
        "4",
        "ended the session",
        {
            READS: READS + "        if self.answer and not text_of(self.answer):\n"
            "            self.answer = None\n            del self.history[-2:]\n"
        },
    ),
    Wrong(
        "reads back only part of an answer",
        "4",
        "at `text`",
        {READS: READS + "        if self.answer:\n            del self.answer.content[2:]\n"},
    ),
    Wrong(
        "knows only three endings on disk",
        "4",
        "ended the session",
        {
            READS: READS + "        if self.answer and self.waiting:\n"
            "            if self.answer.stop_reason not in ('end_turn', 'max_tokens', 'refusal'):\n"
            "                self.answer = None\n"
        },
    ),
    Wrong(
        "a restart refills the cap",
        "5",
        "from before the kill too",
        {READS: READS + "        self.replies = []\n"},
    ),
    Wrong("cap off by one", "5", "`max_calls` is 3", {">= max_calls": "> max_calls"}),
    Wrong(
        "a restart forgets the bill",
        "5",
        "the whole session",
        {READS: READS + "        self.usage = Usage()\n"},
    ),
    Wrong(
        "leaves cached tokens out of the usage",
        "5",
        "cached tokens included",
        {"+= usage_of(reply)": "+= Usage(reply.usage.input_tokens, reply.usage.output_tokens)"},
    ),
    Wrong("stops only at the very cap", "5", "and should make 0", {CAP: CAP.replace(">=", "==")}),
    Wrong("a cap of 0 is none", "5", "max_calls=0", {CAP: f"max_calls and {CAP}"}),
    Wrong(
        "the cap hides an answer",
        "5",
        "before you look at the cap",
        {
            "while session.answer is None:": (
                "while session.answer is None or len(session.replies) > max_calls:"
            )
        },
    ),
    Wrong(
        "compacts by default",
        "5",
        "has no `compact_at`",
        {"compact_at: int | None = None": "compact_at=800_000"},
    ),
    Wrong(
        "leaves cached tokens out of the size",
        "A",
        "Cached tokens fill the context",
        {SIZE: "sum(astuple(usage_of(session.replies[-1]))[:2])"},
    ),
    Wrong("goes by the total usage", "A", "not due", {SIZE: "sum(astuple(session.usage))"}),
    Wrong(
        "compaction splits a call from its result",
        "A",
        "splits a call from its result",
        {SPLIT: "history[:-3], history[-3:]", "any(message[": "len(old) > 2 and any(message["},
    ),
    Wrong(
        "keeps the first process's threshold",
        "A",
        "This one has it",
        {
            "save(job=job)": "save(job=job, at=compact_at)",
            "    while session": "    compact_at = journal.read()[0]['at']\n    while session",
        },
    ),
    Wrong(
        "skips the last tools when the history is long",
        "A",
        "even at the cap",
        {
            "if session.waiting:": (
                "if session.waiting and not (compact_at and _is_too_long(session, compact_at)):"
            )
        },
    ),
    Wrong("keeps stale thinking", "A", "would refuse it", {"map(_without_thinking, kept)": "kept"}),
    Wrong(
        "keeps redacted thinking",
        "A",
        "redacted_thinking",
        {'("thinking", "redacted_thinking")': '("thinking",)'},
    ),
    Wrong(
        "drops before it saves",
        "A",
        "a kill must not lose",
        {
            SUMMARISES: "            summary = _summary(session.history, ask).to_dict()\n"
            "            session.save(summary={**summary, 'content': []})\n"
            "            said = summary['content'][1]['text']\n"
            "            session.save(opening=reopening(session.job, said))\n",
            '            case {"started": id}:\n': "            case {'opening': words}:\n"
            "                self.history[0]['content'] = words\n"
            '            case {"started": id}:\n',
        },
    ),
    Wrong(
        "never saves the summary",
        "A",
        "A kill now would lose it",
        {SUMMARISES: SUMMARISES.replace("save(summary=", "apply(dict(summary=")[:-1] + ")\n"},
    ),
    Wrong(
        "trusts half a summary",
        "A",
        "does not raise NoSummary",
        {'summary.stop_reason != "end_turn" or ': ""},
    ),
    Wrong(
        "a summary refills the cap",
        "A",
        "counting those that a summary has replaced",
        {CAP: "len(session.history) // 2 >= max_calls"},
    ),
    Wrong(
        "a summary counts as a reply",
        "A",
        "does not count towards it",
        {
            "self.usage += usage_of(summary)": (
                "self.usage += usage_of(summary)\n                self.replies.insert(0, summary)"
            )
        },
    ),
    Wrong(
        "keeps part of a summary",
        "A",
        "does not open as it should",
        {"self.job, text_of(summary)": "self.job, text_of(summary)[:2000]"},
    ),
    Wrong(
        "keeps only text and calls",
        "A",
        "must stay: server_tool_use",
        {'block["type"] not in thinking': 'block["type"] in ("text", "tool_use", "tool_result")'},
    ),
    Wrong(
        "strips only the thinking that opens a reply",
        "A",
        "has a kept reply's thinking",
        {
            'block["type"] not in thinking': (
                'block["type"] not in thinking or block not in message["content"][:2]'
            )
        },
    ),
    Wrong(
        "reopens with a trimmed job",
        "A",
        "does not open as it should",
        {"reopening(self.job,": "reopening(self.job.strip(),"},
    ),
    Wrong(
        "rewords the errors that it keeps",
        "A",
        "rewords the error result",
        {
            '"content": blocks}': '"content": [x | {"content": "Failed."} '
            'if x.get("is_error") else x for x in blocks]}'
        },
    ),
    Wrong(
        "a refusal is a summary",
        "A",
        "stopped with 'refusal'",
        {WHOLE: 'summary.stop_reason not in ("end_turn", "refusal")'},
    ),
    Wrong("caches only the system prompt", "B", "no BREAKPOINT at its end", {AT_THE_END: ""}),
    Wrong(
        "breakpoints pile up",
        "B",
        "the API takes four",
        {
            "        return client.messages.create(": "        if cache and len(messages) > 1:\n"
            "            messages[-1]['content'][-1]['cache_control'] = BREAKPOINT\n"
            "        return client.messages.create("
        },
    ),
    Wrong(
        "cache writes are free",
        "B",
        "writes cost extra",
        {" - usage.cache_write * (rates.write - 1)": ""},
    ),
    Wrong(
        "caches for an hour",
        "B",
        "no BREAKPOINT",
        {'{"type": "ephemeral"}': '{"type": "ephemeral", "ttl": "1h"}'},
    ),
    Wrong(
        "does not mark a summary",
        "B",
        "no BREAKPOINT at its end",
        {
            AT_THE_END: AT_THE_END.replace(
                "if cache", "if cache and messages[-1]['content'] != SUMMARISE"
            )
        },
    ),
    Wrong(
        "free reads save nothing",
        "B",
        "saved",
        {"if rates is None:": "if not (rates and rates.read):"},
    ),
    Noted(
        "an API error ends the session",
        "5",
        "such as 529",
        {
            ASKS: f"try:\n                {ASKS}\n"
            "            except Exception:\n                return Ending('error', '')"
        },
    ),
    Noted("sends blank text back", "5", "only white space", {'block["text"].strip()': "True"}),
    Noted(
        "saves each result as a string",
        "5",
        "must stay a list",
        {
            RESULT: (
                "r = _next_result(session, tools); "
                "session.save(result=r | {'content': str(r['content'])})"
            )
        },
    ),
    Noted(
        "a blank summary is a summary", "A", "A real summary", {"(summary).strip()": "(summary)"}
    ),
    Noted(
        "reads a summary only with a threshold",
        "A",
        "resumed without `compact_at`",
        {
            "_Session(journal)": "_Session(journal, compact_at is not None)",
            "journal: Journal) ->": "journal: Journal, compacts) ->",
            "journal.read()": "(x for x in journal.read() if compacts or 'summary' not in x)",
        },
    ),
    Noted(
        "takes an API error for a bad summary",
        "A",
        "let that error rise as it is",
        {
            SUMMARISES: f"            try:\n    {SUMMARISES}"
            "            except Exception:\n                raise NoSummary\n"
        },
    ),
    Noted("0 is no threshold", "A", "compact_at=0", {"compact_at is not None": "compact_at"}),
    Wrong(
        "sees that a reply holds no call only when it resumes",
        "1",
        "holds no call",
        {
            ASKS: ASKS + '\n            if session.replies[-1].stop_reason == "tool_use":'
            "\n                session.answer = None"
        },
    ),
    Wrong(
        "carries on after a new reply that was cut short",
        "1",
        "max_tokens",
        {
            ASKS: ASKS + '\n            if session.replies[-1].stop_reason == "max_tokens":'
            "\n                session.answer = None"
        },
    ),
    Wrong(
        "looks at the cap before it sees that the session has ended",
        "5",
        "before you look at the cap",
        {
            "    while session.answer is None:": f"    if session.answer and {CAP}:\n"
            '        return Ending("cap", "", session.usage)\n'
            "    while session.answer is None:"
        },
    ),
    Wrong(
        "goes on after the server's compaction",
        "1",
        "stops with 'compaction' does not wait for tools",
        {
            ASKS: ASKS + '\n            if session.replies[-1].stop_reason == "compaction":'
            "\n                session.answer = None\n                session.history.pop()"
        },
    ),
    Wrong(
        "skips the waiting tools under a lower cap",
        "5",
        "Answer the calls that wait before you look at the cap",
        {"if session.waiting:": "if session.waiting and len(session.replies) <= max_calls:"},
    ),
    Wrong(
        "takes any last reply that holds a call for the cap",
        "5",
        "The cap has stopped nothing",
        {
            ENDS: f"    if session.waiting and {CAP}:\n"
            f'        return Ending("cap", "", session.usage)\n{ENDS}'
        },
    ),
    Wrong(
        "a paused summary is a summary",
        "A",
        "stopped with 'pause_turn'",
        {WHOLE: 'summary.stop_reason not in ("end_turn", "pause_turn")'},
    ),
    Wrong(
        "looks for a summary in the first block",
        "A",
        "any of its blocks has text",
        {WHOLE: f'{WHOLE} or summary.content[0].type != "text"'},
    ),
    Wrong(
        "saves nothing unless it has written",
        "B",
        "and wrote 0",
        {"if rates is None:": "if rates is None or not usage.cache_write:"},
    ),
]
