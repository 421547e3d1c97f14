"""Put an exception from a student's code into a student's words."""

import ast
import re
from dataclasses import replace
from traceback import walk_tb

from looplab.execute.module import StudentModule
from looplab.judge.places import function_at
from looplab.judge.transcript import quotation
from looplab.runs.records import Finding, Run

KNOWN = {
    r"'\w*(Thinking|ToolUse)Block' object has no attribute 'text'|^KeyError: 'text'": Finding(
        "first-block",
        "Your code takes a block for text that is not text. A reply often opens with a thinking "
        "block, so pick blocks by their `type`, never by position.",
    ),
    r"'\w*(Thinking|Text)Block' object has no attribute '(name|input|id)'": Finding(
        "first-block",
        "Your code takes a block for a tool call that is not one. Pick blocks by their `type`, "
        "never by position.",
    ),
    r"Object of type \w*(Block|Message\w*) is not JSON serializable": Finding(
        "sdk-objects",
        "The SDK's blocks are objects, which `json` cannot write. Call `.to_dict()` on each first.",
    ),
    r"Object of type Beta\w*Tool is not JSON serializable": Finding(
        "tool-objects", "A request takes each tool's definition, `tool.to_dict()`, not the tool."
    ),
    r"'\w*(Block|Message)\w*(\[.*\])?' object is not subscriptable": Finding(
        "sdk-objects", "Replies and their blocks are objects: write `block.type`, not `block[...]`."
    ),
    r"^TypeError: unsupported operand.*'int' and 'NoneType'": Finding(
        "adds-none", "Your code does arithmetic with None. A token count that is absent is None."
    ),
    r"'coroutine' object (has no attribute|is not)|type coroutine is not JSON": Finding(
        "no-await", "Your code uses a coroutine as its value, so a call is missing an `await`."
    ),
    r"'Message' object (does not support the context manager|is not iterable)": Finding(
        "not-streamed", "Your code reads a whole reply as a stream. Pass stream=True."
    ),
    r"'\w*MessageStreamManager(\[.*\])?' object (has no attribute|is not (an )?iter)": Finding(
        "no-with",
        "Your code uses a stream that it has not opened. Open it in a `with` block: "
        "`with client.messages.stream(...) as stream:`.",
    ),
    r"'(\w*Message|Stream)' object has no attribute '(text_stream|get_final_message)'": Finding(
        "no-with",
        "Only the stream from `with client.messages.stream(...) as stream:` has that. "
        "What `create` returns does not.",
    ),
    r"^(StreamClosed|StreamConsumed):": Finding(
        "no-with", "Your code reads a stream that is closed. Read it inside its `with` block."
    ),
    r"'\w*Event' object has no attribute '(content_block|delta|index|text)'": Finding(
        "event-type", "Only some stream events have that attribute. Check `event.type` first."
    ),
    r"'\w*Tool' object is not subscriptable": Finding(
        "tool-objects", "A tool is an object: write `tool.name`, not `tool[...]`."
    ),
    r"astuple\(\) should be called on dataclass": Finding(
        "sdk-usage", "Only a Usage adds to a Usage, and `reply.usage` is the SDK's own type."
    ),
    r"^KeyError: 'return'": Finding(
        "no-annotation", "A function has no return annotation, and your code needs to read one."
    ),
    r"Could not resolve authentication method": Finding(
        "uses-network", "Your code makes a client of its own. Use the `client` that is passed in."
    ),
}


def explain_crash(error: BaseException, module: StudentModule, run: Run) -> Finding:
    """Why the run ended with this exception, and at which of the student's lines."""
    lines = _lines_of(error, module)
    functions = [function_at(module.tree, line) for line in lines]
    if lines and not functions[0] and not _is_special(error):
        return _on_import(error, module, lines)
    finding = _explained(error, module, run, functions[-1] if lines else None)
    return replace(finding, line=lines[-1] if lines else None)


def was_raised_by(module: StudentModule, error: BaseException) -> bool:
    """Whether it began at a `raise` of the module's own, as a real Ctrl-C does not."""
    raises = (node for node in ast.walk(module.tree) if isinstance(node, ast.Raise) and node.exc)
    lines = _lines_of(error, module)
    return bool(lines) and any(node.lineno == lines[-1] for node in raises)


def _lines_of(error: BaseException, module: StudentModule) -> list[int]:
    frames = walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == str(module.file)]


def _is_special(error: BaseException) -> bool:
    return type(error).__name__ == "NotStarted" or isinstance(error, SystemExit | MemoryError)


def _written(error: BaseException) -> str:
    """The exception as the last line of a traceback has it."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def _on_import(error: BaseException, module: StudentModule, lines: list[int]) -> Finding:
    message = f"Line {lines[0]} runs when {module.file.name} is imported, and it raised:"
    message += f"\n{quotation(_written(error))}"
    if function := function_at(module.tree, lines[-1]):
        message += (
            f"\nThat came from your own call on line {lines[0]}, which reached line {lines[-1]} in "
            f"`{function}`. The proof had not called anything yet. If the call is an experiment, "
            'put it under `if __name__ == "__main__":`.'
        )
    return Finding("import-error", message, line=lines[0])


def _explained(error: BaseException, module: StudentModule, run: Run, where: str | None) -> Finding:
    """`where` is the student's function that raised, if one of them did."""
    if type(error).__name__ == "NotStarted":
        return Finding("not-started", str(error))
    if isinstance(error, SystemExit):
        return Finding("exits", "Your code calls sys.exit(). Return to the caller instead.")
    if isinstance(error, MemoryError):
        return Finding("memory", "Your code ran out of memory. Look for a list that never ends.")
    raised = _written(error)
    if absent := re.match(r"AttributeError: .*\.under_proof' has no attribute '(\w+)'", raised):
        message = f"{module.file.name} has no `{absent[1]}`. Keep the starter's names."
        return Finding("missing-name", message)
    known = next((KNOWN[pattern] for pattern in KNOWN if re.search(pattern, raised)), None)
    known = known or _from_tool(error, run)
    if known:
        return replace(known, message=f"{known.message}\n{quotation(raised)}")
    who = f"In `{where}`, your code" if where else "Calling your code as the starter declares it"
    return Finding("crash", f"{who} raised {' '.join(quotation(raised).split())}")


def _from_tool(error: BaseException, run: Run) -> Finding | None:
    advice = "Send the model an error result instead, so that it can try something else."
    if run.tools and run.steps[-1] is run.tools[-1] and run.tools[-1].error == str(error):
        return Finding("tool-crash", f"A tool raised, and that ended your loop. {advice}")
    if run.calls and run.calls[-1].reply and isinstance(error, LookupError | StopIteration):
        offered = [tool.get("name") for tool in run.calls[-1].request.get("tools", [])]
        for block in run.calls[-1].reply["content"]:
            if block["type"] == "tool_use" and block["name"] not in offered:
                message = f"The model asked for an unknown tool, {block['name']}. {advice}"
                return Finding("unknown-tool", message)
    return None
