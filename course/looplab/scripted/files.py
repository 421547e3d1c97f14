"""Scripts in files: JSON that anyone may write or a recorder has written, or Python."""

import json
import runpy
import traceback
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from looplab.scripted.replies import Fault, HttpError, Json, Reply, reply, say
from looplab.scripted.scripts import Line, Prompter, Script

FORMAT = 1
ANY_LINE: dict[str, Any] = {"when": str, "asked": object}
ERROR: dict[str, Any] = {
    "status": int,
    "retry_after": int | float | str,
    "message": str,
    "headers": dict,
    "type": str,
    "details": dict,
    "body": str,
}
REPLY: dict[str, Any] = {
    "content": str | list,
    "stop_reason": str,
    "stop_sequence": str,
    "stop_details": dict,
    "usage": dict,
    "fault": str,
    "after": int,
}
BLOCKS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str},
    **{
        kind: {"name": str, "input": dict}
        for kind in ("tool_use", "server_tool_use", "mcp_tool_use")
    },
}


def load_script(path: str | PathLike[str]) -> Script:
    """The script in a JSON file, or the `script` that a `.py` file defines.

    Raises ValueError, naming the file and what is wrong with it, or OSError.
    """
    file = Path(path)
    data = file.read_bytes()
    try:
        return _from_python(file) if file.suffix == ".py" else _from_json(data)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error


def _from_python(file: Path) -> Script:
    try:
        names = runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"line {frame.lineno}: " for frame in frames if frame.filename == str(file)]
        raise ValueError(f"{''.join(places[-1:])}{type(error).__name__}: {error}") from error
    if "script" not in names:
        raise ValueError("it must define `script`, as a list of replies or a function.")
    script: Script = names["script"]
    try:
        Prompter(script)
    except TypeError as error:
        raise ValueError(str(error)) from error
    return script


def _from_json(data: bytes) -> Script:
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not JSON: {error}.") from error
    if not isinstance(whole, dict) or "format" not in whole:
        raise ValueError(f'a script looks like {{"format": {FORMAT}, "replies": ["Hello."]}}.')
    if whole["format"] != FORMAT:
        raise ValueError(
            f"this is format {whole['format']!r}, and this looplab reads format {FORMAT}. "
            "If a newer looplab wrote it, update yours."
        )
    if not isinstance(whole.get("replies"), list):
        raise ValueError("`replies` must be a list.")
    script: dict[str, list[Line]] = {}
    for number, entry in enumerate(whole["replies"], 1):
        try:
            line = _line(entry)
        except ValueError as error:
            raise ValueError(f"reply {number}: {error}") from error
        when = entry.get("when") if isinstance(entry, dict) else None
        script.setdefault(when or "", []).append(line)
    return script


def _line(entry: object) -> Line:
    if isinstance(entry, str):
        return say(entry)
    if not isinstance(entry, dict) or not entry.keys() & {"content", "status"}:
        raise ValueError("it must be a string, or an object with `content` or `status`.")
    fields = _checked(entry, ERROR if "status" in entry else REPLY)
    if "status" in entry:
        if not 400 <= fields.get("status", 0) <= 599:
            raise ValueError("`status` must be an error's, from 400 to 599.")
        headers = fields.get("headers", {})
        sent = "".join(map(str, [*headers, *headers.values(), fields.get("retry_after", "")]))
        if not (sent.isascii() and sent.isprintable()):
            raise ValueError("`headers` and `retry_after` must be ASCII, on one line.")
        return HttpError(**fields)
    return _reply(**{"content": [], **fields})


def _reply(
    content: str | list[Any], fault: str | None = None, after: int | None = None, **ending: Any
) -> Reply:
    blocks = say(content).blocks if isinstance(content, str) else content
    for block in blocks:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            raise ValueError(f"`content` holds {block!r:.60}, which is not a block with a `type`.")
        for name, kind in BLOCKS.get(block["type"], {}).items():
            if not isinstance(block.get(name), kind):
                raise ValueError(f"a {block['type']} block needs `{name}` (a {kind.__name__}).")
    whole = reply(*blocks, **ending)
    if fault is None:
        return whole
    if fault == "cut":
        return replace(whole, fault=Fault("cut", after))
    if fault != "request_too_large" and not fault.endswith("_error"):
        raise ValueError(f'`fault` is {fault!r}. Use "cut", or a type such as "overloaded_error".')
    return replace(whole, fault=Fault("error", after, fault))


def _checked(entry: Json, kinds: Mapping[str, Any]) -> Json:
    """The fields that are among `kinds` and not null. A slip of the pen is an error."""
    for name, value in entry.items():
        if (kind := kinds.get(name) or ANY_LINE.get(name)) is None:
            raise ValueError(f"`{name}` is not one of its fields: {', '.join([*kinds, 'when'])}.")
        if value is not None and not isinstance(value, kind):
            raise ValueError(f"`{name}` cannot be {value!r:.60}.")
    return {name: value for name, value in entry.items() if name in kinds and value is not None}
