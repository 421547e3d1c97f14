"""The scenarios for `turn`. Each docstring is the rule that its scenario holds you to."""

from looplab.proof import Draw, Scenario
from looplab.scripted import text, thinking, tool_use

from .plays import told
from .props import BUGS, FOUND, REMOTE, SEALED, SEARCH, a_project, edits, reads, runs
from .story import API_FAULTS, PLAIN_ERROR, Story

LATER = ("allow", "wallet")
UPLOAD = {"type": "container_upload", "file_id": "file_1"}  # A type that no chapter uses.
CITATION = {
    "type": "web_search_result_location",
    "url": "https://example.invalid",
    "title": "A page",
    "cited_text": "a",
    "encrypted_index": "YQ==",
}
MOMENTS = ("call 1", "save 2", "tool 2", "save 6")


def two_requests(draw: Draw) -> Scenario:
    """Every message is saved as it happens, and the second request is sent with the first."""
    story, project = Story(draw, optional=LATER), a_project(draw)
    with story.turn(project.task):
        story.works(reads(project), saying="I will read the code first.")
        story.works(edits(project), saying="I see the fault.")
        story.answers(f"I have changed {project.module}.")
    with story.turn("Now run the tests."):
        story.works(runs(), saying="Running them now.")
        story.answers("They pass.")
    return told(story)


def tools_that_fail(draw: Draw) -> Scenario:
    """A tool that raises, or is not there, gets an error result. The other calls still run."""
    story = Story(draw, optional=LATER)
    with story.turn(f"  {draw.sentence()}\n"):
        missing = tool_use("read", {"file_path": f"{draw.word()}.txt"})
        story.works(runs(), missing, tool_use(draw.word(), {}), runs())
        story.works(runs("true"), runs("crash"), runs("cat log"), then=[text(draw.sentence())])
        story.replies_with([text(" First, "), text(draw.sentence(".\n"))], "end_turn")
    return told(story)


def the_journal_is_rewritten(draw: Draw) -> Scenario:
    """`parts.prepare` runs before each call, and may change the journal. So read it afterwards."""
    story, words = Story(draw, optional=LATER), draw.sentence()
    with story.turn(words):
        story.is_prepared()  # As many records as before, but not the same ones.
        story.works(runs(), runs("ls"))
        story.answers()
    with story.turn(words):
        story.answers()
    with story.turn(words):
        story.is_prepared()
        story.works(runs())
        story.is_prepared()
        story.answers()
    return told(story)


def the_user_says_no(draw: Draw) -> Scenario:
    """A call that is not allowed gets the error DENIED. Each call is asked about on its own."""
    story, project = Story(draw, optional=["wallet"]), a_project(draw)
    with story.turn():
        story.works(edits(project), reads(project), runs(), denied=[0])
        story.works(edits(project), runs(), runs(), runs(), denied=[2])
        story.works(runs(), tool_use(draw.word(), {}), denied=[0, 1])
        story.answers()
    return told(story)


def the_wallet_runs_dry(draw: Draw) -> Scenario:
    """One wallet pays for every turn. It is checked before each call, and never before a tool."""
    story = Story(draw)
    with story.turn():
        story.answers()
    with story.turn():
        story.works(runs(), runs("ls"))
        story.runs_dry()
    with story.turn():
        story.runs_dry(by=1)
    with story.turn():
        story.works(runs(), denied=[0])
        story.runs_dry()
    with story.turn():
        story.works(runs())
        story.wallet_holds(1)
        story.answers()
    return told(story)


def preparing_spends_the_last_token(draw: Draw) -> Scenario:
    """`parts.prepare` may spend too, so the wallet is checked after it."""
    story = Story(draw)
    with story.turn():
        story.is_prepared(spends=True)
        story.runs_dry()
    return told(story)


def a_paused_turn(draw: Draw) -> Scenario:
    """After `pause_turn`, save the reply with blocks of any type, and call again. Add nothing."""
    story = Story(draw)
    with story.turn():
        story.pauses()
        story.replies_with([thinking(""), SEARCH], "pause_turn")
        cited = {**text(draw.sentence()), "citations": [CITATION]}
        story.replies_with([thinking(""), FOUND, UPLOAD], "pause_turn")
        story.replies_with([thinking(""), cited], "end_turn")
    return told(story)


def a_pause_is_no_free_call(draw: Draw) -> Scenario:
    """The call after a pause is like any other, so the wallet is checked before it."""
    story = Story(draw)
    with story.turn():
        story.pauses()
        story.runs_dry()
    return told(story)


def replies_that_are_cut_off(draw: Draw) -> Scenario:
    """After `max_tokens`, save the reply less its tool calls, add CARRY_ON, and call again.

    Only a "tool_use" block is a tool call. Save the rest even if the reply empties the wallet.
    """
    story, words = Story(draw), text(draw.sentence(". "))
    kept = [thinking("A long one."), SEALED, SEARCH, FOUND, REMOTE, UPLOAD]
    with story.turn():
        story.replies_with([*kept, runs("rm -r a"), words, runs()], "max_tokens", [*kept, words])
        story.replies_with([thinking("Shorter, then."), runs()], "max_tokens", [])
        story.replies_with([text(draw.sentence()), thinking("And then")], "max_tokens")
        story.replies_with([SEARCH], "max_tokens")
        story.replies_with([thinking("Hm.")], "max_tokens", [])
        story.runs_dry()
    return told(story)


