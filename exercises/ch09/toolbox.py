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

from looplab.given import NotStarted, Tool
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
    raise NotStarted("Replace this line with the body of `inside`.")


def read_tool(root: Path) -> Tool:
    """The tool `read(file_path, view_range=None)`, which gives a file's lines with nothing added.

    `view_range` is [first, last]. Lines count from 1, and both are included. A `last` that is -1,
    or past the end, means the end. It fails if the range is not two numbers, if the file has no
    line `first`, or if `last` is less than `first` and is not -1.

    If over MAX_LINES lines are wanted, give the first MAX_LINES of them and then a note of one
    line, which holds the word `view_range` and the number of the next line.

    It fails if there is no such file, or the file is not UTF-8. An empty file is no failure.
    """
    raise NotStarted("Replace this line with the body of `read_tool`.")


def write_tool(root: Path) -> Tool:
    """The tool `write(file_path, content)`, which makes a file hold exactly `content`.

    It makes any folders that are missing. It fails if the path is a folder.

    A file is saved whole or not at all: a finished draft, made in the file's own folder, takes the
    old one's place, and keeps its permissions. If saving raises, the old file is still there. No
    other file is ever changed or left behind. The file's name may be as long as the disk allows.
    """
    raise NotStarted("Replace this line with the body of `write_tool`.")


def edit_tool(root: Path) -> Tool:
    """The tool `edit(file_path, old_string, new_string)`, which replaces one exact match.

    It fails if `old_string` is empty or not in the file. If there are several matches it fails,
    and says how many. It fails where `read` would, and it saves as `write` does.

    If the file has a "\\r\\n" anywhere, its line end is "\\r\\n". Otherwise it is "\\n". Every line
    end in the two strings is taken as the file's line end. No byte outside the match changes.
    """
    raise NotStarted("Replace this line with the body of `edit_tool`.")


def grep_tool(root: Path) -> Tool:
    """The tool `grep(pattern, path=".")`, which searches a file, or a folder at any depth.

    For each line in which `re.search` finds the pattern it gives `PATH:NUMBER:LINE`, in any order.
    PATH is from the project's folder, with `/`. NUMBER counts from 1. LINE has no line end. Of over
    MAX_LINES matches, give MAX_LINES and then a note of one line with the number of all matches.

    In a folder, skip each file or folder whose name begins with a dot, files that are not UTF-8,
    and links that lead out of the project. It fails for a bad pattern, or a path that does not
    exist. To find nothing is no failure.
    """
    raise NotStarted("Replace this line with the body of `grep_tool`.")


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
    raise NotStarted("Replace this line with the body of `bash_tool`.")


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
    raise NotStarted("Replace this line with the body of `mcp_tools`.")
