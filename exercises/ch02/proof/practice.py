"""`looplab run ch02 --practice`: rules that write a worksheet, and mend what the tool lists."""

import re
from itertools import count, islice

from looplab.scripted import Json, Reply, say
from looplab.scripted.practice import NUMBER, Step, Talk, numbers

TRY = 'looplab run ch02 --practice "A worksheet about otters, with 12 items."'
TOOL = "submit_worksheet"
MOST_ITEMS = 60
# Each item as it is first written, and as it is put when the tool finds that too long.
ITEMS = [
    ("Draw {}.", "Draw them."),
    ("Count the {} that you can see in the picture.", "Count the {}."),
    ("Colour the {} in.", "Colour them in."),
    ("Tell a friend one thing that you know about {}.", "Talk about {}."),
    ("Circle the biggest.", "Circle one."),
    ("Trace the word {}.", "Trace the word."),
    ("Sing about {}.", "Sing a song."),
    ("Cross out the smallest.", "Cross one out."),
]


def respond(request: Json) -> Reply:
    talk = Talk.of(request)
    if not (topic := _topic(talk.heard)):
        return say('What should it be about? Say, for example, "a worksheet about otters".')
    if not talk.steps:
        sheet = {"title": topic[0].upper() + topic[1:], "items": _items(topic, _size(talk.heard))}
        return talk.call(TOOL, sheet)
    last = talk.steps[-1]
    if not last.failed and last.output == "ok":
        return say(f"The worksheet about {topic} was accepted.")
    mended = _mended(last, topic)
    if last.failed or mended == last.input:
        return say(f"{last.name} failed, and I cannot put it right. It said: {last.output}")
    return talk.call(TOOL, mended, "I will fix what the tool listed.")


def _topic(heard: list[str]) -> str:
    ending = rf"(?=[.,;!?]|\s+(?:with|for|that|which|please|in {NUMBER})\b|\s*$)"
    for said in reversed(heard):
        before = r"\b(?:an?|the) (?:(?:kindergarten|short|long|new|\S+-item) )*(?!kindergarten)"
        for pattern in (rf"\b(?:about|on) (\w.*?){ending}", rf"{before}(\w+) (?:work)?sheet"):
            if found := re.search(pattern, said, re.IGNORECASE | re.MULTILINE):
                return found[1][:80]
    bare = heard[-1].strip(" .!") if heard else ""  # Such as "otters", in answer to our question.
    return bare if 0 < len(bare.split()) <= 2 and "sheet" not in bare.lower() else ""


def _size(heard: list[str]) -> int:
    things = rf"({NUMBER})[ -](?:\w+ )?(?:item|question|task|exercise|problem)"
    asked = re.findall(things, " ".join(heard).lower())
    return min(int(numbers(asked[-1])[0]), MOST_ITEMS) if asked else 5


def _items(topic: str, size: int) -> list[str]:
    more = (f"Draw {number} {topic}." for number in count(2))
    first = [wordy.format(topic) for wordy, _ in ITEMS][: max(size, 0)]
    return first + list(islice(more, max(size - len(first), 0)))


def _mended(step: Step, topic: str) -> Json:
    """The sheet with just those changes that the tool's answer calls for."""
    items = list(step.input.get("items", []))
    shorter = {wordy.format(topic): brief.format(topic) for wordy, brief in ITEMS}
    for number, limit in re.findall(
        r"item (\d+) has \d+ words, but the limit is (\d+)", step.output
    ):
        item = items[int(number) - 1]
        words = shorter.get(item, item).rstrip(".").split()
        items[int(number) - 1] = " ".join(words[: int(limit)]) + "."
    if found := re.search(r"takes \d+ to (\d+)", step.output):
        items = items[: int(found[1])] or _items(topic, 1)
    return {**step.input, "items": items}
