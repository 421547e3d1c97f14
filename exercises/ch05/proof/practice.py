"""`looplab run ch05 --practice`: rules that look up the teams, and write to those you name."""

import re

from looplab.scripted import (
    HttpError,
    Json,
    Reply,
    error_event,
    reply,
    say,
    text,
    thinking,
    tool_use,
)
from looplab.scripted.practice import Talk, keywords, quoted

TRY = 'The prompt "Tell sales that lunch is late". After Track A, add "on a bad line".'

_broken: set[str] = set()  # A retry is the same request, so only this can tell it from the first.


def respond(request: Json) -> Reply | HttpError:
    talk = Talk.of(request)
    answer = _answer(talk)
    if "bad line" in talk.said and len(talk.steps) == 1 and talk.said not in _broken:
        _broken.add(talk.said)
        return error_event(answer)
    return answer


def _answer(talk: Talk) -> Reply:
    if not talk.steps:
        return talk.call("list_teams", {}, "I will see which teams there are.")
    if failed := [step for step in talk.steps if step.failed]:
        return say(f"{failed[0].name} failed, so I have stopped. It said: {failed[0].output}")
    if sent := [step.output for step in talk.steps if step.name == "send_mail"]:
        return say(" ".join(["That is done.", *sent]))
    order = re.sub(r",? on a bad line", "", talk.said)
    whom, *rest = re.split(r"\bthat\b|\bsaying\b|:|(?=[\"“])", order, maxsplit=1)
    body = (quoted(order) or rest or [order])[0].strip() or order
    teams = talk.steps[0].output.split(", ")
    everyone = re.search(r"\b(every\w*|all)\b", whom, re.IGNORECASE)
    if not (named := [team for team in teams if everyone or keywords(team) <= keywords(whom)]):
        return say(f"I sent nothing: you named none of the teams, which are {', '.join(teams)}.")
    mails = [tool_use("send_mail", {"to": team, "body": body}) for team in named]
    return reply(thinking(), text(f"I will write to {' and '.join(named)}."), *mails)
