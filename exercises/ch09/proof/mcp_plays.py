"""Run the student's MCP client against a real process, and read what that process heard."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given.toolboxes import MCP_META
from looplab.proof import Scenario, Stage, contrast, plain

from .mcp_server import PROGRAM
from .plays import alone
from .processes import ends
from .steps import short

Json = dict[str, Any]
# By "tools/list CURSOR" or "tools/call NAME": a result or an error, or None for a crash.
Answers = dict[str, Json | None]
GAVE_UP = {
    "silence": "The server waited for a request, or for its input to be closed, and nothing came. "
    "End each request with a newline and flush it. Read one line at a time.",
    "log": "The server is stuck in writing its log. Its stderr is a pipe that nobody reads.",
}


class Client:
    """What a scenario does with the student's tools. Each method stops the run at a fault."""

    def __init__(self, stage: Stage, folder: Path, answers: Answers) -> None:
        self.stage, self.folder, self.answers = stage, folder, answers
        # Both are kept to the end, so that the garbage collector ends no server for the student.
        self.tools: list[Any] = []
        self.error: Exception | None = None

    def notes(self, name: str) -> list[str]:
        file = self.folder / name
        return file.read_text("utf-8", "replace").splitlines() if file.exists() else []

    def stop(self, cause: str, message: str) -> None:
        """A bad request explains whatever followed it, so it is told first."""
        self.check_requests()
        self.stage.stop(cause, message)

    def check_requests(self) -> None:
        for reason in self.notes("gave-up.txt"):
            self.stage.stop("stuck-server", GAVE_UP[reason])
        if len(self.notes("pids.txt")) > 1:
            self.stage.stop("bad-request", "Your code starts the server more than once.")
        earlier: list[Json] = []
        for line in self.notes("heard.txt"):
            if fault := next(_faults_in(line, earlier, self.answers), None):
                self.stage.stop("bad-request", f"{fault}\n    it sent  {short(line, 130)}")
            earlier.append(json.loads(line))

    def wait_until_gone(self) -> None:
        for pid in self.notes("pids.txt"):
            ends(int(pid))

    def answer(self, name: str, input: Json, why: str) -> Any:
        """What a tool answers, as plain data."""
        try:
            answer = self._call(name, input)
        except ToolError as error:
            self.stop("false-error", f"Here {why}. `{name}` failed with {short(str(error))}.")
        return plain(answer)

    def expect(self, name: str, input: Json, want: object, why: str) -> None:
        if (got := self.answer(name, input, why)) != want:
            self.stop("wrong-answer", f"Here {why}. " + contrast(want, got, "The tool's answer"))

    def fails(self, name: str, why: str, *words: str) -> None:
        try:
            answer = self._call(name, {})
        except ToolError as error:
            self.check_error(error, why, *words)
        except (OSError, ValueError, LookupError) as error:
            raised = f"`{name}` raised {type(error).__name__}: {error}"
            self.stop("crash", f"{raised}. It must raise ToolError, since {why}.")
        else:
            self.stop("no-error", f"`{name}` returned {short(answer)}. It must fail: {why}.")

    def check_error(self, error: ToolError, why: str, *words: str) -> None:
        for each in words:
            if each not in str(error):
                lacks = f"The error, {short(str(error))}, lacks the server's words, {each!r}."
                self.stop("vague-error", f"Here {why}. {lacks}")

    def _call(self, name: str, input: Json) -> object:
        tool = next((each for each in self.tools if each.name == name), None)
        if tool is None:
            self.stop("wrong-definition", f"The server lists `{name}`, and your tools lack it.")
        before = len(self.notes("heard.txt"))
        answer = tool.call(dict(input))  # type: ignore[union-attr]
        self.check_requests()
        sent = [json.loads(line)["params"] for line in self.notes("heard.txt")[before:]]
        calls = [[each["name"], each.get("arguments", {})] for each in sent if "name" in each]
        if json.dumps(calls, sort_keys=True) != json.dumps([[name, input]], sort_keys=True):
            self.stop(
                "bad-request", contrast([[name, input]], calls, "The call that was passed on")
            )
        return answer


