"""What the lesson's examples and hints lead to."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager

import psutil
from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given.toolboxes import MCP_META, start_bash

MAX_LINES = 200
MAX_OUTPUT = 10_000


def inside(root, path):
    real = (root / path).resolve()
    if real.is_relative_to(root.resolve()):
        return real
    raise ToolError(f"{path!r} is not in the project")


def load(root, path):
    try:
        return inside(root, path).read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise ToolError(f"Cannot read {path!r} as text") from None


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def file_tools(root):
    return [read_tool(root), write_tool(root), edit_tool(root), grep_tool(root)]


def read_tool(root):
    @beta_tool
    def read(file_path: str, view_range: list[int] | None = None) -> str:
        """Read a file.

        Args:
            file_path: Which file.
            view_range: First and last line.
        """
        lines = load(root, file_path).splitlines()
        first = 1
        if view_range is not None:
            if len(view_range) != 2:
                raise ToolError(f"{file_path}: give two numbers")
            first, last = view_range
            if last == -1:
                last = len(lines)
            if first < 1 or first > len(lines) or last < first:
                raise ToolError(f"{file_path} has no such lines")
            lines = lines[first - 1 : last]
        if len(lines) > MAX_LINES:
            lines = lines[:MAX_LINES] + [f"Go on with view_range=[{first + MAX_LINES},-1]"]
        return "\n".join(lines)

    return read


def write_tool(root):
    @beta_tool
    def write(file_path: str, content: str) -> str:
        """Write a file.

        Args:
            file_path: Which file.
            content: Its text.
        """
        if inside(root, file_path).is_dir():
            raise ToolError(f"{file_path} is a folder")
        save(inside(root, file_path), content)
        return "ok"

    return write


def edit_tool(root):
    @beta_tool
    def edit(file_path: str, old_string: str, new_string: str) -> str:
        """Edit a file.

        Args:
            file_path: Which file.
            old_string: What is there.
            new_string: What should be.
        """
        text = load(root, file_path)
        old, new = old_string.replace("\r\n", "\n"), new_string.replace("\r\n", "\n")
        if "\r\n" in text:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if old == "" or text.count(old) != 1:
            raise ToolError(f"{text.count(old)} matches in {file_path}")
        save(inside(root, file_path), text.replace(old, new, 1))
        return "ok"

    return edit


def grep_tool(root):
    @beta_tool
    def grep(pattern: str, path: str = ".") -> str:
        """Search.

        Args:
            pattern: A regular expression.
            path: Where.
        """
        try:
            re.compile(pattern)
        except re.error as error:
            raise ToolError(str(error)) from None
        top = inside(root, path)
        if not top.exists():
            raise ToolError(f"{path} does not exist")
        files = [top] if top.is_file() else []
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name[0] != "."]
            files += [top / folder / name for name in names if name[0] != "."]
        hits = []
        for file in files:
            name = file.relative_to(root.resolve()).as_posix()
            try:
                lines = load(root, name).splitlines()
            except ToolError:
                continue
            for number, line in enumerate(lines, 1):
                if re.search(pattern, line):
                    hits.append(f"{name}:{number}:{line}")
        if len(hits) > MAX_LINES:
            hits = hits[:MAX_LINES] + [f"Showing {MAX_LINES} of {len(hits)}"]
        return "\n".join(hits) if hits else f"Nothing matches {pattern}"

    return grep


def bash_tool(root, seconds=60):
    @beta_tool
    def bash(command: str) -> str:
        """Run a command.

        Args:
            command: The command.
        """
        with tempfile.TemporaryFile() as file:
            process = start_bash(command, root, file)
            try:
                problem = process.wait(timeout=seconds) and f"exit {process.returncode}"
            except subprocess.TimeoutExpired:
                problem = f"timed out after {seconds}s"
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
                process.kill()
                process.wait()
            file.seek(0)
            data = file.read()
        if len(data) > MAX_OUTPUT:
            note = b"\n[%d bytes cut]\n" % (len(data) - MAX_OUTPUT)
            data = data[: MAX_OUTPUT // 2] + note + data[-MAX_OUTPUT // 2 :]
        output = data.decode(errors="replace")
        if problem:
            raise ToolError(f"{problem}\n{output}")
        return output or "no output"

    return bash


@contextmanager
def mcp_tools(command):
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(method, **params):
        id = uuid.uuid4().hex
        params["_meta"] = MCP_META
        line = json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        try:
            server.stdin.write(line.encode() + b"\n")
            server.stdin.flush()
        except OSError:
            raise ToolError("The server has gone") from None
        while line := server.stdout.readline():
            message = json.loads(line)
            if "error" in message:
                raise ToolError(message["error"]["message"])
            if "id" in message:
                return message["result"]
        raise ToolError("The server has gone")

    def make(entry):
        def call(**arguments):
            result = request("tools/call", name=entry["name"], arguments=arguments)
            blocks = []
            for block in result["content"]:
                if block["type"] == "image":
                    source = {"media_type": block["mimeType"], "data": block["data"]}
                    blocks.append({"type": "image", "source": {"type": "base64", **source}})
                else:
                    blocks.append({"type": "text", "text": block.get("text", block["type"])})
            text = "\n".join(block.get("text", "") for block in blocks)
            if result.get("isError"):
                raise ToolError(text)
            return text if all("text" in block for block in blocks) else blocks

        about = entry.get("description", "")
        return beta_tool(
            call, name=entry["name"], description=about, input_schema=entry["inputSchema"]
        )

    try:
        tools, params = [], {}
        while True:
            page = request("tools/list", **params)
            tools += map(make, page["tools"])
            if "nextCursor" not in page:
                break
            params = {"cursor": page["nextCursor"]}
        yield tools
    finally:
        server.kill()
        server.wait()