def a_reply_that_stops(draw: Draw) -> Scenario:
    """Any other stop ends the turn as "stopped". The reply is charged, and is not saved."""
    story = Story(draw)
    too_long = "model_context_window_exceeded"
    for reason in ("refusal", "stop_sequence", too_long, "compaction", "tool_use"):
        with story.turn():
            calls = (
                [SEARCH, REMOTE] if reason == "tool_use" else [runs()]
            )  # Those are the server's.
            story.replies_with([text(" Well, "), *calls, text(draw.sentence(".\n"))], reason, [])
    with story.turn():
        story.replies_with([], f"{draw.word()}_limit", [])
        story.wallet_holds(0)  # This reply empties the wallet, and the ending is still its own.
    return told(story)


def blank_replies(draw: Draw) -> Scenario:
    """Save no blank text or empty message: the API refuses it. The outcome's text stays whole.

    Save a reply's tool calls only if its stop reason is "tool_use". Keep every other block.
    """
    story, words = Story(draw), text(draw.sentence())
    for blocks in ([], [text(" \n")], [thinking("Nothing to add."), SEALED, text("")]):
        with story.turn():
            if not blocks:
                story.pauses()  # Its text is not the last reply's.
            story.replies_with(blocks, "end_turn", [])
    with story.turn():
        story.replies_with([text(" "), UPLOAD], "end_turn", [UPLOAD])
    with story.turn():
        story.works(runs(), blank=True, then=[SEALED, SEARCH, FOUND, REMOTE])
        story.replies_with([text("\n"), runs()], "max_tokens", [])
        story.replies_with([thinking("Hm.")], "pause_turn", [])
        story.replies_with([], "pause_turn", [])
        story.replies_with([SEALED, words, text("\t\r\n\f"), runs()], "pause_turn", [SEALED, words])
        story.replies_with([words, text(" "), text("\n"), runs(), words], "end_turn", [words] * 2)
    return told(story)


def the_api_fails(draw: Draw) -> Scenario:
    """An APIError of any kind or a StreamCut ends the turn as "error". What was saved is kept.

    If the user then types the same words again, they are saved again.
    """
    story, words = Story(draw), draw.sentence()
    for number, fault in enumerate(API_FAULTS):
        with story.turn(words, blow=fault, at=f"call {1 + (number % 3 == 2)}"):
            story.works(runs())
            story.answers()
    with story.turn(blow="cut stream", at="question 1"):
        story.works(runs())
    with story.turn(blow=PLAIN_ERROR, at="prepare 1"):
        story.is_prepared()
    with story.turn():
        story.answers()
    return told(story)


def ctrl_c_at_every_step(draw: Draw) -> Scenario:
    """Ctrl-C ends the turn as "interrupted", whenever it comes. The next turn works as usual."""
    story, project = Story(draw), a_project(draw)
    for moment in ("tool 2", "question 1", "call 1", "save 2"):
        with story.turn(blow="Ctrl-C", at=moment):
            story.works(reads(project), edits(project), runs())
    with story.turn(blow="Ctrl-C", at="prepare 1"):
        story.is_prepared()
    with story.turn():
        story.answers()
    return told(story)


def a_bug_in_a_part(draw: Draw) -> Scenario:
    """Catch APIError, StreamCut and KeyboardInterrupt, and nothing else. A hidden bug stays."""
    story = Story(draw)
    for bug, moment in zip(BUGS, ("call 1", "question 1", "save 3"), strict=False):
        with story.turn(blow=bug, at=moment):
            story.works(runs())
    return told(story)


def killed(draw: Draw, at: str = "tool 2") -> Scenario:
    """With no words, a turn carries on from the journal. It never runs a call from before."""
    story, project = Story(draw), a_project(draw)
    with story.turn(project.task, blow="kill", at=at):
        story.works(reads(project), edits(project), runs())
        story.answers()
    with story.turn(""):
        if story.is_models_turn:
            story.works(reads(project))
            story.answers()
    return told(story)


def nothing_to_carry_on(draw: Draw) -> Scenario:
    """Blank words are never saved. If the model owes no reply, the turn is "done" with no call.

    That is decided first, before `parts.prepare` and the wallet. It holds for a paused reply too.
    """
    story = Story(draw)
    with story.turn(""):
        pass
    with story.turn(""):
        story.wallet_holds(0)
    story.struck_at_once("kill")
    with story.turn(""):
        story.runs_dry()
    with story.turn(" \n"):
        story.answers()
    with story.turn("\t\r\n\f"):
        story.wallet_holds(0)
    with story.turn():
        story.replies_with([thinking(""), SEARCH], "pause_turn")
        story.runs_dry()
    with story.turn(""):
        pass
    return told(story)


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever happens and whenever, the journal holds a conversation that can go on."""
    story = Story(draw)
    for _ in range(size):
        blow = draw.choice(["", "kill", "Ctrl-C", draw.choice(API_FAULTS)])
        kind = "call" if blow in API_FAULTS else draw.choice(["call", "question", "tool", "save"])
        at = f"{kind} {draw.randint(1, 3) + (kind == 'save')}" if blow else ""
        with story.turn("" if story.is_models_turn and draw.random() < 0.5 else None, blow, at):
            for _ in range(draw.randint(1, 3)):
                anything(story)
            if draw.random() < 0.7:
                story.answers()
            else:
                story.runs_dry()
    with story.turn():
        story.answers()
    return told(story)


def anything(story: Story) -> None:
    """One reply that does not end the turn."""
    draw, project = story.draw, a_project(story.draw)
    calls = draw.choices([reads(project), edits(project), runs()], k=draw.randint(1, 4))
    words = text(draw.sentence())
    match draw.randrange(5):
        case 0:
            story.pauses()
        case 1:
            story.replies_with([words, *calls], "max_tokens", [words])
        case _:
            story.works(*calls, denied=draw.sample(range(6), 2), blank=draw.random() < 0.3)
