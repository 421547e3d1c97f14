"""`looplab serve`: the scripted model for any agent, with a line for each request."""

import sys
import threading
from pathlib import Path

from looplab.catalog import CourseError
from looplab.scripted.answers import Answer
from looplab.scripted.engine import Engine
from looplab.scripted.files import load_script
from looplab.scripted.practice import practice
from looplab.scripted.server import HOST, Server
from looplab.text import count, printable

USUAL_PORT = 8643
PRACTICE = "the practice model, which is a few rules and no language model"


def serve(file: Path | None, port: int | None) -> None:
    """Serve until Ctrl-C."""
    try:
        engine = Engine(load_script(file) if file else practice())
    except ValueError as error:
        raise CourseError(str(error)) from error
    lock = threading.Lock()

    def tell(path: str, answer: Answer) -> None:
        with lock:
            print(printable(_line(path, answer)), flush=True)

    with _listening(engine, port) as server:
        server.on_answer = tell
        print(f"Serving {printable(str(file or PRACTICE))}, at {server.url}")
        print("In your agent's terminal:\n")
        for name, value in {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "any"}.items():
            windows = sys.platform == "win32"
            print(f'  $env:{name}="{value}"' if windows else f"  export {name}={value}")
        print("\nCtrl-C stops it.", flush=True)
        server.serve_forever(0.2)


def _listening(engine: Engine, port: int | None) -> Server:
    try:
        return Server(engine, USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return Server(engine)
        why = error.strerror or error
        raise CourseError(f"Cannot listen on {HOST}:{port}: {why}. Try another --port.") from error


def _line(path: str, answer: Answer) -> str:
    call = answer.call
    if answer.why:
        rule = f" ({call.refusal.rule})" if call and call.refusal else ""
        return f"{answer.status}{rule} {answer.why}"
    if not call or not call.reply:
        return f"{answer.status} {path}"
    asked = [block["name"] for block in call.reply["content"] if block["type"] == "tool_use"]
    ending = call.fault or " ".join([call.reply["stop_reason"], *asked])
    return f"{answer.status} {count(len(call.request['messages']), 'message')}: {ending}"
