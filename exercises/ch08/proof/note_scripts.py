"""What real servers do, beyond the contract. A module that misses one of these gets a note."""

from dataclasses import replace

from looplab.given.audits import WorkFailed
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import reply, say, text

from .gates import Beat
from .plays import about, reads
from .scripts import job_about, workers
from .track_scripts import LEAD, led, news

SECTION = 'See "On a real server" in the lesson.'


def tool_use_without_a_call(draw: Draw) -> Scenario:
    """A `tool_use` stop with no tool call leaves nothing to send. Raise WorkFailed."""
    replies = [say("I will read the invoice.", stop_reason="tool_use")]
    return replace(
        workers([job_about(draw)], replies, [Stage.raised(WorkFailed)]),
        beyond_contract='A real reply can stop with "tool_use" and hold no call. There is then '
        f"nothing to send, so `work` should raise WorkFailed, and yours does not. {SECTION}",
    )


def a_blank_text_block(draw: Draw) -> Scenario:
    """The API refuses a text block that is only white space, even its own. Leave it out."""
    plain, said = reads(about(draw)), "The total is right."
    thought, call = plain.blocks
    return replace(
        workers([job_about(draw)], [reply(thought, text("\n\n"), call), say(said)], [said]),
        runner_replies=[plain, say(said)],
        beyond_contract="A real reply can hold a text block that is only white space, and the API "
        f"refuses a request that sends it back. Your `work` does not leave it out. {SECTION}",
    )


def the_lead_says_nothing(draw: Draw) -> Scenario:
    """The API refuses an empty message. Leave an empty reply out of the lead's history."""
    again = "Are you there?"
    beats = [Beat("type", LEAD, [LEAD]), Beat("answer", LEAD, []), Beat("type", again, [LEAD])]
    beats += [Beat("leave", "", [LEAD]), Beat("answer", LEAD, [])]
    return replace(
        led([], [LEAD, again], [reply(), news(draw, "Yes. Which invoices do you mean?")], beats),
        beyond_contract="A real reply can be empty, and the API refuses a request with an empty "
        f"message. Your `lead` cannot take another turn after such a reply. {SECTION}",
    )
