"""Tools that report each of their runs."""

import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from looplab.runs.records import ToolRun


def spy_on(tool: Any, starts: Callable[[str, object], ToolRun]) -> Any:
    """A copy of a tool that calls `starts` before each run, and fills in the record it gets."""

    @contextmanager
    def recording(input: object) -> Iterator[ToolRun]:
        ran = starts(tool.name, input)
        try:
            yield ran
        except Exception as error:
            ran.error = str(error)
            raise

    def call(input: object) -> object:
        with recording(input) as ran:
            ran.output = str(output := tool.call(input))
        return output

    async def call_async(input: object) -> object:
        with recording(input) as ran:
            ran.output = str(output := await tool.call(input))
        return output

    spy = copy.copy(tool)
    spy.call = call_async if inspect.iscoroutinefunction(tool.call) else call
    # What `tool(...)` calls, and what the class's own `call` does.
    spy.func = spy._func_with_validate = lambda **input: spy.call(input)
    return spy
