"""Which models have which rules. A name that is not Claude's gets the default model's."""

import re

# The first version that has each rule: of every family, or else of those that are named.
SINCE: dict[str, tuple[int, int] | dict[str, tuple[int, int]]] = {
    "no prefill": (4, 6),
    "no sampling": (4, 7),
    "no thinking budget": (4, 7),
    "always thinks": {"sonnet": (5, 6)},
    "no forced tool": {"sonnet": (5, 5), "opus": (5, 5), "fable": (5, 1), "mythos": (5, 1)},
    "fixed prefix": {"sonnet": (5, 6), "opus": (5, 5), "fable": (5, 1), "mythos": (5, 1)},
}
NAME = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:[-.](\d\d?)(?!\d))?")


def has(model: str, rule: str) -> bool:
    if not (found := NAME.search(model)):
        return True
    family, version = found[1], (int(found[2]), int(found[3] or 0))
    since = SINCE[rule]
    first = since.get(family) if isinstance(since, dict) else since
    return first is not None and version >= first
