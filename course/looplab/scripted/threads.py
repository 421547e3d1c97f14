"""Conversations that the server holds, which the SDK's tool runner uses unless told not to."""

from typing import Any

from looplab.scripted.calls import Call
from looplab.scripted.replies import HttpError

HELD = ("system", "tools")  # A request that continues a thread leaves these out.
LOST = HttpError(
    404,
    message="no thread ends with that `previous_message_id`.",
    details={"error_code": "thread_not_found"},
)


class Threads:
    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}  # By the id of the reply.

    def hold(self, call: Call) -> None:
        """Keep an answered call if it asks for that, under an id that no other has."""
        if call.reply and "thread" in call.request:
            if call.reply["id"] in self._calls:
                call.reply["id"] += f"_{len(self._calls)}"
            self._calls[call.reply["id"]] = call

    def is_lost(self, body: Any) -> bool:
        return (previous := _continued(body)) is not None and previous not in self._calls

    def whole(self, body: Any) -> Any:
        """The body with all that its thread holds. The same body, if it continues none."""
        before = self._calls.get(_continued(body) or "")
        if not before or not before.reply or not isinstance(body.get("messages"), list):
            return body
        request = before.request
        content = before.reply["content"]
        turn = [{"role": "assistant", "content": content}] if content else []
        held = {name: request[name] for name in HELD if name in request}
        return {**held, **body, "messages": [*request["messages"], *turn, *body["messages"]]}


def _continued(body: Any) -> str | None:
    match body:
        case {"thread": {"type": "continue"} as thread}:
            return str(thread.get("previous_message_id"))
    return None
