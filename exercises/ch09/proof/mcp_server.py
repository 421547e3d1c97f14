"""The text of a small MCP server, which answers from a menu: python server.py FOLDER

FOLDER holds `menu.json`. The server adds each line that it is sent to `heard.txt` there, and its
process id to `pids.txt`. It is kept as text because a grader hides this folder from all processes.
"""

PROGRAM = r'''
import json
import os
import sys
import threading

PATIENCE = 8.0  # Seconds, after which it takes the client to be stuck.
MAX_REQUESTS = 30


def note(name: str, line: bytes) -> None:
    with open(os.path.join(sys.argv[1], name), "ab") as file:
        file.write(line.rstrip() + b"\n")


def send(**fields: object) -> None:
    line = json.dumps({"jsonrpc": "2.0", **fields}, ensure_ascii=False)
    sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()


def give_up(reason: bytes) -> threading.Timer:
    """Start a clock that ends the server, so that a client that is stuck hears of it."""

    def leave() -> None:
        note("gave-up.txt", reason)
        os._exit(1)

    timer = threading.Timer(PATIENCE, leave)
    timer.daemon = True
    timer.start()
    return timer


def main() -> None:
    note("pids.txt", str(os.getpid()).encode())
    with open(os.path.join(sys.argv[1], "menu.json"), "rb") as file:
        menu = json.load(file)
    if menu["noisy"]:
        timer = give_up(b"log")
        os.write(2, b"Starting." + b"\r" * 80_000 + b"         \r")  # More than a pipe holds.
        timer.cancel()
    for _ in range(MAX_REQUESTS):
        timer = give_up(b"silence")
        line = sys.stdin.buffer.readline()
        timer.cancel()
        if not line:
            return
        note("heard.txt", line)
        request = json.loads(line)
        params = request["params"]
        key = params["name"] if request["method"] == "tools/call" else params.get("cursor")
        answer = menu["answers"][f"{request['method']} {key}"]
        if answer is None:
            if request["method"] == "tools/call":
                os.write(1, b'{"jsonrpc": "2.0", "resu')
            return  # As if it had crashed.
        for _ in range(60 * menu["noisy"]):
            send(method="notifications/message", params={"level": "error", "data": {"id": 1}})
            send(method="notifications/resources/list_changed")
        send(id=request["id"], **answer)


try:
    main()
except (ValueError, LookupError, TypeError):
    sys.exit(1)  # The request makes no sense. `heard.txt` shows why.
'''
