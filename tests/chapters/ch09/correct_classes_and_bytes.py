"""A class for the project and one for the server, schemas by hand, and bytes throughout."""

import io
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import psutil
from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given.toolboxes import MCP_META, start_bash

MAX_LINES = 200
MAX_OUTPUT = 10_000


def inside(root, path):
    top = os.path.realpath(root)
    real = os.path.realpath(Path(top, path))
    if not (real + os.sep).startswith(top + os.sep):
        raise ToolError("Outside: " + path)
    return Path(real)


class Project:
    def __init__(self, root, seconds=0):
        self.root, self.seconds = inside(root, "."), seconds

    def tool(self, name, required, optional=()):
        kinds = {"view_range": "array"}
        properties = {
            each: {"type": kinds.get(each, "string"), "description": f"The {each}."}
            for each in [*optional, *required]
        }
        schema = {"type": "object", "properties": properties, "required": required}
        return beta_tool(getattr(self, name), description=f"Do a {name}.", input_schema=schema)

    def data(self, path):
        file = inside(self.root, path)
        data = file.read_bytes() if file.is_file() else b"\xff"
        if data.decode(errors="ignore").encode() != data:
            raise ToolError("No text file: " + path)
        return data

    def put(self, path, data):
        file = inside(self.root, path)
        if file.is_dir():
            raise ToolError("A folder: " + path)
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if file.exists():
                draft.chmod(file.stat().st_mode)
            draft.replace(file)
        return f"{len(data)} bytes"

    def read(self, file_path, view_range=None):
        numbered = list(enumerate(io.BytesIO(self.data(file_path)), 1))
        if view_range is not None:
            first, last = view_range if len(view_range) == 2 else (0, 0)
            numbered = [(n, x) for n, x in numbered if 0 < first <= n and (n <= last or last == -1)]
            if not numbered:
                raise ToolError("Bad range for " + file_path)
        text = b"".join(line for _, line in numbered[:MAX_LINES]).decode()
        if rest := numbered[MAX_LINES:]:
            text += f"... lines {rest[0][0]}-{rest[-1][0]} remain: use view_range\n"
        return text

    def write(self, file_path, content):
        return self.put(file_path, content.encode())

    def edit(self, file_path, old_string, new_string):
        data = self.data(file_path)
        end = b"\r\n" if b"\r\n" in data else b"\n"
        old, new = (end.join(re.split(b"\r?\n", x.encode())) for x in (old_string, new_string))
        parts = data.split(old) if old else []
        if len(parts) != 2:
            raise ToolError(f"{file_path}: {len(parts) - 1} matches")
        return self.put(file_path, new.join(parts))

    def grep(self, pattern, path="."):
        top = inside(self.root, path)
        try:
            search = re.compile(pattern).search
            top.stat()
        except (re.error, OSError):
            raise ToolError(f"Cannot search {path} for {pattern}") from None
        hits = []
        for file in sorted([top, *top.rglob("*")], reverse=True):
            if any(part.startswith(".") for part in file.relative_to(top).parts):
                continue
            name = file.relative_to(self.root).as_posix()
            try:
                lines = [re.sub(r"\r?\n", "", raw.decode()) for raw in io.BytesIO(self.data(name))]
            except ToolError:
                lines = []
            hits += [f"{name}:{n + 1}:{line}\n" for n, line in enumerate(lines) if search(line)]
        note = f"{len(hits)} in all\n" if len(hits) > MAX_LINES or not hits else ""
        return "".join(hits[:MAX_LINES]) + note

    def bash(self, command):
        with tempfile.TemporaryFile() as file:
            shell = psutil.Process((process := start_bash(command, self.root, file)).pid)
            try:
                ending = f"[status {process.wait(self.seconds)}]"
            except subprocess.TimeoutExpired:
                ending = f"[over {self.seconds} s]"
                for each in [shell, *shell.children(recursive=True)]:
                    each.kill()
            file.seek(0)
            data = file.read()
        if (extra := len(data) - MAX_OUTPUT) > 0:
            data = data[:5000] + f" <{extra:_} more> ".encode() + data[-5000:]
        text = data.decode(errors="backslashreplace")
        if process.wait():
            raise ToolError(text + ending)
        return text + ending


def file_tools(root):
    return [read_tool(root), write_tool(root), edit_tool(root), grep_tool(root)]


def read_tool(root):
    return Project(root).tool("read", ["file_path"], ["view_range"])


def write_tool(root):
    return Project(root).tool("write", ["content", "file_path"])


def edit_tool(root):
    return Project(root).tool("edit", ["file_path", "old_string", "new_string"])


def grep_tool(root):
    return Project(root).tool("grep", ["pattern"], ["path"])


def bash_tool(root, seconds=60):
    return Project(root, seconds).tool("bash", ["command"])


class RemoteTool:
    def __init__(self, server, entry):
        self.server, self.entry, self.name = server, entry, entry["name"]

    def to_dict(self):
        about = self.entry.get("description", "No description.")
        return {"name": self.name, "description": about, "input_schema": self.entry["inputSchema"]}

    def call(self, input):
        arguments = {"arguments": input} if input else {}
        result = self.server.ask("tools/call", {"name": self.name, **arguments})
        if result.get("isError"):
            raise ToolError([self.block(each) for each in result["content"]])
        blocks = [self.block(each) for each in result["content"]]
        if "image" in [each["type"] for each in blocks]:
            return blocks
        return "\n".join(each["text"] for each in blocks)

    def block(self, block):
        match block:
            case {"type": "image", "data": data, "mimeType": kind}:
                source = {"type": "base64", "media_type": kind, "data": data}
                return {"type": "image", "source": source}
            case {"type": "text", "text": text}:
                return {"type": "text", "text": text}
        return {"type": "text", "text": json.dumps(block)}


class mcp_tools:
    def __init__(self, command):
        self.command, self.id = command, 0

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, encoding="utf-8", **pipes)
        try:
            return self.pages(None)
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.process.communicate()

    def pages(self, cursor):
        page = self.ask("tools/list", {"cursor": cursor})
        rest = [] if page.get("nextCursor") is None else self.pages(page["nextCursor"])
        return [RemoteTool(self, each) for each in page["tools"]] + rest

    def ask(self, method, params):
        self.id += 1
        meta = {**MCP_META, "io.modelcontextprotocol/clientInfo": {"name": "a", "version": "1"}}
        request = {"jsonrpc": "2.0", "id": self.id, "method": method}
        request["params"] = params | {"_meta": meta}
        try:
            print(json.dumps(request, ensure_ascii=False), file=self.process.stdin, flush=True)
            answer = next(x for x in map(json.loads, self.process.stdout) if "id" in x)
        except (OSError, StopIteration, ValueError):
            raise ToolError("gone") from None
        if "result" not in answer:
            raise ToolError(str(answer["error"]))
        return answer["result"]
