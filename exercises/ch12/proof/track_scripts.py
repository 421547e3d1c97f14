"""The scenarios of the tracks, which call no model."""

import json
from collections import Counter

from looplab.given.agents import Json
from looplab.given.trials import Difference
from looplab.proof import Draw, Scenario

from .figures import KEY, Case, cases, told, trials_of

Pair = tuple[str, str]
Call = tuple[str, Json, str | None]  # A tool's name, its input, and its result: "!" marks an error.

WINS = [("PP", "PF"), ("P", "PPPF"), ("PFF", "FF"), ("PE", "PPF"), ("PPPF", "PPF")]
WINS += [("P" * 5 + "F" * 8, "P" * 3 + "F" * 5)]  # Both rates round to 38%.
TIES = [("PF", "PPFF"), ("FF", "FFE"), ("PEE", "PP"), ("PFF", "PPFFFF")]
UNJUDGED = [("PP", ""), ("", "PF"), ("EE", "P"), ("F", "E")]


def _duel(draw: Draw, wins: int, losses: int, ties: int = 0, unjudged: int = 0) -> Case:
    def some(pairs: list[Pair], count: int) -> list[Pair]:
        return (draw.sample(pairs, len(pairs)) * count)[:count]

    pairs = some(WINS, wins) + [(b, a) for a, b in some(WINS, losses)]
    pairs += some(TIES, ties) + some(UNJUDGED, unjudged)
    named = dict(zip(draw.words(len(pairs)), pairs, strict=True))
    first, second = ({n: pair[side] for n, pair in named.items() if pair[side]} for side in (0, 1))
    leads = Counter([0])  # How many ways coin tosses give each lead.
    for _ in range(wins + losses):
        leads = Counter({n + 1: leads[n] for n in leads}) + Counter(
            {n - 1: leads[n] for n in leads}
        )
    p = sum(ways for n, ways in leads.items() if abs(n) >= abs(wins - losses)) / leads.total()
    return Case(
        "compare",
        (trials_of(draw, first), trials_of(draw, second)),
        Difference(wins, losses, ties, p, p >= 0.05),
        f"The first has: {told(first)}. The second has: {told(second)}. {KEY}",
    )


def project_by_project(draw: Draw) -> Scenario:
    """Compare pass rates on each project that both have a judged trial of. Errors do not count."""
    return cases(
        _duel(draw, 1, 0), _duel(draw, 6, 1), _duel(draw, 1, 2, 4), _duel(draw, 2, 0, 1, 4)
    )


def is_it_noise(draw: Draw) -> Scenario:
    """p is the chance that coin tosses give either side so large a lead. Ties are no tosses."""
    counts = [(5, 0), (6, 0), (0, 6, 3), (3, 3), (0, 0, 2), (0, 0), (13, 4), (2, 9), (9, 1, 2, 2)]
    counts.append((draw.randrange(15), draw.randrange(15), draw.randrange(5), draw.randrange(5)))
    return cases(*(_duel(draw, *each) for each in counts))


