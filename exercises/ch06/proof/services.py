"""Services whose logs are awkward, and replies that are, for the scenarios that mix things."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from anthropic import beta_tool

from looplab.given import Tool
from looplab.given.budgets import left_out
from looplab.given.on_call import read_log, restart
from looplab.proof import Draw
from looplab.scripted import Reply, redacted_thinking, reply, text, thinking, tool_use, web_search

from .plays import SERVICES, stand_in

DAMAGE = "".join(f"archive: block {number} is damaged\n" for number in range(2000))
LOGS = {
    "archive": DAMAGE + left_out(12) + DAMAGE,  # Whatever wrote this log has cut it once already.
    "idle": "",
    "café": "  café: 注文 failed 🔥\r\n\r\n",
}
LOCKED = "vault"  # Reading its log raises.
UNKNOWN_TOOL = "page_the_manager"


def log_of(service: str) -> str:
    if service == LOCKED:
        raise PermissionError("Only the security team may read the vault's log.")
    return LOGS.get(service, f"{service}: started\n{service}: waiting for the database")


@beta_tool
def clear_queue() -> str:
    """Throw away every order that is waiting."""
    return "The queue is empty."


def awkward_tools() -> list[Tool]:
    """`restart` counts its runs, so that a remembered result is a wrong one."""
    restarts: Counter[str] = Counter()

    def restart_again(input: Any) -> str:
        restarts[service := input["service"]] += 1
        return f"Restarted {service} (restart {restarts[service]} of the night)."

    reader = stand_in(read_log, lambda input: log_of(input["service"]))
    return [reader, stand_in(restart, restart_again), clear_queue]


def asks(*calls: str) -> Reply:
    """A reply with a tool call for each of "read_log shop", "clear_queue" and so on."""
    parts = (call.partition(" ") for call in calls)
    blocks = (tool_use(name, {"service": service} if service else {}) for name, _, service in parts)
    return reply(thinking(), *blocks)


def any_calls(draw: Draw) -> Reply:
    """One to four calls, often the same one again, behind blocks that must be left as they are."""
    choices = [f"read_log {name}" for name in (*LOGS, LOCKED, draw.choice(SERVICES))]
    choices += [*["restart shop"] * 4, f"{UNKNOWN_TOOL} shop"]
    calls = asks(*draw.choices(choices, k=draw.randint(1, 4)))
    before = [
        [],
        [{**redacted_thinking(), "data": "c2VhbGVk"}],
        [text("I will look further.\n")],
        web_search("database outage", "The provider reports no outage."),
    ]
    return replace(calls, blocks=(*draw.choice(before), *calls.blocks))


def any_usage(draw: Draw) -> dict[str, int]:
    """Four counts, or two: a call that used no cache may have no counts for it."""
    return dict(list(draw.usage().items())[: draw.choice([2, 4])])


def real_calls(blocks: Iterable[Any]) -> list[Any]:
    """The calls of tools that exist."""
    return [each for each in blocks if each["type"] == "tool_use" and each["name"] != UNKNOWN_TOOL]


def tool_runs(*replies: Reply) -> int:
    """How many tools these replies lead to. One that does not exist takes no time."""
    asked = [block for each in replies if each.stop_reason == "tool_use" for block in each.blocks]
    return len(real_calls(asked))


def earlier_work(turns: int) -> list[Any]:
    """A long history that some earlier run has left, and a new request at its end."""
    history: list[Any] = [{"role": "user", "content": "The shop is down. Find out why."}]
    for number in range(turns):
        service, id = SERVICES[number % len(SERVICES)], f"toolu_earlier_{number}"
        call = {**tool_use("read_log", {"service": service}), "id": id}
        result = {"type": "tool_result", "tool_use_id": id, "content": log_of(service)}
        history += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return [
        *history,
        {"role": "assistant", "content": "Every service is waiting for the database."},
        {"role": "user", "content": "The database is back. Please look again."},
    ]
