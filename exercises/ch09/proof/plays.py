"""The two ways to play a list of steps: in a conversation on both paths, or on the tools alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given.plain_loop import work
from looplab.given.toolboxes import SYSTEM
from looplab.proof import Run, Scenario, Stage
from looplab.scripted import Call, blocks_in, reply, say, tool_use

from . import event_loop
from .disk import Disk, Files, as_bytes
from .steps import Step, short, take

# Each tool's arguments, and whether the model must give them.
ARGUMENTS = {
    "read": {"file_path": True, "view_range": False},
    "write": {"file_path": True, "content": True},
    "edit": {"file_path": True, "old_string": True, "new_string": True},
    "grep": {"pattern": True, "path": False},
    "bash": {"command": True},
}


@dataclass(frozen=True)
class Afterwards:
    """What a conversation came to."""

    failed: list[bool]  # For each tool call.
    files: dict[str, str]


def tool_of(stage: Stage, name: str, *arguments: object) -> Any:
    """One of the student's tools, once its definition has been checked."""
    tool = getattr(stage.student, f"{name}_tool")(*arguments)
    if not (hasattr(tool, "to_dict") and hasattr(tool, "call")):
        what = "None" if tool is None else f"a {type(tool).__name__}"
        how = "Put @beta_tool on a function inside it, and return that."
        stage.stop("not-a-tool", f"`{name}_tool` returned {what}, and not a tool. {how}")
    if complaint := next(_faults_in(name, tool.to_dict()), None):
        stage.stop("wrong-definition", f"In the definition of `{name}`, {complaint}.")
    return tool


def _faults_in(name: str, definition: dict[str, Any]) -> Iterator[str]:
    schema, wanted = definition["input_schema"], ARGUMENTS[name]
    arguments = schema.get("properties", {})
    if definition["name"] != name:
        yield f"the name is {short(definition['name'])}. A tool is named after its function"
    if not definition.get("description", "").strip():
        yield "there is no description. It comes from the docstring of the tool's own function"
    if arguments.keys() != wanted.keys():
        yield f"the arguments are {list(arguments)}. They must be {list(wanted)}"
    for argument, required in wanted.items():
        if not arguments[argument].get("description", "").strip():
            yield f"`{argument}` has no description. Give it a line under `Args:` in the docstring"
        if required != (argument in schema.get("required", [])):
            yield f"`{argument}` must be " + (
                "required" if required else "optional, with a default"
            )


def alone(play: Callable[[Stage], None]) -> Scenario:
    """A scenario that calls the student's code itself, with no model and so with no twin."""
    return Scenario(lambda stage: play(stage) if stage.by_hand else None, [], expect=None)


def take_all(stage: Stage, disk: Disk, steps: Sequence[Step], root: object = None) -> None:
    """Take the steps in order. Each tool is made once, as it is for a conversation."""
    names = dict.fromkeys(step.tool for step in steps)
    tools = {name: tool_of(stage, name, root or disk.root) for name in names}
    take_with(stage, disk, tools, steps)


def take_with(stage: Stage, disk: Disk, tools: Mapping[str, Any], steps: Sequence[Step]) -> None:
    for step in steps:
        with suppress(ToolError):
            take(stage, disk, tools[step.tool], step)


def directly(files: Files, *steps: Step, links: Mapping[str, str] | None = None) -> Scenario:
    """For a part of the contract that the SDK's tools do not share."""

    def play(stage: Stage) -> None:
        disk = Disk(stage.folder, files)
        if all(disk.link(path, target) for path, target in (links or {}).items()):
            take_all(stage, disk, steps)

    return alone(play)


def conversation(prompt: str, files: Files, *steps: Step) -> Scenario:
    """The model takes one step a reply: with the SDK's tools, and then with the student's."""
    names = list(dict.fromkeys(step.tool for step in steps))

    def play(stage: Stage) -> Afterwards:
        disk = Disk(stage.folder, files)
        if stage.by_hand:
            to_come = iter(steps)
            tools = [_Checked(stage, disk, name, to_come) for name in names]
            work(stage.client, SYSTEM, stage.watch(tools), prompt)  # type: ignore[arg-type]
        else:
            theirs = stage.watch(stage.code.sdk_tools(disk.root, names))
            event_loop.run(stage.code.work(stage.model.async_client, theirs, prompt))
        results = blocks_in(stage.model.requests[-1]["messages"], "tool_result")
        return Afterwards([bool(each.get("is_error")) for each in results], _texts(disk.files()))

    final = {**files, **{path: text for step in steps for path, text in step.changes.items()}}
    return Scenario(
        play=play,
        replies=[*(reply(tool_use(step.tool, step.input)) for step in steps), say("That is done.")],
        expect=Afterwards([step.fails for step in steps], _texts(as_bytes(final))),
        align=_without_wording,
    )


class _Checked:
    """A student's tool, whose every call is checked against the next step."""

    def __init__(self, stage: Stage, disk: Disk, name: str, steps: Iterator[Step]) -> None:
        tool = tool_of(stage, name, disk.root)
        self.name, self.to_dict = name, tool.to_dict
        self.call = lambda input: take(stage, disk, tool, next(steps))


def _texts(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: data.decode(errors="replace") for path, data in sorted(files.items())}


def _without_wording(run: Run) -> Run:
    """Descriptions and answers are each toolbox's own. Which calls failed is not."""

    def bare(call: Call) -> Call:
        messages = [
            {**message, "content": [_unworded(block) for block in message["content"]]}
            for message in call.request["messages"]
        ]
        tools = [{"name": tool["name"]} for tool in call.request.get("tools", [])]
        return replace(call, request={**call.request, "messages": messages, "tools": tools})

    return replace(
        run, steps=[bare(each) if isinstance(each, Call) else each for each in run.steps]
    )


def _unworded(block: dict[str, Any]) -> dict[str, Any]:
    return {**block, "content": []} if block["type"] == "tool_result" else block
