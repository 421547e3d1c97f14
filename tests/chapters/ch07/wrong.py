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
        "catches the kill",
        "2",
        "Nothing can catch a real one",
        {
            ASKS: f"try:\n                {ASKS}\n"
            "            except BaseException:\n                ask(session.history)"
        },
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
        "runs any reply's calls", "1", "does not wait for tools", {IS_ANSWER: "not self.waiting"}
    ),
    Wrong(
        "runs a saved truncated call",
        "4",
        "cut short",
        {READS: READS + "        if self.waiting:\n            self.answer = None\n"},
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
]
