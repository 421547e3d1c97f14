"""Annotated arguments, files opened as text, generators, and threads that read the pipes."""

import json
import os
import queue
import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Annotated

import psutil
from anthropic import beta_tool
from anthropic.lib.tools import ToolError
from pydantic import Field

from looplab.given.toolboxes import MCP_META, start_bash

MAX_LINES = 200
MAX_OUTPUT = 10_000
Text = Annotated[str, Field(description="Some text.")]
Range = Annotated[list[int] | None, Field(description="Two lines.")]


@contextmanager
def about(path):
    try:
        yield
    except (OSError, ValueError, re.error) as error:
        raise ToolError(f"{path}: {error}") from error


def inside(root, path):
    with about(path):
        return root.resolve() / root.joinpath(path).resolve().relative_to(root.resolve())


def store(file, text):
    if file.is_dir():
        raise IsADirectoryError
    file.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=file.parent)
    with ExitStack() as stack:
        stack.callback(Path(name).unlink, missing_ok=True)
        with os.fdopen(handle, "w", encoding="utf-8", newline="") as draft:
            draft.write(text)
        with suppress(FileNotFoundError):
            shutil.copymode(file, name)
        Path(name).replace(file)
    return "Saved."


def file_tools(root):
    return [read_tool(root), write_tool(root), edit_tool(root), grep_tool(root)]


def read_tool(root):
    def read(file_path: Text, view_range: Range = None):
        with about(file_path), inside(root, file_path).open(encoding="utf-8", newline="\n") as file:
            lines = list(file)
            first, last = (1, -1) if view_range is None else view_range
            if view_range and (first not in range(1, len(lines) + 1) or -1 != last < first):
                raise ValueError("no such range")
        wanted = islice(lines, first - 1, None if last == -1 else last)
        text = "".join(islice(wanted, MAX_LINES)) or "(empty)"
        return f"{text}[view_range from {first + MAX_LINES}]" if next(wanted, None) else text

    return beta_tool(read, description="Read.")


def write_tool(root):
    def write(file_path: Text, content: Text):
        with about(file_path):
            return store(inside(root, file_path), content)

    return beta_tool(write, description="Write.")


def edit_tool(root):
    def edit(file_path: Text, old_string: Text, new_string: Text):
        with about(file_path):
            with inside(root, file_path).open(encoding="utf-8", newline="") as file:
                text = file.read()
            pattern = r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old_string)))
            found = list(re.finditer(pattern, text)) if old_string else []
            if len(found) != 1:
                raise ValueError(f"found {len(found)}")
            new = re.sub(r"\r?\n", "\r\n" if "\r\n" in text else "\n", new_string)
            start, end = found[0].span()
            return store(inside(root, file_path), text[:start] + new + text[end:])

    return beta_tool(edit, description="Edit.")


def grep_tool(root):
    def hits(regex, place):
        if place.is_dir():
            for child in place.iterdir():
                if not child.is_symlink() and not child.name.startswith("."):
                    yield from hits(regex, child)
            return
        with suppress(UnicodeError):
            rows = re.findall(r"(?!\Z)(.*?)(?:\r?\n|\Z)", place.read_bytes().decode())
            for number, line in enumerate(rows, 1):
                if regex.search(line):
                    yield f"{place.relative_to(root.resolve()).as_posix()}:{number}:{line}"

    def grep(pattern: Text, path: Text = "."):
        with about(path):
            found = hits(re.compile(pattern), inside(root, path))
            shown, more = list(islice(found, MAX_LINES)), sum(1 for _ in found)
        return "\n".join(shown + [f"Total: {MAX_LINES + more}"] * bool(more)) or "None."

    return beta_tool(grep, description="Search.")


def bash_tool(root, seconds=60):
    def bash(command: Text):
        with tempfile.TemporaryFile() as file:
            process, deadline = start_bash(command, root, file), time.monotonic() + seconds
            while (status := process.poll()) is None and time.monotonic() < deadline:
                time.sleep(0.002)
            if status is None:
                family = psutil.Process(process.pid).children(recursive=True)
                process.kill()
                for signal in ("terminate", "kill"):
                    for each in family:
                        with suppress(psutil.Error):
                            getattr(each, signal)()
                    time.sleep(0.02)
            file.seek(0)
            data = bytearray(file.read())
        if len(data) > MAX_OUTPUT:
            data[5000:-5000] = f"...{len(data) - MAX_OUTPUT}...".encode()
        text = data.decode(errors="backslashreplace")
        if status != 0:
            raise ToolError(f"{status or f'Limit: {seconds}'}\n{text}")
        return f"Output:\n{text}"

    return beta_tool(bash, description="Run.")


@contextmanager
def mcp_tools(command):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    server, answers, ids = subprocess.Popen(command, bufsize=0, **pipes), queue.Queue(), count(1)

    def listen():
        for message in (json.loads(line) for line in server.stdout if line.endswith(b"\n")):
            if "method" not in message:
                answers.put(message)
        answers.put(None)

    def send(method, params):
        request = {"jsonrpc": "2.0", "id": next(ids), "method": method}
        with about("server"):
            line = json.dumps({**request, "params": {"_meta": MCP_META, **params}})
            server.stdin.write(f"{line}\n".encode())
        if (answer := answers.get()) is None:
            answers.put(None)
        if not answer or "error" in answer:
            raise ToolError(f"server: {answer}")
        return answer["result"]

    def entries(params):
        page = send("tools/list", params)
        yield from page["tools"]
        if isinstance(page.get("nextCursor"), str):
            yield from entries({"cursor": page["nextCursor"]})

    def convert(block):
        if block["type"] != "image":
            return {"type": "text", "text": block.get("text", f"<{block['type']}>")}
        source = {"type": "base64", "data": block["data"], "media_type": block["mimeType"]}
        return {"type": "image", "source": source}

    def call(name, input):
        result = send("tools/call", {"name": name, "arguments": input})
        blocks = tuple(map(convert, result["content"]))
        if result.get("isError"):
            raise ToolError(" / ".join(block.get("text", "") for block in blocks))
        with suppress(KeyError):
            return "\n".join([block["text"] for block in blocks])
        return list(blocks)

    def tool(entry):
        run = partial(call, entry["name"])
        given = {"name": entry["name"], "description": entry.get("description")}
        return beta_tool(lambda **input: run(input), input_schema=entry["inputSchema"], **given)

    for job in (listen, server.stderr.read):
        threading.Thread(target=job, daemon=True).start()
    with ExitStack() as stack:
        stack.callback(server.wait)
        stack.callback(server.terminate)
        yield [tool(entry) for entry in list(entries({}))]