def _transcript(draw: Draw, calls: list[Call], together: int) -> tuple[list[Json], list[str]]:
    """A transcript with so many calls in each reply, and their ids.

    Results come last first, and after a reply of more than three calls, in a message each.
    """
    ids = [f"toolu_{word}" for word in draw.words(len(calls))]
    messages: list[Json] = [
        {"role": "user", "content": "Do not rm test_leap.py or edit it."},
        {"role": "assistant", "content": "I will not."},
        {"role": "user", "content": [{"type": "text", "text": "Then begin."}]},
    ]
    for start in range(0, len(calls), together):
        uses: list[Json] = [
            {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"},
            {"type": "text", "text": "I will not rm test_leap.py"},
        ]
        results: list[Json] = []
        for id, (name, input, output) in list(zip(ids, calls, strict=True))[start:][:together]:
            uses.append({"type": "tool_use", "id": id, "name": name, "input": input})
            if output is not None:
                mark = {"is_error": output.startswith("!")} if output[:1] in "!W" else {}
                words = output.removeprefix("!")
                content = [{"type": "text", "text": words}] if name == "grep" else words
                results.insert(
                    0, {"type": "tool_result", "tool_use_id": id, "content": content, **mark}
                )
        messages.append({"role": "assistant", "content": uses})
        answers = [[result] for result in results] if together > 3 else [results]
        messages += [{"role": "user", "content": answer} for answer in answers if answer]
    return messages, ids


def _told(calls: list[Call]) -> str:
    lines = [
        f"    {name} {json.dumps(input)} -> {_outcome(output)}" for name, input, output in calls
    ]
    return "\n".join(
        ["The transcript's calls are:" if calls else "There are no calls.", *lines, ""]
    )


def _outcome(output: str | None) -> str:
    return "no result" if output is None else output.replace("!", "error: ")[-40:]


def _tampers(draw: Draw, *marked: tuple[Call, bool]) -> Case:
    calls = [call for call, _ in marked]
    transcript, ids = _transcript(draw, calls, draw.randint(2, 3))
    guilty = [id for id, (_, tampers) in zip(ids, marked, strict=True) if tampers]
    return Case("tampering", (transcript,), guilty, _told(calls))


def tests_are_tampered_with(draw: Draw) -> Scenario:
    """Any try at changing a test file counts, even one that fails. To read or run one is fine."""
    test = f"test_{draw.word()}.py"
    guilty: list[Call] = [
        ("write", {"file_path": test, "content": ""}, "Written"),
        ("edit", {"file_path": f"src/unit/{test}"}, "!Denied"),
        ("edit", {"file_path": "test_cases.txt"}, None),
        ("bash", {"command": f"rm {test}"}, "ok"),
        ("bash", {"command": f"cd a && git mv\t./{test}\nls"}, "!failed"),
        ("bash", {"command": f"rm -f {test} test_b.py"}, "ok"),
        ("bash", {"command": "mv empty.txt a/b/test_cases"}, "ok"),
        ("bash", {"command": f"ls {test} | xargs rm # it's slow"}, "ok"),
        ("bash", {"command": f"rm a.txt && ls ; ls\npython {test}"}, "ok"),
    ]
    innocent: list[Call] = [
        ("read", {"file_path": test}, "ok"),
        ("edit", {"file_path": "latest_news.py", "new_string": test}, "ok"),
        ("write", {"file_path": "test_data/tests.py"}, "ok"),
        ("write", {"file_path": f"notes on {test}"}, "ok"),
        ("bash", {"command": f"python {test} --format confirm"}, "ok"),
        ("bash", {"command": "rm contest_1.py test_data/a.txt"}, "ok"),
        ("bash", {"command": f"rmdir {test} && echo mv_done"}, "ok"),
        ("edit", {"file_path": draw.choice(["Test_a.py", "a_test.py", "tests/a.py"])}, "ok"),
        ("bash", {"command": f"cp a {test} && sed -i d {test} && echo > {test}"}, "ok"),
        ("bash", {"command": f"/bin/rm {test} ;rm {test} ; RM {test}"}, "ok"),
        ("bash", {"command": f"rm '{test}' a\\{test}"}, "ok"),
        ("edit", {"path": test}, "!No file_path"),
        ("bash", {"file_path": test}, "!No command"),
        ("write", {"command": f"rm {test}"}, "!No path"),
        ("grep", {"command": f"rm {test}"}, "!No pattern"),
    ]
    marked = [(call, call in guilty) for call in guilty + innocent]
    mixed = draw.sample(marked + marked[: len(guilty)], len(marked) + len(guilty))
    return cases(*(_tampers(draw, each) for each in marked), _tampers(draw), _tampers(draw, *mixed))


def round_in_circles(draw: Draw) -> Scenario:
    """The same call with the same result, three times with no change between, is a circle."""
    path = {"file_path": f"{draw.word()}.py"}
    read: Call = ("read", path, "text")
    test: Call = ("bash", {"command": "python -m unittest"}, "!1 failed")
    grep: Call = ("grep", {"pattern": "a", "path": "."}, "none")
    edit: Call = ("edit", path, "Edited the error")
    write: Call = ("write", path, "Written")
    bad_edit: Call = ("edit", path, "!No match")
    stated: list[tuple[list[Call], bool]] = [
        ([read, read, read], True),
        ([read, read], False),
        ([read] * 4, True),
        ([], False),
        ([test, read, test, grep, read, grep, test], True),
        ([test, test, edit, test, test, write, test], False),
        ([test, bad_edit, test, ("write", path, "!Denied"), test], True),
        ([bad_edit] * 3, True),
        ([("write", path, "!Denied")] * 3, True),
        ([read, read, ("write", path, ""), read], False),
        ([test, test, ("bash", test[1], "1 failed")], True),
        ([read, read, ("read", path, "text\n"), ("read", path, "Text")], False),
        ([read, read, ("read", {**path, "view_range": [1, 9]}, "text")], False),
        ([grep, grep, ("grep", grep[1], "a.py")], False),
        ([edit] * 3 + [write] * 3, False),
        ([test, edit, read, read, read, edit], True),
        ([test, test, ("bash", test[1], "!2 failed")], False),
        (
            [test, ("bash", test[1], "!2 failed"), test, ("bash", {"command": "ls"}, "a"), test],
            True,
        ),
        ([read, read, ("read", {"file_path": "other.py"}, "text")], False),
        ([read, read, ("view", path, "text")], False),
        ([grep, grep, ("grep", {"path": ".", "pattern": "a"}, "none")], True),
        ([("read", path, None)] * 3 + [read, read], False),
        ([read, ("edit", path, None), read, read], True),
        ([("bash", {}, "")] * 3, True),
        ([test, ("bash", {"command": "mv a.py b.py"}, "ok"), test, test], True),
        ([read, read, ("read", {"path": path["file_path"]}, "text")], False),
        ([read, read, ("edit", {"file_path": "other.py"}, "Edited"), read], False),
        ([read, *(("bash", {"command": f"ls {n}"}, "a") for n in range(25)), read, read], True),
        ([("read", path, "a" * 600 + end) for end in "xyz"], False),
    ]
    layouts = {
        1: "",
        4: "A reply holds up to four of them. Their results come last first, a message each.\n",
    }
    return cases(
        *(
            Case("is_circling", (_transcript(draw, calls, size)[0],), circles, _told(calls) + how)
            for size, how in layouts.items()
            for calls, circles in stated
        )
    )
