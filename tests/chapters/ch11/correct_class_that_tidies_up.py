"""A class that also saves INTERRUPTED on Ctrl-C, runs tools itself, and wraps the screen."""

from itertools import groupby

from anthropic import APIError
from anthropic.lib.tools import ToolError

from looplab.given import agents, text_of
from looplab.given.agents import Outcome, Parts, error_result, said
from looplab.given.journals import SUMMARISE
from looplab.given.streams import StreamCut


def blocks_with_gaps_filled(records):
    open_calls = []
    for role, block in ((each["role"], block) for each in records for block in each["content"]):
        if block["type"] == "tool_result":
            open_calls.remove(block["tool_use_id"])
        yield role, block
        if block["type"] == "tool_use":
            open_calls.append(block["id"])
    yield from (("user", error_result(id, agents.INTERRUPTED)) for id in open_calls)


def history_of(records):
    exchanges = []
    for record in records:
        if record["content"][0]["type"] != "tool_result":
            exchanges.append([])
        exchanges[-1].append(record)
    flat = [pair for exchange in exchanges for pair in blocks_with_gaps_filled(exchange)]
    return [
        {"role": role, "content": [block for _, block in group]}
        for role, group in groupby(flat, key=lambda pair: pair[0])
    ]


class Agent:
    def __init__(self, parts):
        self.parts, self.unanswered = parts, []

    @property
    def history(self):
        return history_of(self.parts.journal.read())

    def ask(self, history, show):
        reply = self.parts.ask(history, tuple(self.parts.tools), show)
        self.parts.wallet.charge(reply)
        return reply

    def keep(self, reply, *, calls):
        blocks = [block.model_dump(exclude_none=True) for block in reply.content]
        blocks = [each for each in blocks if each.get("text", "x").strip()]
        blocks = [each for each in blocks if calls or each["type"] != "tool_use"]
        if not all(each["type"].endswith("thinking") for each in blocks):
            self.parts.journal.append({"role": "assistant", "content": blocks})

    def result_of(self, call):
        tools = {tool.name: tool for tool in self.parts.tools}
        if not self.parts.allow(call.name, dict(call.input)):
            return error_result(call.id, agents.DENIED)
        if call.name not in tools:
            return error_result(call.id, f"Unknown tool: {call.name}")
        try:
            output = tools[call.name].call(call.input)
        except Exception as error:
            return error_result(call.id, f"Failed: {error}")
        content = [{"type": "text", "text": output}] if output else []
        return {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": content,
            "is_error": False,
        }

    def step(self):
        self.parts.prepare(self.parts)
        if self.parts.wallet.is_empty():
            return Outcome("budget")
        reply = self.ask(self.history, lambda event: self.parts.show(event))
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason == "tool_use" and calls:
            self.keep(reply, calls=True)
            self.unanswered = calls
            while self.unanswered:
                result = self.result_of(self.unanswered[0])
                self.unanswered.pop(0)
                self.parts.journal.append({"role": "user", "content": [result]})
            return None
        if reply.stop_reason not in ("end_turn", "pause_turn", "max_tokens"):
            return Outcome("stopped", text_of(reply))
        self.keep(reply, calls=False)
        if reply.stop_reason == "max_tokens":
            self.parts.journal.append(said(agents.CARRY_ON))
        return Outcome("done", text_of(reply)) if reply.stop_reason == "end_turn" else None


def turn(parts, words=""):
    agent, outcome = Agent(parts), None
    try:
        if words.split():
            parts.journal.append(said(words))
        elif [message["role"] for message in agent.history[-1:]] != ["user"]:
            return Outcome("done", "")
        while not outcome:
            outcome = agent.step()
    except KeyboardInterrupt:
        for call in agent.unanswered:
            gap = error_result(call.id, agents.INTERRUPTED)
            parts.journal.append({"role": "user", "content": [gap]})
        return Outcome("interrupted")
    except (APIError, StreamCut) as error:
        return Outcome("error", f"{error}")
    return outcome


def compact(parts, count, limit):
    agent = Agent(parts)
    *earlier, last = agent.history or [None]
    if parts.wallet.is_empty() or not earlier or last["role"] != "user":
        return
    if limit < count(agent.history, parts.tools):
        asked = {"role": "user", "content": last["content"] + said(SUMMARISE)["content"]}
        reply = agent.ask([*earlier, asked], [].append)
        users = [each for each in parts.journal.read() if each["role"] == "user"]
        texts = [block.get("text") for each in users for block in each["content"]]
        request = next(each for each in reversed(texts) if each and each != agents.CARRY_ON)
        if text_of(reply).strip() and reply.stop_reason == "end_turn":
            parts.journal.replace([agents.summarised(text_of(reply), request)])


def delegate(parts, task, names):
    by_name = {tool.name: tool for tool in parts.tools if tool.name != "delegate"}
    tools = [by_name[name] for name in sorted(by_name.keys() & names)]
    journal = agents.MemoryJournal()
    inner = Parts(parts.ask, tools, parts.allow, parts.wallet, journal, parts.show, parts.prepare)
    match turn(inner, task):
        case Outcome("done", text):
            return text
        case Outcome("interrupted"):
            raise KeyboardInterrupt
        case other:
            raise ToolError(f"It ended like this: {other}")