def _faults_in(line: str, earlier: list[Json], answers: Answers) -> Iterator[str]:
    try:
        request = json.loads(line)
    except ValueError:
        request = None
    if not isinstance(request, dict):
        yield "A request must be one JSON object, all on one line."
    method, params = request.get("method"), request.get("params")
    if request.get("jsonrpc") != "2.0":
        yield 'A request must hold "jsonrpc": "2.0".'
    if method not in ("tools/list", "tools/call"):
        yield f"The method is {method!r}. Use tools/list and tools/call: there is no handshake."
    if request.get("id") is None or request["id"] in [each["id"] for each in earlier]:
        yield "Each request needs an id that has not been used before."
    meta = params.get("_meta") if isinstance(params, dict) else None
    if not isinstance(meta, dict) or any(meta.get(key) != MCP_META[key] for key in MCP_META):
        yield "Every request must hold MCP_META as `_meta`, inside its `params`."
    if method == "tools/call" and f"{method} {params.get('name')}" not in answers:
        yield "A call's `params` must hold the `name` of the tool that was called."
    if method == "tools/list":
        asked = [each["params"].get("cursor") for each in earlier if each["method"] == method]
        if f"{method} {params.get('cursor')}" not in answers or params.get("cursor") in asked:
            yield "To get the next page, send the last page's `nextCursor` back as `cursor`."


def served(
    answers: Answers, use: Callable[[Client], None] | str, *, noisy: bool = False
) -> Scenario:
    """Call `use` inside the `with` block. Or listing must fail, and `use` is the server's words."""

    def play(stage: Stage) -> None:
        folder = stage.folder / f"server {len(list(stage.folder.iterdir())) + 1}"
        folder.mkdir()
        program = folder / "server.py"
        program.write_bytes(PROGRAM.encode())
        (folder / "menu.json").write_bytes(
            json.dumps({"answers": answers, "noisy": noisy}).encode()
        )
        client = Client(stage, folder, answers)
        _use(client, [sys.executable, "-I", "-S", str(program), str(folder)], use)
        client.check_requests()
        if not all(ends(int(pid)) for pid in client.notes("pids.txt")):
            how = LEAVES.get(use, "in the usual way")
            how = "because listing failed" if isinstance(use, str) else how
            client.stop("left-running", f"The `with` block was left {how}. The server still runs.")

    return alone(play)


def leave_early(client: Client) -> None:
    raise InterruptedError


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C. A real one still stops the proof."""


def press_ctrl_c(client: Client) -> None:
    raise CtrlC


SWALLOWED = "`mcp_tools` swallowed that exception, and must let it rise."
LEAVES: dict[object, str] = {
    leave_early: "because of an exception",
    press_ctrl_c: "by Ctrl-C, which `except Exception` does not catch",
}


def _use(client: Client, command: list[str], use: Callable[[Client], None] | str) -> None:
    why = "the server answers tools/list with an error" if use else "the server has gone"
    try:
        with _entered(client.stage.student.mcp_tools(command)) as tools:
            if isinstance(use, str):
                client.stop("no-error", f"`mcp_tools` must raise ToolError, since {why}.")
                return
            if not isinstance(tools, list) or not all(hasattr(each, "call") for each in tools):
                client.stop("not-a-tool", "`mcp_tools` must yield a list of tools.")
            client.tools = tools
            use(client)
    except (InterruptedError, CtrlC):
        return
    except Exception as error:
        client.error = error
        client.check_requests()
        if not (isinstance(use, str) and isinstance(error, ToolError)):
            _explain(client, error, why if isinstance(use, str) else "")
            raise
        client.check_error(error, why, use)
    if use in LEAVES:
        client.stop("no-error", f"The `with` block was left {LEAVES[use]}. {SWALLOWED}")


@contextmanager
def _entered(manager: Any) -> Iterator[Any]:
    """A `with` that hands over no traceback, since that would lead to the proof's own frames."""
    value = manager.__enter__()
    try:
        yield value
    except BaseException as error:
        if not manager.__exit__(type(error), error, None):
            raise
    else:
        manager.__exit__(None, None, None)


def _explain(client: Client, error: Exception, must_fail: str) -> None:
    raised = f"Your code raised {type(error).__name__}: {error}."
    if must_fail:
        client.stop("crash", f"{raised} It must raise ToolError, since {must_fail}.")
    if isinstance(error.__cause__ or error.__context__, InterruptedError | CtrlC):
        client.stop("crash", f"{raised} The `with` block's own exception must rise in its place.")
    if isinstance(error, ToolError) and len(client.answers) == 1:
        client.stop("false-error", f"{raised} This server lists no tools, which is no error.")
    if json.loads(client.notes("menu.json")[0])["noisy"]:
        what = "This server sends notifications before each answer, and writes a log to stderr."
        client.stop("crash", f"{raised} {what} Neither is the answer to a request.")
