"""Small talk, which shows what a model remembers: what is in the request, and nothing else."""

import re

from looplab.scripted.practice.talk import Talk
from looplab.scripted.practice.words import keywords, shortened
from looplab.scripted.replies import Reply, say

ASKING = re.compile(
    r"(what|who|where|when|which|why|how|do|does|did|is|are|am|can|could|tell|remind)\b|.*\?$", re.I
)
TURNED = {"i am": "you are", "i'm": "you're", "i was": "you were", "i": "you", "my": "your"}
TURNED |= {"me": "you", "mine": "yours", "myself": "yourself"}
NAMING = r"\bwho am i\b|\bmy name\b|\bam i called\b"
PADDING = {"remember", "know", "remind", "again", "say", "said", "told", "called", "named", "name"}
ABOUT_THE_TALK = {"first", "last", "just", "before", "earlier", "message", "thing", "ask"}
WHAT_I_AM = "I am the practice model: a few rules, and no language model."
TRY = 'Tell me something, such as "My cat is called Fig", and ask me about it later.'


def chat(talk: Talk) -> Reply:
    sentences = _sentences(talk.said) or [""]
    last = sentences[-1]
    if re.search(r"\b(who|what) are you\b|\byour name\b|\bare you an?\b|^help\b", last, re.I):
        return say(f"{WHAT_I_AM} {TRY}")
    if ASKING.match(last):
        return say(_recalled(last, talk, sentences[:-1]))
    if facts := [each for each in sentences if re.search(r"\b(i|my|remember)\b", each, re.I)]:
        return say(
            f"Noted: {_turned(facts[-1])}. I will know that for as long as you send it back."
        )
    if re.match(r"(hi|hello|hey|good \w+)\b", talk.said.strip(), re.I):
        return say(f"Hello{' again' * (len(talk.heard) > 1)}. {WHAT_I_AM} {TRY}")
    if re.match(r"(thank|bye|goodbye)", last, re.I):
        return say("It was a pleasure.")
    offer = f"Name a tool to have me call it: {', '.join(talk.tools)}." if talk.tools else TRY
    return say(f'You said: "{shortened(talk.said)}" I have no rule for that. {offer}')


def _recalled(question: str, talk: Talk, just_said: list[str]) -> str:
    earlier, held = talk.heard[:-1], len(talk.request["messages"])
    size = "only your latest message" if held == 1 else f"{held} messages"
    if re.search(r"\bhow many (messages|turns)\b", question, re.I):
        return f"This request holds {size}."
    wanted = keywords(question) - PADDING
    told = [s for each in earlier for s in _sentences(each)] + just_said
    told = [sentence for sentence in told if not ASKING.match(sentence)]
    if re.search(NAMING, question, re.I):
        naming = r"\b((?i:my name|call me|i am called)|(?i:i am|i'm) [A-Z])"
        matches = [sentence for sentence in told if re.search(naming, sentence)]
    else:
        matches = [
            sentence for sentence in told if 2 * len(wanted & keywords(sentence)) > len(wanted)
        ]
        matches.sort(key=lambda sentence: len(wanted & keywords(sentence)))
    if earlier and wanted <= ABOUT_THE_TALK and not re.search(NAMING, question, re.I):
        which, words = ("first", earlier[0]) if "first" in wanted else ("last", earlier[-1])
        return f'The {which} thing you said was: "{shortened(words)}"'
    if matches:
        return f"You told me: {_turned(matches[-1])}."
    return f"I do not know. This request holds {size}, and the answer is not there. {WHAT_I_AM}"


def _sentences(words: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?])\s+|\n", words) if each.strip()]


def _turned(sentence: str) -> str:
    """The user's sentence, said back to them."""
    opening = r"^((hi|hello|hey)\b\W*)?(please )?(remember\b( that|:)? )?"
    bare = re.sub(opening, "", shortened(sentence), flags=re.I).rstrip(".!")
    return re.sub(
        rf"\b({'|'.join(TURNED)})\b", lambda m: TURNED[m[0].lower()], bare, flags=re.I | re.A
    )
