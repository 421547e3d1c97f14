"""No state in memory: every step works from the records. It streams, and marks blocks itself."""

import copy

from looplab.given import MAX_TOKENS, MODEL, Usage
from looplab.given.journals import SUMMARISE, Ending, NoSummary, reopening
from looplab.given.payments import SYSTEM

MARK = {"type": "ephemeral", "ttl": "5m"}


def of_kind(journal, *kinds):
    return [record[1:] for record in journal.read() if record[0] in kinds]


def words(blocks):
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def conversation(journal):
    opening, pairs = None, []
    for kind, *rest in journal.read():
        if kind == "job":
            opening = job = rest[0]
        elif kind == "reply":
            pairs.append([rest[0], []])
        elif kind == "result":
            pairs[-1][1].append(rest[0])
        elif kind == "summary":
            opening = reopening(job, words(rest[0]))
            pairs = [
                [[b for b in said if "thinking" not in b["type"]], r] for said, r in pairs[-2:]
            ]
    return opening, pairs


def ask(client, tools, opening, pairs, cache, extra=()):
    messages = [{"role": "user", "content": [{"type": "text", "text": opening}]}]
    for said, results in copy.deepcopy(pairs):
        messages += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
    messages[-1]["content"] += [{"type": "text", "text": each} for each in extra]
    system = [{"type": "text", "text": SYSTEM}]
    if cache:
        for blocks in [system, *[m["content"] for m in messages if m["role"] == "user"][-2:]]:
            blocks[-1]["cache_control"] = MARK
    with client.messages.stream(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        system=system,
        tools=[tool.to_dict() for tool in tools],
        messages=messages,
    ) as stream:
        reply = stream.get_final_message()
    used = reply.usage
    counts = [used.input_tokens, used.output_tokens]
    counts += [used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0]
    return [block.to_dict() for block in reply.content], reply.stop_reason, counts


def answer(journal, block, tools):
    result = {"type": "tool_result", "tool_use_id": block["id"]}
    try:
        if [block["id"]] in of_kind(journal, "begun"):
            raise RuntimeError("Interrupted! Nobody knows whether it worked.")
        journal.append(["begun", block["id"]])
        result["content"] = {t.name: t for t in tools}[block["name"]].call(block["input"])
    except Exception as error:
        result.update(content=repr(error), is_error=True)
    journal.append(["result", result])


def ending(journal, reason, text, cache):
    usage = sum((Usage(*each[2]) for each in of_kind(journal, "reply", "summary")), Usage())
    if not cache:
        return Ending(reason, text, usage)
    paid = usage.cache_read * cache.read + usage.cache_write * cache.write
    return Ending(reason, text, usage, usage.cache_read + usage.cache_write - paid)


def run(client, journal, job, tools, max_calls, *, compact_at=None, cache=None):
    journal.append(["process started"])
    try:
        if not of_kind(journal, "job"):
            journal.append(["job", job])
        while True:
            replies = of_kind(journal, "reply")
            if replies:
                said, reason, counts = replies[-1]
                calls = [block for block in said if block["type"] == "tool_use"]
                if reason != "tool_use" or not calls:
                    return ending(journal, reason, words(said), cache)
                answered = [result["tool_use_id"] for [result] in of_kind(journal, "result")]
                for block in calls:
                    if block["id"] not in answered:
                        answer(journal, block, tools)
            if len(replies) >= max_calls:
                return ending(journal, "cap", "", cache)
            opening, pairs = conversation(journal)
            if compact_at and len(pairs) > 2 and sum(counts) > compact_at:
                summary = ask(client, tools, opening, pairs[:-2], cache, [SUMMARISE])
                if summary[1] != "end_turn" or not words(summary[0]):
                    raise NoSummary
                journal.append(["summary", *summary])
            journal.append(["reply", *ask(client, tools, *conversation(journal), cache)])
    finally:
        journal.append(["process ended"])
