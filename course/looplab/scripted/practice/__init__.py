"""The practice model: a few rules that react to a request. It is no language model.

It keeps nothing between calls, so it knows only what each request holds. A chapter adds rules of
its own in `proof/practice.py`:

    def respond(request: Json) -> Reply | None

None leaves the request to the general rules. The file may also have `TRY`, a line to suggest.
"""

from looplab.scripted.practice.chatting import chat
from looplab.scripted.practice.talk import Step, Talk
from looplab.scripted.practice.tools import typed, use_tools
from looplab.scripted.practice.words import NUMBER, keywords, numbers, quoted
from looplab.scripted.replies import Json
from looplab.scripted.scripts import Line, Responder

__all__ = ["NUMBER", "Step", "Talk", "keywords", "numbers", "practice", "quoted"]


def practice(*rules: Responder) -> Responder:
    """A script that answers any request: by the first of `rules` to reply, or else in general."""

    def respond(request: Json) -> Line:
        for rule in rules:
            if (line := rule(request)) is not None:
                return line
        talk = Talk.of(request)
        return typed(use_tools(talk) or chat(talk), talk)

    return respond
