"""The scenarios of the tracks. In track A's, `parts.prepare` is your `compact`."""

from looplab.given.agents import CARRY_ON
from looplab.proof import Draw, Scenario
from looplab.scripted import reply, say, text

from .plays import told
from .props import a_project, edits, reads, runs
from .story import Story

ALL = ["read", "edit", "bash", "delegate"]


def _near_the_limit(draw: Draw, tools: list[str] = ALL[:3]) -> Story:
    limit = draw.randrange(5000, 9000)
    return Story(draw, tools, limit=limit, size=limit)


def compacts_in_time(draw: Draw) -> Scenario:
    """Over the limit, and not at it, a summary and the latest request take the history's place.

    That holds even if the summary empties the wallet. The request is the user's last text that is
    not exactly CARRY_ON, word for word.
    """
    story = _near_the_limit(draw)
    with story.turn():
        story.works(runs(), blank=True)  # A reply with no text is a reply too.
        story.is_summarised()
        story.answers()
    with story.turn(f" {draw.sentence()}\n"):
        story.is_summarised()
        story.replies_with([text(draw.sentence())], "max_tokens")
        story.replies_with([], "max_tokens", [])
        story.is_summarised()
        story.works(runs())
        story.is_summarised()
        story.answers()
    with story.turn("Carry on"):  # The user's own words, though CARRY_ON holds them too.
        story.replies_with([], "max_tokens", [])  # So CARRY_ON joins them, in one message.
        story.is_summarised()
        story.answers()
    with story.turn(f"{CARRY_ON} Why does it keep saying this? {CARRY_ON}"):
        story.is_summarised()
        story.runs_dry()
    return told(story)


def no_time_to_compact(draw: Draw) -> Scenario:
    """Do not compact a history with no reply, or a paused one, or when the wallet is empty."""
    story = _near_the_limit(draw)
    story.size *= 2
    story.struck_at_once("Ctrl-C")
    with story.turn():
        story.pauses()
        story.works(runs())
        story.runs_dry()
    return told(story)


def summaries_that_fail(draw: Draw) -> Scenario:
    """Without a whole summary, the journal stays as it is. Any reply is still charged.

    Ask for one whenever the history from `history_of` is over the limit, holds a reply and ends
    with the user's message. A result that was filled in is such a message.
    """
    story = _near_the_limit(draw)
    with story.turn(blow="Ctrl-C", at="tool 1"):
        story.works(runs(), runs("ls"))
    for blow in ("HTTP 529", "HTTP 400", "cut stream", "Ctrl-C"):
        with story.turn("", blow=blow, at="summary 1"):
            story.is_summarised()
    with story.turn():
        for reason in ("max_tokens", "refusal"):
            story.is_summarised(say(draw.sentence(), stop_reason=reason))
            story.works(runs())
        story.is_summarised(say(" \n"))
        story.works(runs())
        story.is_summarised(reply(text(draw.sentence()), runs()))
        story.works(runs())
        story.is_summarised()
        story.answers()
    return told(story)


def a_subagent_reports(draw: Draw) -> Scenario:
    """A subagent begins afresh and spends from the same wallet. Only its last text comes back."""
    story, project = Story(draw, ALL), a_project(draw)
    with story.turn():
        with story.delegates(["read", "bash"], gets=["read", "bash"]):
            story.works(reads(project))
            story.answers(f" {draw.sentence()}\n" * 200)
        with story.delegates([], gets=[]):
            story.replies_with([], "end_turn", [])
        with story.delegates(["read"], gets=["read"]):
            story.answers()  # This empties the wallet, and is an answer all the same.
        story.runs_dry()
    return told(story)


def a_subagent_wants_more(draw: Draw) -> Scenario:
    """A subagent gets no tool that its caller lacks, never `delegate`, and the same `allow`."""
    story, project = Story(draw, ALL), a_project(draw)
    with story.turn():
        story.works(edits(project), denied=[0])
        names = ["edit", "delegate", "bash_as_root", "rea", "READ", "edit", "delegate"]
        with story.delegates(names, gets=["edit"]):
            story.works(edits(project), runs(), denied=[0])
            story.answers()
        story.works(runs())
        story.answers()
    return told(story)


def a_subagent_does_not_finish(draw: Draw) -> Scenario:
    """Any ending but "done" is an error that names it. Ctrl-C stops the caller too."""
    story = Story(draw, ALL)
    with story.turn(blow="cut stream", at="call 2"):
        with story.delegates(["bash"], gets=["bash"]):
            story.answers()
        with story.delegates(["bash"], gets=["bash"]):
            story.replies_with([text(draw.sentence())], "refusal", [])
        with story.delegates(["bash"], gets=["bash"]):
            story.works(runs())
            story.runs_dry()
    with story.turn(), story.delegates(["bash"], gets=["bash"]):
        story.runs_dry()
    with story.turn(blow="Ctrl-C", at="tool 2"), story.delegates(["bash"], gets=["bash"]):
        story.works(runs())
    with story.turn():
        story.answers()
    return told(story)


def a_subagent_compacts(draw: Draw) -> Scenario:
    """`prepare` is the subagent's too. It shortens the subagent's journal, and not the caller's."""
    story = _near_the_limit(draw, ALL)
    with story.turn():
        with story.delegates(["bash"], gets=["bash"]):
            story.works(runs())
            story.is_summarised()
            story.answers()
        story.answers()
    return told(story, together_with="A")
