from tests.support import Wrong

from .wrong import ASKS, AT_THE_END, READS, STARTED

RESULT = "session.save(result=_next_result(session, tools))"
APPENDS = "        self.journal.append(record)\n"
CAP = "len(session.replies) >= max_calls"
BEGUN = "call.id in session.started"
ENDS = "    reason, text ="
WHOLE = 'summary.stop_reason != "end_turn"'


def miss(name, task, says, old, new):
    return Wrong(name, task, says, {old: new})


MISSES = [
    Wrong(
        "knows a call by its input",
        "1",
        "Tell calls apart by their ids",
        {BEGUN: "str(call.input) in session.started", "started=call.id": "started=str(call.input)"},
    ),
    miss(
        "runs no call after one that fails",
        "1",
        "even if one before it has failed",
        BEGUN,
        f"{BEGUN} or any(each.get('is_error') for each in session.history[-1]['content'])",
    ),
    miss(
        "begins them all at once",
        "1",
        "several calls have begun",
        STARTED,
        "    for each in session.waiting if not session.history[-1]['content'] else []:\n"
        "        session.save(begun=each.id)\n",
    ),
    miss("trims the job", "1", "message is wrong", "save(job=job)", "save(job=job.strip())"),
    miss(
        "trims the answer",
        "1",
        "at `text`",
        "text_of(session.answer)",
        "text_of(session.answer).strip()",
    ),
    miss(
        "deletes a finished journal",
        "1",
        "only ever grows",
        ENDS,
        f"    journal.path.unlink()\n{ENDS}",
    ),
    miss(
        "saves part of a result",
        "2",
        "Save each reply and result whole",
        APPENDS,
        "        cut = 'result' in record "
        "and {**record['result'], 'content': record['result']['content'][:20_000]}\n"
        "        self.journal.append({'result': cut} if cut else record)\n",
    ),
    miss(
        "forgets that a result was an error",
        "2",
        "Save each reply and result whole",
        READS,
        READS.replace(
            "self.apply(record)",
            "record.get('result', {}).pop('is_error', 0)\n            self.apply(record)",
        ),
    ),
    miss(
        "rebuilds the last 40 messages",
        "2",
        "Build the history from its records",
        READS,
        READS + "        del self.history[1:-40]\n",
    ),
    miss(
        "remembers calls in a global",
        "2",
        "outside its own journal",
        "self.started: set[str] = set()",
        "self.started = globals().setdefault('BEGUN', set())",
    ),
    miss(
        "reads again after a kill",
        "3",
        "runs `statement` twice",
        BEGUN,
        f"{BEGUN} and call.name == 'pay'",
    ),
    miss(
        "does not save the interruption",
        "3",
        "save the INTERRUPTED result",
        RESULT,
        "result = _next_result(session, tools)\n"
        "            (session.apply({'result': result}) "
        "if result['content'] == INTERRUPTED "
        "else session.save(result=result))",
    ),
    miss(
        "an empty answer is none",
        "4",
        "ended the session",
        READS,
        READS + "        if self.answer and not text_of(self.answer):\n"
        "            self.answer = None\n            del self.history[-2:]\n",
    ),
    miss(
        "words the interruption itself",
        "3",
        "INTERRUPTED, and nothing else",
        ": INTERRUPTED,",
        ': "The call was interrupted.",',
    ),
    miss(
        "reads back only part of an answer",
        "4",
        "at `text`",
        READS,
        READS + "        if self.answer:\n            del self.answer.content[2:]\n",
    ),
    miss(
        "knows only three endings on disk",
        "4",
        "ended the session",
        READS,
        READS + "        if self.answer and self.waiting:\n"
        "            if self.answer.stop_reason not in ('end_turn', 'max_tokens', 'refusal'):\n"
        "                self.answer = None\n",
    ),
    miss("stops only at the very cap", "5", "and should make 0", CAP, CAP.replace(">=", "==")),
    miss("a cap of 0 is none", "5", "max_calls=0", CAP, f"max_calls and {CAP}"),
    miss(
        "the cap hides an answer",
        "5",
        "got 'cap'",
        "while session.answer is None:",
        "while session.answer is None or len(session.replies) > max_calls:",
    ),
    miss(
        "compacts by default",
        "5",
        "has no `compact_at`",
        "compact_at: int | None = None",
        "compact_at=800_000",
    ),
    miss(
        "a summary refills the cap",
        "A",
        "counting those that a summary has replaced",
        CAP,
        "len(session.history) // 2 >= max_calls",
    ),
    miss(
        "a summary counts as a reply",
        "A",
        "does not count towards it",
        "self.usage += usage_of(summary)",
        "self.usage += usage_of(summary)\n                self.replies.insert(0, summary)",
    ),
    miss(
        "keeps part of a summary",
        "A",
        "does not open as it should",
        "self.job, text_of(summary)",
        "self.job, text_of(summary)[:2000]",
    ),
    miss(
        "keeps only text and calls",
        "A",
        "must stay: server_tool_use",
        'block["type"] not in thinking',
        'block["type"] in ("text", "tool_use", "tool_result")',
    ),
    miss(
        "strips only the thinking that opens a reply",
        "A",
        "has a kept reply's thinking",
        'block["type"] not in thinking',
        'block["type"] not in thinking or block not in message["content"][:2]',
    ),
    miss(
        "reopens with a trimmed job",
        "A",
        "does not open as it should",
        "reopening(self.job,",
        "reopening(self.job.strip(),",
    ),
    miss(
        "a refusal is a summary",
        "A",
        "stopped with 'refusal'",
        WHOLE,
        'summary.stop_reason not in ("end_turn", "refusal")',
    ),
    miss(
        "caches for an hour",
        "B",
        "no BREAKPOINT",
        '{"type": "ephemeral"}',
        '{"type": "ephemeral", "ttl": "1h"}',
    ),
    miss(
        "does not mark a summary",
        "B",
        "no BREAKPOINT at its end",
        AT_THE_END,
        AT_THE_END.replace("if cache", "if cache and messages[-1]['content'] != SUMMARISE"),
    ),
    miss(
        "free reads save nothing",
        "B",
        "saved",
        "if rates is None:",
        "if not (rates and rates.read):",
    ),
]

NOTED = [
    miss(
        "an API error ends the session",
        "5",
        "such as 529",
        ASKS,
        f"try:\n                {ASKS}\n"
        "            except Exception:\n                return Ending('error', '')",
    ),
    miss("sends blank text back", "5", "only white space", 'block["text"].strip()', "True"),
    miss(
        "saves each result as a string",
        "5",
        "must stay a list",
        RESULT,
        "r = _next_result(session, tools); session.save(result=r | {'content': str(r['content'])})",
    ),
    miss("a blank summary is a summary", "A", "A real summary", "(summary).strip()", "(summary)"),
    miss("0 is no threshold", "A", "compact_at=0", "compact_at is not None", "compact_at"),
]
