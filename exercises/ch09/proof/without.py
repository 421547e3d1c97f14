"""An edit tool that trusts its first match. Run: python exercises/ch09/proof/without.py"""

import tempfile
from pathlib import Path

from anthropic import beta_tool

from looplab.given.plain_loop import work
from looplab.given.toolboxes import SYSTEM
from looplab.scripted import ScriptedModel, reply, say, tool_use

BILL = "def tax(price):\n    return price * 0.20\n\ndef tip(price):\n    return price * 0.20\n"
change = {"file_path": "bill.py", "old_string": "0.20", "new_string": "0.15"}
client = ScriptedModel([reply(tool_use("edit", change)), say("The tip is now 15%.")]).client


# --8<-- [start:naive]
@beta_tool
def edit(file_path: str, old_string: str, new_string: str) -> str:
    """Replace text in a file."""
    file = root / file_path
    text = file.read_text(encoding="utf-8")
    file.write_text(text.replace(old_string, new_string, 1), encoding="utf-8")
    return "Done."
    # --8<-- [end:naive]


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    (root / "bill.py").write_text(BILL, encoding="utf-8")
    print("You:   Make the tip in bill.py 15%.")
    print("Model: edit(file_path='bill.py', old_string='0.20', new_string='0.15')")
    print("Model:", work(client, SYSTEM, [edit], "Make the tip in bill.py 15%."))
    print()
    print((root / "bill.py").read_text(encoding="utf-8"), end="")
