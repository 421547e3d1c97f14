"""A request, read for what a rule wants to know."""

from dataclasses import dataclass

from looplab.scripted.forms import blocks_in, words_in
from looplab.scripted.replies import Json, Reply, reply, say, text, thinking, tool_use


@dataclass(frozen=True)
class Step:
    """A tool call that the request holds, and what came of it."""

    name: str
    input: Json
    output: str
    failed: bool


@dataclass(frozen=True)
class Talk:
    """A request in plain terms."""

    request: Json
    heard: list[str]  # Each thing that the user has said, oldest first.
    steps: list[Step]  # Since the user last spoke.
    all_steps: list[Step]

    @classmethod
    def of(cls, request: Json) -> "Talk":
        calls = {call["id"]: call for call in blocks_in(request["messages"], "tool_use")}
        heard, steps, since = [], [], 0
        for message in request["messages"]:
            results = list(blocks_in([message], "tool_result"))
            for result in results:
                call, failed = calls[result["tool_use_id"]], bool(result.get("is_error"))
                steps.append(Step(call["name"], call["input"], words_in(result["content"]), failed))
            texts = [each["text"] for each in blocks_in([message], "text")]
            if message["role"] == "user" and (texts or not results):
                heard.append("\n".join(texts))
                since = len(steps)
        return cls(request, heard, steps[since:], steps)

    @property
    def said(self) -> str:
        """What the user said last."""
        return self.heard[-1] if self.heard else ""

    @property
    def tools(self) -> dict[str, Json]:
        """The tools that may be called, by name."""
        if self.request.get("tool_choice", {}).get("type") == "none":
            return {}
        return {tool["name"]: tool for tool in self.request.get("tools", []) if "name" in tool}

    def call(self, name: str, input: Json, saying: str = "") -> Reply:
        """A reply that calls a tool, or says that the request does not offer it."""
        if name not in self.tools:
            return say(f"I would call {name} now, but this request offers no tool of that name.")
        words = [text(saying)] if saying else []
        return reply(thinking(f"This calls for {name}."), *words, tool_use(name, input))
