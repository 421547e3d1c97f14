"""Written from the lesson and the starter alone, by someone who had not seen the proof."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given.toolboxes import MCP_META, start_bash

MAX_LINES = 200
MAX_OUTPUT = 10_000


def file_tools(root):
    return [read_tool(root), write_tool(root), edit_tool(root), grep_tool(root)]


def inside(root, path):
    place = (root / path).resolve()
    if not place.is_relative_to(root.resolve()):
        raise ToolError(f"{path} is outside the project.")
    return place


def load(file, path):
    if not file.is_file():
        raise ToolError(f"There is no file {path}.")
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise ToolError(f"{path} is not UTF-8.") from None


def lines_of(text):
    lines = text.replace("\r\n", "\n").split("\n")
    if lines[-1] == "":
        lines.pop()
    return lines


def save(file, text):
    draft = file.with_name(uuid.uuid4().hex)
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def read_tool(root):
    @beta_tool
    def read(file_path: str, view_range: list[int] | None = None) -> str:
        """Read a text file of the project.

        Args:
            file_path: The path from the project's folder.
            view_range: The first and last line, from 1. A last of -1 means the end.
        """
        lines = lines_of(load(inside(root, file_path), file_path))
        first, last = 1, len(lines)
        if view_range is not None:
            if len(view_range) != 2:
                raise ToolError(f"Give two line numbers for {file_path}.")
            first, last = view_range
            if last == -1 or last > len(lines):
                last = len(lines)
            if not 1 <= first <= last:
                raise ToolError(f"{file_path} has {len(lines)} lines. That range is not in it.")
        wanted = lines[first - 1 : last]
        if len(wanted) > MAX_LINES:
            note = f"(There is more. Read it with view_range=[{first + MAX_LINES}, {last}].)"
            wanted = [*wanted[:MAX_LINES], note]
        return "".join(line + "\n" for line in wanted)

    return read


def write_tool(root):
    @beta_tool
    def write(file_path: str, content: str) -> str:
        """Make or replace a file of the project.

        Args:
            file_path: The path from the project's folder.
            content: All that the file will hold.
        """
        file = inside(root, file_path)
        if file.is_dir():
            raise ToolError(f"{file_path} is a folder.")
        file.parent.mkdir(parents=True, exist_ok=True)
        save(file, content)
        return "Written."

    return write


def edit_tool(root):
    @beta_tool
    def edit(file_path: str, old_string: str, new_string: str) -> str:
        """Replace one exact piece of text in a file.

        Args:
            file_path: The path from the project's folder.
            old_string: Text that is in the file exactly once.
            new_string: The text to put in its place.
        """
        file = inside(root, file_path)
        text = load(file, file_path)
        end = "\r\n" if "\r\n" in text else "\n"
        old = old_string.replace("\r\n", "\n").replace("\n", end)
        new = new_string.replace("\r\n", "\n").replace("\n", end)
        if not old or old not in text:
            raise ToolError(f"old_string is empty, or is not in {file_path}.")
        if text.count(old) > 1:
            raise ToolError(f"old_string is in {file_path} {text.count(old)} times.")
        save(file, text.replace(old, new))
        return "Edited."

    return edit


def files_below(folder):
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if not name.startswith(".") and not Path(parent, name).is_symlink():
                yield Path(parent, name)


def grep_tool(root):
    @beta_tool
    def grep(pattern: str, path: str = ".") -> str:
        """Search the project's files, line by line.

        Args:
            pattern: A regular expression.
            path: The file or folder to search.
        """
        place = inside(root, path)
        if not place.exists():
            raise ToolError(f"There is no {path}.")
        try:
            regex = re.compile(pattern)
        except re.error as error:
            raise ToolError(f"Bad pattern: {error}") from None
        found = []
        for file in files_below(place) if place.is_dir() else [place]:
            name = file.relative_to(root.resolve()).as_posix()
            try:
                text = load(inside(root, name), name)
            except ToolError:
                continue
            for number, line in enumerate(lines_of(text), 1):
                if regex.search(line):
                    found.append(f"{name}:{number}:{line}")
        if len(found) > MAX_LINES:
            found = [*found[:MAX_LINES], f"(There are {len(found)} matches. Search for less.)"]
        return "\n".join(found) or "No matches."

    return grep


def bash_tool(root, seconds=60):
    @beta_tool
    def bash(command: str) -> str:
        """Run a command in the project's folder.

        Args:
            command: The command, for bash.
        """
        with tempfile.TemporaryFile() as file:
            process = start_bash(command, root, file)
            try:
                status = process.wait(timeout=seconds)
            except subprocess.TimeoutExpired:
                status = None
                children = psutil.Process(process.pid).children(recursive=True)
                process.kill()
                for child in children:
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                process.wait()
            file.seek(0)
            data = file.read()
        if len(data) > MAX_OUTPUT:
            note = f"\n({len(data) - MAX_OUTPUT} bytes left out)\n".encode()
            data = data[: MAX_OUTPUT // 2] + note + data[-(MAX_OUTPUT // 2) :]
        output = data.decode(errors="replace")
        if status is None:
            raise ToolError(f"{output}\nStopped after {seconds} seconds.")
        if status != 0:
            raise ToolError(f"{output}\nExit status {status}.")
        return output or "(No output.)"

    return bash


class Server:
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.id = 0

    def request(self, method, params):
        self.id += 1
        params = {**params, "_meta": MCP_META}
        message = {"jsonrpc": "2.0", "id": self.id, "method": method, "params": params}
        try:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        except OSError:
            raise ToolError("The server has gone.") from None
        while (line := self.process.stdout.readline()).endswith(b"\n"):
            answer = json.loads(line)
            if "id" not in answer:
                continue
            if "error" in answer:
                raise ToolError(answer["error"]["message"])
            return answer["result"]
        raise ToolError("The server has gone.")

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def api_block(block):
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    if block["type"] == "image":
        source = {"type": "base64", "media_type": block["mimeType"], "data": block["data"]}
        return {"type": "image", "source": source}
    return {"type": "text", "text": f"(A block of type {block['type']}.)"}


def remote_tool(server, spec):
    def call(**arguments):
        result = server.request("tools/call", {"name": spec["name"], "arguments": arguments})
        blocks = [api_block(block) for block in result["content"]]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        if result.get("isError"):
            raise ToolError(text)
        return blocks if any(block["type"] == "image" for block in blocks) else text

    return beta_tool(
        call,
        name=spec["name"],
        description=spec.get("description"),
        input_schema=spec["inputSchema"],
    )


@contextmanager
def mcp_tools(command):
    server = Server(command)
    try:
        tools, params = [], {}
        while True:
            page = server.request("tools/list", params)
            tools += [remote_tool(server, spec) for spec in page["tools"]]
            if page.get("nextCursor") is None:
                break
            params = {"cursor": page["nextCursor"]}
        yield tools
    finally:
        server.close()
