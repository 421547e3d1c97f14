"""A chat loop round a tool loop. Run: python exercises/ch11/proof/without.py"""

from typing import Any

from anthropic import BadRequestError, beta_tool

from looplab.given import answer_tool_calls
from looplab.given.agents import asking, said
from looplab.scripted import ScriptedModel, reply, tool_use


@beta_tool
def bash(command: str) -> str:
    """Run a command."""
    raise KeyboardInterrupt  # It is slow, and the user presses Ctrl-C.


model = ScriptedModel([reply(tool_use("bash", {"command": "python -m unittest"}))])
ask = asking(model.client)
history: list[Any] = []

# --8<-- [start:naive]
for words in ["Run all the tests.", "Only those of leap.py, please.", "Hello?"]:
    print(">", words)
    history.append(said(words))
    try:
        while True:
            answer = ask(history, [bash], print)
            history.append({"role": "assistant", "content": answer.content})
            if answer.stop_reason != "tool_use":
                break
            history.append(answer_tool_calls(answer, [bash]))
    except KeyboardInterrupt:
        print("Interrupted.")
    except BadRequestError:
        print("The API refused the request.")
# --8<-- [end:naive]

if refusal := model.calls[-1].refusal:
    print("\nIts reason, both times:", refusal.why)
