from tests.support import Wrong

from .wrong import RETURN, WHOLE

STATUSES = "isinstance(error, RateLimitError | InternalServerError)"
CATCH = "except KeyboardInterrupt:\n"

MISSES = [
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
]
