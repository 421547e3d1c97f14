"""A chat loop round a tool loop. Run: python exercises/ch11/proof/without.py"""

from anthropic import beta_tool

from looplab.given.agents import said
from looplab.given.frames import session, tool_loop
from looplab.given.results import CallFailed
from looplab.scripted import ScriptedModel, reply, say, tool_use


@beta_tool
def bash(command: str) -> str:
    """Run a command."""
    raise KeyboardInterrupt  # It is slow, and the user presses Ctrl-C.


model = ScriptedModel([reply(tool_use("bash", {"command": "python -m unittest"})), say("Done.")])

with session(model.client, tools=[bash]) as frame:
    # --8<-- [start:naive]
    for words in ["Run all the tests.", "Only those of leap.py, please.", "Hello?"]:
        print(">", words)
        frame.history.append(said(words))
        try:
            print(tool_loop(frame, None))  # A loop like chapter 2's.
        except KeyboardInterrupt:
            print("Interrupted.")
        except CallFailed:
            print("The API refused the request.")
    # --8<-- [end:naive]

if refusal := model.calls[-1].refusal:
    print("\nIts reason, both times:", refusal.why)
