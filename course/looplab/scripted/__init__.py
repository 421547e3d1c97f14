"""A real SDK client whose replies come from a list, with no key and no network."""

from looplab.scripted.calls import Call
from looplab.scripted.files import load_script
from looplab.scripted.forms import blocks_in, normal_message, words_in
from looplab.scripted.model import ScriptedModel
from looplab.scripted.replies import (
    HttpError,
    Json,
    Reply,
    cut,
    error_event,
    interrupted,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    truncated,
    web_search,
)
from looplab.scripted.scripts import ScriptEnded

__all__ = [
    "Call",
    "HttpError",
    "Json",
    "Reply",
    "ScriptEnded",
    "ScriptedModel",
    "blocks_in",
    "cut",
    "error_event",
    "interrupted",
    "load_script",
    "normal_message",
    "redacted_thinking",
    "reply",
    "say",
    "text",
    "thinking",
    "tool_use",
    "truncated",
    "web_search",
    "words_in",
]
