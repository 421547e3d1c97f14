"""Chapter 9: tools for code.

Lesson: course/docs/chapters/09-tools-for-code.md
Proof:  pytest exercises/ch09

Each `..._tool` function returns a tool for the project in the folder `root`. The tool has a
description, and so has each of its arguments. Its answer is a string, and only `read` may give an
empty one. To "fail" is to raise ToolError, with every file left as it was.

The four file tools fail for a path that is not `inside` the project. Each of their errors holds
the path as the model wrote it. (The error for a bad pattern need not.) Files are UTF-8, and only
"\\n" and "\\r\\n" end a line.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil
from anthropic import beta_tool
from anthropic.lib.tools import ToolError

from looplab.given import Tool
from looplab.given.toolboxes import MCP_META, start_bash

MAX_LINES = 200  # For `read` and `grep`.
MAX_OUTPUT = 10_000  # Bytes, for `bash`.


def file_tools(root: Path) -> list[Tool]:
    """The four tools of the core. This is written for you. Keep it: chapter 11 calls it."""
    return [read_tool(root), write_tool(root), edit_tool(root), grep_tool(root)]


def inside(root: Path, path: str) -> Path:
    """The real place that `path` leads to from `root`: absolute, with no `..` and no link in it.

    The place need not exist. If it is neither the project's folder nor in it, fail, naming `path`.
    `root` itself may be relative, or have `..` or a link in it.
    """
    place = (root / path).resolve()
    # Before Python 3.13, a link to itself makes `resolve` give up, and leave later links in.
    if not place.is_relative_to(root.resolve()) or place.resolve() != place:
        raise ToolError(f"{path} is outside the project. Use a path inside it.")
    return place


def read_tool(root: Path) -> Tool:
    """The tool `read(file_path, view_range=None)`, which gives a file's lines with nothing added.

    `view_range` is [first, last]. Lines count from 1, and both are included. A `last` that is -1,
    or past the end, means the end. It fails if the range is not two numbers, if the file has no
    line `first`, or if `last` is less than `first` and is not -1.

    If over MAX_LINES lines are wanted, give the first MAX_LINES of them and then a note of one
    line, which holds the word `view_range` and the number of the next line.

    It fails if there is no such file, or the file is not UTF-8. An empty file is no failure.
    """

    @beta_tool
    def read(file_path: str, view_range: list[int] | None = None) -> str:
        """Read a text file of the project. A long file comes a part at a time.

        Args:
            file_path: The file's path from the project's folder, such as src/app.py.
            view_range: [first, last] lines to read, counted from 1. A last of -1 means the end.
        """
        lines = _lines(_load(root, file_path))
        first, last = 1, len(lines)
        if view_range is not None:
            first, last = _checked_range(view_range, len(lines), file_path)
        shown = lines[first - 1 : last]
        if len(shown) > MAX_LINES:
            rest = [first + MAX_LINES, last]
            shown[MAX_LINES:] = [f"(There is more. Read it with view_range={rest}.)"]
        return "\n".join(shown)

    return read


def write_tool(root: Path) -> Tool:
    """The tool `write(file_path, content)`, which makes a file hold exactly `content`.

    It makes any folders that are missing. It fails if the path is a folder.

    A file is saved whole or not at all: a finished draft, made in the file's own folder, takes the
    old one's place, and keeps its permissions. If saving raises, the old file is still there. No
    other file is ever changed or left behind. The file's name may be as long as the disk allows.
    """

    @beta_tool
    def write(file_path: str, content: str) -> str:
        """Make a new file, or replace all of one. To change part of a file, use edit.

        Args:
            file_path: The file's path from the project's folder. Missing folders are made.
            content: The whole text of the file.
        """
        file = inside(root, file_path)
        if file.is_dir():
            raise ToolError(f"{file_path} is a folder. Give the path of a file.")
        _save(file, content)
        return "The file is saved."

    return write


def edit_tool(root: Path) -> Tool:
    """The tool `edit(file_path, old_string, new_string)`, which replaces one exact match.

    It fails if `old_string` is empty or not in the file. If there are several matches it fails,
    and says how many. It fails where `read` would, and it saves as `write` does.

    If the file has a "\\r\\n" anywhere, its line end is "\\r\\n". Otherwise it is "\\n". Every line
    end in the two strings is taken as the file's line end. No byte outside the match changes.
    """

    @beta_tool
    def edit(file_path: str, old_string: str, new_string: str) -> str:
        """Replace one piece of a file's text. Read the file first, and copy the piece exactly.

        Args:
            file_path: The file's path from the project's folder.
            old_string: The text to replace, with its indentation. It must occur exactly once.
            new_string: The text to put in its place.
        """
        text = _load(root, file_path)
        line_end = "\r\n" if "\r\n" in text else "\n"
        old, new = (re.sub(r"\r?\n", line_end, each) for each in (old_string, new_string))
        if not old or old not in text:
            raise ToolError(f"old_string is not in {file_path}. Read it, and copy from it exactly.")
        if (matches := text.count(old)) > 1:
            raise ToolError(
                f"old_string is in {file_path} {matches} times. Add the lines around the one that "
                "you mean, until it matches only once."
            )
        _save(inside(root, file_path), text.replace(old, new))
        return "The edit is saved."

    return edit


def grep_tool(root: Path) -> Tool:
    """The tool `grep(pattern, path=".")`, which searches a file, or a folder at any depth.

    For each line in which `re.search` finds the pattern it gives `PATH:NUMBER:LINE`, in any order.
    PATH is from the project's folder, with `/`. NUMBER counts from 1. LINE has no line end. Of over
    MAX_LINES matches, give MAX_LINES and then a note of one line with the number of all matches.

    In a folder, skip each file or folder whose name begins with a dot, files that are not UTF-8,
    and links that lead out of the project. It fails for a bad pattern, or a path that does not
    exist. To find nothing is no failure.
    """

    @beta_tool
    def grep(pattern: str, path: str = ".") -> str:
        """Find the lines that match a pattern, as path:number:line. Hidden files are skipped.

        Args:
            pattern: A Python regular expression. Put a backslash before ( [ . and the like.
            path: The file or folder to search. By default, the whole project.
        """
        try:
            regex = re.compile(pattern)
        except re.error as error:
            raise ToolError(f"{pattern} is not a regular expression: {error}.") from error
        start = inside(root, path)
        if not start.exists():
            raise ToolError(f"There is no file or folder {path}.")
        found = []
        for file in _files_at(start):
            name = file.relative_to(root.resolve()).as_posix()
            with suppress(ToolError):  # It is not text.
                lines = enumerate(_lines(_load(root, name)), 1)
                found += [f"{name}:{number}:{line}" for number, line in lines if regex.search(line)]
        if len(found) > MAX_LINES:
            found[MAX_LINES:] = [f"({len(found)} lines match. Narrow the pattern or the path.)"]
        return "\n".join(found) or "No line matches."

    return grep


def bash_tool(root: Path, seconds: float = 60) -> Tool:
    """Track A: the tool `bash(command)`, which runs a command in the project's folder.

    It gives all that the command printed, untrimmed, errors too, even if that is not UTF-8. If the
    exit status is not 0, it raises ToolError with the output and the status. It returns when bash
    ends, and does not wait for a job that was left in the background.

    After `seconds`, kill bash and every process below it, even one that ignores a polite request.
    Then raise ToolError with the output so far and the number `seconds`.

    Of over MAX_OUTPUT bytes of output, keep the first and last MAX_OUTPUT // 2. Between them, put a
    short note with the number of bytes left out.
    """

    @beta_tool
    def bash(command: str) -> str:
        """Run a bash command in the project's folder. Nothing, not even cd, lasts to the next.

        Args:
            command: The command. It has a time limit, and nobody can type to it.
        """
        with tempfile.TemporaryFile() as file:
            status = _finish(start_bash(command, root, file), seconds)
            output = _head_and_tail(file)
        if status is None:
            raise ToolError(f"{output}\n(Stopped at the time limit of {seconds:g} seconds.)")
        if status != 0:
            raise ToolError(f"{output}\n(The exit status was {status}.)")
        return output or "(It printed nothing.)"

    return bash


@contextmanager
def mcp_tools(command: Sequence[str]) -> Iterator[list[Tool]]:
    """Track B: start an MCP server once, and yield its tools, from every page and in order.

    Each request has a new id, and MCP_META as its `_meta`. Skip the server's notifications. Its
    stderr is a log, which must never hold it up. However the `with` block is left, and also if
    listing fails, end the server: close its input, or kill it.

    Each tool has the server's name, description (if it has one) and schema, and passes its input on
    unchanged. Its answer is the text blocks, joined by newlines. If there is an image, the answer
    is a list of the API's blocks instead. Any other block becomes text that names its type.

    Raise ToolError with the server's words for an `error`, and if a result's `isError` is true.
    Raise ToolError too whenever the server has gone. Both hold for listing as well as for calling.
    """
    server = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    ids = itertools.count()

    def request(method: str, params: dict[str, Any]) -> Any:
        message = {"id": next(ids), "method": method, "params": {**params, "_meta": MCP_META}}
        return _exchange(server, {"jsonrpc": "2.0", **message})

    try:
        page = request("tools/list", {})
        listed = page["tools"]
        while page.get("nextCursor") is not None:
            page = request("tools/list", {"cursor": page["nextCursor"]})
            listed += page["tools"]
        yield [_mcp_tool(definition, request) for definition in listed]
    finally:
        _finish(server, seconds=2)


def _load(root: Path, path: str) -> str:
    """A file's text, with its line ends as they are."""
    file = inside(root, path)
    if not file.is_file():
        raise ToolError(f"There is no file {path}. Use grep to find the right path.")
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise ToolError(f"{path} is not UTF-8 text.") from error


def _save(file: Path, text: str) -> None:
    """Write a draft beside the file, and rename it: renaming cannot stop halfway."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(uuid.uuid4().hex)
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _lines(text: str) -> list[str]:
    """Lines as an editor counts them. `splitlines` would also split at a form feed."""
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)) if text else []


def _checked_range(view_range: list[int], length: int, path: str) -> tuple[int, int]:
    match view_range:
        case [first, last] if 1 <= first <= length and (last == -1 or first <= last):
            return first, last if last != -1 else length
    raise ToolError(f"{path} has {length} lines, so {view_range} is no [first, last] range of it.")


def _files_at(place: Path) -> Iterator[Path]:
    """A file itself, or the files in a folder, without those that are hidden or behind a link."""
    if not place.is_dir():
        yield place
        return
    for each in sorted(place.iterdir()):
        if not each.name.startswith(".") and not each.is_symlink():
            yield from _files_at(each)


def _finish(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """Close a process's input and wait. Give its exit status, or None if it had to be killed."""
    try:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=seconds)
        return process.returncode
    finally:  # Ctrl-C comes this way too.
        if process.poll() is None:
            top = psutil.Process(process.pid)
            for each in [top, *top.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


def _head_and_tail(file: IO[bytes]) -> str:
    """The output in a file. It may be huge, so its middle is never read."""
    half, left_out = MAX_OUTPUT // 2, file.seek(0, os.SEEK_END) - MAX_OUTPUT
    file.seek(0)
    kept = file.read(half)
    if left_out > 0:
        kept += f"\n({left_out} bytes are left out.)\n".encode()
        file.seek(left_out, os.SEEK_CUR)
    return (kept + file.read(half)).decode(errors="replace")


def _exchange(server: Any, message: dict[str, Any]) -> Any:
    """Send one request to a server, and give the result that answers it."""
    with suppress(OSError):  # A server that has gone is reported below.
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
    while (line := server.stdout.readline()).endswith(b"\n"):  # A server can die in mid-line.
        answer = json.loads(line)
        if answer.get("id") == message["id"]:
            if "error" in answer:
                raise ToolError(f"The MCP server refused: {answer['error']['message']}")
            return answer["result"]
    raise ToolError("The MCP server has stopped.")


def _mcp_tool(definition: dict[str, Any], request: Callable[[str, dict[str, Any]], Any]) -> Tool:
    def call(**arguments: Any) -> Any:
        result = request("tools/call", {"name": definition["name"], "arguments": arguments})
        blocks = [_api_block(block) for block in result["content"]]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        if result.get("isError"):
            raise ToolError(text or "The tool failed, and did not say why.")
        return blocks if any(block["type"] == "image" for block in blocks) else text

    return beta_tool(
        call,
        name=definition["name"],
        description=definition.get("description"),
        input_schema=definition["inputSchema"],
    )


def _api_block(block: dict[str, Any]) -> dict[str, Any]:
    """An MCP content block, in the form that the Messages API takes."""
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    if block["type"] == "image":
        source = {"type": "base64", "media_type": block["mimeType"], "data": block["data"]}
        return {"type": "image", "source": source}
    return {"type": "text", "text": f"(A block of type {block['type']} is left out.)"}
