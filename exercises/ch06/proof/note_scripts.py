"""What real servers do, beyond the contract. A module that misses one of these gets a note."""

from dataclasses import replace

from anthropic import APIError

from looplab.given.budgets import Budget, left_out
from looplab.given.on_call import TOOLS, read_log
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import HttpError, say, text

from .histories import outline
from .plays import checks, opening, run_on, stand_in, verdict
from .track_scripts import ending_of

SECTION = 'See "On a real server" in the lesson.'


def the_server_is_overloaded(draw: Draw) -> Scenario:
    """An API error rises, or ends the run as "failed". `history` stays fit to send again."""

    def play(stage: Stage) -> object:
        history, tools = opening(), stage.watch(TOOLS)
        if not stage.by_hand:
            return stage.attempt(lambda: stage.code.run(stage.client, history, tools), APIError)
        ending = stage.attempt(lambda: run_on(stage, history, tools, Budget()).ending, APIError)
        kept = outline(history) == outline(stage.model.requests[-1]["messages"])
        return {"is told": ending in ("failed", Stage.raised(APIError)), "history is kept": kept}

    return Scenario(
        play=play,
        replies=[checks(draw), HttpError(529)],
        expect={"is told": True, "history is kept": True},
        compare="prefix",
        beyond_contract="A real server can answer a call with an error, such as 529. `run` should "
        'then let the error rise, or report "failed", and leave `history` as it was sent. Yours '
        f"does something else. {SECTION}",
    )


def a_blank_text_block(draw: Draw) -> Scenario:
    """The API refuses a text block that is only white space, even its own. Leave it out."""
    plain, last = checks(draw), say(verdict(draw))
    thought, call = plain.blocks
    return Scenario(
        play=lambda stage: ending_of(stage, [*TOOLS]),
        replies=[replace(plain, blocks=(thought, text("\n\n"), call)), last],
        runner_replies=[plain, last],
        expect="done",
        compare="prefix",
        beyond_contract="A real reply can hold a text block that is only white space, and the API "
        f"refuses a request that sends it back. Your `run` does not leave it out. {SECTION}",
    )


def a_log_with_a_picture(draw: Draw) -> Scenario:
    """A tool may return content blocks. Cap each text block, and leave the others as they are."""
    chart = {"type": "image", "source": {"type": "url", "url": "https://example.com/load.png"}}

    def play(stage: Stage) -> object:
        log = "start" + ("." * 900 if stage.by_hand else left_out(900)) + "crash"
        return ending_of(stage, [stand_in(read_log, lambda _: [text(log), chart])], max_output=10)

    return Scenario(
        play=play,
        replies=[checks(draw), say(verdict(draw))],
        expect="done",
        compare="prefix",
        beyond_contract="A real tool can return a list of content blocks, such as a text and an "
        "image. `max_output` should then shorten each text block and keep the rest, and yours "
        f"does not. {SECTION}",
    )
